"""Correlate the numeric variables, or say why they cannot be factored."""

from eigenflow.config import Settings
from eigenflow.findings import Finding
from eigenflow.stats.factors.adequacy import measure_adequacy
from eigenflow.stats.factors.correlations import (
    Correlations,
    NoFactorAnalysis,
    NotFactorable,
    correlate,
    given_correlations,
)
from eigenflow.stats.smoothing import Smoothing
from eigenflow.steps.shared import read_study
from eigenflow.store.store import Store
from eigenflow.tables.recipe import Recipe


def run(settings: Settings, store: Store) -> None:
    if not settings.factors.wanted:
        store.write(NoFactorAnalysis("No factor analysis was asked for (factors.count is 0)."))
        return
    try:
        correlations = _correlations(settings, store)
    except NotFactorable as obstacle:
        store.write(NoFactorAnalysis(obstacle.cause))
        store.write_findings([obstacle.finding()])
        return
    adequacy = measure_adequacy(correlations)
    store.write(correlations)
    store.write(adequacy)
    findings = [*correlations.findings, *adequacy.findings]
    transform = store.read(Recipe).transform
    if transform in ("clr", "snv") and len(correlations.dependent) == len(correlations.variables):
        # No column is to blame, and leaving one out would not help.
        message = f"After {transform} each row sums to zero, so the correlations are singular."
        note = Finding("dependent_columns", "note", message)
        findings = [note if finding.code == note.code else finding for finding in findings]
    store.write_findings(findings)


def _correlations(settings: Settings, store: Store) -> Correlations:
    study, kind = read_study(store), settings.factors.correlation
    if study.matrix is None:
        return correlate(study.recipe.numeric(study.table), kind, settings.seed)
    return given_correlations(
        study.matrix, study.recipe.variables, study.n, kind, store.find(Smoothing)
    )
