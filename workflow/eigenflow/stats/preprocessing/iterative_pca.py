"""Regularised iterative PCA (Josse and Husson, 2012) of an array with gaps."""

import numpy as np

from eigenflow.arrays import Array, Indices
from eigenflow.tables.filling import settled_scores

MOST_COMPONENTS = 50
ITERATED_CELLS = 100_000_000  # Steps × cells. A fit that needs more is barely determined.
LEAST_SHRINKAGE = 1e-9  # Keeps a row solvable when the table has no noise at all.
LOOKAHEAD = 10  # Spare axes speed up the subspace iteration, and show a search what is to come.


class Iteration:
    """Alternates between the PCA of the filled table and filling its gaps from that PCA.

    `values` are standardised. `freedom` is each column's share of a dimension: 1 for a number,
    less for an indicator, as a category's indicators add up to 1, and 0 for a constant.
    """

    def __init__(self, values: Array, weights: Array, freedom: Array, seed: int) -> None:
        gaps = np.isnan(values)
        self._rows = np.flatnonzero(gaps.any(axis=1))
        self._gaps = gaps[self._rows]
        self._cells, self._row_cells = np.flatnonzero(gaps), np.flatnonzero(self._gaps)
        self._columns = self._cells % len(freedom)
        self._filled = np.array(values, order="C")
        self._filled.reshape(-1)[self._cells] = 0
        self._weights, self._freedom = weights / weights.sum(), freedom
        self._observed = float((~gaps).sum(axis=0) @ freedom)
        self._random = np.random.default_rng(seed)
        self._basis = np.zeros((len(freedom), 0))
        self._work = np.empty_like(self._filled)

    def settle(self, count: int, tolerance: float, steps: int = 1_000) -> float:
        """Iterate until no fill moves by `tolerance` standard deviations. Return the last move."""
        for _ in range(min(steps, max(ITERATED_CELLS // self._filled.size, 30))):
            self._fit(count)
            if (change := self._fill()) < tolerance:
                break
        return change

    def fills(self, cells: Indices) -> Array:
        return self._filled.take(cells)

    def criterion(self) -> float:
        """The generalised cross-validation error of the present fit, over the observed cells."""
        rows, count = len(self._filled), self.axes.shape[1]
        columns = self._freedom.sum()
        left = self._observed - columns - count * (rows - 1 + columns - count)
        if left <= 0:
            return np.inf
        residuals = self._filled - self.mean
        residuals -= (residuals @ (self.axes / self.sd[:, None])) @ (self.axes.T * self.sd)
        return float(np.einsum("ij,ij->i", residuals, residuals) @ self._weights / left**2)

    def promising_count(self) -> int:
        """The number of components that the table would get if its present fills were data."""
        return complete_count(self._leading, self._total, len(self._filled), self._freedom.sum())

    def _fit(self, count: int) -> None:
        self.mean: Array = self._weights @ self._filled
        work = np.subtract(self._filled, self.mean, out=self._work)
        work *= np.sqrt(self._weights)[:, None]
        variances = np.einsum("ij,ij->j", work, work)
        # Indicators keep the scale that their levels' shares gave them.
        self.sd: Array = np.sqrt(np.where((self._freedom == 1) & (variances > 1e-20), variances, 1))
        self._total = float((variances / self.sd**2).sum())
        self._leading, vectors = self._eigenpairs(work, count + LOOKAHEAD)
        shape = len(work), self._freedom.sum()
        self.axes: Array = shrunk(vectors[:, :count], self._leading, self._total, *shape)

    def _eigenpairs(self, centred: Array, size: int) -> tuple[Array, Array]:
        rows, columns = centred.shape
        sd = self.sd[:, None]
        if columns <= 8 * size:
            values, vectors = np.linalg.eigh(centred.T @ centred / sd / sd.T)
            return values[::-1], vectors[:, ::-1]
        # The table changes little between steps, so one round of subspace iteration keeps up.
        added = max(min(size, rows) - self._basis.shape[1], 0)
        basis = np.hstack([self._basis, self._random.standard_normal((columns, added))])
        for _ in range(1 if self._basis.size else 4):
            left = np.linalg.qr(centred @ (basis / sd))[0]
            basis = (left.T @ centred).T / sd
        values, turn = np.linalg.eigh(basis.T @ basis)
        values = np.maximum(values[::-1], 1e-30 * values[-1] + 1e-300)
        self._basis = basis @ (turn[:, ::-1] / np.sqrt(values))
        return values, self._basis

    def _fill(self) -> float:
        centred = self._filled[self._rows] - self.mean
        centred.reshape(-1)[self._row_cells] = 0
        scores = settled_scores(centred @ (self.axes / self.sd[:, None]), self._gaps, self.axes)
        fitted = np.matmul(scores, self.axes.T * self.sd, out=centred)
        fills = fitted.take(self._row_cells) + self.mean[self._columns]
        change = np.abs(fills - self._filled.take(self._cells)).max(initial=0)
        self._filled.reshape(-1)[self._cells] = fills
        return float(change)


def most_components(rows: int, columns: float) -> int:
    return max(min(rows - 2, round(columns) - 1, MOST_COMPONENTS), 0)


def _noise(eigenvalues: Array, total: float, count: int, rows: int, columns: float) -> float:
    """The eigenvalue that noise alone would give, judged by what `count` components leave."""
    left = max(total - eigenvalues[:count].sum(), 0) / ((rows - 1 - count) * (columns - count))
    noise = left * rows * columns / min(columns, rows - 1)
    return float(min([noise, *eigenvalues[count : count + 1]]))


def shrunk(vectors: Array, eigenvalues: Array, total: float, rows: int, columns: float) -> Array:
    """Shorten each axis by the share of its eigenvalue that is noise."""
    count = vectors.shape[1]
    if not count or total == 0:
        return np.zeros_like(vectors)
    noise = max(_noise(eigenvalues, total, count, rows, columns), LEAST_SHRINKAGE * eigenvalues[0])
    return np.asarray(vectors * np.sqrt(1 - noise / np.maximum(eigenvalues[:count], noise)))


def complete_count(eigenvalues: Array, total: float, rows: int, columns: float) -> int:
    """Generalised cross-validation for a table without gaps, which needs its spectrum alone."""
    counts = np.arange(min(most_components(rows, columns), len(eigenvalues)) + 1)
    left = np.maximum(total - np.append(0, eigenvalues.cumsum())[counts], 1e-12 * total)
    return int(np.argmin(left / ((rows - 1 - counts) * (columns - counts)) ** 2))
