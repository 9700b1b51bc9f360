"""How well the model holds: odd rows, the reconstruction, and the check against scikit-learn."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from eigenflow.arrays import Array
from eigenflow.figures.cloud import (
    Paint,
    Symbol,
    cloud_sentence,
    draw_cloud,
    group_symbol,
    rows_across,
)
from eigenflow.figures.labels import place_labels
from eigenflow.figures.lists import MOST_NAMES, draw_bars, named_panels, only_sentence
from eigenflow.figures.palette import BLUE, GREY, INK, VERMILION
from eigenflow.figures.plate import KEY_LINE, LEFT, Plate, padded, panels
from eigenflow.figures.results import Components
from eigenflow.figures.style import NORMAL
from eigenflow.figures.text import number, shortened
from eigenflow.findings import counted, percent, quoted
from eigenflow.tables.paging import derived, extremes, rows_of

MOST_IDS = 10
FAR = 30  # times the limit; with a row beyond it, a linear axis would hide all the others
MOST_REBUILT, REBUILT_OF_MANY, REBUILT_POINTS = 16, 12, 2_400


def outliers(results: Components) -> Plate | None:
    found, rows = results.outliers, results.rows
    if found is None or rows is None:
        return None
    verdicts, flagged = found.verdicts, np.flatnonzero(found.verdicts.flagged)
    plate, (axes,) = panels([3.8], 2.8, top=0.45)
    t2_label = f"Hotelling's T² on {counted(found.count, 'component')}"
    if found.q_limit is None:
        x, x_limit = rows_across(axes, len(verdicts.t2)), np.nan
        y, y_limit = _against_limit(axes, axes.yaxis, verdicts.t2, found.t2_limit, t2_label)
        meaning = "They leave no residual, so there is no Q."
    else:
        x, x_limit = _against_limit(axes, axes.xaxis, verdicts.t2, found.t2_limit, t2_label)
        y, y_limit = _against_limit(
            axes, axes.yaxis, verdicts.q, found.q_limit, "Q, the squared residual"
        )
        meaning = "Q is its squared distance from them, which is large if it breaks their pattern."
    symbols = (
        Symbol("Within the limits", BLUE),
        Symbol(f"Flagged ({len(flagged):,})", VERMILION, "^", 3.5),
    )
    (left, bottom), (right, top) = axes.viewLim.get_points()
    ends = np.array([[(left, y_limit), (x_limit, bottom)], [(right, y_limit), (x_limit, top)]])
    limit = axes.plot(*ends.transpose(2, 0, 1), color=INK, linestyle="--", linewidth=0.7)[0]
    draw_cloud(axes, x, y, Paint(verdicts.flagged.view(np.int8), symbols))
    plate.key(axes, {**{each.label: each.handle() for each in symbols}, "Limit": limit}, 0.17)
    worst = verdicts.furthest(flagged, MOST_IDS)
    some = slice(None, None, len(x) // 400 + 1)
    crowd = np.column_stack([rows_of(x, some), rows_of(y, some)])
    unplaced = place_labels(
        axes,
        np.column_stack([rows_of(x, worst), rows_of(y, worst)]),
        list(map(rows.id_of, worst.tolist())),
        np.vstack([crowd, *np.linspace(ends[0], ends[1], 60)]),
    )
    own_limits = any(np.ptp(extremes(own)) > 0 for own in (verdicts.t2_limit, verdicts.q_limit))
    count = f"{len(flagged):,}" if len(flagged) else "none"
    count += f" of the {len(x):,} rows {'are' if len(flagged) > 1 else 'is'} flagged"
    return plate.described(
        f"Scatter plot of the rows' outlier statistics with their limits; {count}.",
        cloud_sentence(len(x)),
        "T² is a row's squared, standardised distance from the centre within the retained "
        f"components. {meaning} The chance that an ordinary row lies beyond a dashed limit "
        f"is {100 * found.alpha:g}%. Here {count}.",
        f"The {MOST_IDS} furthest out are named." if len(flagged) > MOST_IDS else "",
        "Rows with gaps, and gross outliers, are judged by limits of their own." * bool(own_limits),
        unplaced,
    )


def reconstruction(results: Components) -> Plate | None:
    fit, rows, count = results.fit, results.rows, results.retained
    numeric = results.numeric_count
    if rows is None or not numeric:
        return None
    chosen = np.arange(numeric)
    if numeric > MOST_REBUILT:
        lost = (fit.variances - fit.retained_variances(count))[:numeric]
        chosen = np.argsort(-lost, kind="stable")[:REBUILT_OF_MANY]
    sample = rows.table.sample_rows(min(REBUILT_POINTS // len(chosen), 300), results.seed)
    block = rows.table.read(sample)
    observed = block.values if block.gaps is None else np.where(block.gaps, np.nan, block.values)
    before = observed[:, chosen]
    after = fit.rows_from(rows_of(rows.scores[:, :count], sample))[:, chosen]

    across, side = min(len(chosen), 4), 1.2
    down = -(-len(chosen) // across)
    cell = np.array([side + 0.48, 1.5 * side + 0.76])
    plate = Plate((LEFT + across * cell[0] - 0.22, down * cell[1] + 0.2))
    titles = shortened((fit.variables[at] for at in chosen.tolist()), cell[0] - 0.1)
    for at, title in enumerate(titles):
        left, top = np.array([LEFT, 0.32]) + cell * divmod(at, across)[::-1]
        upper = plate.panel(left, top, side, side)
        lower = plate.panel(left, top + side + 0.14, side, side / 2)
        _draw_rebuilt(upper, lower, before[:, at], after[:, at])
        upper.set_title(title, size=7, pad=11)
        if at % across == 0:
            upper.set_ylabel("After")
            lower.set_ylabel("Difference")
    plate.supxlabel("Value before reconstruction", y=0.06 / plate.get_figheight(), size=NORMAL)
    total = rows.table.shape[0]
    return plate.described(
        f"Scatter plots of {counted(len(chosen), 'variable')} before and after reconstruction.",
        f"For each variable, the values rebuilt from {counted(count, 'component')} against the "
        "values that were analysed (after any transform, before scaling), and below them the "
        "difference, before minus after. Points on the lines are rebuilt exactly.",
        only_sentence(len(chosen), numeric, "that lose most variance"),
        f"A random {len(sample)} of the {total:,} rows are drawn." if len(sample) < total else "",
        "Gaps are left out." if np.isnan(before).any() else "",
    )


def lost_variance(results: Components) -> Plate:
    fit, count = results.fit, results.retained
    lost = fit.variances - fit.retained_variances(count)
    varying = np.flatnonzero(fit.variances > 0)
    # Rounding must not shuffle the variables that lose nothing.
    lost[lost < 1e-12 * fit.variances] = 0
    order = varying[np.argsort(-lost[varying], kind="stable")]
    order = order[: MOST_NAMES if len(order) <= MOST_NAMES else MOST_NAMES // 2]
    shares = 100 * (lost[order] / fit.variances[order])
    # With equal variances, the amounts would repeat the shares.
    unequal = np.ptp(fit.variances[varying]) > 1e-6 * fit.variances.max() and lost.any()
    names = [fit.variables[at] for at in order.tolist()]
    plate, each = named_panels(names, [2.3, 2.0] if unequal else [3.0], right=0.3, top=0.3)
    draw_bars(each[0], 0, shares, VERMILION)
    draw_bars(each[0], shares, np.full(len(order), 100.0), BLUE)
    each[0].set(xlim=(0, 100), xlabel="Share of the variable's variance (%)")
    plate.key(each[0], {"Lost": Patch(color=VERMILION), "Retained": Patch(color=BLUE)})
    if unequal:
        draw_bars(each[1], 0, lost[order], VERMILION)
        each[1].set(xlim=(0, 1.04 * lost.max()), xlabel="Variance lost")
    worst = f"; {quoted(names[0])} loses most" if lost.any() else ""
    return plate.described(
        f"Bar chart of the variance that each variable loses in reconstruction{worst}.",
        f"What is lost of each variable when the table is rebuilt from "
        f"{counted(count, 'component')}: {percent(lost.sum() / fit.total_variance)} of the "
        f"{results.spread} in all.",
        "The longer the orange bar, the less the components say about the variable." * bool(worst),
        "Each category counts as a variable here." if results.interpretation.categories else "",
        "On the right is the same loss as an amount, after any scaling." if unequal else "",
        only_sentence(len(order), len(varying), "that lose most"),
    )


def comparison(results: Components) -> Plate | None:
    found = results.comparison
    if found is None or found.our_scores is None or found.peer_scores is None:
        return None
    rows, count = found.our_scores.shape
    ours, theirs = found.our_scores.T.ravel(), found.peer_scores.T.ravel()
    symbols = tuple(group_symbol(f"PC{at + 1}", at, 4.5 - at / 2) for at in range(count))
    plate, (axes,) = panels([2.8], 2.8, top=0.25 + KEY_LINE)
    limits = padded(np.concatenate([ours, theirs]))
    axes.set(xlim=limits, ylim=limits, box_aspect=1, ylabel="Score from eigenflow")
    axes.set_xlabel(f"Score from scikit-learn's {found.peer}")
    draw_cloud(axes, theirs, ours, Paint(np.repeat(np.arange(count), rows), symbols))
    (line,) = axes.plot(limits, limits, color=GREY, linewidth=0.7, zorder=1)
    plate.key(axes, {**{each.label: each.handle() for each in symbols}, "y = x": line}, 0.17)
    largest = number(np.abs(ours - theirs).max(), ".1e")
    fitted = f"{counted(found.shape[0], 'row')} and {counted(found.shape[1], 'variable')}"
    return plate.described(
        "Scatter plot of eigenflow's scores against scikit-learn's, along the line y = x.",
        "The sign of a component is arbitrary, so scikit-learn's are turned to match. Scores that "
        f"agree lie on the line y = x; the largest difference here is {largest}.",
        f"Both were fitted to a sample of {fitted}." if found.scope == "subsample" else "",
        f"Only {rows:,} evenly spaced rows are drawn." if rows < found.shape[0] else "",
    )


def _against_limit(
    axes: Axes, axis: Axis, values: Array, limit: float, label: str
) -> tuple[Array, float]:
    """Set up an axis, and return where the values and the limit lie on it."""
    span = np.append(extremes(values), limit)
    least, largest = np.nanmin(span), np.nanmax(span)
    # Among thousands of variables, every row has nearly the same Q.
    ends = padded(span, 0.1) if least > largest / 2 else (-0.02 * largest, 1.1 * largest)
    if largest > FAR * limit > 0:
        # Densities and labels need a linear axis, so the values are transformed in its place.
        floor, limit = limit / 1000, np.log10(limit)
        values = derived(lambda own: np.log10(np.maximum(own, floor)), values)
        ends, label = padded(np.append(extremes(values), limit), 0.08), f"{label} (log scale)"
        axis.set_major_locator(MaxNLocator(5, integer=True))
        axis.set_major_formatter(lambda power, _: _power_of_ten(round(power)))
    axis.set_label_text(label)
    (axes.set_xlim if axis is axes.xaxis else axes.set_ylim)(ends)
    return values, limit


def _power_of_ten(power: int) -> str:
    return f"{10.0**power:g}" if abs(power) < 5 else f"1e{number(power, 'd')}"


def _draw_rebuilt(upper: Axes, lower: Axes, before: Array, after: Array) -> None:
    limits, difference = padded(np.concatenate([before, after])), before - after
    # An exact reconstruction shows as flat, and not as its rounding errors.
    reach = np.fmax.reduce(np.abs(difference), initial=0.02 * (limits[1] - limits[0]))
    most = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, reach)[-1]
    lower.set(xlim=limits, ylim=(-1.12 * most, 1.12 * most))
    # The panels are small, so only their outermost round numbers are marked.
    ticks = _outer_ticks(*limits)
    upper.set(xlim=limits, ylim=limits, xticks=[], yticks=ticks)
    lower.set(xticks=ticks, yticks=[-most, 0, most])
    size = 2.2 if len(before) > 40 else 3.2
    for axes, values, line, colour in [
        (upper, after, limits, BLUE),
        (lower, difference, (0, 0), VERMILION),
    ]:
        axes.plot(limits, line, color=GREY, linewidth=0.6)
        axes.plot(before, values, "o", color=colour, markersize=size, alpha=0.6)


def _outer_ticks(low: float, high: float) -> list[float]:
    ticks = np.asarray(MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(low, high))
    inside = ticks[(low <= ticks) & (ticks <= high)]
    return [float(inside[0]), float(inside[-1])]
