"""Say how sure the eigenvalues and loadings are, by resampling the rows."""

import numpy as np
import polars as pl

from eigenflow.config import Settings
from eigenflow.findings import axis_names
from eigenflow.stats.components.pca_bootstrap import (
    FEWEST_ROWS,
    auto_resamples,
    bootstrap_components,
    interval_findings,
    too_few_rows,
)
from eigenflow.stats.components.retention import Retention
from eigenflow.steps.shared import read_fitted, read_study
from eigenflow.store.store import Store


def run(settings: Settings, store: Store) -> None:
    study, resamples = read_study(store), settings.bootstrap.resamples
    if not study.has_rows or resamples == 0:
        return
    if study.n < FEWEST_ROWS:
        store.write_findings([too_few_rows(study.n)])
        return
    fitted, retained = read_fitted(store, study), store.read(Retention).count
    if resamples == "auto":
        resamples = auto_resamples(*fitted.table.shape)
        store.write_choices({"bootstrap.resamples": {"pca": resamples}})
    found = bootstrap_components(fitted, retained, resamples, settings.seed)
    store.write(found)
    store.write_findings(interval_findings(found, fitted, retained))
    variables, count = found.loadings.shape
    components = axis_names("PC", count)
    eigenvalues = {
        "component": components,
        "eigenvalue": found.eigenvalues,
        "lower": found.eigenvalues_lower,
        "upper": found.eigenvalues_upper,
    }
    store.write_table("pca/eigenvalue_intervals", pl.DataFrame(eigenvalues))
    shown = min(retained, count)
    loadings = {
        "variable": list(fitted.fit.variables) * shown,
        "component": np.repeat(components[:shown], variables),
        "loading": found.loadings.T[:shown].ravel(),
        "lower": found.loadings_lower.T[:shown].ravel(),
        "upper": found.loadings_upper.T[:shown].ravel(),
    }
    store.write_table("pca/loading_intervals", pl.DataFrame(loadings))
