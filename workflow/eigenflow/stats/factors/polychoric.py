"""Two-step polychoric and tetrachoric correlations (Olsson, 1979), all pairs at once."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, owens_t

from eigenflow.arrays import Array, Indices, Mask
from eigenflow.errors import InputError
from eigenflow.findings import named
from eigenflow.tables.table import Block, Table
from eigenflow.threads import in_parallel

MOST_LEVELS = 20
LIMIT = 0.9999
FAR = 40.0  # Stands for an infinite threshold: the normal density underflows there.
LOST = 1e-13  # A cell's probability is a difference of four, and below this it is mostly rounding.
CELLS_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class Polychoric:
    correlation: Array  # (variables, variables) NaN for a pair that has none
    thresholds: Array  # (variables, most levels − 1) on the normal scale; NaN past an item's last
    corrected: Mask  # (variables, variables) the pairs whose empty cells got half an answer


def ordered_levels(table: Table) -> Array:
    """Return each column's distinct values, ascending, as a row that is padded with NaN."""

    def distinct(values: Array) -> Array:
        ordered = np.sort(values, axis=0)
        ordered[1:][ordered[1:] == ordered[:-1]] = np.nan
        return np.sort(ordered, axis=0)[: MOST_LEVELS + 1]

    levels = table.reduce(
        lambda block: distinct(block.values), lambda *both: distinct(np.vstack(both))
    ).T
    counts = (~np.isnan(levels)).sum(axis=1)
    if many := [table.names[at] for at in np.flatnonzero(counts > MOST_LEVELS).tolist()]:
        raise InputError(
            f"Polychoric correlations are for ratings with at most {MOST_LEVELS} levels, "
            f"but there are more in {named(many)}.",
            remedy="Leave those columns out, or set factors.correlation to pearson or spearman.",
        )
    return levels[:, : counts.max()]


def indicators(values: Array, levels: Array) -> Mask:
    """Return (rows, variables × levels), true where the row gave that answer."""
    answered: Mask = values[:, :, None] == levels
    return answered.reshape(len(values), -1)


def two_way_tables(answers: Mask, weights: Array | None) -> Array:
    """Return every pair's table of counts, as the blocks of one symmetric matrix."""
    # Counts in a block are small whole numbers, which single precision holds exactly.
    marks = answers.astype(np.float32) if weights is None else answers * np.sqrt(weights)[:, None]
    return np.asarray(marks.T @ marks, dtype=np.float64)


def fit_polychoric(table: Table, levels: Array) -> Polychoric:
    def count(block: Block) -> Array:
        return two_way_tables(indicators(block.values, levels), block.weights)

    return polychoric_from(table.reduce(count, np.add, min(levels.size, 4096)), len(levels))


def polychoric_from(
    counts: Array, variables: int, start: Array | None = None, tolerance: float = 1e-6
) -> Polychoric:
    """Estimate from `two_way_tables`. The error is about the square of `tolerance`."""
    levels = len(counts) // variables
    upto = counts.diagonal().reshape(variables, levels).cumsum(axis=1)
    thresholds = ndtri(upto[:, :-1] / upto[:, -1:])
    cuts = np.clip(thresholds, -FAR, FAR)
    first, second = np.triu_indices(variables, 1)
    tables = counts.reshape(variables, levels, variables, levels)[first, :, second]
    agree, disagree = _has_concordant_rows(tables), _has_concordant_rows(tables[:, ::-1])
    # With rows of one kind only, the likelihood rises all the way to ±1.
    corrected = agree != disagree
    used = np.diff(upto, prepend=0) > 0
    empty = (tables == 0) & used[first, :, None] & used[second, None] & corrected[:, None, None]
    tables = tables + empty / np.maximum(2 * empty.sum(axis=(1, 2), keepdims=True), 1)
    guess = _first_guess(tables, cuts, first, second) if start is None else start[first, second]

    def solve(part: slice) -> Array:
        return _maximise(
            tables[part], cuts[first[part]], cuts[second[part]], guess[part], tolerance
        )

    size = CELLS_AT_ONCE // levels**2
    parts = [slice(at, at + size) for at in range(0, len(tables), size)]
    found = np.where(agree | disagree, np.concatenate(in_parallel(solve, parts)), np.nan)
    correlation, flags = np.eye(variables), np.zeros((variables, variables), dtype=bool)
    correlation[first, second] = correlation[second, first] = found
    flags[first, second] = flags[second, first] = corrected
    return Polychoric(correlation, np.where(np.isfinite(thresholds), thresholds, np.nan), flags)


def level_scores(thresholds: Array) -> tuple[Array, Array]:
    """Return the normal variable's mean in each level, and the variance of those means.

    That variance is the share of the information about a weak correlation that the levels keep.
    """
    edges = np.pad(np.nan_to_num(thresholds, nan=FAR), [(0, 0), (1, 1)], constant_values=FAR)
    edges[:, 0] = -FAR
    shares = np.diff(ndtr(edges))
    means = -np.diff(np.exp(-(edges**2) / 2)) / np.sqrt(2 * np.pi) / np.maximum(shares, 1e-300)
    return means, (shares * means**2).sum(axis=1)


def _has_concordant_rows(tables: Array) -> Mask:
    filled = tables > 0
    before = np.logical_or.accumulate(np.logical_or.accumulate(filled, axis=1), axis=2)
    return np.asarray((filled[:, 1:, 1:] & before[:, :-1, :-1]).any(axis=(1, 2)))


def _first_guess(tables: Array, cuts: Array, first: Indices, second: Indices) -> Array:
    means, kept = level_scores(cuts)
    products = np.einsum("pa,pab,pb->p", means[first], tables, means[second])
    scale = tables.sum(axis=(1, 2)) * kept[first] * kept[second]
    guess: Array = products / np.maximum(scale, 1e-300)
    return guess


def _maximise(tables: Array, rows: Array, columns: Array, start: Array, tolerance: float) -> Array:
    """Newton's method on each pair's likelihood, bisecting when a step leaves the bracket."""
    rho = np.clip(start, -0.95, 0.95)
    low, high = np.full(len(rho), -LIMIT), np.full(len(rho), LIMIT)
    live = np.arange(len(rho))
    for _ in range(60):
        now = rho[live]
        slope, curvature = _derivatives(tables[live], rows[live], columns[live], now)
        low[live] = np.where(slope >= 0, now, low[live])
        high[live] = np.where(slope <= 0, now, high[live])
        newton = now - slope / np.minimum(curvature, -1e-100)
        inside = (newton >= low[live]) & (newton <= high[live])
        rho[live] = np.where(inside, newton, (low[live] + high[live]) / 2)
        live = live[np.abs(rho[live] - now) > np.where(inside, tolerance * (1 - now**2), 1e-12)]
        if not len(live):
            break
    return rho


def _derivatives(tables: Array, rows: Array, columns: Array, rho: Array) -> tuple[Array, Array]:
    """The first two derivatives of each pair's log-likelihood."""
    # Owen's formula divides by the thresholds, and is continuous at zero.
    h, k = (np.where(cut == 0, 1e-18, cut) for cut in (rows[:, :, None], columns[:, None]))
    r = rho[:, None, None]
    rest = 1 - r**2
    root = np.sqrt(rest)
    # The bivariate normal distribution at each corner (Owen, 1956), and its derivatives in rho.
    below = np.zeros((len(tables), tables.shape[1] + 1, tables.shape[2] + 1))
    below[:, 1:-1, -1], below[:, -1, 1:-1], below[:, -1, -1] = ndtr(rows), ndtr(columns), 1
    below[:, 1:-1, 1:-1] = (
        (ndtr(h) + ndtr(k) - (h * k < 0)) / 2
        - owens_t(h, (k - r * h) / (h * root))
        - owens_t(k, (h - r * k) / (k * root))
    )
    distance = (h**2 - 2 * r * h * k + k**2) / rest
    density, change = np.zeros_like(below), np.zeros_like(below)
    density[:, 1:-1, 1:-1] = np.exp(-np.minimum(distance, 1200) / 2) / (2 * np.pi * root)
    change[:, 1:-1, 1:-1] = density[:, 1:-1, 1:-1] * (r + h * k - r * distance) / rest
    share, first, second = (np.diff(np.diff(x, axis=1), axis=2) for x in (below, density, change))
    lost, filled = share < LOST, tables > 0
    with np.errstate(all="ignore"):
        # Far in a tail the score follows from the derivatives alone, by Laplace's expansion.
        score = np.where(lost, second / first - 2 * np.sign(r) / (1 - np.abs(r)), first / share)
        underflows = lost & ~(np.isfinite(score) & (score * r < 0))
        score = np.where(underflows, -600 * r / rest, score)
        bend = np.where(lost, -np.abs(score) * 4 / rest, second / share - score**2)
        slope, curvature = (
            (tables * each).sum(axis=(1, 2), where=filled) for each in (score, bend)
        )
    return slope, curvature
