"""Rotate factors by gradient projection (Jennrich, 2001 and 2002), from many starts at once.

A rotation is a matrix of axes T with unit columns: the pattern is A T⁻ᵀ, and the factors'
correlations are TᵀT.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import Array, Mask
from eigenflow.findings import Finding
from eigenflow.stats.factors.criteria import CRITERIA, Criterion, inner, unit_rows
from eigenflow.stats.factors.extraction import conventional_order
from eigenflow.stats.matching import match_columns

MOST_STARTS, FEWEST_STARTS = 40, 4
START_BUDGET = 100_000  # starts × loadings
MOST_STEPS = 3_000
SCREENING = 1e-5  # Every start is taken this far, and only the best one further.
RIVAL = 0.05  # A local optimum counts as good within this share of the best value,
ALIKE = 0.95  # and as different if one of its factors is less congruent than this.


@dataclass(frozen=True, eq=False)
class Rotation:
    name: str  # 'none' also for a single factor
    normalized: bool
    pattern: Array  # (variables, factors)
    factor_correlations: Array  # (factors, factors)
    variances: Array  # (factors,) they add up to the sum of the communalities
    axes: Array  # (factors, factors) the optimiser's result, before promax, order and signs
    criterion: float | None = None
    starts: int = 0
    starts_at_best: int = 0
    findings: tuple[Finding, ...] = ()

    @property
    def oblique(self) -> bool:
        criterion = CRITERIA.get(self.name)
        return criterion is not None and criterion.ends_oblique

    @property
    def structure(self) -> Array:
        """The correlations of the variables with the factors."""
        return self.pattern @ self.factor_correlations


@dataclass(frozen=True, eq=False)
class Rotated:
    """One entry for each start."""

    axes: Array
    patterns: Array
    correlations: Array
    values: Array
    converged: Mask


def rotate(
    loadings: Array, names: Sequence[str], name: str, normalize: bool | None, seed: int
) -> Rotation:
    """Rotate to the best optimum found. `normalize=None` takes the criterion's custom."""
    count = loadings.shape[1]
    identity = np.eye(count)
    if name == "none" or count == 1:
        return Rotation(
            "none", False, loadings, identity, np.square(loadings).sum(axis=0), identity
        )
    criterion = CRITERIA[name]
    normalize = criterion.normalize if normalize is None else normalize
    number = min(max(START_BUDGET // loadings.size, FEWEST_STARTS), MOST_STARTS)
    starts = nearest_orthogonal(np.random.default_rng(seed).normal(size=(number, count, count)))
    starts[0] = identity
    found = rotate_each(loadings, starts, criterion, normalize, SCREENING)
    best = rotate_each(loadings, found.axes[[found.values.argmin()]], criterion, normalize, 1e-10)
    pattern, phi, value = best.patterns[0], best.correlations[0], float(best.values[0])
    variances = (phi * (pattern.T @ pattern)).sum(axis=0)
    order, signs = conventional_order(pattern, variances, names)
    at_best = found.values <= value + 1e-6 * max(abs(value), 1)
    rivals = found.converged & ~at_best & (found.values <= value + RIVAL * abs(value))
    likeness = [match_columns(pattern, rival).congruence.min() for rival in found.patterns[rivals]]
    findings = []
    if min(likeness, default=1) < ALIKE:
        message = (
            f"The {name} rotation has other solutions that are almost as simple but whose factors "
            f"differ (congruence down to {min(likeness):.2f}); the best, which {at_best.sum()} of "
            f"{number} starts reached, is shown."
        )
        findings.append(Finding("rotation_local_optima", "warning", message))
    if not (best.converged[0] or found.converged[at_best].any()):
        message = f"The {name} rotation did not converge: try a lower factors.count."
        findings.append(Finding("rotation_not_converged", "warning", message))
    return Rotation(
        name=name,
        normalized=normalize,
        pattern=pattern[:, order] * signs,
        factor_correlations=phi[np.ix_(order, order)] * np.outer(signs, signs),
        variances=variances[order],
        axes=best.axes[0],
        criterion=value,
        starts=number,
        starts_at_best=int(at_best.sum()),
        findings=tuple(findings),
    )


def rotate_each(
    loadings: Array,
    starts: Array,
    criterion: Criterion,
    normalize: bool,
    tolerance: float,
    steps: int = MOST_STEPS,
) -> Rotated:
    """Descend from each of `starts`, on one matrix of loadings or on one each."""
    loadings = np.broadcast_to(loadings, (len(starts), *loadings.shape[-2:]))
    scaled = unit_rows(loadings)[0] if normalize else loadings
    axes, values, converged = _descend(scaled, starts, criterion, tolerance, steps)
    final = axes @ criterion.then(loadings @ axes) if criterion.then else axes
    identity = np.eye(axes.shape[1])
    oblique = criterion.ends_oblique
    correlations = identity + (1 - identity) * (final.mT @ final if oblique else 0 * final**2)
    return Rotated(axes, loadings @ np.linalg.inv(final).mT, correlations, values, converged)


def nearest_orthogonal(matrices: Array) -> Array:
    left, _, right = np.linalg.svd(matrices, full_matrices=False)
    nearest: Array = left @ right
    return nearest


def _descend(
    loadings: Array, starts: Array, criterion: Criterion, tolerance: float, steps: int
) -> tuple[Array, Array, Mask]:
    """Take Barzilai–Borwein steps, each accepted if it beats a running mean of past values."""
    axes, live = starts.copy(), np.arange(len(starts))
    results, values, converged = axes.copy(), np.empty(len(live)), np.zeros(len(live), dtype=bool)
    value, gradient = _evaluate(loadings, axes, criterion)
    # Quartic criteria scale with the loadings, so steps and slopes are measured against this.
    size = np.square(np.square(loadings).sum(axis=2)).sum(axis=1) / axes.shape[1]
    bar, length = value.copy(), 1 / size
    for step in range(steps):
        slope = inner(gradient, gradient)
        flat = slope <= (tolerance * size) ** 2
        if (done := flat | (step == steps - 1)).any():
            results[live], values[live], converged[live] = axes, value, flat
            if done.all():
                break
            live, loadings, axes, value, gradient, slope, size, bar, length = (
                each[~done]
                for each in (live, loadings, axes, value, gradient, slope, size, bar, length)
            )
        length = np.minimum(length, 0.5 / np.sqrt(slope))
        moved = axes - length[:, None, None] * gradient
        if criterion.oblique:
            moved /= np.sqrt(np.square(moved).sum(axis=1, keepdims=True))
        else:
            moved = nearest_orthogonal(moved)
        new_value, new_gradient = _evaluate(loadings, moved, criterion)
        better = new_value <= bar - 1e-4 * length * slope + 1e-13 * (np.abs(bar) + size)
        shift, change = moved - axes, new_gradient - gradient
        curvature = inner(shift, change)
        secant = curvature / np.maximum(inner(change, change), 1e-300)
        length = np.where(better, np.where(curvature > 0, secant, 4 * length), length / 4)
        axes[better], gradient[better] = moved[better], new_gradient[better]
        value = np.where(better, new_value, value)
        bar = np.where(better, 0.8 * bar + 0.2 * value, bar)
    return results, values, converged


def _evaluate(loadings: Array, axes: Array, criterion: Criterion) -> tuple[Array, Array]:
    """The criterion, and its gradient in the axes along the directions that they may take."""
    if criterion.oblique:
        inverse = np.linalg.inv(axes).mT
        patterns = loadings @ inverse
        value, slopes = criterion.function(patterns)
        gradient = -inverse @ (slopes.mT @ patterns)
        return value, gradient - axes * (axes * gradient).sum(axis=1, keepdims=True)
    patterns = loadings @ axes
    value, slopes = criterion.function(patterns)
    turn = patterns.mT @ slopes
    return value, axes @ (turn - turn.mT) / 2
