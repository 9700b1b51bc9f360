"""The factors: whether there are any, how many, and which variables belong to each."""

from collections.abc import Iterator

import numpy as np

from eigenflow.findings import axis_names, counted, joined, percent, quoted
from eigenflow.report.blocks import Answer, Block, Cell, Grid, Heading, Row
from eigenflow.report.loadings import MOST_AXES, loading_cells, sorted_by_axis
from eigenflow.report.results import Results
from eigenflow.report.sections import factor_quality
from eigenflow.report.wording import (
    capitalised,
    fixed,
    how_many_fit,
    interval,
    p_clause,
    part_shown,
    sentences,
    span,
    verb,
)
from eigenflow.stats.factors.adequacy import Adequacy
from eigenflow.stats.factors.bootstrap import FactorIntervals
from eigenflow.stats.factors.correlations import NoFactorAnalysis
from eigenflow.stats.factors.reliability import SALIENT, main_factors
from eigenflow.stats.factors.retention import CRITERION_NAMES, FactorRetention
from eigenflow.stats.factors.solution import FactorSolution

FIRST_FACTORS, FIRST_ITEMS = 6, 5
MOST_ITEMS = 150
EXTRACTIONS = {
    "ml": "maximum likelihood",
    "minres": "minimum residuals",
    "principal_axis": "iterated principal axes",
    "components": "principal components",
}
PROMAX_FORMS = {"promax_stats": "promax (R's stats::promax)", "promax_spss": "promax (SPSS's form)"}


def answer(results: Results) -> Answer | None:
    solution = results.factors
    if solution is None:
        reason = results.store.read(NoFactorAnalysis).reason
        return (
            Answer("Factors", f"None. {reason}", "factors")
            if results.settings.factors.wanted
            else None
        )
    shown = range(min(solution.count, FIRST_FACTORS))
    cut = f"Only {span('F', len(shown))} are listed here." if len(shown) < solution.count else ""
    text = sentences(_found(solution), _why(results, solution), cut)
    return Answer("Factors", text, "factors", [_items(solution, at) for at in shown])


def rotation_name(solution: FactorSolution) -> str:
    return PROMAX_FORMS.get(solution.rotation.name, solution.rotation.name)


def _found(solution: FactorSolution) -> str:
    count, how = solution.count, EXTRACTIONS[solution.extraction.method]
    if count > 1:
        how += ", unrotated" if solution.rotation.name == "none" else f", {rotation_name(solution)}"
    return (
        f"{counted(count, 'factor')} ({how}) {verb(count, 'accounts', 'account')} for "
        f"{percent(solution.communalities.mean())} of the standardised variance."
    )


def _why(results: Results, solution: FactorSolution) -> str:
    retention = results.store.read(FactorRetention)
    low, high = min(retention.counts.values()), max(retention.counts.values())
    upper = "" if low == high else f" {'or' if high == low + 1 else 'to'} {high}"
    suggested = f"The criteria suggest {low}{upper}"
    if low == high == solution.count:
        return "All the criteria agree on the count."
    if results.settings.factors.count != "auto":
        return f"{suggested}; the count was set by factors.count."
    if solution.count < low:
        return f"{suggested}, more than these variables can define."
    return f"{suggested}."


def _items(solution: FactorSolution, factor: int) -> str:
    scale = solution.scales[factor]
    if not scale.items:
        return f"F{factor + 1} is the main factor of no variable."
    sizes = dict(zip(solution.variables, np.abs(solution.pattern[:, factor]), strict=True))
    items = sorted(scale.items, key=lambda name: -sizes[name])
    names = (quoted(name) + " (reversed)" * (name in scale.reversed) for name in items)
    measures = {"α": scale.alpha if factor_quality.shares_units(scale) else None, "ω": scale.omega}
    known = ", ".join(f"{name} = {fixed(x)}" for name, x in measures.items() if x is not None)
    return (
        f"F{factor + 1}: {joined(names, how_many_fit(items, FIRST_ITEMS))}{known and f'; {known}'}."
    )


def blocks(results: Results) -> Iterator[Block]:
    solution, retention = results.factors, results.store.find(FactorRetention)
    if retention is None:
        return
    if solution is None:
        yield results.store.read(NoFactorAnalysis).reason
    else:
        numeric = "Only the numeric variables take part." if results.recipe.categories else ""
        yield sentences(_found(solution), numeric)
    if suitability := _adequacy(results.store.read(Adequacy)):
        yield suitability
    yield _criteria(results, retention)
    yield from results.pictures("factor_retention")
    if solution is None:
        return
    intervals = results.store.find(FactorIntervals)
    yield Heading("Loadings")
    yield _pattern(results, solution, intervals)
    yield from results.pictures("factor_pattern")
    yield _factor_table(results, solution, intervals)
    yield from results.pictures("path_diagram", "factor_variances")
    yield from factor_quality.blocks(results, solution)


def _adequacy(adequacy: Adequacy) -> str:
    kmo = bartlett = ""
    if adequacy.kmo is not None:
        kmo = (
            f"The Kaiser–Meyer–Olkin measure of sampling adequacy is {fixed(adequacy.kmo)}; "
            "values from 0.8 are usually taken as good, and those below 0.5 as unacceptable."
        )
    if adequacy.bartlett_p is not None:
        bartlett = (
            f"Bartlett's test of no correlations gives χ²({adequacy.bartlett_dof}) = "
            f"{fixed(adequacy.bartlett_chisq, 1)}, {p_clause(adequacy.bartlett_p)}."
        )
    return sentences(kmo, bartlett)


def _criteria(results: Results, retention: FactorRetention) -> Grid:
    rows: list[Row] = [
        [capitalised(name.removeprefix("the ")), Cell(str(retention.counts[key]))]
        for key, name in CRITERION_NAMES.items()
    ]
    rows.append(["Used", Cell(str(results.factors.count if results.factors else 0), "strong")])
    note = retention.reason if results.factors else ""
    if results.settings.factors.count != "auto":
        note = f"The count was set by factors.count; the automatic one would be {retention.count}."
    return Grid("Factors by each criterion", ["Criterion", "Factors"], rows, note)


def _pattern(results: Results, solution: FactorSolution, intervals: FactorIntervals | None) -> Grid:
    pattern, file = solution.pattern, results.file("factors/pattern")
    bounds = [] if intervals is None else [intervals.pattern_lower, intervals.pattern_upper]
    homes = main_factors(pattern, solution.structure)
    order = [at for at in sorted_by_axis(pattern, homes).tolist() if homes[at] < MOST_AXES]
    strongest = sorted(order, key=lambda at: -np.abs(pattern[at]).max())
    shown = set(strongest[:MOST_ITEMS])
    rows: list[Row] = [
        [
            solution.variables[at],
            *loading_cells(pattern[at], pattern[at], homes[at], [bound[at] for bound in bounds]),
            Cell(fixed(solution.communalities[at])),
            Cell(fixed(solution.uniquenesses[at])),
        ]
        for at in order
        if at in shown
    ]
    note = sentences(
        "Standardised pattern loadings: each is a factor's weight in a variable, with the other "
        "factors held constant."
        if solution.rotation.oblique
        else "Standardised loadings: each is a variable's correlation with a factor.",
        f"Loadings below {SALIENT} in size are dimmed, and a variable's main loading is bold.",
        "Brackets hold 95% bootstrap intervals." if bounds else "",
        "h² is the communality, the variance that the factors account for, and u² is the rest.",
        f"{span('F', MOST_AXES)} are shown, with their main variables; {file} has all."
        if solution.count > MOST_AXES
        else part_shown(len(rows), len(pattern), "variable", "strongest {}", file),
    )
    header = ["Variable", *axis_names("F", min(solution.count, MOST_AXES)), "h²", "u²"]
    return Grid("Factor loadings", header, rows, note)


def _factor_table(
    results: Results, solution: FactorSolution, intervals: FactorIntervals | None
) -> Grid:
    names = axis_names("F", min(solution.count, MOST_AXES))
    others = names[:-1] if solution.rotation.oblique else []
    bounds = [intervals.correlations_lower, intervals.correlations_upper] if intervals else []

    def correlation(row: int, column: int) -> Cell:
        if column >= row:
            return Cell("")
        detail = interval([bound[row, column] for bound in bounds])
        return Cell(fixed(solution.factor_correlations[row, column]), detail=detail)

    rows: list[Row] = [
        [
            name,
            Cell(percent(solution.rotation.variances[row] / len(solution.variables))),
            Cell(fixed(solution.determinacy[row])),
            *(correlation(row, column) for column in range(len(others))),
        ]
        for row, name in enumerate(names)
    ]
    note = sentences(
        "Determinacy is the correlation of the estimated scores with the factor.",
        "The other columns hold the correlations between the factors." if others else "",
        part_shown(
            len(rows), solution.count, "factor", "first {}", results.file("factors/reliability")
        ),
    )
    return Grid("The factors", ["Factor", "Variance", "Determinacy", *others], rows, note)
