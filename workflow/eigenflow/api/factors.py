"""`eigenflow.factor_analysis`, `eigenflow.parallel_analysis` and `eigenflow.polychoric`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from eigenflow.api.display import Displayed, Summary
from eigenflow.arrays import Array
from eigenflow.errors import InputError
from eigenflow.findings import Finding, axis_names, counted, joined
from eigenflow.stats.factors.adequacy import Adequacy, measure_adequacy
from eigenflow.stats.factors.bootstrap import FactorIntervals, bootstrap_factors
from eigenflow.stats.factors.correlations import (
    KINDS,
    Correlations,
    NotFactorable,
    correlate,
    given_correlations,
    require_few_variables,
    standardiser_of,
)
from eigenflow.stats.factors.criteria import CRITERIA
from eigenflow.stats.factors.extraction import METHODS, extract
from eigenflow.stats.factors.pairs import empty_cell_findings, undefined_pairs
from eigenflow.stats.factors.parallel import ParallelAnalysis, analyse_in_parallel
from eigenflow.stats.factors.polychoric import Polychoric, fit_polychoric, ordered_levels
from eigenflow.stats.factors.retention import FactorRetention, retain_factors
from eigenflow.stats.factors.scores import SCORE_WEIGHTS
from eigenflow.stats.factors.solution import FactorSolution, solve_factors
from eigenflow.tables.inputs import as_table, unusable_cell
from eigenflow.tables.moments import column_moments
from eigenflow.tables.table import Table
from eigenflow.threads import cores, using_cores

SHOWN_ROWS, SHOWN_COLUMNS = 40, 10


@dataclass(frozen=True, eq=False, repr=False)
class FactorResult(Displayed, FactorSolution):
    """A solution, with the scores of the rows that it was fitted to."""

    scores: Array | None  # (rows, factors) None for a matrix; NaN for a row with no value
    correlations: Correlations
    adequacy: Adequacy
    retention: FactorRetention | None  # if the count was left to it
    intervals: FactorIntervals | None  # if resamples were asked for

    def project(self, X: Any) -> Array:
        """Return the scores of new rows, gaps and all. A frame's columns are matched by name."""
        if self.scores is None:
            raise InputError("A fit to a matrix knows no means, so it cannot score rows.")
        table = as_table(X, like=self.variables)
        if error := unusable_cell(table, gaps_allowed=True):
            raise error
        return self.scorer.scores_of(table)

    def _summary(self) -> Summary:
        title = (
            f"{counted(self.count, 'factor')} of {counted(len(self.variables), 'variable')} "
            f"(n = {self.n:,.0f}, {self.extraction.method}, rotation {self.rotation.name}): "
            f"{self.communalities.mean():.1%} of the variance, RMSR {self.fit.rmsr:.3f}"
        )
        if self.fit.rmsea is not None:
            title += f", RMSEA {self.fit.rmsea:.3f}"
        factors = axis_names("F", self.count)
        header = ["", *factors, "communality"]
        rows = _rows(self.variables, np.column_stack([self.pattern, self.communalities]))
        if self.rotation.oblique:
            rows += [[*row, ""] for row in _rows(factors, self.factor_correlations)]
        return Summary(title, header, rows, self.findings)


@dataclass(frozen=True, eq=False, repr=False)
class ParallelResult(Displayed, ParallelAnalysis):
    findings: tuple[Finding, ...]

    def _summary(self) -> Summary:
        title = (
            f"Parallel analysis with {self.draws:,} draws: {counted(self.n_factors, 'factor')}, "
            f"{counted(self.n_components, 'component')}"
        )
        values = np.column_stack(
            [
                self.factor_eigenvalues,
                self.null_factor_eigenvalues,
                self.eigenvalues,
                self.null_eigenvalues,
            ]
        )[: max(self.n_factors, self.n_components) + 3]
        rows = _rows([str(at + 1) for at in range(len(values))], values)
        header = ["", "factor", "by chance (95%)", "component", "by chance (95%)"]
        return Summary(title, header, rows, self.findings)


@dataclass(frozen=True, eq=False, repr=False)
class PolychoricResult(Displayed, Polychoric):
    variables: Sequence[str]
    findings: tuple[Finding, ...]

    def _summary(self) -> Summary:
        title = f"Polychoric correlations of {counted(len(self.variables), 'variable')}"
        if len(self.variables) > SHOWN_COLUMNS:
            title += f" (the first {SHOWN_COLUMNS} columns)"
        rows = _rows(self.variables, self.correlation[:, :SHOWN_COLUMNS])
        return Summary(title, ["", *self.variables[:SHOWN_COLUMNS]], rows, self.findings)


def factor_analysis(
    X: Any,
    n_factors: int | str | None = "auto",
    method: str = "auto",
    rotation: str | None = "oblimin",
    *,
    correlation: str = "pearson",
    normalize: bool | str = "auto",
    scores: str = "regression",
    resamples: int | str = 0,
    weights: Any = None,
    n: int | None = None,
    seed: int = 0,
) -> FactorResult:
    """Find the common factors of an array or a data frame, which is never modified.

    Args:
        X: rows × variables, with NaN in the gaps; or with `n`, a correlation or covariance matrix.
        n_factors: how many to extract. 'auto' raises InputError if it finds no common factor.
        method: ml, minres, principal_axis or components. 'auto' is ml on a positive definite
            Pearson matrix, otherwise minres.
        rotation: oblimin, geomin, varimax, quartimax, promax, promax_stats, promax_spss or none.
        correlation: pearson, spearman or polychoric.
        normalize: Kaiser's normalisation. 'auto' is on for varimax and promax.
        scores: regression, bartlett or ten_berge.
        resamples: the bootstrap resamples behind `intervals`, or 'auto'.
        weights: a relative weight for each row.
        n: the number of rows behind a matrix.
        seed: the source of every random draw.
    """
    n_factors, rotation = "auto" if n_factors is None else n_factors, rotation or "none"
    for name, value, least in [("n_factors", n_factors, 1), ("resamples", resamples, 0)]:
        if value != "auto":
            _require_count(name, value, least)
    _require_choice("method", method, ["auto", *METHODS])
    _require_choice("rotation", rotation, [*CRITERIA, "none"])
    _require_choice("normalize", normalize, ["auto", True, False])
    _require_choice("scores", scores, SCORE_WEIGHTS)
    # The matrices are too small for BLAS's own threads to help, and without them bytes repeat.
    with using_cores(cores()):
        table, correlations = _correlated(X, correlation, weights, n, seed)
        adequacy, retention = measure_adequacy(correlations), None
        findings = [*correlations.findings, *adequacy.findings]
        if isinstance(n_factors, str):
            retention = retain_factors(correlations, seed)
            if not (n_factors := retention.count):
                raise NotFactorable(retention.reason, remedy="Pass n_factors to extract some.")
            findings.append(retention.finding())
        extraction = extract(correlations, int(n_factors), method, seed)
        solution = solve_factors(correlations, extraction, rotation, normalize, scores, seed)
        intervals, notes = bootstrap_factors(table, correlations, solution, resamples, seed)
        findings += [*extraction.findings, *solution.findings, *notes]
        return FactorResult(
            **vars(replace(solution, findings=tuple(findings))),
            scores=None if table is None else solution.scorer.scores_of(table),
            correlations=correlations,
            adequacy=adequacy,
            retention=retention,
            intervals=intervals,
        )


def parallel_analysis(
    X: Any,
    draws: int = 100,
    *,
    correlation: str = "pearson",
    weights: Any = None,
    n: int | None = None,
    seed: int = 0,
) -> ParallelResult:
    """Count the factors and the components that beat `draws` tables of uncorrelated variables.

    The other arguments are those of `factor_analysis`.
    """
    _require_count("draws", draws, 2)
    with using_cores(cores()):
        correlations = _correlated(X, correlation, weights, n, seed)[1]
        found = analyse_in_parallel(correlations, draws, seed)
    return ParallelResult(**vars(found), findings=correlations.findings)


def polychoric(X: Any, *, weights: Any = None) -> PolychoricResult:
    """Estimate the correlations of the normal variables behind ratings or yes/no answers.

    Each pair uses the rows that have both, and the matrix is not smoothed.
    """
    table = as_table(X, weights=weights)
    if table.shape[1] < 2:
        raise InputError("A correlation needs at least 2 columns.")
    require_few_variables(table.shape[1])
    with using_cores(cores()):
        standardiser_of(table, column_moments(table))  # For its refusals.
        fit = fit_polychoric(table, ordered_levels(table))
    findings = empty_cell_findings(fit.corrected, table.names)
    if reason := undefined_pairs(np.isnan(fit.correlation), table.names):
        findings += (Finding("no_correlation", "warning", reason),)
    return PolychoricResult(**vars(fit), variables=table.names, findings=findings)


def _correlated(
    X: Any, kind: str, weights: Any, n: int | None, seed: int
) -> tuple[Table | None, Correlations]:
    _require_choice("correlation", kind, KINDS)
    _require_count("seed", seed, 0)
    table = as_table(X, weights=weights)
    if n is None:
        if table.shape[0] == table.shape[1]:
            raise InputError(
                "Factors need more rows than variables, and the table is square.",
                remedy="If it is a correlation or covariance matrix, pass its sample size as n.",
            )
        return table, correlate(table, kind, seed)
    _require_count("n", n, 2)
    if weights is not None:
        raise InputError("A matrix has no rows to weight.", remedy="Pass either weights or n.")
    if error := unusable_cell(table):
        raise error
    return None, given_correlations(_checked_matrix(table), table.names, int(n), kind)


def _checked_matrix(table: Table) -> Array:
    if table.shape[0] == table.shape[1] and (np.diag(matrix := table.to_array()) > 0).all():
        size = np.sqrt(np.diag(matrix))
        scaled = matrix / size / size[:, None]
        if np.abs(scaled - scaled.T).max() < 1e-6 and np.abs(scaled).max() < 1 + 1e-6:
            return matrix
    raise InputError(
        "With n, the table must be a correlation or covariance matrix: square, symmetric, with a "
        "positive diagonal and no correlation beyond ±1.",
        remedy="For a table of rows, leave n out.",
    )


def _require_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in list(choices):
        raise InputError(
            f"{name} cannot be {value!r}: the choices are {joined(map(repr, choices))}."
        )


def _require_count(name: str, value: Any, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be an integer of at least {least}, not {value!r}.")


def _rows(labels: Sequence[str], values: Array) -> list[list[str]]:
    rows = [
        [labels[at], *(f"{x: z.2f}" for x in row)] for at, row in enumerate(values[:SHOWN_ROWS])
    ]
    if len(values) > SHOWN_ROWS:
        rows.append([f"and {len(values) - SHOWN_ROWS:,} more", *[""] * values.shape[1]])
    return rows
