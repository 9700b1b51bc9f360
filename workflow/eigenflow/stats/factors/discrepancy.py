"""Minimise a factor model's discrepancy over the uniquenesses, for a stack of problems at once.

Given the uniquenesses, the best loadings come from the leading eigenvectors of an adjusted
correlation matrix, and the discrepancy from its other eigenvalues (Jöreskog, 1967).
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eigenflow.arrays import EPS, Array, Mask

LOWEST_UNIQUENESS = 0.005
SCORING_STEPS = 4  # Far from the optimum the expected Hessian is cheaper, and safer.
MOST_STEPS = 200


class Point(NamedTuple):
    """Each field has one entry for each problem. Eigenvalues descend."""

    x: Array
    value: Array
    gradient: Array
    eigenvalues: Array
    vectors: Array
    left_over: Mask  # the eigenvalues that no factor takes


@dataclass(frozen=True, eq=False)
class Optima:
    uniquenesses: Array  # (problems, variables)
    loadings: Array  # (problems, variables, factors)
    value: Array  # (problems,)
    converged: Mask  # (problems,)


class Discrepancy(ABC):
    lowest: float
    highest: float
    longest_step: float

    @abstractmethod
    def parameters(self, uniquenesses: Array) -> Array: ...

    @abstractmethod
    def at(self, matrices: Array, x: Array, count: int) -> Point: ...

    @abstractmethod
    def curvatures(self, left: Array, taken: Array) -> tuple[Array, Array]:
        """The Hessian's weights for left-over eigenvalues: among themselves, and with one taken."""

    @abstractmethod
    def solution(self, point: Point, count: int) -> tuple[Array, Array]:
        """The uniquenesses and the loadings."""


class Likelihood(Discrepancy):
    """log|Σ| − log|R| + tr(Σ⁻¹R) − p, in the logarithms of the uniquenesses."""

    lowest, highest, longest_step = float(np.log(LOWEST_UNIQUENESS)), 0.0, 2.0

    def parameters(self, uniquenesses: Array) -> Array:
        return np.log(np.maximum(uniquenesses, LOWEST_UNIQUENESS))

    def at(self, matrices: Array, x: Array, count: int) -> Point:
        scale = np.exp(-x / 2)
        values, vectors, left = _spectrum(matrices * scale[:, None] * scale[..., None], count, 1)
        # The logarithms of tiny eigenvalues are mostly rounding. Their sum is log|R| − sum(x), so
        # only those that are taken are needed; the constant log|R| is left out of the value.
        taken = np.log(np.where(left, 1, values)).sum(axis=1)
        value = ((values - 1) * left).sum(axis=1) + taken + x.sum(axis=1)
        return Point(x, value, _diagonal(vectors, (1 - values) * left), values, vectors, left)

    def curvatures(self, left: Array, taken: Array) -> tuple[Array, Array]:
        return left, (left - 1) * (left + taken) / np.minimum(left - taken, -1e-9)

    def solution(self, point: Point, count: int) -> tuple[Array, Array]:
        uniquenesses = np.where(point.x <= self.lowest, LOWEST_UNIQUENESS, np.exp(point.x))
        return uniquenesses, _loadings(point, count, 1) * np.sqrt(uniquenesses)[..., None]


class LeastSquares(Discrepancy):
    """Half the sum of the squared residuals, in the uniquenesses themselves."""

    highest, longest_step = 1.0, 0.3

    def __init__(self, lowest: float = LOWEST_UNIQUENESS) -> None:
        self.lowest = lowest

    def parameters(self, uniquenesses: Array) -> Array:
        return uniquenesses

    def at(self, matrices: Array, x: Array, count: int) -> Point:
        values, vectors, left = _spectrum(matrices - x[:, None] * np.eye(x.shape[1]), count, 0)
        value = np.square(values * left).sum(axis=1) / 2
        return Point(x, value, _diagonal(vectors, -values * left), values, vectors, left)

    def curvatures(self, left: Array, taken: Array) -> tuple[Array, Array]:
        return np.ones_like(left), 2 * left / np.minimum(left - taken, -1e-9)

    def solution(self, point: Point, count: int) -> tuple[Array, Array]:
        return point.x, _loadings(point, count, 0)


def minimise(
    discrepancy: Discrepancy, matrices: Array, starts: Array, count: int, tolerance: float = 1e-9
) -> Optima:
    """Run a projected Newton method from each row of `starts`, on one matrix or on one each."""
    matrices = np.broadcast_to(matrices, (*starts.shape, starts.shape[1]))
    lowest, highest = discrepancy.lowest, discrepancy.highest
    point = discrepancy.at(
        matrices, np.clip(discrepancy.parameters(starts), lowest, highest), count
    )
    stuck = np.zeros(len(starts), dtype=bool)
    for step in range(MOST_STEPS):
        free = ~((point.x <= lowest) & (point.gradient > 0))
        steepness = np.abs(point.gradient * free).max(axis=1)
        live = np.flatnonzero((steepness > tolerance) & ~stuck)
        if not len(live):
            break
        now = Point._make(field[live] for field in point)
        direction = _direction(discrepancy, now, free[live], count, step >= SCORING_STEPS)
        noise = 64 * EPS * (np.abs(now.eigenvalues).sum(axis=1) + np.abs(now.value))
        for _ in range(20):
            x = np.clip(point.x[live] + direction, lowest, highest)
            trial = discrepancy.at(matrices[live], x, count)
            better = trial.value <= point.value[live] + noise
            for field, new in zip(point, trial, strict=True):
                field[live[better]] = new[better]
            live, direction, noise = live[~better], direction[~better] / 3, noise[~better]
            if not len(live):
                break
        stuck[live] = True
    converged = steepness <= max(tolerance, 1e-6)
    return Optima(*discrepancy.solution(point, count), point.value, converged)


def _direction(discrepancy: Discrepancy, at: Point, free: Mask, count: int, exact: bool) -> Array:
    vectors, identity = at.vectors, np.eye(free.shape[1])
    left = vectors * at.left_over[:, None]
    projector = left @ left.mT
    hessian = projector**2
    for group in _factor_groups(count) if exact else ():
        middle = at.eigenvalues[:, [(group.start + group.stop) // 2]]
        own, mixed = discrepancy.curvatures(at.eigenvalues, middle)
        if group.stop == count:
            hessian = projector * ((left * own[:, None]) @ left.mT)
        taken = vectors[:, :, group] * ~at.left_over[:, None, group]
        hessian += ((left * mixed[:, None]) @ left.mT) * (taken @ taken.mT)
    # In units of each parameter's own curvature, which is tiny near a Heywood case.
    unit = free / np.maximum(np.diagonal(projector, axis1=1, axis2=2), 1e-6)
    hessian = hessian * unit[:, None] * unit[..., None] + identity * (~free + 1e-10)[:, None]
    gradient = (at.gradient * unit)[..., None]
    if exact:
        # Taking each curvature by its size leads away from a saddle, not towards it.
        sizes, axes = np.linalg.eigh(hessian)
        step = axes @ (axes.mT @ gradient / np.maximum(np.abs(sizes), 1e-10)[..., None])
    else:
        step = np.linalg.solve(hessian + 1e-4 * identity, gradient)
    direction: Array = -step[..., 0] * unit
    longest = np.abs(direction).max(axis=1, keepdims=True)
    direction /= np.maximum(longest / discrepancy.longest_step, 1.0)
    return direction


def _factor_groups(count: int) -> Iterator[slice]:
    """The weakest factors singly, then ever larger groups that share one term of the Hessian."""
    stop = count
    while stop > 0:
        start = max(stop - max(count - stop - 4, 1), 0)
        yield slice(start, stop)
        stop = start


def _spectrum(matrices: Array, count: int, least: float) -> tuple[Array, Array, Mask]:
    values, vectors = np.linalg.eigh(matrices)
    values, vectors = values[:, ::-1].copy(), vectors[:, :, ::-1].copy()
    return values, vectors, (np.arange(values.shape[1]) >= count) | (values <= least)


def _diagonal(vectors: Array, weights: Array) -> Array:
    return (np.square(vectors) @ weights[..., None])[..., 0]


def _loadings(point: Point, count: int, least: float) -> Array:
    lengths = np.sqrt(np.maximum(point.eigenvalues[:, None, :count] - least, 0))
    loadings: Array = point.vectors[:, :, :count] * lengths
    return loadings
