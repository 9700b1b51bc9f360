"""What the components mean: the correlation circle, contributions, curves and annotations."""

import re
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch

from eigenflow.arrays import Array
from eigenflow.figures.arrows import arrows_sentence, draw_arrows, draw_origin, leading_arrows
from eigenflow.figures.cloud import cloud_sentence, draw_cloud, plain
from eigenflow.figures.labels import fan_out, write_fan
from eigenflow.figures.lists import (
    LIGHT,
    by_main_column,
    draw_bars,
    draw_cells,
    head_columns,
    named_panels,
    only_sentence,
    write_in_cell,
)
from eigenflow.figures.palette import BLUE, GREY, INK, PALE, SHARES, SILVER, VERMILION
from eigenflow.figures.plate import BOTTOM, LEFT, Plate, panels
from eigenflow.figures.results import Components
from eigenflow.figures.style import NORMAL
from eigenflow.figures.text import shortened, width_of
from eigenflow.findings import quoted

MOST_ARROWS, MOST_SUPPLEMENTARY, MOST_BARS = 30, 8, 40
RADIUS = 1.5  # inches
MOST_ASSOCIATED, SIGNIFICANT = 12, 0.05
FEWEST_FOR_CURVES, MOST_VECTOR_POINTS = 10, 2_000
_NUMBERED = re.compile(r"(\D*?)((?:^-)?\d{1,15}(?:[.,]\d+)?)(\D*(?:-1)?)")  # X900, 1100.5 cm-1


def correlation_circle(results: Components) -> Plate | None:
    numeric, found = results.numeric_count, results.interpretation
    if results.fit.n_components < 2 or not numeric:
        return None
    own, extra = found.variables.correlations[:numeric, :2], found.supplementary.correlations[:, :2]
    arrows = leading_arrows(own, MOST_ARROWS)
    others = leading_arrows(extra, MOST_SUPPLEMENTARY)
    names = [found.variables.names[at] for at in arrows.tolist()]
    labels = shortened([*names, *(found.supplementary.names[at] for at in others.tolist())], 1.5)
    tips = np.vstack([own[arrows], extra[others]])
    places = fan_out(tips, step=0.125 / RADIUS)
    ends = places[:, 0] + np.sign(places[:, 0]) * [width_of(label) / RADIUS for label in labels]
    square = np.array([[-1.0, -1.0], [1.0, 1.0]])
    corners = np.vstack([np.column_stack([ends, places[:, 1]]), square])
    low, high = corners.min(axis=0) - 0.1, corners.max(axis=0) + 0.1
    width, height = RADIUS * (high - low)
    plate, (axes,) = panels([width], height)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    measure = "Correlation" if results.fit.centred else "Cosine"
    for at, axis in enumerate([axes.xaxis, axes.yaxis]):
        axis.set_ticks([-1, -0.5, 0, 0.5, 1])
        axis.set_label_text(f"{measure} with {results.axis_label(at)}")
    draw_origin(axes, square)
    axes.add_artist(Circle((0, 0), 1, fill=False, color=GREY, linewidth=0.6))
    if numeric > MOST_ARROWS:
        draw_cloud(axes, own[:, 0], own[:, 1], plain(numeric, SILVER))
    draw_arrows(axes, own[arrows], BLUE)
    draw_arrows(axes, extra[others], VERMILION)
    write_fan(axes, tips, places, labels, [INK] * len(arrows) + [VERMILION] * len(others))
    return plate.described(
        f"Arrows in a unit circle, of the variables' {measure.lower()}s with PC1 and PC2.",
        f"An arrow ends at a variable's {measure.lower()}s with the two components. The nearer it "
        "comes to the circle, the better this plane shows the variable.",
        "Variables with long arrows rise together if these point the same way, and move against "
        "each other if they point in opposite ways." * results.fit.centred,
        arrows_sentence(len(arrows), numeric, MOST_ARROWS),
        cloud_sentence(numeric, "variable") if numeric > MOST_ARROWS else "",
        "Orange arrows are supplementary: they took no part in the fit." if len(others) else "",
        arrows_sentence(len(others), len(extra), MOST_SUPPLEMENTARY, "supplementary columns"),
    )


def contributions(results: Components) -> Plate | None:
    fit, found, count = results.fit, results.interpretation, results.shown()
    names = found.columns.names if found.columns else found.variables.names
    shares = (found.columns or found).contributions[:, :count]
    if len(names) < 2:
        return None
    order = by_main_column(shares, MOST_BARS)
    plate, each = named_panels(
        [names[at] for at in order.tolist()], [min(3.3 / count, 3) + 0.25] * count, top=0.48
    )
    even, numeric = 100 / len(names), order < results.numeric_count
    for at, axes in enumerate(each):
        signed = np.where(fit.eigenvectors[order, at] < 0, VERMILION, BLUE)
        draw_bars(axes, 0, shares[order, at], np.where(numeric, signed, GREY).tolist())
        axes.axvline(even, color=INK, linestyle="--", linewidth=0.7)
        axes.set(xlim=(0, 1.04 * shares.max()), xlabel="Contribution (%)")
        axes.set_title(results.axis_label(at), pad=3)
    entries: dict[str, Artist] = {}
    if numeric.any():
        entries |= {"Positive": Patch(color=BLUE), "Negative": Patch(color=VERMILION)}
    if not numeric.all():
        entries["Categorical"] = Patch(color=GREY)
    entries["Equal share"] = Line2D([], [], color=INK, linestyle="--", linewidth=0.7)
    plate.key(each[0], entries, above=0.24)
    return plate.described(
        "Bar charts of the variables' contributions to each component; to PC1, "
        f"{quoted(names[int(shares[:, 0].argmax())])} contributes most.",
        "A bar is a variable's share of a component: its squared eigenvector entry, in percent.",
        "Colour gives the entry's sign." if numeric.any() else "",
        "" if numeric.all() else "The bar of a categorical variable sums its categories.",
        "Variables past the dashed line give more than an equal share.",
        only_sentence(len(order), len(names), "that lead one of these components"),
    )


def loading_curves(results: Components) -> Plate | None:
    fit, count, intervals = results.fit, results.shown(), results.intervals
    if (axis := _ordered_axis(fit.variables, fit.eigenvectors[:, :2])) is None:
        return None
    positions, unit = axis
    height, gap, large = 1.1, 0.3, len(positions) > MOST_VECTOR_POINTS
    plate = Plate((LEFT + 5.2 + 0.3, count * (height + gap) + BOTTOM))
    for at in range(count):
        axes = plate.panel(LEFT, gap + at * (height + gap), 5.2, height)
        if intervals and at < intervals.loadings.shape[1]:
            band = intervals.loadings_lower[:, at], intervals.loadings_upper[:, at]
            axes.fill_between(positions, *band, color=BLUE, alpha=0.2, lw=0, rasterized=large)
        axes.axhline(0, color=PALE, linewidth=0.6, zorder=0)
        axes.plot(positions, fit.loadings[:, at], color=BLUE, rasterized=large)
        axes.set(xlim=positions[[0, -1]], ylabel="Loading")
        axes.set_title(results.axis_label(at), pad=3)
        axes.tick_params(labelbottom=at == count - 1)
    axes.set_xlabel(shortened([f"Variable ({unit})" if unit else "Variable"], 4, NORMAL)[0])
    return plate.described(
        "Curves of each component's loadings along the variables.",
        "The variables' names are numbers in order, so each component's loadings (eigenvector × "
        "√eigenvalue) are drawn as a curve along them. Peaks and troughs mark the regions that the "
        "component responds to.",
        "Bands are 95% bootstrap intervals, each for one variable." if intervals else "",
    )


def associations(results: Components) -> Plate | None:
    found = results.interpretation.associations
    r2 = found.r2[:, :MOST_ASSOCIATED]
    if np.isnan(r2).all():
        return None
    strengths = np.nan_to_num(r2).max(axis=1)
    order = np.sort(np.argsort(-strengths, kind="stable")[:MOST_BARS])
    names, count = [found.annotations[at] for at in order.tolist()], r2.shape[1]
    plate, (axes,) = named_panels(names, [0.46 * count], 0.2, top=0.36, bottom=0.1)
    draw_cells(axes, r2[order], SHARES, 0, LIGHT)
    head_columns(axes, [results.axis_label(at).replace(" ", "\n", 1) for at in range(count)])
    for (y, x), value in np.ndenumerate(r2[order]):
        star = "*" * bool(found.p_adjusted[order[y], x] < SIGNIFICANT)
        write_in_cell(axes, x, y, "–" if np.isnan(value) else f"{value:.2f}{star}")
    inflated = bool(((found.r2 > 0.3) & (found.p_adjusted >= SIGNIFICANT))[found.categorical].any())
    best, component = np.unravel_index(np.nanargmax(r2), r2.shape)
    return plate.described(
        f"Heat map of R² between annotations and components; the largest, {np.nanmax(r2):.2f}, "
        f"is for {quoted(found.annotations[best])} and PC{component + 1}.",
        "A cell holds R², the share of a component's variance that an annotation explains: from a "
        "correlation for numbers, and a one-way ANOVA for categories. Darker is larger. A star "
        f"marks p < {SIGNIFICANT} after Benjamini and Hochberg's adjustment.",
        "With many small categories, R² is large by chance, so go by the stars." * inflated,
        "A dash means that there is nothing to test." if np.isnan(r2[order]).any() else "",
        only_sentence(len(order), len(r2), "strongest", "annotations"),
        only_sentence(count, found.r2.shape[1], "largest", "components"),
    )


def _ordered_axis(names: Sequence[str], eigenvectors: Array) -> tuple[Array, str] | None:
    """The numbers in the names and the text around them, if they lie along an axis."""
    matches = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    around = {(match[1], match[3]) for match in matches}
    if len(matches) < max(len(names), FEWEST_FOR_CURVES) or len(around) > 1:
        return None
    positions = np.array([float(match[2].replace(",", ".")) for match in matches])
    steps = np.diff(positions) * np.sign(positions[-1] - positions[0])
    if steps.min() <= 0:
        return None
    # Items 1, 2, 3 and sorted gene ids are no axis, unless neighbours are plainly alike.
    measured = steps.max() < 3 * steps.min() and (steps.min() != 1 or positions.min() > 1)
    smooth = np.square(np.diff(eigenvectors, axis=0)).sum(axis=0).max() < 0.1
    return (positions, "".join(around.pop()).strip(" _.")) if measured or smooth else None
