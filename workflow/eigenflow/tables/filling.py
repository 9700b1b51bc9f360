"""Filling each row's gaps from a stored low-rank model."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from eigenflow.arrays import Array, Mask
from eigenflow.tables.table import Block


@dataclass(frozen=True, eq=False)
class Imputation:
    """A standardised row z is fitted by z @ axes @ axes.T, and a gap takes its own fitted value."""

    center: Array  # (variables,)
    scale: Array  # (variables,)
    axes: Array  # (variables, components) orthogonal, each shrunk to a length below 1

    def fill(self, block: Block) -> Block:
        gaps = np.isnan(block.values)
        rows = np.flatnonzero(gaps.any(axis=1))
        if not len(rows):
            return block
        values = np.array(block.values, order="C")
        if len(rows) > len(values) / 2:
            self._fill_in_place(values, gaps)
        else:
            values[rows] = self._fill_in_place(values[rows], gaps[rows])
        return replace(block, values=values, gaps=gaps)

    def _fill_in_place(self, values: Array, gaps: Mask) -> Array:
        cells = np.flatnonzero(gaps)
        centred = values - self.center
        centred.reshape(-1)[cells] = 0
        scores = settled_scores(centred @ (self.axes / self.scale[:, None]), gaps, self.axes)
        fitted = np.matmul(scores, self.axes.T * self.scale, out=centred)
        fitted += self.center
        values.reshape(-1)[cells] = fitted.take(cells)
        return values


def settled_scores(partial: Array, gaps: Mask, axes: Array) -> Array:
    """Solve t = partial + Gᵀ G t for each row, where G is the axes at the row's gaps.

    This is where filling a row and fitting it again would come to rest. `partial` holds the scores
    with zeros in the gaps.
    """
    columns, size = axes.shape
    if not size:
        return partial
    # Summing over all columns is one matrix product, and beats picking out the gaps while small.
    if size <= 16 and columns * size <= 10_000:
        return _solved_together(partial, gaps, axes)
    return _solved_by_gap_count(partial, gaps, axes)


def _solved_together(partial: Array, gaps: Mask, axes: Array) -> Array:
    """Symmetric elimination on the upper triangles, each step for every row at once."""
    size = axes.shape[1]
    products = np.vstack([axes.T[at] * axes.T[at:] for at in range(size)])
    packed = -products @ gaps.astype(np.float64).T
    starts = np.cumsum([0, *range(size, 0, -1)])
    packed[starts[:-1]] += 1
    lines = [packed[start:stop] for start, stop in pairwise(starts)]
    scores = np.array(partial.T, order="C")
    for at, line in enumerate(lines):
        ratios = line[1:] / line[0]
        for step, later in enumerate(lines[at + 1 :]):
            later -= ratios[step] * line[step + 1 :]
        scores[at + 1 :] -= ratios * scores[at]
    for at, line in reversed(list(enumerate(lines))):
        scores[at] -= np.einsum("ij,ij->j", line[1:], scores[at + 1 :])
        scores[at] /= line[0]
    return scores.T


def _solved_by_gap_count(partial: Array, gaps: Mask, axes: Array) -> Array:
    """Rows with equally many gaps are solved in one call, for their gaps if those are fewer."""
    scores, size = partial.copy(), axes.shape[1]
    counts = np.count_nonzero(gaps, axis=1)
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)
        missing = axes.take(np.flatnonzero(gaps[rows]).reshape(-1, count) % len(axes), axis=0)
        turned, known = missing.transpose(0, 2, 1), partial[rows, :, None]
        if count < size:
            fills = np.linalg.solve(np.eye(count) - missing @ turned, missing @ known)
            scores[rows] += (turned @ fills)[:, :, 0]
        else:
            scores[rows] = np.linalg.solve(np.eye(size) - turned @ missing, known)[:, :, 0]
    return scores
