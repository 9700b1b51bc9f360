"""Bootstrap intervals for the pattern and the factor correlations."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import Array
from eigenflow.findings import Finding
from eigenflow.stats.factors.correlations import Correlations
from eigenflow.stats.factors.criteria import CRITERIA
from eigenflow.stats.factors.extraction import refit
from eigenflow.stats.factors.pairwise import Ranks, correlation_from, pair_sums
from eigenflow.stats.factors.polychoric import indicators, polychoric_from, two_way_tables
from eigenflow.stats.factors.rotation import nearest_orthogonal, rotate_each
from eigenflow.stats.factors.solution import FactorSolution
from eigenflow.stats.matching import match_columns
from eigenflow.stats.null_draws import correlation_draws, matrix_root
from eigenflow.stats.smoothing import ROUNDING
from eigenflow.tables.table import Table
from eigenflow.threads import in_parallel

LEVEL = 0.95
SAMPLED_ROWS = 5_000
CELLS_AT_ONCE = 40_000
TOLERANCE = 1e-4  # far below the sampling error

Draw = Callable[[np.random.Generator], Array]


@dataclass(frozen=True, eq=False)
class FactorIntervals:
    """95% percentile intervals, in the order and with the signs of the fitted solution."""

    pattern_lower: Array  # (variables, factors)
    pattern_upper: Array
    correlations_lower: Array  # (factors, factors)
    correlations_upper: Array
    resamples: int  # that were tried
    failed: int  # of those, and left out


def automatic_resamples(correlations: Correlations) -> int:
    """As many as the size allows. Polychoric correlations count as twice as wide."""
    width = len(correlations.matrix) * (2 if correlations.kind == "polychoric" else 1)
    return 200 if width <= 40 else 100 if width <= 120 else 0


def bootstrap_factors(
    table: Table | None,
    correlations: Correlations,
    solution: FactorSolution,
    resamples: int | str,
    seed: int,
) -> tuple[FactorIntervals | None, list[Finding]]:
    """Refit resampled rows, or normal ones without a `table`. `resamples` may be 'auto'."""
    if isinstance(resamples, str) and not (resamples := automatic_resamples(correlations)):
        message = (
            f"With {len(correlations.matrix):,} variables the factor loadings get no intervals "
            "unless bootstrap.resamples asks for them."
        )
        return None, [Finding("factor_bootstrap_skipped", "note", message)]
    if not resamples:
        return None, []
    draw, findings = (
        _normal_draw(correlations) if table is None else _row_draw(table, correlations, seed)
    )
    size = max(CELLS_AT_ONCE // correlations.matrix.size, 1)

    def batch(start: int) -> list[Array]:
        rng = np.random.default_rng([seed, start])
        return _refitted([draw(rng) for _ in range(min(size, resamples - start))], solution)

    fits = [fit for part in in_parallel(batch, range(0, resamples, size)) for fit in part]
    failed = resamples - len(fits)
    if failed:
        outcome = (
            "the intervals rest on the others" if len(fits) > failed else "there are no intervals"
        )
        message = f"Of {resamples:,} resamples, {failed:,} gave no factor solution, so {outcome}."
        few = failed <= (1 - LEVEL) * resamples
        findings.append(Finding("failed_resamples", "note" if few else "warning", message))
    if len(fits) <= failed:
        return None, findings
    estimate = np.vstack([solution.pattern, solution.factor_correlations])
    bias = np.mean(fits, axis=0) - estimate  # Plain percentiles would carry it twice.
    # Weibull's positions leave the stated share outside, however few the resamples are.
    limits = np.quantile(fits - bias, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0, method="weibull")
    pattern, phi = np.split(limits, [len(correlations.matrix)], axis=1)
    # Noise shrinks the estimated factor correlations as it does the resampled ones.
    shift = -bias[len(correlations.matrix) :]
    phi = np.clip(phi + np.stack([np.minimum(shift, 0), np.maximum(shift, 0)]), -1, 1)
    return FactorIntervals(pattern[0], pattern[1], phi[0], phi[1], resamples, failed), findings


def _normal_draw(correlations: Correlations) -> tuple[Draw, list[Finding]]:
    root, p = matrix_root(correlations.matrix), len(correlations.matrix)
    message = (
        "A matrix has no rows to resample, so the factor loadings' intervals assume normal data."
    )
    note = Finding("factor_bootstrap_normal", "note", message)
    return lambda rng: correlation_draws(rng, 1, p, correlations.n, root)[0], [note]


def _row_draw(table: Table, correlations: Correlations, seed: int) -> tuple[Draw, list[Finding]]:
    sample = table.sample(max(SAMPLED_ROWS, 10 * table.shape[1]), seed)
    rows = sample.shape[0]
    weights = np.ones(rows) if sample.weights is None else sample.weights
    estimate = _estimator(sample.to_array(), correlations)
    # The estimate's error on the sample, shrunk to what it would be on all rows, is added to the
    # fitted matrix. Without sampling or smoothing, that is the resample's own matrix.
    centre, shrink = estimate(weights), np.sqrt(rows / table.shape[0])

    def draw(rng: np.random.Generator) -> Array:
        counts = np.bincount(rng.integers(rows, size=rows), minlength=rows)
        error: Array = (estimate(weights * counts) - centre) * shrink
        return correlations.matrix + error

    if sample is table:
        return draw, []
    message = (
        f"The factor loadings' intervals come from a sample of {rows:,} rows, "
        f"scaled to all {table.shape[0]:,}."
    )
    return draw, [Finding("factor_bootstrap_sampled", "note", message)]


def _estimator(values: Array, correlations: Correlations) -> Callable[[Array], Array]:
    """Return the function from row weights to correlations, with the shared work done."""
    if correlations.kind == "spearman":
        ranks = Ranks(values)
        return lambda weights: correlation_from(pair_sums(ranks.of_columns(weights), weights))
    if correlations.kind == "polychoric":
        assert correlations.standardiser.knots is not None
        answers = indicators(values, correlations.standardiser.knots)

        def polychoric(weights: Array) -> Array:
            counts = two_way_tables(answers[weights > 0], weights[weights > 0])
            return polychoric_from(counts, values.shape[1], correlations.matrix, 0.03).correlation

        return polychoric
    standard = correlations.standardiser(values)
    return lambda weights: correlation_from(pair_sums(standard[weights > 0], weights[weights > 0]))


def _refitted(drawn: list[Array], solution: FactorSolution) -> list[Array]:
    """Return each successful fit as its pattern over its factor correlations."""
    extraction, rotation, count = solution.extraction, solution.rotation, solution.count
    usable = [matrix for matrix in drawn if np.isfinite(matrix).all()]
    if not usable:
        return []
    starts = np.tile(extraction.uniquenesses, (len(usable), 1))
    found = refit(np.array(usable), starts, count, extraction.method, TOLERANCE)
    whole = np.square(found.loadings).sum(axis=1).min(axis=1) > ROUNDING
    patterns = found.loadings[found.converged & whole]
    phis = np.tile(np.eye(count), (len(patterns), 1, 1))
    if rotation.name != "none" and len(patterns):
        # Turned first to face the fitted loadings, each resample starts next to the same optimum.
        facing = patterns @ nearest_orthogonal(patterns.mT @ extraction.loadings)
        axes = np.tile(rotation.axes, (len(patterns), 1, 1))
        rotated = rotate_each(facing, axes, CRITERIA[rotation.name], rotation.normalized, TOLERANCE)
        patterns, phis = (
            rotated.patterns[rotated.converged],
            rotated.correlations[rotated.converged],
        )
    fits = []
    for pattern, phi in zip(patterns, phis, strict=True):
        match = match_columns(rotation.pattern, pattern)
        both = np.vstack([pattern, phi[match.columns] * match.signs[:, None]])
        fits.append(both[:, match.columns] * match.signs)
    return fits
