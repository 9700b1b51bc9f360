"""The rows in planes of two components, at equal scale: the scores, their pairs and the biplot."""

from itertools import combinations

import numpy as np
from matplotlib.axes import Axes

from eigenflow.arrays import Array
from eigenflow.figures.arrows import arrows_sentence, draw_arrows, draw_origin, leading_arrows
from eigenflow.figures.cloud import Paint, cloud_sentence, draw_cloud, paint_by, rows_across
from eigenflow.figures.ellipses import Ellipses
from eigenflow.figures.labels import place_labels
from eigenflow.figures.lists import only_sentence
from eigenflow.figures.palette import INK
from eigenflow.figures.plate import BOTTOM, EDGE, LEFT, Plate, padded, panels
from eigenflow.figures.results import Components
from eigenflow.figures.style import SMALL
from eigenflow.figures.text import number, shortened, widest
from eigenflow.findings import quoted
from eigenflow.tables.paging import extremes, rows_of

SIDE = 3.9  # inches, of the longer side
MOST_IDS, MOST_ARROWS, MOST_LEVELS = 30, 25, 18
AXES_SENTENCE = "The axes are drawn to the same scale, and each gives its component's share."


def scores(results: Components) -> Plate | None:
    rows = results.rows
    if rows is None:
        return None
    points, paint = rows.scores[:, :2], paint_by(rows.colouring, len(rows.scores))
    if results.fit.n_components < 2:
        return _only_component(results, points[:, 0], paint)
    ellipses = Ellipses(points, rows.table.weights, paint)
    named = len(points) <= MOST_IDS
    plate, axes = _plane(results, paint, _bounds(points, *ellipses.bounds), 0.12 if named else 0.04)
    draw_cloud(axes, points[:, 0], points[:, 1], paint)
    ellipses.draw(axes, [0, 1])
    ids = list(map(rows.id_of, range(len(points) if named else 0)))
    unplaced = place_labels(axes, points[: len(ids)], ids, points[: len(ids)])
    return plate.described(
        f"Scatter plot of {results.fit.n:,} rows on {_plane_name(results)}{_by(paint)}.",
        cloud_sentence(results.fit.n),
        "Rows that lie close together are alike on these two components.",
        AXES_SENTENCE,
        paint.sentence(),
        ellipses.sentence(),
        unplaced,
    )


def score_pairs(results: Components) -> Plate | None:
    rows, count = results.rows, results.shown(least=3)
    if rows is None or count < 3:
        return None
    points, paint = rows.scores[:, :count], paint_by(rows.colouring, len(rows.scores))
    ellipses = Ellipses(points, rows.table.weights, paint)
    low, high = _bounds(points, *ellipses.bounds)
    spans = 1.1 * (high - low)
    spans = np.maximum(spans, spans.max() * (0.3 if count == 3 else 0.45))
    sides = spans * (4.4 if count == 3 else 5.2) / max(spans[:-1].sum(), spans[1:].sum())
    gap, (key_width, key_height) = 0.2, paint.key_size
    lefts, tops = LEFT + np.cumsum([0, *sides[:-1] + gap]), EDGE + np.cumsum([0, *sides[1:] + gap])
    # The last column is empty but for its last row, so a short key fits there.
    key_left = lefts[-2 if EDGE + key_height < tops[-2] else -1] - gap
    width = max(lefts[-1] - gap + EDGE, key_left + key_width)
    plate = Plate((width, max(tops[-1] - gap, EDGE + key_height) + BOTTOM + 0.1))
    for x, y in combinations(range(count), 2):
        axes = plate.panel(lefts[x], tops[y - 1], sides[x], sides[y])
        _set_plane(axes, (low + high)[[x, y]] / 2, spans[[x, y]])
        for axis, at, outer in [(axes.xaxis, x, y == count - 1), (axes.yaxis, y, x == 0)]:
            if outer:
                axis.set_label_text(results.axis_label(at))
            else:
                axis.set_ticks([])
        # A line lower than elsewhere: a narrow panel has no room for a common exponent beside it.
        axes.xaxis.set_label_coords(0.5, -0.31 / sides[y])
        draw_cloud(axes, points[:, x], points[:, y], paint, panels=count * (count - 1) // 2)
        ellipses.draw(axes, [x, y])
    paint.add_key(plate, key_left, EDGE)
    return plate.described(
        f"Scatter plots of the rows on each pair of PC1 to PC{count}{_by(paint)}.",
        "Later components can reveal groups or outliers that the first two hide.",
        cloud_sentence(results.fit.n),
        AXES_SENTENCE,
        paint.sentence(),
        ellipses.sentence(),
    )


def biplot(results: Components) -> Plate | None:
    rows, fit, levels = results.rows, results.fit, results.interpretation.categories
    if rows is None or fit.n_components < 2:
        return None
    points, paint = rows.scores[:, :2], paint_by(rows.colouring, len(rows.scores))
    bounds, numeric = _bounds(points, np.zeros((1, 2))), results.numeric_count
    lengths = np.hypot(*fit.eigenvectors[:, :2].T)
    arrows = leading_arrows(fit.eigenvectors[:numeric, :2], MOST_ARROWS)
    marks = np.argsort(-lengths[numeric:], kind="stable")[:MOST_LEVELS]
    reach = 0.45 * (bounds[1] - bounds[0]).max()
    factor = float(f"{reach / max(lengths[:numeric].max(initial=0), 0.05 * lengths.max()):.2g}")
    tips = factor * fit.eigenvectors[arrows, :2]
    centres = levels.coordinates[marks, :2] if levels else np.empty((0, 2))
    ends = np.vstack([tips, centres])
    names = [fit.variables[at] for at in [*arrows.tolist(), *(numeric + marks).tolist()]]
    # The outer ends need room beside them for their names.
    beside = np.array([0.8 * widest(shortened(names, 1.2)) / SIDE, 0.04]) * reach / 0.45
    bounds = _bounds(bounds, ends - beside, ends + beside)
    plate, axes = _plane(results, paint, bounds, 0.04, SIDE + 0.04 * min(len(names), 20))
    draw_cloud(axes, points[:, 0], points[:, 1], paint)
    for cloud in [*axes.lines, *axes.collections[1:]]:
        cloud.set_alpha(0.6 * (cloud.get_alpha() or 1))
    shafts, sentences = draw_arrows(axes, tips, INK), []
    if numeric:
        scaling = f"eigenvectors × {number(factor, 'g')}"
        axes.set_title(f"Points: scores. Arrows: {scaling}", loc="right", size=SMALL, pad=3)
        sentences += [
            f"Arrows are the variables' {scaling} (a distance biplot): the further a row lies "
            "along an arrow, the higher its value tends to be.",
            arrows_sentence(len(arrows), numeric, MOST_ARROWS),
        ]
    if levels:
        axes.plot(*centres.T, "D", color=INK, markersize=3.5, zorder=4)
        sentences += [
            "A black diamond is the mean score of the rows in a category.",
            only_sentence(len(marks), len(levels.names), "that contribute most", "categories"),
        ]
    crowd = rows_of(points, slice(None, None, len(points) // 200 + 1))
    unplaced = place_labels(axes, ends, names, np.vstack([shafts, crowd]))
    return plate.described(
        f"Biplot of the rows and the variables on {_plane_name(results)}{_by(paint)}.",
        cloud_sentence(fit.n),
        *sentences,
        AXES_SENTENCE,
        paint.sentence(),
        unplaced,
    )


def _only_component(results: Components, scores: Array, paint: Paint) -> Plate:
    key_width, key_height = paint.key_size
    plate, (axes,) = panels([SIDE], max(0.6 * SIDE, key_height), right=key_width)
    axes.set(ylim=padded(extremes(scores)), ylabel=results.axis_label(0))
    draw_cloud(axes, rows_across(axes, len(scores)), scores, paint)
    paint.add_key(plate, LEFT + SIDE, EDGE)
    return plate.described(
        f"Scatter plot of {results.fit.n:,} rows on PC1, in their order{_by(paint)}.",
        cloud_sentence(results.fit.n),
        "There is only one component, so its scores are drawn against the order of the rows.",
        paint.sentence(),
    )


def _plane(
    results: Components, paint: Paint, bounds: Array, margin: float, side: float = SIDE
) -> tuple[Plate, Axes]:
    """A figure of PC1 and PC2, shaped like the cloud as far as the key and the labels allow."""
    spans = bounds[1] - bounds[0]
    spans += 2 * margin * spans.max()
    per_inch, (key_width, key_height) = spans.max() / side, paint.key_size
    sides = np.maximum(spans / per_inch, [0.7 * SIDE, max(0.5 * SIDE, key_height)])
    plate, (axes,) = panels(sides[:1], sides[1], right=key_width, top=0.22)
    _set_plane(axes, bounds.mean(axis=0), sides * per_inch)
    axes.set(xlabel=results.axis_label(0), ylabel=results.axis_label(1))
    paint.add_key(plate, LEFT + sides[0], 0.22)
    return plate, axes


def _set_plane(axes: Axes, centre: Array, spans: Array) -> None:
    (left, bottom), (right, top) = centre - spans / 2, centre + spans / 2
    # Unlike set_aspect, the shape of the box also holds for values below 1e-30.
    axes.set(xlim=(left, right), ylim=(bottom, top), box_aspect=spans[1] / spans[0])
    draw_origin(axes, axes.viewLim.get_points())


def _bounds(*parts: Array) -> Array:
    """(2, components) the least and the most in some (points, components) arrays."""
    return extremes(np.vstack([extremes(part) for part in parts if len(part)]))


def _plane_name(results: Components) -> str:
    return f"{results.axis_label(0)} and {results.axis_label(1)}"


def _by(paint: Paint) -> str:
    return "" if paint.name is None else f", coloured by {quoted(paint.name)}"
