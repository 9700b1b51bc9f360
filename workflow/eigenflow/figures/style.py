"""The one style. It holds only while a figure is built or drawn, whatever the user's own is."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl

from eigenflow.figures.palette import INK

FONT = "DejaVu Sans"  # It comes with matplotlib, so it is the same everywhere.
NORMAL, SMALL, TINY = 8.0, 7.0, 6.0  # points

_STYLE: dict[Any, Any] = {
    **{key: value for key, value in mpl.rcParamsDefault.items() if not key.startswith("backend")},
    # A viewer without the first font takes a narrower one, so that labels still fit.
    "font.sans-serif": [FONT, "Helvetica", "Arial"],
    "font.size": NORMAL,
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # Text is then as wide as it was measured, at any resolution.
    "axes.labelcolor": INK,
    "axes.titlesize": NORMAL,
    "axes.titley": 1.0,  # Left open, each draw measures every tick label to place the title.
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": [-3, 5],
    **{f"{axis}tick.labelsize": SMALL for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.major.pad": 2.0 for axis in "xy"},
    "lines.linewidth": 1.0,
    "lines.markersize": 3.5,
    "lines.markeredgewidth": 0.0,
    "legend.fontsize": SMALL,
    "legend.frameon": False,
    "legend.borderpad": 0.0,
    "legend.borderaxespad": 0.0,
    "legend.handlelength": 1.5,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.4,
    "savefig.dpi": 300.0,
    "svg.fonttype": "none",  # Text stays text, and the viewer finds a font for any script.
    "svg.hashsalt": "eigenflow",
    "pdf.fonttype": 42,
}


@contextmanager
def styled() -> Iterator[None]:
    changes = {key: value for key, value in _STYLE.items() if mpl.rcParams[key] != value}
    with mpl.rc_context(changes), warnings.catch_warnings():
        # Plate.without_font tells this once, in place of a warning for each glyph and format.
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")
        yield
