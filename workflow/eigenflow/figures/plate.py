"""A figure that keeps its style and its caption, with panels laid out in inches.

Margins are set from the measured labels, as a layout engine would draw each figure twice more.
"""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from eigenflow.arrays import Array
from eigenflow.figures.style import styled
from eigenflow.figures.text import POINTS, font_with, fonts_for

LEFT, BOTTOM, EDGE = 0.66, 0.42, 0.18  # inches for an axis with its label, and for a bare side
BAR_WIDTH, BAR_HEIGHT = 1.0, 1.8  # inches for a colour bar
KEY_LINE = 0.2  # inches for a legend of one line


class Plate(Figure):
    caption = ""  # how to read it, and what it leaves out
    alt = ""  # what it shows, for someone who cannot see it
    without_font = ""  # the letters that no installed font has

    def described(self, alt: str, *sentences: str) -> "Plate":
        """Finish the figure. Empty sentences are left out of its caption."""
        self.alt, self.caption = alt, " ".join(filter(None, sentences))
        letters = set[str]()
        for text in self.findobj(Text):
            if not text.get_text().isascii():
                text.set_fontfamily(fonts_for(text.get_text()))
                letters.update(text.get_text())
        self.without_font = "".join(sorted(each for each in letters if font_with(each) is None))
        return self

    def panel(self, left: float, top: float, width: float, height: float) -> Axes:
        """Add axes, placed in inches from the top left corner."""
        across, down = self.get_size_inches()
        axes = self.add_axes(
            (left / across, 1 - (top + height) / down, width / across, height / down)
        )
        for axis, room in [(axes.xaxis, width / 0.42), (axes.yaxis, height / 0.35)]:
            bins = int(np.clip(room, 2, 7))
            axis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10]))
        # Fixed places spare each draw the measuring of every tick label.
        axes.xaxis.set_label_coords(0.5, -0.21 / height)
        axes.yaxis.set_label_coords(-0.46 / width, 0.5)
        return axes

    def colour_bar(self, colours: ScalarMappable, label: str, top: float, **options: Any) -> None:
        """Put a colour bar in a right margin that is BAR_WIDTH wide."""
        left, height = self.get_figwidth() - BAR_WIDTH + 0.15, self.get_figheight() - top - EDGE
        bar = self.panel(left, top, 0.1, min(height, BAR_HEIGHT))
        self.colorbar(colours, cax=bar, label=label, **options)
        bar.yaxis.set_label_coords(6.2, 0.5)
        bar.yaxis.OFFSETTEXTPAD = 5  # A common exponent must clear the top tick's label.
        bar.yaxis.set_offset_position("left")

    def key(self, axes: Axes, entries: dict[str, Artist], above: float = 0.05) -> None:
        """Put a legend in one line over `axes`, from its left edge."""
        anchor = (0, 1 + above / inches(axes)[1])
        handles, labels = list(entries.values()), list(entries)
        axes.legend(handles, labels, loc="lower left", bbox_to_anchor=anchor, ncols=len(labels))

    def save(self, file: Path | io.BytesIO, kind: str) -> None:
        """Write 'svg' or 'png', with the same bytes each time."""
        if kind == "svg":
            undated = dict.fromkeys(["Creator", "Date", "Format", "Type"])
            self.savefig(file, format=kind, dpi=200, metadata=undated)
        else:
            self.savefig(file, format=kind, pil_kwargs={"compress_level": 1})

    # Ticks are made, and most settings read, only when the figure is drawn.
    def draw(self, renderer: RendererBase) -> None:
        with styled():
            super().draw(renderer)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with styled():
            super().savefig(*args, **kwargs)

    def _repr_svg_(self) -> str:
        self.save(file := io.BytesIO(), "svg")
        return file.getvalue().decode()


def panels(
    widths: Sequence[float],
    height: float,
    *,
    left: float = LEFT,
    right: float = EDGE,
    top: float = EDGE,
    bottom: float = BOTTOM,
    gap: float = LEFT + EDGE,
) -> tuple[Plate, list[Axes]]:
    """A figure of panels side by side."""
    starts = left + np.cumsum([0, *widths]) + gap * np.arange(len(widths) + 1)
    plate = Plate((starts[-1] - gap + right, top + height + bottom))
    return plate, [plate.panel(starts[at], top, width, height) for at, width in enumerate(widths)]


def padded(values: Array, margin: float = 0.06) -> tuple[float, float]:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    pad = max(margin * (high - low), 1e-12 * max(abs(low), abs(high))) or 1.0
    return low - pad, high + pad


def inches(axes: Axes) -> tuple[float, float]:
    """The width and the height of a panel."""
    return axes.bbox.width / axes.figure.dpi, axes.bbox.height / axes.figure.dpi


def points_per_unit(axes: Axes) -> Array:
    """Along x and y, for linear axes whose limits are set."""
    return np.asarray(POINTS * np.array(inches(axes)) / axes.viewLim.size)
