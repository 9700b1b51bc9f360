"""Rows as points: coloured by group or by number, and as a density when there are too many."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from eigenflow.arrays import Array
from eigenflow.figures.palette import AMOUNTS, BLUE, GREY, GROUP_COLOURS, GROUP_MARKERS
from eigenflow.figures.plate import BAR_HEIGHT, BAR_WIDTH, EDGE, Plate, inches
from eigenflow.figures.style import NORMAL, SMALL
from eigenflow.figures.text import shortened, widest
from eigenflow.findings import counted, quoted
from eigenflow.stats.components.associations import Annotation
from eigenflow.tables.paging import derived, extremes, rows_of, summed

MOST_VECTORS, MOST_DOTS = 1_000, 20_000  # Past the first, an SVG file holds the dots as an image.
MOST_GROUPS = 50
CELL = 0.025  # inches, of a density
ROWS_AT_ONCE = 250_000
ROWS_FOR_SCALE = 1_000_000
KEY_ROWS, KEY_ROW = 18, 0.145  # entries in a column of the key, and inches for each
SHADES = 64


@dataclass(frozen=True)
class Symbol:
    label: str
    colour: str
    marker: str = "o"
    least_size: float = 0  # in points, for what must stand out among many

    def handle(self) -> Line2D:
        return Line2D([], [], linestyle="", marker=self.marker, color=self.colour, markersize=4.5)


@dataclass(frozen=True, eq=False)
class Paint:
    """How each row is drawn."""

    codes: NDArray[np.integer]  # (rows,) a position in `symbols`
    symbols: tuple[Symbol, ...]
    name: str | None = None  # of the annotation; without one there is no key
    groups: int = 0  # how many of `symbols`, from the first, stand for one group each
    scale: Normalize | None = None  # for numbers, whose symbols are then shades of the colour map
    extend: str = "neither"  # the ends of `scale` that some numbers lie beyond

    @cached_property
    def title(self) -> list[str]:
        return shortened([] if self.name is None else [self.name], 1.4, NORMAL)

    @cached_property
    def labels(self) -> list[str]:
        width = 1.6 if len(self.symbols) <= KEY_ROWS else 0.85
        return shortened((symbol.label for symbol in self.symbols), width)

    @property
    def key_size(self) -> tuple[float, float]:
        """The margin that the key needs to the right of the panels, and its height, in inches."""
        if self.name is None:
            return EDGE, 0
        if self.scale is not None:
            return BAR_WIDTH, BAR_HEIGHT
        columns = -(-len(self.labels) // KEY_ROWS)
        width = max(columns * (widest(self.labels) + 0.32) - 0.1, widest(self.title, NORMAL))
        return width + 0.25, (-(-len(self.labels) // columns) + 1.3) * KEY_ROW

    def add_key(self, plate: Plate, left: float, top: float) -> None:
        if self.name is None:
            return
        if self.scale is not None:
            colours = ScalarMappable(self.scale, AMOUNTS)
            plate.colour_bar(colours, self.title[0], top, extend=self.extend)
            return
        width, height = plate.get_size_inches()
        plate.legend(
            [symbol.handle() for symbol in self.symbols],
            self.labels,
            title=self.title[0],
            alignment="left",
            loc="upper left",
            bbox_to_anchor=((left + 0.15) / width, 1 - top / height),
            ncols=-(-len(self.labels) // KEY_ROWS),
            fontsize=SMALL,
        )

    def sentence(self) -> str:
        if self.name is None:
            return ""
        grey = "; grey rows have no value" if self.scale and SHADES in self.codes else ""
        return f"Colour shows {quoted(self.name)}{grey}."


def plain(rows: int, colour: str = BLUE) -> Paint:
    return Paint(np.broadcast_to(np.intp(0), rows), (Symbol("", colour),))


def paint_by(annotation: Annotation | None, rows: int) -> Paint:
    if annotation is None or np.isnan(extremes(annotation.values)[0]):
        return plain(rows)
    return _by_number(annotation) if annotation.levels is None else _by_group(annotation)


def draw_cloud(axes: Axes, x: Array, y: Array, paint: Paint, panels: int = 1) -> None:
    """Draw on axes whose limits are set, and which are one of so many `panels` of these rows."""
    if len(x) > MOST_DOTS:
        _draw_density(axes, x, y, paint)
        return
    size = float(np.clip(17 / len(x) ** 0.27 / panels**0.2, 1.3, 5))
    style: dict[str, Any] = {
        "alpha": 0.85 if len(x) <= MOST_VECTORS else 0.55,
        "rasterized": len(x) * panels > 2 * MOST_VECTORS or len(x) > MOST_VECTORS,
    }
    if paint.scale is not None:
        colours = to_rgba_array([symbol.colour for symbol in paint.symbols])[paint.codes]
        axes.scatter(x, y, size**2, colours, linewidths=0, zorder=2, **style)
        return
    counts = np.bincount(paint.codes)
    # Small groups are drawn last, where large ones cannot hide them.
    for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
        own, symbol = paint.codes == code, paint.symbols[code]
        own_size = max(size, symbol.least_size)
        axes.plot(x[own], y[own], symbol.marker, color=symbol.colour, ms=own_size, **style)


def rows_across(axes: Axes, count: int) -> Array:
    """Number the rows along x, and return their places."""
    axes.set(xlim=(-0.03 * count, 1.06 * count), xlabel="Row, in the order of the table")
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5], integer=True))
    return np.arange(1.0, count + 1)


def cloud_sentence(count: int, noun: str = "row") -> str:
    if count <= MOST_DOTS:
        return f"Each point is a {noun}."
    return (
        f"All {counted(count, noun)} are drawn as a density: the more fall in a cell, the stronger "
        "its colour (on a log scale), which mixes theirs."
    )


def _by_group(annotation: Annotation) -> Paint:
    levels = annotation.levels or ()
    codes = derived(lambda own: np.nan_to_num(own, nan=len(levels)).astype(int), annotation.values)
    counts = summed(lambda own: np.bincount(own, minlength=len(levels) + 1), codes)
    present = np.count_nonzero(counts[:-1])
    named = np.sort(np.argsort(-counts[:-1], kind="stable")[: min(present, MOST_GROUPS)])
    symbols = [group_symbol(levels[level], at) for at, level in enumerate(named)]
    rest = [f"{present - len(named):,} more"] if present > len(named) else []
    if rest := [*rest, "no value"] if counts[-1] else rest:
        symbols.append(Symbol(f"({', '.join(rest)})", GREY))
    places = np.full(len(counts), len(named), dtype=np.int8)
    places[named] = np.arange(len(named))
    return Paint(derived(places.take, codes), tuple(symbols), annotation.name, groups=len(named))


def group_symbol(label: str, at: int, least_size: float = 0) -> Symbol:
    colour, marker = GROUP_COLOURS[at % len(GROUP_COLOURS)], GROUP_MARKERS[at % len(GROUP_MARKERS)]
    return Symbol(label, colour, marker, least_size)


def _by_number(annotation: Annotation) -> Paint:
    values = annotation.values
    least, most = extremes(values)
    some = rows_of(values, slice(None, None, len(values) // ROWS_FOR_SCALE + 1))
    lower, upper = (least, most) if np.isnan(some).all() else np.nanquantile(some, [0.1, 0.9])
    # A stray value would otherwise leave one shade for all the others.
    reach = 2 * (upper - lower) or np.inf
    low, high = max(least, lower - reach), min(most, upper + reach)
    extend = ("neither", "min", "max", "both")[int(low > least) + 2 * int(high < most)]

    def shades(own: Array) -> NDArray[np.int8]:
        places = np.clip((own - low) / ((high - low) or 1) * SHADES, 0, SHADES - 1)
        return np.asarray(np.nan_to_num(places, nan=SHADES), np.int8)

    colours = colormaps[AMOUNTS](np.linspace(0, 1, SHADES), bytes=True)
    symbols = [Symbol("", f"#{bytes(colour[:3]).hex()}") for colour in colours]
    return Paint(
        derived(shades, values),
        (*symbols, Symbol("", GREY)),
        annotation.name,
        scale=Normalize(low, high),
        extend=extend,
    )


def _draw_density(axes: Axes, x: Array, y: Array, paint: Paint) -> None:
    across, up = (round(side / CELL) for side in inches(axes))
    left, bottom, width, height = axes.viewLim.bounds
    colours = to_rgba_array([symbol.colour for symbol in paint.symbols]).T
    sums = np.zeros((4, up * across))  # red, green, blue, and the count
    for start in range(0, len(x), ROWS_AT_ONCE):
        part = slice(start, start + ROWS_AT_ONCE)
        cells = np.floor((rows_of(y, part) - bottom) / height * up) * across
        cells += np.floor((rows_of(x, part) - left) / width * across)
        known = ~np.isnan(cells)
        places, codes = cells[known].astype(np.intp), rows_of(paint.codes, part)[known]
        sums += [np.bincount(places, channel[codes], up * across) for channel in colours]
    counts = sums[3]
    image = sums / np.maximum(counts, 1)
    # A lone row stays visible.
    image[3] *= 0.5 + 0.5 * np.log(np.maximum(counts, 1)) / np.log(counts.max() + 1)
    axes.imshow(
        (255 * image.T.reshape(up, across, 4)).round().astype(np.uint8),
        extent=(left, left + width, bottom, bottom + height),
        origin="lower",
        aspect="auto",
        interpolation="none",
        zorder=2,
    )
