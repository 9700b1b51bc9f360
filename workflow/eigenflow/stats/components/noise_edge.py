"""How large the first eigenvalue of pure noise gets, from its limiting law and with no draws.

The noise has independent cells whose variance is a row's level times a column's. Its spectrum ends
at the edge of a generalised Marchenko-Pastur law (Dobriban and Owen, 2019), and the first
eigenvalue varies around that edge by the Tracy-Widom law (El Karoui, 2007).
"""

from typing import NamedTuple

import numpy as np

from eigenflow.arrays import Array

TRACY_WIDOM_95 = 0.9793
GROUPS = 32
_ODDS = np.geomspace(1e-6, 1e5, 600)


class Profile(NamedTuple):
    """One side of the table, along z from 0 to 1 / its largest variance."""

    log_sum: Array  # log Σ vz / (1 − vz), over its variances v
    log_z: Array
    slope: Array  # of log_z on log_sum


def profile(variances: Array, count: float | None = None) -> Profile:
    """Trace the variances of the rows or the columns, which stand for `count` of them."""
    ordered = np.sort(variances)[::-1]
    # The largest ones place the edge, so only the others are pooled.
    rest = np.linspace(GROUPS, len(ordered), GROUPS, endpoint=False).astype(np.intp)
    starts = np.unique(np.concatenate([np.arange(GROUPS), rest]))
    starts = starts[starts < len(ordered)]
    sizes = np.diff(starts, append=len(ordered))
    levels = np.add.reduceat(ordered, starts) / sizes / ordered[0]
    shares = np.outer(_ODDS / (1 + _ODDS), levels)
    terms = shares / (1 - shares)
    total = terms @ sizes
    return Profile(
        log_sum=np.log(total * (count or len(ordered)) / len(ordered)),
        log_z=np.log(_ODDS / (1 + _ODDS) / ordered[0]),
        slope=total / (total + np.square(terms) @ sizes),
    )


def noise_edge(rows: Profile, columns: Profile) -> float:
    """Return the 95th percentile of the first squared singular value of the noise.

    The edge is the least value of sum / (z of the rows × z of the columns) at a common sum.
    """
    grid = columns.log_sum
    slope = columns.slope + np.interp(grid, rows.log_sum, rows.slope)
    at = float(np.interp(-1, -slope, grid))
    curvature = -np.interp(at, grid, np.gradient(slope, grid))
    log_edge = at - sum(np.interp(at, side.log_sum, side.log_z) for side in (rows, columns))
    return float(np.exp(log_edge) * (1 + TRACY_WIDOM_95 * np.cbrt(curvature / 2 / np.exp(2 * at))))
