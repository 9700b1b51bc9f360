"""Noticing raw counts, whose first component is only the size of each row."""

import numpy as np

from eigenflow.findings import Finding
from eigenflow.stats.components.pca import fit_pca
from eigenflow.tables.recipe import Recipe
from eigenflow.tables.table import DenseTable, Table, columns_of

SAMPLED_ROWS = 200
SAMPLED_COLUMNS = 500


def row_total_findings(recipe: Recipe, table: Table, seed: int) -> list[Finding]:
    if recipe.profile is not None or recipe.categories or recipe.numeric_count < 8:
        return []
    sample = table.sample(SAMPLED_ROWS, seed)
    values = np.nan_to_num(columns_of(sample.to_array(), recipe.kept))
    ceilings, totals = values.max(axis=0), values.sum(axis=1)
    # Ratings are whole numbers with a telling total too, but their columns share a low ceiling.
    if (
        values.min() < 0
        or not max(20, 2 * ceilings.min()) < ceilings.max() < 2**53
        or len(values) < 4
        or totals.max() < 1.2 * totals.min()
        or (values != np.round(values)).any()
    ):
        return []
    step = -(-len(ceilings) // SAMPLED_COLUMNS)
    prepared = recipe.prepared(sample).to_array()[:, ::step]
    if not np.ptp(prepared, axis=0).any():
        return []
    part = DenseTable(prepared)
    scores = fit_pca(part, n_components=1).scores_of(part)[:, 0]
    agreement = max(abs(np.corrcoef(scores, size)[0, 1]) for size in (totals, np.log1p(totals)))
    if agreement < 0.9:
        return []
    message = (
        f"The values look like raw counts, and the first component mostly follows each row's "
        f"total (r = {agreement:.2f}); if the totals reflect depth or effort, try "
        "preprocess.transform: log_cpm."
    )
    return [Finding("row_totals", "warning", message)]
