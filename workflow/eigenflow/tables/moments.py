"""Means, spreads and cross-products in one pass, right at any offset and in any units."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eigenflow.arrays import EPS, Array, Mask
from eigenflow.tables.centring import Centring
from eigenflow.tables.sparse import SparseTable
from eigenflow.tables.table import Block, Table

PILOT_ROWS = 33
SAFE_EXPONENT = 300  # Squares of values within 2^±300, and sums of them, stay far inside float64.


@dataclass(frozen=True, eq=False)
class Moments:
    """Weighted moments of each column's observed cells. A column with none has NaN."""

    count: Array  # (columns,) the observed cells; with weights, the sum of theirs
    mean: Array  # (columns,)
    mean_rest: Array  # (columns,) what rounding took off the mean; it counts at large offsets
    sd: Array  # (columns,) with the divisor count − 1
    constant: Mask  # (columns,) no spread beyond rounding noise
    unit: Array  # (columns,) a power of two near the size of extreme columns, otherwise 1
    cross: Array | None  # (columns, columns) centred cross-products of values / unit
    cancellation: float  # how much the pilot's miss enlarges the rounding error of `cross`

    def correlation(self) -> Array:
        """Pearson's correlations, for moments with cross-products and no constant column."""
        assert self.cross is not None
        length = np.sqrt(np.diag(self.cross))
        correlation: Array = self.cross / np.outer(length, length)
        np.fill_diagonal(correlation, 1)
        return correlation


class _Sums(NamedTuple):
    observed: Array
    first: Array
    second: Array  # a matrix if cross-products were asked for, otherwise its diagonal


def column_moments(table: Table, *, cross: bool = False) -> Moments:
    """Summarise each column, skipping gaps. Cross-products need a table without gaps."""
    rows, columns = table.shape
    pilot = _pilot(table)
    unit = np.ones(columns)
    with np.errstate(all="ignore"):
        sums = _sums(table, pilot, None, cross)
        squares = sums.second.diagonal() if cross else sums.second
        if not (squares.min() > 4.0**-SAFE_EXPONENT and squares.max() < 4.0**SAFE_EXPONENT):
            unit = _units(table)
            if (unit != 1).any():
                sums = _sums(table, pilot / unit, unit, cross)
                squares = sums.second.diagonal() if cross else sums.second
        offset = sums.first / sums.observed
        centred = np.maximum(squares - offset * sums.first, 0)
        mean = pilot + offset * unit
        # Weights are relative, so the correction for the mean goes by the share of the rows.
        freedom = np.maximum(sums.observed - 1, sums.observed / rows)
        sd = np.sqrt(centred / freedom) * unit
        constant = ~(sd > max(4 * EPS, table.precision) * np.abs(mean))
        return Moments(
            count=sums.observed,
            mean=mean,
            mean_rest=(pilot - mean) + offset * unit,
            sd=sd,
            constant=constant,
            unit=unit,
            cross=sums.second - np.outer(offset, offset) * rows if cross else None,
            cancellation=float((squares / centred)[~constant].max(initial=1)) if cross else 1,
        )


def _pilot(table: Table) -> Array:
    """A value near each column's middle. Subtracting it first keeps the digits of the spread."""
    # Any rows will do, and spread ones cost a whole pass where each chunk must be computed.
    step = max(table.shape[0] // PILOT_ROWS, 1) if table.workers is None else 1
    ordered = np.sort(table.read(slice(0, (PILOT_ROWS + 1) * step, step)).values, axis=0)
    if not np.isnan(ordered[-1]).any():
        return np.asarray(ordered[len(ordered) // 2])
    observed = len(ordered) - np.isnan(ordered).sum(axis=0)
    pilot: Array = ordered[observed // 2, np.arange(table.shape[1])]
    if not observed.all():
        pilot = np.where(observed > 0, pilot, table.extremes()[1])
    return pilot


def _units(table: Table) -> Array:
    largest = np.abs(table.extremes()).max(axis=0)
    exponent = np.frexp(np.where(np.isfinite(largest), largest, 1))[1] - 1
    # A spread may be 2^-52 of its column's size, so the margin is kept well inside the limit.
    return np.ldexp(1.0, np.where(np.abs(exponent) > SAFE_EXPONENT - 100, exponent, 0))


def _sums(table: Table, pilot: Array, unit: Array | None, cross: bool) -> _Sums:
    if isinstance(table, SparseTable) and not cross:
        stored = table.standardised(None, unit).sums_about(pilot)
        if not np.isnan(stored[0]).any():
            return _Sums(np.full(len(pilot), float(table.shape[0])), *stored)
    centre = Centring(pilot)

    def summarise(block: Block) -> _Sums:
        shifted = centre(block.values if unit is None else block.values / unit)
        weights = np.ones(len(shifted)) if block.weights is None else block.weights
        first = weights @ shifted
        observed = np.full(len(first), weights.sum())
        if not cross and np.isnan(first).any():
            seen = ~np.isnan(block.values)
            shifted = np.where(seen, shifted, 0)
            first, observed = weights @ shifted, weights @ seen.astype(np.float64)
        if block.weights is not None:
            shifted *= np.sqrt(weights)[:, None]
        second = shifted.T @ shifted if cross else np.einsum("ij,ij->j", shifted, shifted)
        return _Sums(observed, first, second)

    def merge(total: _Sums, part: _Sums) -> _Sums:
        for summed, added in zip(total, part, strict=True):
            summed += added
        return total

    return table.reduce(
        summarise, merge, max(product_rows(table) if cross else 16, table.bulk_rows)
    )


def product_rows(table: Table) -> int:
    """Rows per block that keep BLAS busy on a columns × columns result, in little memory."""
    rows, columns = table.shape
    return min(4 * columns, max(rows // 32, 256))
