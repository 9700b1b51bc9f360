"""Flag the rows that lie far out within the retained components, or far from them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from eigenflow.config import Settings
from eigenflow.findings import Finding
from eigenflow.stats.components.distances import Verdicts
from eigenflow.stats.components.outliers import find_outliers, outlier_findings, rare_level_findings
from eigenflow.stats.components.retention import Retention
from eigenflow.steps.shared import read_fitted, read_study, write_row_table
from eigenflow.store.store import Store


def run(settings: Settings, store: Store) -> None:
    study = read_study(store)
    if not study.has_rows:
        message = (
            "A matrix has no rows, so there are no scores, outliers or intervals for the "
            "components, and no model for new rows."
        )
        store.write_findings([Finding("no_rows", "note", message)])
        return
    count, alpha = store.read(Retention).count, settings.outliers.alpha
    fitted = read_fitted(store, study)
    found, model = find_outliers(fitted, count, alpha, settings.seed)
    store.write(found)
    store.write(model)
    write_row_table(
        store,
        "pca/outliers",
        study.ids,
        lambda *fields: verdict_columns(Verdicts(*fields), study.recipe.variables),
        *vars(found.verdicts).values(),
    )
    store.write_findings(outlier_findings(found, lambda rows: study.ids.gather(rows).to_list()))
    store.write_findings(rare_level_findings(found, fitted))
    flagged = int(np.count_nonzero(found.verdicts.flagged))
    summary = {"alpha": alpha, "flagged": flagged, "gross": len(found.set_aside)}
    store.write_summary({"outliers": summary})


def verdict_columns(verdicts: Verdicts, variables: Sequence[str]) -> pl.DataFrame:
    """The columns of the outlier table that follow the id."""
    names = pl.Series([*variables, None], dtype=pl.String)  # Position −1 stands for none.
    columns = {**vars(verdicts), "top_variable": names.gather(verdicts.top_variable)}
    return pl.DataFrame(columns, nan_to_null=True)
