"""Transforms of the numeric columns. A value outside the domain comes out as NaN or infinite."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import EPS, Array, Indices, Mask


def log_cpm(values: Array, totals: Array | None = None) -> Array:
    """log2(1 + counts per million of the row's total), which leaves a zero a zero."""
    totals = values.sum(axis=1, keepdims=True) if totals is None else totals
    result: Array = values * (1e6 / totals)
    np.log1p(result, out=result)
    result /= np.log(2)
    return result


def clr(values: Array) -> Array:
    """Centred log-ratios (Aitchison): the log of each part over the row's geometric mean."""
    return _row_centred(np.log(values))


def snv(values: Array) -> Array:
    """Standard normal variate: each row less its mean, over its standard deviation."""
    centred = _row_centred(values / np.abs(values).max(axis=1, keepdims=True))
    spread = np.sqrt(np.square(centred).sum(axis=1, keepdims=True) / (values.shape[1] - 1))
    return centred / np.where(spread > 4 * EPS, spread, np.nan)


def _row_centred(values: Array) -> Array:
    # The second round removes the first one's rounding, which would pass for a component.
    for _ in range(2):
        values -= values.mean(axis=1, keepdims=True)
    return values


def _in_proportion(values: Array, profile: Array) -> Array:
    """The profile, scaled to each row's observed total."""
    size = np.nansum(values, axis=1) / (~np.isnan(values) @ profile)
    return np.outer(size, profile)


def _in_line(values: Array, profile: Array) -> Array:
    """The profile, shifted and scaled to fit each row's observed cells."""
    seen = ~np.isnan(values)
    count = seen.sum(axis=1, keepdims=True)
    shape = profile / np.abs(profile).max()
    shape = shape - (seen @ shape)[:, None] / count
    gain = np.nansum(values * shape, axis=1) / np.square(shape * seen).sum(axis=1)
    level = np.nansum(values, axis=1, keepdims=True) / count
    return np.asarray(level + np.nan_to_num(gain)[:, None] * shape)


@dataclass(frozen=True)
class Transform:
    apply: Callable[[Array], Array]
    needs: str  # completes "The transform needs ..."
    instead: str = ""  # the transform to suggest for values outside the domain
    refuses: Callable[[Array], Mask] = np.isinf  # marks single cells outside the domain
    # A transform that works across each row needs a value in every gap, or the row's total or
    # mean would depend on which cells are missing.
    stand_in: Callable[[Array, Array], Array] | None = None
    # If a zero stays a zero: the transform of single cells, given the total of each one's row.
    of_stored: Callable[[Array, Array], Array] | None = None


TRANSFORMS = {
    "log": Transform(np.log, "values above 0", "log1p", lambda values: values <= 0),
    "log1p": Transform(
        np.log1p,
        "values above -1",
        refuses=lambda values: values <= -1,
        of_stored=lambda cells, _: np.log1p(cells),
    ),
    "sqrt": Transform(
        np.sqrt,
        "values of 0 or more",
        refuses=lambda values: values < 0,
        of_stored=lambda cells, _: np.sqrt(cells),
    ),
    "log_cpm": Transform(
        log_cpm,
        "counts of 0 or more, and a total above 0 in each row",
        refuses=lambda values: values < 0,
        stand_in=_in_proportion,
        of_stored=log_cpm,
    ),
    "clr": Transform(clr, "values above 0", "log_cpm", lambda values: values <= 0, _in_proportion),
    "snv": Transform(snv, "values that vary within each row", stand_in=_in_line),
}


def keeps_zeros(name: str) -> bool:
    return name not in TRANSFORMS or TRANSFORMS[name].of_stored is not None


def works_across_rows(name: str) -> bool:
    return name in TRANSFORMS and TRANSFORMS[name].stand_in is not None


@dataclass(frozen=True, eq=False)
class RowProfile:
    """What a transform that works across each row reads: more, maybe, than is analysed."""

    columns: Indices  # positions in the recipe's `columns`, ascending
    means: Array  # (columns,) before the transform


def transformed(name: str, values: Array, profile: RowProfile | None) -> Array:
    """Apply a transform, and leave each gap a gap."""
    transform = TRANSFORMS[name]
    with np.errstate(all="ignore"):
        if profile is None or transform.stand_in is None or not (gaps := np.isnan(values)).any():
            return transform.apply(values)
        result = transform.apply(np.where(gaps, transform.stand_in(values, profile.means), values))
    result[gaps] = np.nan
    return result
