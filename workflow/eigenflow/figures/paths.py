"""The path diagram of a factor solution."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.text import Text

from eigenflow.arrays import Array, Indices, Mask
from eigenflow.figures.factors import LEADING, sorted_variables
from eigenflow.figures.lists import only_sentence
from eigenflow.figures.palette import BLUE, DIM, GREY, INK, VERMILION
from eigenflow.figures.plate import Plate
from eigenflow.figures.results import Factors
from eigenflow.figures.style import SMALL
from eigenflow.figures.text import number, shortened, widest
from eigenflow.findings import counted, joined
from eigenflow.stats.factors.reliability import SALIENT, main_factors

# In inches, which are also the units of the axes. The variables' boxes end at x = 0.
LINE, STUB, FACTOR_X, RADII, ARC_STEP = 0.21, 0.5, 1.9, (0.24, 0.16), 0.34
MOST_FACTORS = 12  # With more, the paths cannot be followed.
MOST_ARCS, LEAST_CORRELATION = 10, 0.2


def path_diagram(results: Factors) -> Plate | None:
    solution = results.solution
    if solution is None or solution.count > MOST_FACTORS:
        return None
    order = sorted_variables(solution)
    pattern = solution.pattern[order]
    names = shortened(solution.variables[at] for at in order.tolist())
    main = main_factors(solution.pattern, solution.structure)[order]
    salient = np.abs(pattern) >= SALIENT
    crossing = salient & (np.arange(solution.count) != main[:, None])
    notes = [
        joined((f"F{at + 1} {number(row[at])}" for at in np.flatnonzero(also)), most=2)
        for row, also in zip(pattern, crossing, strict=True)
    ]
    height = max(LINE * len(order), 3 * RADII[1] * solution.count)
    variable_y = _evenly(len(order), height)
    factor_y = _factor_places(main[main >= 0], variable_y[main >= 0], solution.count, height)
    arcs, correlated = _arcs(solution.factor_correlations)
    box = widest(names) + 0.14
    left = box + widest(notes) + 0.16
    right = FACTOR_X + RADII[0] + ARC_STEP * max(arcs.values(), default=0) + 0.25
    plate = Plate((left + right, height + 0.2))
    axes = plate.panel(0, 0, left + right, height + 0.2)
    axes.set(xlim=(-left, right), ylim=(height + 0.1, -0.1), xticks=[], yticks=[], frame_on=False)

    corners = np.array([(-box, -0.08), (0, -0.08), (0, 0.08), (-box, 0.08)])
    boxes = [corners + np.array([0, y]) for y in variable_y]
    axes.add_collection(PolyCollection(boxes, facecolors="none", edgecolors=INK, linewidths=0.6))
    for y, name, note, row, factor in zip(variable_y, names, notes, pattern, main, strict=True):
        _write(axes, -box / 2, y, name)
        if note:
            _write(axes, -box - 0.06, y, note, "right", DIM)
        if factor >= 0:
            _write(axes, STUB - 0.04, y - 0.075, number(row[factor]), "right")
    _draw_paths(axes, pattern, salient, crossing, variable_y, factor_y)
    _draw_factors(axes, factor_y, solution.factor_correlations, arcs)
    return plate.described(
        f"Path diagram from {counted(solution.count, 'factor')} to {len(order)} variables.",
        f"An arrow leads from a factor to each variable whose pattern loading is {SALIENT} or more "
        "in size: blue if positive, orange if negative, and thicker if larger.",
        "Dashed arrows are cross-loadings, whose values stand at the left." * bool(crossing.any()),
        f"Curves join factors that correlate by {LEAST_CORRELATION} or more in size." * bool(arcs),
        only_sentence(len(arcs), correlated, "strongest", "such pairs"),
        only_sentence(len(order), len(solution.variables), LEADING),
    )


def _evenly(count: int, height: float) -> Array:
    return np.asarray((np.arange(count) + 0.5) * height / count)


def _factor_places(main: Indices, variable_y: Array, count: int, height: float) -> Array:
    """Each factor faces its own variables, unless that would crowd two together."""
    sizes = np.bincount(main, minlength=count)
    facing = np.bincount(main, variable_y, count) / np.maximum(sizes, 1)
    roomy = (
        sizes.all() and (np.diff([-RADII[1], *facing, height + RADII[1]]) > 2.4 * RADII[1]).all()
    )
    return facing if roomy else _evenly(count, height)


def _arcs(correlations: Array) -> tuple[dict[tuple[int, int], int], int]:
    """The pairs of factors to join, with how far out each curve goes, and how many qualify."""
    pairs = np.argwhere(np.triu(np.abs(correlations) >= LEAST_CORRELATION, 1))
    strongest = np.argsort(-np.abs(correlations[*pairs.T]), kind="stable")[:MOST_ARCS]
    # Curves of the same span lie at different heights, so they can share a lane.
    lanes = np.unique(np.diff(pairs[strongest]).ravel(), return_inverse=True)[1] + 1
    return dict(zip(map(tuple, pairs[strongest].tolist()), lanes.tolist(), strict=True)), len(pairs)


def _draw_paths(
    axes: Axes, pattern: Array, salient: Mask, crossing: Mask, variable_y: Array, factor_y: Array
) -> None:
    rows, factors = np.nonzero(salient)
    loadings, dashed = pattern[salient], crossing[salient]
    lines = LineCollection(
        [
            [(FACTOR_X - RADII[0], start), (STUB, end), (0.05, end)][: 2 if cross else 3]
            for start, end, cross in zip(factor_y[factors], variable_y[rows], dashed, strict=True)
        ],
        colors=np.where(loadings < 0, VERMILION, BLUE).tolist(),
        linewidths=(1.6 * np.minimum(np.abs(loadings), 1)).tolist(),
        linestyles=["--" if cross else "-" for cross in dashed] or "-",
    )
    axes.add_collection(lines)
    head = np.array([(0, 0), (0.08, -0.03), (0.08, 0.03)])
    heads = [head + np.array([0, y]) for y in variable_y[rows[~dashed]]]
    colours = np.where(loadings[~dashed] < 0, VERMILION, BLUE).tolist()
    axes.add_collection(PolyCollection(heads, facecolors=colours, linewidths=0))


def _draw_factors(
    axes: Axes, places: Array, correlations: Array, arcs: dict[tuple[int, int], int]
) -> None:
    ovals = EllipseCollection(
        2 * RADII[0], 2 * RADII[1], 0, units="xy", offset_transform=axes.transData,
        offsets=[(FACTOR_X, y) for y in places], facecolors="none", edgecolors=INK, linewidths=0.8,
    )  # fmt: skip
    axes.add_collection(ovals)
    for at, y in enumerate(places):
        _write(axes, FACTOR_X, y, f"F{at + 1}")
    turn, start = np.linspace(0, np.pi, 31), FACTOR_X + RADII[0]
    for (first, second), lane in arcs.items():
        middle, half = (places[first] + places[second]) / 2, (places[second] - places[first]) / 2
        x, y = start + ARC_STEP * lane * np.sin(turn), middle + half * np.cos(turn)
        axes.plot(x, y, color=GREY, linewidth=0.7)
        label = _write(axes, x.max(), middle, number(correlations[first, second]))
        label.set_bbox({"facecolor": "white", "linewidth": 0, "pad": 1})


def _write(
    axes: Axes, x: float, y: float, text: str, align: str = "center", colour: str = INK
) -> Text:
    return axes.text(x, y, text, size=SMALL, color=colour, ha=align, va="center_baseline")
