"""The correlations that are factored, with what later work must know about the rows behind them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenflow.arrays import Array
from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, named
from eigenflow.stats.factors.dependence import dependent_in_rows, dependent_variables
from eigenflow.stats.factors.pairs import (
    empty_cell_findings,
    rare_pair_findings,
    too_rarely_shared,
    undefined_pairs,
)
from eigenflow.stats.factors.pairwise import Ranks, correlation_from, pair_sums
from eigenflow.stats.factors.polychoric import fit_polychoric, level_scores, ordered_levels
from eigenflow.stats.factors.standardiser import Standardiser, rank_knots
from eigenflow.stats.null_draws import weight_classes
from eigenflow.stats.smoothing import ROUNDING, Smoothing, smoothed
from eigenflow.tables.inputs import unusable_cell
from eigenflow.tables.moments import Moments, column_moments, product_rows
from eigenflow.tables.table import Block, Table

KINDS = ("pearson", "spearman", "polychoric")
MOST_VARIABLES = 1_000
RANKED_CELLS = 10_000_000  # A larger table is ranked against a sample of this size.
RERANKED_CELLS = 100_000_000  # rows × variables², up to which each pair is ranked afresh
FEW_LEVELS = 7
PEEKED_ROWS = 500
MOSTLY_SHARED = 0.95  # Below this share of the rows, chi-square rejects too many true models.


class NotFactorable(InputError):
    """The table is sound, but allows no factor analysis."""

    def finding(self) -> Finding:
        message = f"There is no factor analysis, because {self.cause[0].lower()}{self.cause[1:]}"
        return Finding("no_factor_analysis", "note", message)


@dataclass(frozen=True, eq=False)
class NoFactorAnalysis:
    """Stored in place of the results that could not be had."""

    reason: str  # a sentence


@dataclass(frozen=True, eq=False)
class Correlations:
    variables: Sequence[str]
    kind: str  # pearson, spearman or polychoric
    matrix: Array  # (variables, variables) what is factored: smoothed, if it had to be
    pearson: Array  # (variables, variables) never smoothed; it describes sums of items
    n: float  # the rows, or the harmonic mean of the pairs' counts; less for unequal weights
    pair_counts: Array  # (variables, variables) the rows that have both
    effective_rows: float  # all the rows, or Kish's equivalent number if they are weighted
    # (variables, variables) the precision of each correlation near zero, as a share of that of
    # Pearson's on `effective_rows` complete rows. Gaps and coarse ratings lower it.
    information: Array
    standardiser: Standardiser
    smoothing: Smoothing | None = None
    dependent: tuple[str, ...] = ()  # the variables that determine one another exactly
    findings: tuple[Finding, ...] = ()
    weight_classes: Array | None = None  # (classes, 2) of weighted rows, for null draws

    @property
    def singular(self) -> bool:
        return bool(self.dependent)

    @property
    def positive_definite(self) -> bool:
        """Whether the matrix was so as it was estimated."""
        return self.smoothing is None and not self.singular


def require_factorable(n: float, variables: int) -> None:
    if variables < 3:
        found = ("are none", "is only 1", "are only 2")[variables]
        raise NotFactorable(f"Factors need at least 3 numeric variables, and there {found}.")
    if n <= variables:
        raise NotFactorable(
            f"Factors need more rows than variables, and there are {counted(int(n), 'row')} "
            f"for {variables:,} variables."
        )
    require_few_variables(variables)


def require_few_variables(variables: int) -> None:
    if variables > MOST_VARIABLES:
        raise NotFactorable(
            f"The {variables:,} variables are more than the limit of {MOST_VARIABLES:,} "
            "(preprocess.most_variable keeps fewer)."
        )


def correlate(table: Table, kind: str, seed: int) -> Correlations:
    """Correlate each pair of columns on the rows that have both."""
    rows, columns = table.shape
    require_factorable(rows, columns)
    standardiser, pearson, counts = _pearson(table)
    if reason := undefined_pairs(np.isnan(pearson) | too_rarely_shared(counts), table.names):
        raise NotFactorable(reason)
    shared = counts[np.triu_indices(columns, 1)]
    n = float(shared[0] if np.ptp(shared) == 0 else 1 / np.mean(1 / shared))
    effective = rows if table.weights is None else rows**2 / float(table.weights @ table.weights)
    if (worth := n * (effective / rows)) <= columns:
        raise NotFactorable(
            f"Factors need more rows than variables, and gaps or weights leave the equivalent of "
            f"{counted(int(worth), 'row')} for {columns:,} variables."
        )
    found = Correlations(
        table.names, kind, pearson, pearson, n, counts, effective, counts / rows, standardiser
    )
    if kind == "spearman":
        found = _as_spearman(found, table, seed)
    elif kind == "polychoric":
        found = _as_polychoric(found, table)
    else:
        found = replace(found, findings=_rating_findings(table))
    findings = [*found.findings, *rare_pair_findings(counts, table.names)]
    if n < rows:
        inflated = n < MOSTLY_SHARED * float(counts.max()) and kind != "polychoric"
        message = (
            f"Factor analysis correlates each pair on the rows that have both ({shared.min():,.0f} "
            f"at the fewest), and takes their harmonic mean, {n:,.0f}, as the sample size"
            f"{'; the gaps make chi-square and RMSEA run high' * inflated}."
        )
        findings.append(Finding("pairwise_correlations", "note", message))
    if round(worth) < round(n):
        message = (
            f"Unequal weights make {n:,.0f} rows as precise as {worth:,.0f}, which the factor "
            "analysis takes as the sample size."
        )
        findings.append(Finding("effective_sample_size", "note", message))
    classes = None if table.weights is None else weight_classes(table.weights)
    found = replace(found, n=worth, findings=tuple(findings), weight_classes=classes)
    # Gaps, ranks and thresholds all blur an exact dependence, which the complete rows still show.
    blurred = n < rows or kind != "pearson"
    return _repaired(found, dependent_in_rows(table, standardiser) if blurred else ())


def given_correlations(
    matrix: Array, names: Sequence[str], n: int, kind: str, smoothing: Smoothing | None = None
) -> Correlations:
    """Take a correlation or covariance matrix, with any `smoothing` that it has already had."""
    if kind != "pearson":
        raise InputError(
            f"A matrix has no rows from which to compute {kind} correlations.",
            place="factors.correlation",
            remedy="Leave the setting out: the matrix is factored as it is given.",
        )
    require_factorable(n, len(matrix))
    sd = np.sqrt(np.diag(matrix))
    pearson = matrix / sd / sd[:, None]
    pearson = (pearson + pearson.T) / 2
    np.fill_diagonal(pearson, 1)
    whole, standardiser = np.ones_like(pearson), Standardiser(np.zeros(len(sd)), sd)
    return _repaired(
        Correlations(
            names, "pearson", pearson, pearson, n, whole * n, n, whole, standardiser, smoothing
        )
    )


def standardiser_of(table: Table, moments: Moments) -> Standardiser:
    """Refuse the columns that cannot be correlated."""
    if not np.isfinite(moments.mean).all() and (error := unusable_cell(table, gaps_allowed=True)):
        raise error
    if constant := [table.names[at] for at in np.flatnonzero(moments.constant).tolist()]:
        raise NotFactorable(f"A column that does not vary has no correlations: {named(constant)}.")
    return Standardiser(moments.mean, moments.sd)


def _pearson(table: Table) -> tuple[Standardiser, Array, Array]:
    """Return the standardiser, the correlations and the pairs' counts."""
    rows, columns = table.shape
    # A complete table needs one pass. Gaps nearly always show in a few rows, or else in its result.
    if np.isfinite(table.read(slice(0, None, max(rows // PEEKED_ROWS, 1))).values).all():
        moments = column_moments(table, cross=True)
        if np.isfinite(moments.mean).all():
            standardiser = standardiser_of(table, moments)
            counts = np.full((columns, columns), float(rows))
            return standardiser, np.clip(moments.correlation(), -1, 1), counts
    standardiser = standardiser_of(table, column_moments(table))
    sums = _sums(table, standardiser)
    return standardiser, correlation_from(sums), sums[0]


def _sums(table: Table, standardise: Standardiser) -> Array:
    def summarise(block: Block) -> Array:
        return pair_sums(standardise(block.values), block.weights)

    return table.reduce(summarise, lambda a, b: np.add(a, b, out=a), 2 * product_rows(table))


def _as_spearman(found: Correlations, table: Table, seed: int) -> Correlations:
    rows, columns = table.shape
    sample = table.sample(RANKED_CELLS // columns, seed)
    values = sample.to_array()
    ranks = Ranks(values)
    scores = ranks.of_columns(sample.weights)
    mass = ~np.isnan(scores) * (1.0 if sample.weights is None else sample.weights[:, None])
    variance = np.nansum(mass * scores**2, axis=0) / mass.sum(axis=0) * rows / (rows - 1)
    scores /= np.sqrt(np.where(variance > 0, variance, 1))
    knots, knot_scores = rank_knots(values, scores)
    standardiser = replace(found.standardiser, knots=knots, knot_scores=knot_scores)
    shortcut = ""
    if sample is not table:
        matrix = correlation_from(_sums(table, standardiser))
        shortcut = f"against a sample of {len(values):,} rows"
        if np.isnan(matrix).any():
            raise NotFactorable(f"Some columns vary too rarely to be ranked {shortcut}.")
    elif found.n < rows and rows * columns**2 <= RERANKED_CELLS:
        matrix = ranks.pairwise_correlation(sample.weights)
    else:
        matrix = correlation_from(pair_sums(scores, sample.weights))
        shortcut = "once, not afresh for each pair" if found.n < rows else ""
    note = Finding(
        "approximate_ranks", "note", f"The table is large, so each column was ranked {shortcut}."
    )
    findings = (note,) if shortcut else ()
    return replace(found, matrix=matrix, standardiser=standardiser, findings=findings)


def _as_polychoric(found: Correlations, table: Table) -> Correlations:
    levels = ordered_levels(table)
    fit = fit_polychoric(table, levels)
    means, kept = level_scores(fit.thresholds)
    scores = means / np.sqrt(kept)[:, None]
    shares = np.outer(kept, kept)
    np.fill_diagonal(shares, kept)
    return replace(
        found,
        matrix=fit.correlation,
        information=found.information * shares,
        standardiser=replace(found.standardiser, knots=levels, knot_scores=scores),
        findings=empty_cell_findings(fit.corrected, table.names),
    )


def _rating_findings(table: Table) -> tuple[Finding, ...]:
    step = max(table.shape[0] // PEEKED_ROWS, 1)
    gaps_last = np.sort(table.read(slice(0, None, step)).values, axis=0)
    levels = int((gaps_last[1:] > gaps_last[:-1]).sum(axis=0).max()) + 1
    if levels > FEW_LEVELS or len(gaps_last) < 3 * FEW_LEVELS:
        return ()
    message = (
        "Every variable has only a few ordered levels, for which Pearson's correlations run low: "
        "consider factors.correlation: polychoric."
    )
    return (Finding("ordinal_items", "note", message),)


def _repaired(found: Correlations, dependent: tuple[str, ...] = ()) -> Correlations:
    matrix, smoothing, findings = found.matrix, found.smoothing, list(found.findings)
    if np.linalg.eigvalsh(matrix)[0] <= ROUNDING:
        matrix, own = smoothed(matrix)
        if own:
            smoothing = own
            findings.append(own.finding())
        else:
            dependent = dependent_variables(matrix, found.variables)
    if dependent:
        message = (
            f"The columns {named(dependent)} determine one another exactly, which makes their "
            "correlations singular: a total or a duplicate distorts the factors, so leave it out "
            "with data.exclude_columns."
        )
        findings.append(Finding("dependent_columns", "warning", message))
    return replace(
        found, matrix=matrix, smoothing=smoothing, dependent=dependent, findings=tuple(findings)
    )
