"""What rotations minimise. Each takes a stack of patterns, and gives values and gradients."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import Array


def varimax(patterns: Array) -> tuple[Array, Array]:
    """Kaiser (1958)."""
    squares = patterns**2
    centred = squares - squares.mean(axis=1, keepdims=True)
    return -inner(centred, centred) / 4, -patterns * centred


def quartimax(patterns: Array) -> tuple[Array, Array]:
    squares = patterns**2
    return -inner(squares, squares) / 4, -patterns * squares


def oblimin(patterns: Array) -> tuple[Array, Array]:
    """Direct quartimin: oblimin with gamma 0 (Jennrich and Sampson, 1966)."""
    squares = patterns**2
    others = squares @ (1 - np.eye(patterns.shape[2]))
    return inner(squares, others) / 4, patterns * others


def geomin(patterns: Array, delta: float = 0.01) -> tuple[Array, Array]:
    """Browne (2001)."""
    squares = patterns**2 + delta  # Without delta, one zero would hide the rest of its row.
    count = patterns.shape[2]
    means = np.exp(np.log(squares) @ np.full((count, 1), 1 / count))
    return means.sum(axis=(1, 2)), 2 / count * means * patterns / squares


def unit_rows(loadings: Array) -> tuple[Array, Array]:
    """Kaiser's normalisation, and the lengths that undo it."""
    lengths = np.maximum(np.linalg.norm(loadings, axis=-1, keepdims=True), 1e-8)
    return loadings / lengths, lengths


@dataclass(frozen=True)
class Promax:
    """Regress a fourth-power target on the varimax pattern. Programs differ in what they scale."""

    unit_target: bool
    unit_predictors: bool

    def __call__(self, patterns: Array) -> Array:
        """Return the oblique axes, in the coordinates of `patterns`."""
        unit = unit_rows(patterns)[0]
        target = unit if self.unit_target else patterns
        fitted = np.linalg.pinv(unit if self.unit_predictors else patterns) @ (
            target * np.abs(target) ** 3
        )
        axes = np.linalg.inv(fitted).mT
        return np.asarray(axes / np.linalg.norm(axes, axis=1, keepdims=True))


@dataclass(frozen=True)
class Criterion:
    function: Callable[[Array], tuple[Array, Array]]
    oblique: bool = False  # whether the optimiser may let the factors correlate
    normalize: bool = False  # Kaiser's normalisation, where the user leaves it open
    then: Promax | None = None

    @property
    def ends_oblique(self) -> bool:
        return self.oblique or self.then is not None


CRITERIA = {
    "oblimin": Criterion(oblimin, oblique=True),
    "geomin": Criterion(geomin, oblique=True),
    "varimax": Criterion(varimax, normalize=True),
    "quartimax": Criterion(quartimax),
    "promax": Criterion(varimax, normalize=True, then=Promax(True, True)),
    "promax_stats": Criterion(varimax, normalize=True, then=Promax(False, False)),
    "promax_spss": Criterion(varimax, normalize=True, then=Promax(True, False)),
}


def inner(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("sij,sij->s", first, second))
