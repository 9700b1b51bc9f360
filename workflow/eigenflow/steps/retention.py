"""Decide how many components the model keeps."""

from eigenflow.config import Settings
from eigenflow.stats.components.component_nulls import matrix_null
from eigenflow.stats.components.pca import PCAFit
from eigenflow.stats.components.retention import (
    against_null,
    choose_count,
    retention_findings,
    with_enough,
)
from eigenflow.steps.shared import read_fitted, read_study
from eigenflow.store.store import Store

SMALL_CELLS = 100_000  # Up to here the null model is shown beside a count that was given.


def run(settings: Settings, store: Store) -> None:
    study, fit = read_study(store), store.read(PCAFit)
    retain, seed, test = settings.pca.retain, settings.seed, None
    if not study.has_rows:
        test = against_null(matrix_null(fit), seed)
    else:
        tested = retain == "auto" or fit.n * len(fit.variables) <= SMALL_CELLS
        fitted, test = with_enough(read_fitted(store, study), retain, tested, seed)
        if len(fitted.fit.eigenvalues) > len(fit.eigenvalues):
            store.write(fit := fitted.fit)
    retention = choose_count(fit, retain, test, len(study.recipe.categories))
    store.write(retention)
    store.write_findings(retention_findings(retention, fit, bool(study.recipe.categories)))
    store.write_summary({"retention": {"components": retention.criteria}})
    if retention.rule != "count":
        store.write_choices({"pca.retain": retention.count})
