"""How many components and how many factors: the scree plot and the retention plot."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from eigenflow.arrays import Array
from eigenflow.figures.palette import BLUE, GREEN, GREY, INK, PALE, VERMILION
from eigenflow.figures.plate import EDGE, KEY_LINE, Plate, panels
from eigenflow.figures.results import Components, Factors
from eigenflow.findings import counted, percent
from eigenflow.stats.factors.retention import worded_counts

FEWEST_SHOWN, MOST_SHOWN = 20, 100


def scree(results: Components) -> Plate:
    fit, retained, test = results.fit, results.retained, results.test
    eigenvalues = fit.eigenvalues[: _shown(retained)]
    shares, numbers = 100 * (eigenvalues / fit.total_variance), np.arange(len(eigenvalues)) + 1
    plate, (left, right) = panels([2.7, 2.7], 2.1, top=EDGE + KEY_LINE)

    left.bar(numbers, shares, color=np.where(numbers <= retained, BLUE, PALE), linewidth=0)
    entries: dict[str, Artist] = {"Retained": Patch(color=BLUE)}
    if retained < len(numbers):
        entries["Left out"] = Patch(color=PALE)
    entries["Cumulative"] = _series(left, shares.cumsum(), "o-", INK)
    left.set(ylabel=f"Share of the {results.spread} (%)", ylim=(0, min(1.05 * shares.sum(), 103)))
    plate.key(left, entries, above=0.15)

    def singular(values: Array) -> Array:
        return np.asarray(np.sqrt(values[: len(numbers)]) * np.sqrt(fit.n - 1))

    entries, sentences = {"Observed": _series(right, singular(eigenvalues), "o-", BLUE)}, []
    if intervals := results.intervals:
        lower, upper = singular(intervals.eigenvalues_lower), singular(intervals.eigenvalues_upper)
        # With a handful of rows, an interval can dwarf everything else.
        ends = np.minimum(upper, 2 * singular(eigenvalues)[0])
        right.vlines(numbers[: len(lower)], lower, ends, color=BLUE, linewidth=0.7)
        cut_off = ", cut off at twice the largest value" if (ends < upper).any() else ""
        sentences.append(f"Vertical lines are 95% bootstrap intervals{cut_off}.")
    if test and len(fit.variables) > 1:
        entries["By chance (95%)"] = _series(right, singular(test.thresholds), ".--", VERMILION)
        sentences.append("Unrelated variables would stay below the orange limit 95% of the time.")
        if not np.allclose(test.eigenvalues[:1] / eigenvalues[0], 1, rtol=0.04):
            entries["Tested"] = _series(right, singular(test.eigenvalues), ".-", GREY)
            sentences.append("The grey line is what was tested: the observed cells alone.")
        if test.shadowed:
            sentences.append(
                f"The test also counts {counted(test.shadowed, 'component')} below it that stood "
                "clear of the noise left by the larger ones."
            )
    right.set(ylabel="Singular value", ylim=(0, None))
    plate.key(right, entries, above=0.15)
    for axes in (left, right):
        _count_along(axes, "Component", 1, len(numbers))
    kept = (
        f"The model retains {counted(retained, 'component')}, with "
        f"{percent(fit.eigenvalues[:retained].sum() / fit.total_variance)} of the {results.spread}."
    )
    cut = len(numbers) < len(fit.eigenvalues) or fit.unresolved_variance > 0
    return plate.described(
        f"Scree plot of {counted(len(numbers), 'component')}. {kept}",
        f"Left: each component's share of the {results.spread}, and their running sum.",
        kept,
        "Right: the singular values, √((n − 1) × eigenvalue).",
        *sentences,
        f"Only the first {len(numbers)} components are shown." if cut else "",
    )


def factor_retention(results: Factors) -> Plate | None:
    retention = results.retention
    if retention is None:
        return None
    parallel, counts = retention.parallel, retention.counts
    extracted = results.solution.count if results.solution else 0
    # One criterion that runs far ahead must not squeeze the others against the axis.
    near = [count for count in counts.values() if count <= extracted + FEWEST_SHOWN]
    shown = min(_shown(max([extracted, *near])), len(parallel.eigenvalues))
    plate, each = panels([1.66] * 3, 1.9, top=0.62, gap=0.72)
    reduced, plain, partial = each
    curves = {
        reduced: {
            "Observed": (parallel.factor_eigenvalues, "o-", BLUE),
            f"Parallel analysis: {counts['parallel']}": (
                parallel.null_factor_eigenvalues, ".--", VERMILION,
            ),
        },
        plain: {
            "Observed": (parallel.eigenvalues, "o-", BLUE),
            f"NEST: {counts['nest']}": (retention.nest_limits, "s--", VERMILION),
            f"Empirical Kaiser: {counts['ekc']}": (retention.ekc_limits, "^:", GREEN),
        },
        partial: {f"Velicer's MAP: {counts['map']}": (retention.map_values, "o-", INK)},
    }  # fmt: skip
    labels = ["Eigenvalue of common variance", "Eigenvalue", "Mean squared partial r"]
    for (axes, drawn), label in zip(curves.items(), labels, strict=True):
        first = int(axes is not partial)
        lines = [
            _series(axes, values[: shown + 1 - first], style, colour, first)
            for values, style, colour in drawn.values()
        ]
        axes.legend(lines, list(drawn), loc="lower left", bbox_to_anchor=(0.03, 1.05))
        axes.set_ylabel(label)
        last = shown if first else min(shown, max(len(retention.map_values) - 1, 1))
        _count_along(axes, "Factor" if first else "Components removed", first, last)
    for axes in (reduced, plain):
        axes.axvspan(0.4, extracted + 0.5, color=PALE, alpha=0.4 * bool(extracted), linewidth=0)
    votes = worded_counts(counts)
    cut = shown < len(parallel.eigenvalues)
    return plate.described(
        f"Line charts of the criteria for the number of factors, which give {votes}.",
        "Left and middle: a criterion counts factors for as long as the observed eigenvalue is "
        "above its dashed or dotted limit. Right: MAP takes the count at the lowest point.",
        "The keys give the counts.",
        f"The grey band marks the count that was used, {extracted}." if extracted else "",
        f"Only the first {shown} eigenvalues are shown." if cut else "",
    )


def _shown(count: int) -> int:
    return min(max(FEWEST_SHOWN, count + 5), MOST_SHOWN)


def _series(axes: Axes, values: Array, style: str, colour: str, first: int = 1) -> Artist:
    size = 3.2 if len(values) <= 30 else 2
    return axes.plot(np.arange(len(values)) + first, values, style, color=colour, ms=size)[0]


def _count_along(axes: Axes, label: str, first: int, last: int) -> None:
    axes.set(xlabel=label, xlim=(first - 0.6, last + 0.6))
    step = 1 if last <= 10 else 5 if last <= 30 else 10 if last <= 60 else 20
    axes.set_xticks(sorted({first, *range(step, last + 1, step)}))
