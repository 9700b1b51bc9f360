"""The factor solution: its pattern, the split of each variance, and what it leaves unexplained."""

import numpy as np
from matplotlib.patches import Patch

from eigenflow.arrays import Indices
from eigenflow.figures.lists import (
    LIGHT,
    LINE,
    MOST_NAMES,
    by_main_column,
    draw_bars,
    draw_cells,
    head_columns,
    named_panels,
    only_sentence,
    write_in_cell,
)
from eigenflow.figures.palette import BLUE, DIM, GREEN, PALE, SIGNED
from eigenflow.figures.plate import BAR_WIDTH, Plate
from eigenflow.figures.results import Factors
from eigenflow.figures.style import TINY
from eigenflow.figures.text import number, shortened, widest
from eigenflow.findings import axis_names, counted, quoted
from eigenflow.stats.components.pca import fit_pca_to_matrix
from eigenflow.stats.factors.reliability import SALIENT, main_factors
from eigenflow.stats.factors.solution import FactorSolution

MOST_WITH_INTERVALS, MOST_WITH_NUMBERS = 9, 16  # factors
MOST_RESIDUALS, MOST_RESIDUAL_NUMBERS = 40, 13  # variables
LEADING = "that load most on each factor"


def sorted_variables(solution: FactorSolution, most: int = MOST_NAMES) -> Indices:
    """By their factor, as in the table of scales. Those that belong to none come last."""
    main = main_factors(solution.pattern, solution.structure)
    largest = np.abs(solution.pattern).max(axis=1)
    with_none = np.column_stack([solution.pattern, largest])
    return by_main_column(with_none, most, main % (solution.count + 1))


def factor_pattern(results: Factors) -> Plate | None:
    solution = results.solution
    if solution is None:
        return None
    order, count = sorted_variables(solution), solution.count
    pattern, numbered = solution.pattern[order], count <= MOST_WITH_NUMBERS
    intervals = results.intervals if count <= MOST_WITH_INTERVALS else None
    plate, (axes,) = named_panels(
        [solution.variables[at] for at in order.tolist()],
        [max(count * (0.66 if intervals else 0.36 if numbered else 0.24), 1.2)],
        0.25 if intervals else LINE,
        top=0.24,
        bottom=0.1,
        right=0.1 if numbered else BAR_WIDTH,
    )
    reach = LIGHT if numbered else 1
    mesh = draw_cells(axes, pattern, SIGNED, -reach, reach)
    head_columns(axes, axis_names("F", count))
    if not numbered:
        plate.colour_bar(mesh, "Loading", top=0.24)
    for (y, x), value in np.ndenumerate(pattern) if numbered else ():
        if abs(value) < SALIENT:
            write_in_cell(axes, x, y, number(value), colour=DIM)
            continue
        write_in_cell(axes, x, y - 0.2 * bool(intervals), number(value))
        if intervals:
            ends = intervals.pattern_lower[order[y], x], intervals.pattern_upper[order[y], x]
            text = ", ".join(number(float(end)) for end in ends)
            write_in_cell(axes, x, y + 0.24, text, TINY)
    rotation = "unrotated" if solution.rotation.name == "none" else solution.rotation.name
    return plate.described(
        f"Heat map of the loadings of {len(order)} variables on {counted(count, 'factor')}.",
        f"Standardised pattern loadings ({rotation}), with the variables sorted by their main "
        "factor. Blue is positive and red negative; the darker a cell, the more "
        "closely the variable follows the factor.",
        f"Loadings below {SALIENT} in size are dimmed." if numbered else "",
        "The others have their 95% bootstrap interval beneath them." if intervals else "",
        only_sentence(len(order), len(solution.variables), LEADING),
    )


def factor_variances(results: Factors) -> Plate | None:
    solution = results.solution
    if solution is None:
        return None
    names, count = solution.variables, solution.count
    pca = fit_pca_to_matrix(results.correlations.matrix, names, len(names) + 1)
    order = sorted_variables(solution)
    plate, each = named_panels([names[at] for at in order.tolist()], [2.1, 2.1], top=0.44)
    views = [
        (counted(count, "factor"), solution.communalities, BLUE, "Common", "Unique"),
        (counted(count, "component"), pca.retained_variances(count), GREEN, "Retained", "Lost"),
    ]
    for axes, method, (model, shares, colour, taken, left) in zip(
        each, ["Factor analysis", "PCA"], views, strict=True
    ):
        ends = 100 * np.minimum(shares[order], 1)
        draw_bars(axes, 0, ends, colour)
        draw_bars(axes, ends, np.full(len(ends), 100.0), PALE)
        axes.set(xlim=(0, 100), xlabel="Share of the variable's variance (%)")
        axes.set_title(f"{method}, {model}", loc="left", pad=16)
        plate.key(axes, {taken: Patch(color=colour), left: Patch(color=PALE)}, above=0.03)
    return plate.described(
        "Bar charts of each variable's common and unique variance, beside what a PCA retains.",
        "Left: each variable's variance, split into what it shares with the others through the "
        f"factors (its communality, {solution.communalities.mean():.0%} on average) and what is "
        "its own. Right: what as many principal components of the same correlations retain "
        f"({views[1][1].mean():.0%}). A PCA sets no unique variance aside, so it "
        "tends to show more.",
        only_sentence(len(order), len(names), LEADING),
    )


def residual_correlations(results: Factors) -> Plate | None:
    solution = results.solution
    if solution is None:
        return None
    names, sizes = solution.variables, np.abs(solution.residuals).max(axis=1)
    order = sorted_variables(solution, len(names))
    order = order[np.sort(np.argsort(-sizes[order], kind="stable")[:MOST_RESIDUALS])]
    below = np.tri(len(order), k=-1, dtype=bool)
    residuals = np.where(below, solution.residuals[np.ix_(order, order)], np.nan)[1:, :-1]
    labels = shortened((names[at] for at in order.tolist()), 1.5)
    numbered = len(order) <= MOST_RESIDUAL_NUMBERS
    cell = max(0.36 if numbered else 0.125, min(1.5 / len(residuals), 0.75))
    plate, (axes,) = named_panels(
        labels[1:],
        [cell * len(residuals)],
        cell,
        top=0.18,
        bottom=widest(labels[:-1]) + 0.15,
        right=0.1 if numbered else BAR_WIDTH,
    )
    # A good fit must look pale, so the scale never shrinks below what is worth a look.
    reach = max(float(sizes.max()), 0.2) * (LIGHT if numbered else 1)
    mesh = draw_cells(axes, residuals, SIGNED, -reach, reach)
    axes.set_xticks(
        range(len(residuals)),
        labels[:-1],
        rotation=90,
        ha="right",
        va="center",
        rotation_mode="anchor",
    )
    if not numbered:
        plate.colour_bar(mesh, "Residual correlation", top=0.18)
    for (y, x), value in np.ndenumerate(residuals) if numbered else ():
        if x <= y:
            write_in_cell(axes, x, y, number(value))
    worst = solution.largest_residuals[0]
    largest = (
        f"The largest, {number(worst.value)}, is between {quoted(worst.first)} and "
        f"{quoted(worst.second)}."
        if abs(worst.value) >= 0.005
        else "All round to 0.00."
    )
    return plate.described(
        f"Heat map of the correlations that the factors leave unexplained. {largest}",
        "Each observed correlation minus the one that the factors imply. Pale cells are explained "
        "well; a darker one joins two variables that share something the factors miss.",
        largest,
        only_sentence(len(order), len(names), "with the largest residuals"),
    )
