"""Reading figures back, as a reader would see them."""

import io
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from eigenflow.figures.catalogue import draw_figures
from eigenflow.figures.style import styled
from eigenflow.stages import ancestors
from eigenflow.steps.figures import colour_column, read_results
from eigenflow.steps.shared import read_study
from support import run_steps


def analysed(folder, data, **sections):
    """What the figures step would draw from."""
    store = run_steps(folder, data, *ancestors("figures"), **sections)
    study = read_study(store)
    wanted = sections.get("figures", {}).get("color_by", "auto")
    return read_results(store, study, colour_column(study.annotations, wanted), 0)


def plates(results, *names):
    return {drawn.name: plate for drawn, plate in draw_figures(results, *[names] * bool(names))}


def saved(plate, kind):
    plate.save(file := io.BytesIO(), kind)
    return file.getvalue()


def svg_texts(plate):
    root = ElementTree.fromstring(saved(plate, "svg"))
    return [element.text for element in root.iterfind(".//{*}text")]


def dots(axes):
    """The points of a scatter plot, group by group."""
    return [line.get_xydata() for line in axes.lines if line.get_linestyle() == "None"]


def bar_ends(collection):
    return np.array([path.vertices[1, 0] for path in collection.get_paths()])


def names_beside(axes):
    return [label.get_text() for label in axes.figure.texts]


def text_faults(plate):
    """Each text that leaves the figure, and each pair of texts that overlap."""
    renderer, boxes = FigureCanvasAgg(plate).get_renderer(), []
    with styled():
        unseen = set()
        for axis in (axis for axes in plate.axes for axis in (axes.xaxis, axes.yaxis)):
            axis.get_tightbbox(renderer)  # It places the ticks and their common exponent.
            low, high = sorted(axis.get_view_interval())
            for tick in axis.majorTicks[len(axis.get_majorticklocs()) :]:
                unseen |= {tick.label1, tick.label2}
            for tick in axis.majorTicks:
                if not low <= tick.get_loc() <= high:
                    unseen |= {tick.label1, tick.label2}
        for legend in [*plate.legends, *(axes.get_legend() for axes in plate.axes)]:
            if legend:
                legend.draw(renderer)
        for text in plate.findobj(Text):
            if text.get_visible() and text.get_text() and text not in unseen:
                # The boxes hold some air above and below the letters.
                boxes.append((text.get_text(), text.get_window_extent(renderer).padded(-0.7)))
    faults = [
        f"{name!r} is clipped"
        for name, box in boxes
        if not (plate.bbox.contains(*box.p0) and plate.bbox.contains(*box.p1))
    ]
    corners = [(name, *box.extents.tolist()) for name, box in boxes]
    return faults + [
        f"{a[0]!r} overlaps {b[0]!r}"
        for a, b in combinations(corners, 2)
        if a[1] < b[3] and b[1] < a[3] and a[2] < b[4] and b[2] < a[4]
    ]
