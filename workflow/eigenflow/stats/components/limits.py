"""Limits for T² and Q that a good row passes with a stated chance, fitted or new."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc, betaincinv, chdtri, ndtri, stdtrit

from eigenflow.arrays import Array, Indices, Mask
from eigenflow.stats.components.distances import MOST_SKEW, Limits, Subspace
from eigenflow.stats.components.fitted import Fitted, lacking_variances
from eigenflow.stats.components.solvers import ACCURACY
from eigenflow.tables.paging import rows_of, summed

HELD_OUT_ROWS, LEAST_HELD_OUT = 200, 30
HELD_OUT_WORK = 50_000_000
LEAST_TAIL_ROWS = 100
SKEWED = 1.25  # how much more lopsided than for normal rows the middle of a long-tailed law is
STEEPEST = 8  # the 90th percentile over the median; more comes from many rows that are alike


@dataclass(frozen=True, eq=False)
class Calibration:
    """What the limits rest on, at any alpha."""

    rows: float
    count: int
    centred: bool
    t2_growth: float  # of a complete row's T², as filled rows make the eigenvalues too small
    # The mean, standard deviation and skewness of Q; None if no dimension is left.
    fitted_q: tuple[float, float, float] | None
    new_q: tuple[float, float, float] | None

    def for_fitted_rows(self, alpha: float) -> Limits:
        """T² of a row that helped to fit the model follows a Beta law."""
        chance, n = self.each(alpha), self.rows
        free = n - self.centred - self.count
        share = 1 - betaincinv(free / 2, self.count / 2, chance) if free > 0 else 1
        # With every component kept, each row lies on the limit, and rounding must not flag it.
        t2 = float(
            share
            * (n - 1)
            * (n - self.centred)
            / n
            * self.t2_growth
            * (1 + ACCURACY * (free <= 0) * 100)
        )
        if self.fitted_q is None:
            return Limits(t2)
        return Limits(t2, *self.fitted_q, float(-ndtri(chance)))

    def for_new_rows(self, alpha: float) -> Limits:
        """T² of a new row follows an F law, and its Q is widened as a t interval would be."""
        chance, n = self.each(alpha), self.rows
        free = max(n - self.centred - self.count + 1, 1)
        odds = 1 / betaincinv(free / 2, self.count / 2, chance) - 1
        t2 = float(odds * (n - 1) * (n + self.centred) / n * self.t2_growth)
        if self.new_q is None:
            return Limits(t2)
        deviate = -stdtrit(max(n - 1, 1), chance) * np.sqrt(1 + 1 / n)
        return Limits(t2, *self.new_q, float(deviate))

    def each(self, alpha: float) -> float:
        """T² and Q are independent for normal rows, so they share alpha by Šidák's rule."""
        return alpha if self.fitted_q is None else float(-np.expm1(np.log1p(-alpha) / 2))


def calibrate(
    fitted: Fitted, subspace: Subspace, distances: Array, usable: Mask, seed: int
) -> Calibration:
    """Find the law of Q from the `usable` ones of the fitted rows, which have these distances."""
    n, count = fitted.effective_rows, len(subspace.eigenvalues)
    if subspace.residual_variances is None:
        # The small eigenvalues hold only the noise of the cells that were seen.
        known = fitted.sample(HELD_OUT_ROWS, seed).seen.mean() if fitted.has_gaps else 1
        return Calibration(n, count, fitted.fit.centred, float(1 / known), None, None)
    size = np.clip(HELD_OUT_WORK // (count + 1) ** 3, LEAST_HELD_OUT, HELD_OUT_ROWS)
    rows = np.flatnonzero(usable)
    rows = rows[fitted.table.take(rows).sample_rows(int(size), seed)]
    # Q is in the square of the data's units, so its own square could overflow.
    unit = float(subspace.residual_variances.sum())
    q, share = rows_of(distances, rows).T[1:] / [[unit], [1]]
    held_out, skew = _held_out(fitted, subspace, rows, unit)
    t2_growth = 1.0
    if fitted.has_gaps:
        seen = fitted.sample(HELD_OUT_ROWS, seed).seen
        lacking = lacking_variances(fitted.fit, count, seen) @ np.square(subspace.axes)
        t2_growth += float((lacking / subspace.eigenvalues).mean())
        # A row weighs more in a column the fewer other rows were observed there.
        held_out = np.maximum(q + (held_out - q) / seen.mean(), 0)
    mean, sd = _moments(distances[:, 1], distances[:, 2], usable, unit)
    own, new = (_moments(each, share, np.ones(len(q), dtype=bool)) for each in (q, held_out))
    growth = new[0] / own[0] if own[0] else 1
    new_sd = np.sqrt(max((sd * growth) ** 2 + new[1] ** 2 - (own[1] * growth) ** 2, 0))

    def law(mean: float, sd: float) -> tuple[float, float, float]:
        # Rows that are all alike must not be told apart by rounding.
        mean = max(mean, ACCURACY)
        sd = max(sd, 1e-6 * mean)
        return mean * unit, sd * unit, float(min(max(skew, 2 * sd / mean), MOST_SKEW))

    return Calibration(
        n, count, fitted.fit.centred, t2_growth, law(mean, sd), law(mean * growth, new_sd)
    )


def tail_widening(ratios: Array, freedom: float, chance: float) -> float:
    """The factor on a limit that the long tail of a skewed table needs.

    `ratios` are distances over that limit, like a chi-square of this `freedom` for normal rows. The
    tail is extrapolated as a log-normal one from the median and the 90th percentile, so that faults
    in a few rows cannot pass for a tail.
    """
    rows, past = len(ratios), np.count_nonzero(ratios > 1)
    if rows < LEAST_TAIL_ROWS or not past or bdtrc(past - 1, rows, chance) > 0.01:
        return 1.0
    low, median, high, seen = np.quantile(ratios, [0.1, 0.5, 0.9, 1 - chance])
    below, above = np.diff(np.cbrt([low, median, high]))
    normal_below, normal_above = np.diff(np.cbrt(chdtri(freedom, [0.9, 0.5, 0.1])))
    if above / normal_above <= SKEWED * below / normal_below:
        return 1.0
    step = high / max(median, high / STEEPEST)
    return float(max(min(high * step ** (ndtri(chance) / ndtri(0.1) - 1), seen), 1))


def _moments(q: Array, share: Array, used: Mask, unit: float = 1) -> tuple[float, float]:
    """The mean and spread of a complete row's Q / unit, where both grow with the share seen."""

    def total(term: Callable[[Array, Array], Array]) -> float:
        return float(
            summed(lambda q, share, own: term(q[own] / unit, share[own]).sum(), q, share, used)
        )

    shares, rows = total(lambda _, share: share), int(np.count_nonzero(used))
    mean = total(lambda q, _: q) / shares
    variance = (
        total(lambda q, share: np.square(q - mean * share)) / shares * rows / max(rows - 1, 1)
    )
    return float(mean), float(np.sqrt(variance))


def _held_out(
    fitted: Fitted, subspace: Subspace, rows: Indices, unit: float
) -> tuple[Array, float]:
    """Return each row's Q / unit against the model of the other rows, and the skewness of Q.

    Taking a row out changes the scatter by rank one, which turns the axes within the span of
    themselves and the row's residual. So each refit is an eigenproblem of that small size.
    """
    fit, count = fitted.fit, len(subspace.eigenvalues)
    block = fitted.table.read(rows)
    weights = np.ones(len(rows)) if block.weights is None else block.weights
    scores, values, gaps = subspace.split(block)
    residuals = subspace.residuals(scores, values.copy(), gaps) / np.sqrt(unit)
    scores /= np.sqrt(unit)
    gram = residuals @ residuals.T
    q = np.maximum(gram.diagonal(), ACCURACY**2)
    others = (np.square(gram) @ weights - weights * q**2) * (fit.n - 1) / max(len(rows) - 1, 1)
    # Without the row, the mean moves away from it.
    distance = fit.n / np.maximum(fit.n - weights, ACCURACY) if fit.centred else np.ones(len(q))
    pull = weights * distance
    row = np.column_stack([scores, np.sqrt(q)])
    scatter = -pull[:, None, None] * row[:, :, None] * row[:, None, :]
    steps = np.arange(count)
    scatter[:, steps, steps] += subspace.eigenvalues * ((fit.n - 1) / unit)
    scatter[:, count, count] += weights * q + others / q
    normal = np.linalg.eigh(scatter)[1][:, :, 0]
    left = normal * (distance * np.einsum("ij,ij->i", normal, row))[:, None]
    cells = left[:, :count] @ subspace.axes.T + residuals * (left[:, count] / np.sqrt(q))[:, None]
    np.square(cells, out=cells)
    if fitted.scale_power and fit.n > 2:
        # The row also helped to set each column's spread.
        numeric = slice(fitted.numeric_count)
        sums = np.where(fit.variances > 0, fit.variances, 1)[numeric] * (fit.n - 1)
        kept = 1 - pull[:, None] * np.square(values[:, numeric]) / sums
        kept = np.maximum(kept * (fit.n - 1) / (fit.n - 2), 0.1)
        cells[:, numeric] /= kept**fitted.scale_power
    if gaps is not None:
        cells *= ~gaps
    return cells.sum(axis=1), _skewness(gram, min(len(rows), fit.n - fit.centred - count))


def _skewness(gram: Array, rows: int) -> float:
    """Q's skewness from the residual eigenvalues, less the spread that sampling gives them."""
    first, second, third = np.trace(gram), np.square(gram).sum(), ((gram @ gram) * gram).sum()
    squares = second - first**2 / rows
    cubes = third - 3 * first * second / rows + 2 * first**3 / rows**2
    return float(MOST_SKEW * cubes / squares**1.5) if squares > ACCURACY * second else 0.0
