"""Say how sure the factors are: intervals for the solution, and the fit of neighbouring counts."""

from dataclasses import asdict

import numpy as np
import polars as pl

from eigenflow.config import Settings
from eigenflow.findings import axis_names
from eigenflow.stats.factors.bootstrap import (
    FactorIntervals,
    automatic_resamples,
    bootstrap_factors,
)
from eigenflow.stats.factors.correlations import Correlations
from eigenflow.stats.factors.fit import neighbouring_fits
from eigenflow.stats.factors.solution import FactorSolution
from eigenflow.steps.shared import read_study
from eigenflow.store.store import Store


def run(settings: Settings, store: Store) -> None:
    solution = store.find(FactorSolution)
    if solution is None:
        return
    correlations, study = store.read(Correlations), read_study(store)
    neighbours = neighbouring_fits(correlations, solution.extraction, settings.seed)
    store.write(neighbours)
    fits = pl.DataFrame(map(asdict, neighbours.fits)).cast({pl.Null: pl.Float64})
    store.write_table("factors/fit", fits)
    table = study.recipe.numeric(study.table) if study.has_rows else None
    intervals, findings = bootstrap_factors(
        table, correlations, solution, settings.bootstrap.resamples, settings.seed
    )
    store.write_findings(findings)
    if settings.bootstrap.resamples == "auto":
        store.write_choices({"bootstrap.resamples": {"factors": automatic_resamples(correlations)}})
    if intervals:
        store.write(intervals)
        store.write_table("factors/intervals", _interval_table(solution, intervals))


def _interval_table(solution: FactorSolution, intervals: FactorIntervals) -> pl.DataFrame:
    """A row for each loading, then one for each correlation between factors."""
    factors = axis_names("F", solution.count)
    names, p = [*solution.variables, *factors], len(solution.variables)
    below = np.tri(solution.count, k=-1, dtype=bool) & solution.rotation.oblique
    rows, columns = np.nonzero(np.vstack([np.ones_like(solution.pattern, dtype=bool), below]))
    values = {
        "estimate": (solution.pattern, solution.factor_correlations),
        "lower": (intervals.pattern_lower, intervals.correlations_lower),
        "upper": (intervals.pattern_upper, intervals.correlations_upper),
    }
    return pl.DataFrame(
        {
            "kind": np.where(rows < p, "loading", "correlation"),
            "variable": [names[row] for row in rows],
            "factor": [factors[column] for column in columns],
            **{name: np.vstack(parts)[rows, columns] for name, parts in values.items()},
        }
    )
