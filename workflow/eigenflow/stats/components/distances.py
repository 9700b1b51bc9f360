"""Judging rows by their distances within the retained components (T²) and from them (Q)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenflow.arrays import CANCELLING, Array, Indices, Mask
from eigenflow.tables.filling import Imputation
from eigenflow.tables.paging import rows_of
from eigenflow.tables.table import Block, Table

MOST_SKEW = 8**0.5  # of a chi-square with one degree of freedom; no sum of squares has more


@dataclass(frozen=True, eq=False)
class Subspace:
    """The retained components, as a model of a good row."""

    mean: Array  # (variables,)
    scale: Array  # (variables,)
    axes: Array  # (variables, components) unit length
    eigenvalues: Array  # (components,)
    residual_variances: Array | None  # (variables,) None if no dimension is left beside the axes

    def split(self, block: Block) -> tuple[Array, Array, Mask | None]:
        """Return the scores, the centred and scaled rows, and the gaps."""
        if block.gaps is not None:
            # How the PCA filled a gap must not make the row look odd, so it is filled afresh.
            emptied = np.where(block.gaps, np.nan, block.values)
            block = self._filling().fill(replace(block, values=emptied))
        elif np.isnan(block.values.sum()):
            block = self._filling().fill(block)
        rows = block.values - self.mean
        rows /= self.scale
        return rows @ self.axes, rows, block.gaps

    def residuals(self, scores: Array, rows: Array, gaps: Mask | None) -> Array:
        """Turn the `rows` of `split` into residuals, in place."""
        # |row|² − |scores|² is cheaper, but it cancels when the fit is close.
        rows -= scores @ self.axes.T
        if gaps is not None:
            rows *= ~gaps
        return rows

    def distances(self, block: Block) -> Array:
        """Return T², Q, and the share of a complete row's Q to expect, as three columns."""
        scores, rows, gaps = self.split(block)
        found = np.ones((len(rows), 3))
        found[:, 0] = np.square(scores) @ (1 / self.eigenvalues)
        if self.residual_variances is None:
            found[:, 1] = np.nan
            return found
        residuals = self.residuals(scores, rows, gaps)
        found[:, 1] = np.einsum("ij,ij->i", residuals, residuals)
        if gaps is not None:
            variables, count = self.axes.shape
            seen = variables - gaps.sum(axis=1)
            level = ~gaps @ self.residual_variances / self.residual_variances.mean()
            freedom = np.maximum(seen - count, 1) / (variables - count)
            found[:, 2] = np.maximum(freedom * level / np.maximum(seen, 1), 1e-9)
        return found

    def scores_of(self, table: Table) -> Array:
        """The scores of `split`, for a table whose gaps are filled and marked."""
        if table.has_cheap_products:  # Filling would have made them dear, so there is no gap.
            return table.times(self.axes / self.scale[:, None], self.mean)
        return table.map(lambda block: self.split(block)[0])

    def distances_of(self, table: Table) -> Array:
        """The `distances` of every row of such a table."""
        if not table.has_cheap_products or self.residual_variances is None:
            return table.map(self.distances, least_rows=len(self.eigenvalues))
        squares, lengths = (
            np.square(self.scores_of(table)),
            table.row_squares(self.mean, self.scale),
        )
        q = lengths - squares.sum(axis=1)
        found = np.column_stack([squares @ (1 / self.eigenvalues), q, np.ones(len(q))])
        if len(close := np.flatnonzero(q < CANCELLING * lengths)):
            found[close] = table.take(close).map(self.distances)
        return found

    def top_variables(self, block: Block, by_q: Mask) -> Indices:
        """The observed variable that adds most to each row's Q, or to its T²."""
        scores, rows, gaps = self.split(block)
        parts = rows * ((scores / self.eigenvalues) @ self.axes.T)
        parts[by_q] = np.square(self.residuals(scores, rows, gaps)[by_q])
        if gaps is not None:
            parts[gaps] = -np.inf
        return np.asarray(parts.argmax(axis=1))

    def _filling(self) -> Imputation:
        """A gap takes its expected value under probabilistic PCA."""
        variables, count = self.axes.shape
        left = 0 if self.residual_variances is None else self.residual_variances.sum()
        # With nothing left, a little noise keeps the eigenvalues' ratios, which predict the gap.
        level = left / max(variables - count, 1) or 1e-4 * self.eigenvalues[-1]
        noise = np.clip(level / self.eigenvalues, 1e-9, 1)
        return Imputation(self.mean, self.scale, self.axes * np.sqrt(1 - noise))


@dataclass(frozen=True, eq=False)
class Limits:
    """Where a row is flagged. Q follows a gamma law with the given three moments."""

    t2: float
    q_mean: float = 0.0
    q_sd: float = 0.0
    q_skew: float = MOST_SKEW
    q_deviate: float = 0.0  # the normal deviate of Q's share of alpha

    def q(self, share: Array | float = 1.0) -> Array:
        """The limit for rows that show `share` of a complete row's Q (Wilson and Hilferty)."""
        skew = np.minimum(self.q_skew / np.sqrt(share), MOST_SKEW)
        deviate = 2 / skew * ((1 + skew * self.q_deviate / 6 - skew**2 / 36) ** 3 - 1)
        limit: Array = self.q_mean * share + self.q_sd * np.sqrt(share) * deviate
        return limit

    def times(self, t2: float, q: float) -> Self:
        return replace(self, t2=self.t2 * t2, q_mean=self.q_mean * q, q_sd=self.q_sd * q)


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Each field is (rows,)."""

    t2: Array
    t2_limit: Array
    q: Array  # NaN if no dimension is left
    q_limit: Array  # lower for a row with gaps; NaN with `q`
    flagged: Mask
    top_variable: Indices  # a position among the variables, or −1 if the row is not flagged

    @property
    def by_q(self) -> Mask:
        """Whether Q, and not T², is the furthest past its limit."""
        return self.q * self.t2_limit > self.t2 * self.q_limit

    def furthest(self, rows: Indices, count: int) -> Indices:
        """Those of `rows` that are the most times past a limit, the furthest first."""
        t2, t2_limit, q, q_limit = (
            rows_of(field, rows) for field in (self.t2, self.t2_limit, self.q, self.q_limit)
        )
        return rows[np.argsort(-np.fmax(t2 / t2_limit, q / q_limit), kind="stable")[:count]]


@dataclass(frozen=True, eq=False)
class OutlierModel:
    """All that judges new rows."""

    alpha: float
    subspace: Subspace
    limits: Limits

    def judge(self, block: Block) -> Verdicts:
        """Judge rows in the fitted units, whose gaps are NaN, or filled and marked."""
        verdicts = compared(self.subspace.distances(block), self.limits)
        if len(rows := np.flatnonzero(verdicts.flagged)):
            gaps = None if block.gaps is None else block.gaps[rows]
            flagged = Block(rows, block.values[rows], None, gaps)
            verdicts.top_variable[rows] = self.subspace.top_variables(flagged, verdicts.by_q[rows])
        return verdicts


def compared(distances: Array, limits: Limits) -> Verdicts:
    """Flag the rows of `Subspace.distances`. The top variables are left to be filled in."""
    t2, q, share = distances.T
    q_limit = np.where(np.isnan(q), np.nan, limits.q(1.0 if (share == 1).all() else share))
    flagged = (t2 > limits.t2) | (q > q_limit)
    return Verdicts(t2, np.full(len(t2), limits.t2), q, q_limit, flagged, np.full(len(t2), -1))
