"""Publish all that is needed to score new rows, and nothing of the fitted ones."""

from dataclasses import fields, replace

from eigenflow.config import Settings
from eigenflow.readers.dataset import Dataset
from eigenflow.stats.components.distances import OutlierModel
from eigenflow.stats.components.pca import PCAFit
from eigenflow.stats.factors.solution import FactorSolution
from eigenflow.stats.preprocessing.imputation import imputation_from
from eigenflow.store.layout import MODEL_FILE
from eigenflow.store.model import FORMAT, Model, Reading, write_model
from eigenflow.store.store import Store
from eigenflow.tables.recipe import Recipe


def run(settings: Settings, store: Store) -> None:
    if (outliers := store.find(OutlierModel)) is None:
        return  # A matrix has no rows, and so no means from which to measure new ones.
    recipe, fit, solution = store.read(Recipe), store.read(PCAFit), store.find(FactorSolution)
    imputation = recipe.imputation or imputation_from(fit, len(recipe.categories))
    reading = Reading(**{key.name: settings.data.value(key.name) for key in fields(Reading)})
    model = Model(
        format=FORMAT,
        # A few new rows may not show which column labels them.
        reading=replace(reading, id=store.choices().get("data.id") or reading.id),
        recipe=replace(recipe.trimmed(), imputation=imputation),
        pca=fit.leading(store.summary()["pca"]["written"]),
        outliers=outliers,
        factors=solution.scorer if solution else None,
        numbered_columns=store.read(Dataset, frames=False).numbered_columns,
    )
    write_model(store.public_file(MODEL_FILE), model)
