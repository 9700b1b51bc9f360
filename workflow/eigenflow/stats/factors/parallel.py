"""Parallel analysis, and the null draws that it shares with NEST."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from eigenflow.arrays import Array, leading_passes
from eigenflow.stats.factors.correlations import Correlations
from eigenflow.stats.null_draws import correlation_draws
from eigenflow.threads import in_parallel

LEVEL = 0.95
CELLS_AT_ONCE = 40_000


@dataclass(frozen=True, eq=False)
class ParallelAnalysis:
    n_factors: int
    n_components: int
    eigenvalues: Array  # (variables,) of the correlations, descending
    null_eigenvalues: Array  # (variables,) their 95th percentiles without any correlation
    factor_eigenvalues: Array  # (variables,) with one-factor communalities on the diagonal
    null_factor_eigenvalues: Array  # (variables,) their 95th percentiles
    draws: int


def analyse_in_parallel(correlations: Correlations, draws: int, seed: int) -> ParallelAnalysis:
    """Compare the eigenvalues with those of uncorrelated variables (Horn, 1965)."""

    def both(matrices: Array) -> Array:
        return np.stack([descending(matrices), descending(_reduced(matrices))], axis=1)

    observed = both(correlations.matrix[None])[0]
    limits = upper_limit(simulate(correlations, None, both, draws, seed))
    components, factors = map(leading_passes, observed > limits)
    # The two tests of the first eigenvalue ask the same, and the plain one has the sharper null.
    factors = max(factors, 1) if components else 0
    return ParallelAnalysis(
        factors, components, observed[0], limits[0], observed[1], limits[1], draws
    )


def null_correlations(
    correlations: Correlations, model: Array | None, draws: int, rng: np.random.Generator
) -> Array:
    """Draw matrices as they would be estimated from these rows if `model` were the population.

    A gap or a coarse rating acts on a correlation as added noise does: the variables are drawn
    with that noise, and each pair's sampling error is then scaled to its own precision.
    """
    p, n = len(correlations.matrix), max(correlations.effective_rows, 3)
    precision = np.sqrt(correlations.information)
    if model is None:
        model = noisy = np.eye(p)
        root = None
    else:
        noisy = model * np.outer(precision.diagonal(), precision.diagonal())
        np.fill_diagonal(noisy, 1)
        root = np.linalg.cholesky(noisy)
    drawn = correlation_draws(rng, draws, p, n, root, correlations.weight_classes)
    estimated: Array = model + (drawn - noisy) / precision
    return estimated


def simulate(
    correlations: Correlations,
    model: Array | None,
    measure: Callable[[Array], Array],
    draws: int,
    seed: int,
) -> Array:
    size = max(CELLS_AT_ONCE // correlations.matrix.size, 1)

    def batch(start: int) -> Array:
        rng = np.random.default_rng([seed, start])
        return measure(null_correlations(correlations, model, min(size, draws - start), rng))

    return np.concatenate(in_parallel(batch, range(0, draws, size)))


def upper_limit(drawn: Array) -> Array:
    """The 95th percentile, or with few draws a normal prediction limit."""
    draws = len(drawn)
    if draws >= 100:
        return np.asarray(np.quantile(drawn, LEVEL, axis=0, method="weibull"))
    reach = stdtrit(draws - 1, LEVEL) * np.sqrt(1 + 1 / draws)
    return np.asarray(drawn.mean(axis=0) + reach * drawn.std(axis=0, ddof=1))


def _reduced(matrices: Array) -> Array:
    """Put on each diagonal the communalities of a single principal axis."""
    steps = np.arange(matrices.shape[1])
    reduced = matrices.copy()
    reduced[:, steps, steps] = 0
    # Power steps from the most correlated variable, with the diagonal updated as they go.
    axis = matrices[np.arange(len(matrices)), np.square(reduced).sum(axis=2).argmax(axis=1)]
    communalities = np.zeros_like(axis)
    for _ in range(30):
        axis /= np.linalg.norm(axis, axis=1, keepdims=True)
        image = (reduced @ axis[..., None])[..., 0] + communalities * axis
        value = np.maximum((axis * image).sum(axis=1, keepdims=True), 0)
        communalities = np.minimum(value * axis**2, 1)
        axis = (
            image + (value / 2 + 1e-9) * axis
        )  # The shift keeps a negative eigenvalue from winning.
    reduced[:, steps, steps] = communalities
    return reduced


def descending(matrices: Array) -> Array:
    return np.asarray(np.linalg.eigvalsh(matrices)[:, ::-1], np.float64)
