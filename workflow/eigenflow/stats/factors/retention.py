"""How many factors there are, by four criteria."""

from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import Array, leading_passes
from eigenflow.findings import Finding, counted, joined
from eigenflow.stats.factors.correlations import Correlations
from eigenflow.stats.factors.criteria import CRITERIA
from eigenflow.stats.factors.extraction import largest_count, most_factors, refit, usual_start
from eigenflow.stats.factors.parallel import (
    ParallelAnalysis,
    analyse_in_parallel,
    descending,
    simulate,
    upper_limit,
)
from eigenflow.stats.factors.reliability import main_factors
from eigenflow.stats.factors.rotation import nearest_orthogonal, rotate_each
from eigenflow.stats.smoothing import ROUNDING

CRITERION_NAMES = {
    "parallel": "parallel analysis",
    "nest": "NEST",
    "ekc": "the empirical Kaiser criterion",
    "map": "Velicer's MAP",
}
STRONG = 0.5
MOST_DRAWS, FEWEST_DRAWS = 200, 12
DRAW_BUDGET = 2e7  # draws × variables³


@dataclass(frozen=True, eq=False)
class FactorRetention:
    count: int  # what `auto` takes; 0 for no common factor
    reason: str  # a sentence
    counts: dict[str, int]  # by the keys of CRITERION_NAMES
    parallel: ParallelAnalysis
    ekc_limits: Array  # (variables,) what each of parallel.eigenvalues must exceed
    nest_limits: Array  # (variables,) likewise; NaN where no test was needed
    map_values: Array  # the mean squared partial correlation after 0, 1, ... components

    def finding(self) -> Finding:
        return Finding("factor_count" if self.count else "no_factor_analysis", "note", self.reason)


def retain_factors(correlations: Correlations, seed: int) -> FactorRetention:
    matrix, p = correlations.matrix, len(correlations.matrix)
    draws = min(max(int(DRAW_BUDGET / p**3), FEWEST_DRAWS), MOST_DRAWS)
    parallel = analyse_in_parallel(correlations, draws, seed)
    ekc, partials = ekc_limits(correlations, parallel.eigenvalues), map_values(matrix)
    nest_count, nest_limits = _nest(correlations, parallel, seed)
    counts = {
        "parallel": parallel.n_factors,
        "nest": nest_count,
        "ekc": leading_passes(parallel.eigenvalues > ekc),
        "map": int(partials.argmin()),
    }
    both, either = sorted([parallel.n_factors, nest_count])
    count = identified = min(either, largest_count(correlations, "minres"))
    if both < either:
        count = _well_defined(matrix, identified, both, seed)
    reason = _reason(counts, identified, count)
    return FactorRetention(count, reason, counts, parallel, ekc, nest_limits, partials)


def worded_counts(counts: dict[str, int]) -> str:
    return joined(f"{counts[key]} by {name}" for key, name in CRITERION_NAMES.items())


def ekc_limits(correlations: Correlations, eigenvalues: Array) -> Array:
    """The empirical Kaiser criterion's reference values (Braeken and van Assen, 2017)."""
    p = len(eigenvalues)
    n = correlations.effective_rows / np.mean(1 / correlations.information[np.triu_indices(p, 1)])
    remaining = (p - eigenvalues.cumsum() + eigenvalues) / np.arange(p, 0, -1)
    limits: Array = np.maximum((1 + np.sqrt(p / n)) ** 2 * remaining, 1)
    return limits


def map_values(matrix: Array) -> Array:
    """Velicer's (1976) mean squared partial correlation, after 0, 1, ... components."""
    p = len(matrix)
    eigenvalues, vectors = np.linalg.eigh(matrix)
    residual, values = matrix.copy(), list[float]()
    for removed in range(p - 1):
        variances = np.diag(residual)
        # Far past its minimum the curve only climbs, and each point costs p².
        if variances.min() < ROUNDING or (removed > 20 and removed > 2 * np.argmin(values) + 10):
            break
        squares = (1 / variances) @ np.square(residual) @ (1 / variances)
        values.append(float(squares - p) / (p * (p - 1)))
        axis = vectors[:, -1 - removed]
        residual -= np.outer(eigenvalues[-1 - removed] * axis, axis)
    return np.array(values)


def _well_defined(matrix: Array, count: int, undisputed: int, seed: int) -> int:
    """Lower `count` until each factor has three variables of its own.

    With many rows, null models also detect slight dependences that no one would call factors.
    Up to the `undisputed` count, two variables with strong loadings are enough.
    """
    rng, criterion = np.random.default_rng(seed), CRITERIA["oblimin"]
    while count > 1:
        starts = nearest_orthogonal(rng.normal(size=(3 if count <= 10 else 1, count, count)))
        found = rotate_each(_rough_loadings(matrix, count), starts, criterion, False, 1e-4, 300)
        pattern, phi = (
            each[found.values.argmin()] for each in (found.patterns, found.correlations)
        )
        own = main_factors(pattern, pattern @ phi)[:, None] == np.arange(count)
        strong = own & (np.abs(pattern) >= STRONG) & (count <= undisputed)
        thin = int(((own.sum(axis=0) < 3) & (strong.sum(axis=0) < 2)).sum())
        if not thin:
            break
        count -= max(thin // 2, 1)  # One factor too many can split another into two thin ones.
    return count


def _reason(counts: dict[str, int], identified: int, count: int) -> str:
    votes = worded_counts(counts)
    if set(counts.values()) == {count}:
        if not count:
            return "The variables show no common factor, by any of four criteria."
        return f"All four criteria suggest {counted(count, 'factor')}."
    if not count:
        return f"The variables show no common factor (the counts are {votes})."
    if count < identified:
        why = "since more would leave some factor with too few variables of its own"
    elif count < max(counts["parallel"], counts["nest"]):
        why = "the most that these variables can identify"
    elif counts["parallel"] == counts["nest"]:
        why = "on which parallel analysis and NEST agree"
    else:
        why = "the larger of the first two counts, as each factor then has variables of its own"
    return f"The counts of factors are {votes}; the choice is {count}, {why}."


def _rough_loadings(matrix: Array, count: int) -> Array:
    # Among many variables the diagonal matters little, and each step is costly.
    tolerance = 1e-3 if len(matrix) <= 100 else 0.05
    found = refit(matrix, usual_start(matrix, count), count, "minres", tolerance)
    return np.asarray(found.loadings[0])


def _nest(correlations: Correlations, parallel: ParallelAnalysis, seed: int) -> tuple[int, Array]:
    """Test each next eigenvalue against draws from the factors before it (Achim, 2017)."""
    matrix, eigenvalues, most = (
        correlations.matrix,
        parallel.eigenvalues,
        most_factors(len(correlations.matrix)),
    )
    limits = np.full(len(matrix), np.nan)
    limits[0] = parallel.null_eigenvalues[0]
    count = min(leading_passes(eigenvalues > limits[0]), most)
    # Where draws are too costly to have many, so are tests, and the count is a lower bound.
    for _ in range(parallel.draws // 3):
        if count == most or not np.isnan(limits[count]):
            break
        loadings = _rough_loadings(matrix, count)
        loadings /= np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True) / 0.995, 1)
        model = loadings @ loadings.T
        np.fill_diagonal(model, 1)
        drawn = simulate(correlations, model, descending, parallel.draws, seed)
        limits[count] = upper_limit(drawn[:, count])
        # More factors leave less noise, so whatever beats this limit would beat its own too.
        count = min(count + leading_passes(eigenvalues[count:] > limits[count]), most)
    return count, limits
