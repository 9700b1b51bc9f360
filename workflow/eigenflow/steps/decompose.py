"""Decompose the prepared table once, for every choice of how many components to keep."""

from eigenflow.config import Settings
from eigenflow.stats.components.pca import PCAFit, fit_pca_to_matrix, fit_spectrum
from eigenflow.steps.shared import Study, read_study
from eigenflow.store.store import Store


def run(settings: Settings, store: Store) -> None:
    store.write(decompose(read_study(store), 1, settings.seed))


def decompose(study: Study, least: int | None, seed: int) -> PCAFit:
    recipe = study.recipe
    if study.matrix is not None:
        return fit_pca_to_matrix(study.matrix, recipe.variables, study.n, recipe.scale)
    return fit_spectrum(
        recipe.filled(study.table),
        center=False if recipe.center is None else recipe.center,
        scale=False if recipe.scale is None else recipe.scale,
        least=least,
        seed=seed,
    )
