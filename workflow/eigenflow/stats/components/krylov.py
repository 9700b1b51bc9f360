"""The leading eigenpairs of a product AᵀA, by block Lanczos iteration (Golub and Underwood)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import EPS, Array

CLUSTER = 1e-5  # Eigenvalues this close, relatively, may be copies of one.
LEAST_BASIS = 320


@dataclass(frozen=True)
class Lanczos:
    """Works on vectors as rows, and keeps each at right angles to all the others."""

    product: Callable[[Array], Array]  # (size, width) -> AᵀA times it
    size: int
    tolerance: float  # for ‖AᵀA v − λv‖ / λ
    budget: int  # the vectors that one round may multiply
    rng: np.random.Generator

    def leading(self, count: int) -> tuple[Array, Array] | None:
        """Find `count` pairs, or fewer if the rest is rounding. None if the budget runs out.

        Each round keeps the pairs that it can vouch for, and the next one looks beside those.
        """
        values, vectors = np.empty(0), np.empty((0, self.size))
        while len(values) < count:
            noise = (16 * EPS) ** 2 * values.max(initial=0)
            if (found := self._round(vectors, count - len(values), noise)) is None:
                return None
            if not len(found[0]):
                break
            values, new = np.append(values, found[0]), found[1]
            if len(values) < count:
                # The error of a large pair would pass for a small one. A product takes it out.
                new = _orthonormal(self.product(new.T).T, vectors)
            vectors = np.vstack([vectors, new])
        order = np.argsort(-values, kind="stable")
        return values[order], vectors[order].T

    def _round(self, locked: Array, count: int, noise: float) -> tuple[Array, Array] | None:
        """Iterate from a random block, with thick restarts (Wu and Simon)."""
        first, size = locked.shape
        # A product with eight vectors costs little more than one with two.
        width = min(max(count // 16 * 4, 8), 16)
        room = min(max(LEAST_BASIS, 8 * count), size - first)
        basis = np.empty((first + room, size))
        basis[:first] = locked
        own, projected = basis[first:], np.zeros((room, room))
        block = _orthonormal(self.rng.standard_normal((min(width, room), size)), locked)
        used, next_check = 0, count
        for _ in range(self.budget // width):
            new = slice(used, used + len(block))
            own[new], used = block, new.stop
            known = basis[: first + used]
            rest = np.ascontiguousarray(self.product(block.T).T)
            largest = np.abs(rest).max()
            overlap = rest @ known.T
            projected[new, :used] = overlap[:, first:]
            rest -= overlap @ known
            left = size - len(known)
            full = used + min(width, left) > room
            if used >= next_check or full or not left:
                values, mix = np.linalg.eigh(projected[:used, :used])
                values, mix = values[::-1], mix[:, ::-1]
                if values[0] <= size * noise:
                    return values[:0], own[:0]
                sure = self._resolved(values[:count], width)
                squares = np.einsum("ij,ij->j", mix[new, :sure], rest @ rest.T @ mix[new, :sure])
                excess = (np.sqrt(np.abs(squares)) / values[:sure]).max() / self.tolerance
                if not left or excess <= 1:
                    return values[:sure], mix[:, :sure].T @ own[:used]
                # A check costs as much as a product once the basis is long, and a product rarely
                # gains more than one digit.
                next_check = used + width * int(0.7 * np.log10(excess))
            # Where the iteration has exhausted a subspace, noise the size of rounding leads it on.
            rest += (EPS * largest or 1) * (self.rng.random(rest.shape) - 0.5)
            block = _orthonormal(rest[:left], known)
            if full:
                kept = (room + count) // 2 - width
                own[:kept] = mix[:, :kept].T @ own[:used]
                projected[:kept, :kept] = np.diag(values[:kept])
                used = next_check = kept
        return None

    def _resolved(self, values: Array, width: int) -> int:
        """How many of these descending Ritz values one round can vouch for."""
        # Rounding leaves residuals near eps × the largest value, whatever the recurrence says.
        count = int((self.tolerance * values >= 64 * EPS * values[0]).sum())
        # A block sees only as many copies of an eigenvalue as it has vectors. There may be more.
        ends = values[width - 1 : count]
        crowded = np.flatnonzero(ends >= (1 - CLUSTER) * values[: len(ends)])
        return int(crowded[0]) + width if len(crowded) else count


def _orthonormal(block: Array, known: Array) -> Array:
    """Orthonormal rows that span `block` outside `known`."""
    block = np.linalg.qr(block.T)[0].T
    for _ in range(3):
        overlap = block @ known.T
        block = np.linalg.qr((block - overlap @ known).T)[0].T
        if np.square(overlap).sum() < 0.25:  # Nothing cancelled, so nothing is left to remove.
            break
    return block
