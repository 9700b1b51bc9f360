"""Choose the rows and columns that can be analysed, and fit the recipe that prepares them."""

from dataclasses import replace

import numpy as np

from eigenflow.arrays import Array, Indices
from eigenflow.config import PreprocessSettings, Settings
from eigenflow.readers.dataset import Dataset
from eigenflow.stats.preprocessing.preparation import Wanted, prepare_matrix, prepare_rows
from eigenflow.stats.smoothing import smoothed
from eigenflow.steps.shared import UsedRows, read_ids, read_table
from eigenflow.store.store import Store


def run(settings: Settings, store: Store) -> None:
    dataset, wanted = store.read(Dataset, frames=False), _wanted(settings.preprocess)
    ids = read_ids(store)
    if dataset.matrix is None:
        found = prepare_rows(
            read_table(store, dataset), dataset.levels, ids.item, wanted, settings.seed
        )
    else:
        covariances = settings.data.kind == "covariance"
        found = prepare_matrix(dataset.matrix, dataset.variables, covariances, wanted)
        _repair(store, dataset.matrix, found.recipe.kept)
    recipe = found.recipe
    store.write(recipe)
    if found.rows is not None:
        store.write(UsedRows(found.rows))
    store.write_findings(found.findings)
    summary = {
        "rows_used": dataset.n or len(ids if found.rows is None else found.rows),
        "variables": [recipe.columns[at] for at in recipe.kept.tolist()],
        "excluded": found.excluded,
    }
    store.write_summary({"data": summary})
    if wanted.scaling is None:
        store.write_choices({"preprocess.scale": recipe.scaling})
    if wanted.impute_components is None and recipe.imputation is not None:
        store.write_choices({"preprocess.impute_components": recipe.imputation.axes.shape[1]})


def _repair(store: Store, matrix: Array, kept: Indices) -> None:
    """Show later steps a smoothed matrix, if no table could have given this one."""
    repaired, smoothing = smoothed(matrix[np.ix_(kept, kept)])
    if smoothing is not None:
        matrix = matrix.copy()
        matrix[np.ix_(kept, kept)] = repaired
        store.write(replace(store.read(Dataset), matrix=matrix))
        store.write(smoothing)
        store.write_findings([smoothing.finding()])


def _wanted(settings: PreprocessSettings) -> Wanted:
    components = settings.impute_components
    return Wanted(
        drop_incomplete=settings.missing == "drop",
        impute_components=None if components == "auto" else components,
        transform=settings.transform,
        most_variable=settings.most_variable,
        center=settings.center,
        scaling=None if settings.scale == "auto" else settings.scale,
    )
