"""A table of loadings in the field's style: sorted by axis, with the small ones dimmed."""

from collections.abc import Callable, Sequence

import numpy as np

from eigenflow.arrays import Array, Indices
from eigenflow.report.blocks import Cell
from eigenflow.report.wording import fixed, interval
from eigenflow.stats.factors.reliability import SALIENT

MOST_AXES = 8  # as many columns as fit across paper


def sorted_by_axis(strengths: Array, homes: Indices) -> Indices:
    """Group the variables by their axis, the strongest first. Those whose home is −1 come last."""
    sizes = np.abs(strengths)
    own = np.where(homes < 0, sizes.max(axis=1), sizes[np.arange(len(homes)), homes])
    return np.lexsort((-own, homes, homes < 0))


def loading_cells(
    values: Array,
    strengths: Array,
    home: int,
    bounds: Sequence[Array],
    written: Callable[[float], str] = fixed,
) -> list[Cell]:
    """One variable's row. `strengths` are free of units, and `bounds` are none or two rows."""
    return [
        Cell(
            written(value),
            "strong" if at == home else "number" if abs(strengths[at]) >= SALIENT else "faint",
            interval([bound[at] for bound in bounds if at < len(bound)], written),
        )
        for at, value in enumerate(values[:MOST_AXES])
    ]
