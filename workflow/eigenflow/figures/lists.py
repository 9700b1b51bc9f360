"""Figures with a line for each name: bars and heat maps."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection, QuadMesh
from matplotlib.transforms import ScaledTranslation

from eigenflow.arrays import Array, Indices
from eigenflow.figures.palette import INK
from eigenflow.figures.plate import BOTTOM, EDGE, KEY_LINE, Plate, panels
from eigenflow.figures.style import SMALL
from eigenflow.figures.text import shortened, widest

MOST_NAMES = 60
LINE = 0.16  # inches
MOST_VECTOR_CELLS = 1_000
LIGHT = 2.0  # A colour scale that reaches so many times as far as its values is light under text.


def named_panels(
    names: Sequence[str],
    widths: Sequence[float],
    line: float = LINE,
    *,
    top: float = EDGE + KEY_LINE,
    bottom: float = BOTTOM,
    right: float = EDGE,
) -> tuple[Plate, list[Axes]]:
    """Panels side by side, in which name i stands at y = i, from the top."""
    labels = shortened(names)
    height = max(line * len(names), min(0.3 * len(names), 1.3))
    margins = {"left": widest(labels) + 0.15, "top": top, "bottom": bottom, "right": right}
    plate, each = panels(widths, height, gap=0.3, **margins)
    for axes in each:
        axes.set(ylim=(len(names) - 0.5, -0.5), yticks=[])
    beside = each[0].get_yaxis_transform() + ScaledTranslation(-0.05, 0, plate.dpi_scale_trans)
    # As tick labels, the names would take several times as long to make and to draw.
    for y, label in enumerate(labels):
        plate.text(0, y, label, size=SMALL, ha="right", va="center_baseline", transform=beside)
    return plate, each


def draw_bars(
    axes: Axes, starts: Array | float, ends: Array, colours: str | Sequence[str]
) -> PolyCollection:
    """A bar on each line. As one collection they cost a fraction of what barh's patches do."""
    x = np.column_stack(np.broadcast_arrays(starts, ends, ends, starts))
    y = np.arange(len(ends))[:, None] + [-0.36, -0.36, 0.36, 0.36]
    bars = PolyCollection(list(np.dstack([x, y])), facecolors=colours, linewidths=0)
    axes.add_collection(bars, autolim=False)
    return bars


def draw_cells(axes: Axes, values: Array, colours: str, low: float, high: float) -> QuadMesh:
    """A heat map with cell (i, j) at y = i and x = j. NaN stays white."""
    rows, columns = values.shape
    large = values.size > MOST_VECTOR_CELLS
    mesh = axes.pcolormesh(
        np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5, values, cmap=colours, vmin=low,
        vmax=high, edgecolors="none" if large else "white", linewidth=0.4, rasterized=large,
    )  # fmt: skip
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), frame_on=False)
    axes.tick_params(bottom=False, pad=1)
    return mesh


def head_columns(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_xticks(range(len(labels)), labels)
    axes.tick_params(labelbottom=False, labeltop=True)


def write_in_cell(
    axes: Axes, x: float, y: float, text: str, size: float = SMALL, colour: str = INK
) -> None:
    axes.text(x, y, text, size=size, color=colour, ha="center", va="center_baseline")


def by_main_column(values: Array, most: int, main: Indices | None = None) -> Indices:
    """Order rows by the column in which they are largest (or by `main`), then by that size.

    Past `most` rows, each column keeps its largest ones, so that none is left without.
    """
    sizes = np.abs(values)
    main = sizes.argmax(axis=1) if main is None else main
    order = np.lexsort((-sizes[np.arange(len(main)), main], main))
    ranks = np.arange(len(order)) - np.searchsorted(main[order], main[order])
    return order[np.sort(np.argsort(ranks, kind="stable")[:most])]


def only_sentence(shown: int, total: int, which: str, noun: str = "variables") -> str:
    return f"Of {total:,} {noun}, only the {shown} {which} are shown." if shown < total else ""
