"""How many components there are, and what reconstruction from them loses."""

from collections.abc import Iterator

import numpy as np

from eigenflow.findings import counted, percent, quoted
from eigenflow.report.blocks import MOST_ROWS, Answer, Block, Cell, Grid, Row
from eigenflow.report.results import Results
from eigenflow.report.sections import meaning
from eigenflow.report.wording import interval, number, part_shown, sentences, span, verb
from eigenflow.stats.components.fitted import variance_left
from eigenflow.stats.components.pca_bootstrap import PCAIntervals
from eigenflow.stats.components.retention import METHODS, Retention

FIRST_COMPONENTS = 3
LEAST_EIGENVALUES = 10
WORST_VARIABLES = 15
CRITERIA = {
    "kaiser": "Eigenvalue above the mean variance (Kaiser)",
    "broken_stick": "Broken stick",
    "variance_80": "Fewest that reach 80%",
}


def answer(results: Results) -> Answer:
    count = results.retained
    shown = range(min(count, FIRST_COMPONENTS))
    text = sentences(retained(results), _why(results))
    points = [meaning.brief(results, at) for at in shown]
    if count > len(shown):
        points.append(meaning.later(results, range(len(shown), count)))
    return Answer("Components", text, "components", points)


def retained(results: Results) -> str:
    count = results.retained
    return (
        f"{counted(count, 'component')} {verb(count, 'is', 'are')} retained, with "
        f"{percent(results.shares[:count].sum())} of the {results.spread}."
    )


def _why(results: Results) -> str:
    retention = results.store.read(Retention)
    test = retention.test
    if retention.rule == "auto" and test is not None:
        if len(results.fit.variables) == 1:
            return "A single variable has no more."
        if test.count == 0:
            return "It is no larger than unrelated variables would give, so it may be noise."
        return f"The count comes from {METHODS[test.method]}."
    asked = f"The count was set by pca.retain ({results.settings.pca.retain})"
    if test is None:
        return f"{asked}."
    if test.count == retention.count:
        return f"{asked}, and {METHODS[test.method]} agrees."
    return f"{asked}; {METHODS[test.method]} finds {test.count or 'none'}."


def blocks(results: Results) -> Iterator[Block]:
    retention = results.store.read(Retention)
    yield sentences(retained(results), _why(results))
    yield from results.pictures("scree")
    yield _eigenvalues(results, retention)
    null = METHODS[retention.test.method].removeprefix("the ") if retention.test else ""
    names = {"parallel": null.capitalize(), **CRITERIA}
    rows: list[Row] = [[names[key], Cell(str(n))] for key, n in retention.criteria.items()]
    if rows and len(results.fit.variables) > 1:
        note = "The criteria ask different questions, so they often differ."
        yield Grid("Components by each criterion", ["Criterion", "Components"], rows, note)


def _eigenvalues(results: Results, retention: Retention) -> Grid:
    fit, shares, count = results.fit, results.shares, results.retained
    intervals = results.store.find(PCAIntervals)
    bounds = [] if intervals is None else [intervals.eigenvalues_lower, intervals.eigenvalues_upper]
    # With gaps, the null model is held against other eigenvalues: those of the observed cells.
    test = retention.test if results.recipe.imputation is None else None
    limits = [] if test is None else test.thresholds.tolist()
    shown = min(max(count + 3, LEAST_EIGENVALUES), MOST_ROWS, len(shares))
    rows: list[Row] = []
    for at, (value, total) in enumerate(
        zip(fit.eigenvalues[:shown], shares.cumsum(), strict=False)
    ):
        cells = [Cell(number(value), "strong" if at < count else "number")]
        if bounds:
            cells.append(Cell(interval([each[at] for each in bounds if at < len(each)], number)))
        if limits:
            cells.append(Cell(number(limits[at] if at < len(limits) else None)))
        rows.append([f"PC{at + 1}", *cells, Cell(percent(shares[at])), Cell(percent(total))])
    found = "eigenvalue" + " found" * bool(variance_left(fit, len(shares)))
    note = sentences(
        "Retained components are in bold.",
        "The null limit is the 95th percentile for unrelated variables." if limits else "",
        "Retained ones below it stand clear of the noise that the larger ones leave."
        if test and test.shadowed and retention.rule == "auto"
        else "",
        f"{results.file('pca/eigenvalues')} has every {found}." if shown < len(shares) else "",
    )
    optional = ["95% bootstrap interval"] * bool(bounds) + ["Null limit"] * bool(limits)
    header = ["Component", "Eigenvalue", *optional, "Share", "Cumulative"]
    return Grid("Eigenvalues", header, rows, note)


def reconstruction_blocks(results: Results) -> Iterator[Block]:
    fit, pca, spread = results.fit, results.summary["pca"], results.spread
    source = f"Rebuilt from {span('PC', results.retained)}"
    if not variance_left(fit, results.retained):
        yield f"{source}, the data keep all of their {spread} ({number(fit.total_variance)})."
        return
    kept = fit.retained_variances(results.retained)
    lost = 1 - kept / np.where(fit.variances > 0, fit.variances, np.nan)
    order = np.argsort(-lost, kind="stable")[:WORST_VARIABLES].tolist()
    yield (
        f"{source}, the data keep {number(pca['retained_variance'])} of a total {spread} of "
        f"{number(fit.total_variance)}, and lose {number(pca['lost_variance'])} "
        f"({percent(pca['lost_variance'] / fit.total_variance)}). The variable that is rebuilt "
        f"worst is {quoted(fit.variables[order[0]])}, which loses {percent(lost[order[0]])}."
    )
    rows: list[Row] = [
        [
            fit.variables[at],
            *(Cell(number(x)) for x in (fit.variances[at], kept[at], fit.variances[at] - kept[at])),
            Cell(percent(lost[at])),
        ]
        for at in order
    ]
    file = results.file("pca/reconstruction")
    note = sentences(
        "Amounts are after any transform and scaling.",
        "Each category counts as a variable here." if results.recipe.categories else "",
        part_shown(len(rows), len(lost), "variable", "{} that lose the largest share", file),
    )
    header = ["Variable", spread.capitalize(), "Retained", "Lost", "Share lost"]
    yield Grid(f"{spread.capitalize()} lost by each variable", header, rows, note)
