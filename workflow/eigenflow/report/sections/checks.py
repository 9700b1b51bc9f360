"""How the results were checked. A failed check stops the run, so each one here has passed."""

from collections.abc import Iterator

from eigenflow.findings import counted
from eigenflow.report.blocks import Answer, Block, Cell, Grid, Row
from eigenflow.report.results import Results
from eigenflow.report.wording import fixed, sentences, small
from eigenflow.stats.components.agreement import Comparison
from eigenflow.stats.factors.check import FactorCheck

MEASURES = {
    "eigenvalues": "Eigenvalues",
    "axes": "Axes",
    "scores": "Scores",
    "residual": "All rows: the residual ‖Cv − λv‖",
    "eigenvalues_on_all_rows": "All rows: eigenvalues",
    "total_variance": "All rows: the total variance",
    "scores_on_all_rows": "All rows: scores",
}


def answer(results: Results) -> Answer:
    sampled = results.store.read(Comparison).scope == "subsample"
    text = sentences(
        "Passed. scikit-learn gives the same components"
        + (" on a subsample, and the axes hold on all observations." if sampled else "."),
        "It finds no better factor solution." if results.store.find(FactorCheck) else "",
    )
    return Answer("Checks", text, "checks")


def blocks(results: Results) -> Iterator[Block]:
    comparison = results.store.read(Comparison)
    peer, (rows, columns) = f"scikit-learn's {comparison.peer}", comparison.shape
    if comparison.scope == "subsample":
        yield (
            f"The table is large, so eigenflow and {peer} were both fitted to a seeded subsample "
            f"of {counted(rows, 'observation')} and {counted(columns, 'variable')}, and compared "
            f"there. The delivered axes were then checked on all {results.fit.n:,} observations by "
            "the residual ‖Cv − λv‖, which is zero for a true eigenvector."
        )
    else:
        table = "the same prepared table" if results.has_rows else "a table with this matrix"
        yield f"The components were compared with {peer}, fitted to {table} by an exact solver."
    differences: list[Row] = [
        [MEASURES[name], Cell(small(each.found)), Cell(small(each.allowed))]
        for name, each in comparison.differences.items()
    ]
    note = (
        "Differences are relative, and each is for the component that comes closest to its limit. "
        "A difference past the limit would have stopped the run."
    )
    yield Grid("Checks of the components", ["Compared", "Difference", "Limit"], differences, note)
    if check := results.store.find(FactorCheck):
        yield sentences(
            "The maximum-likelihood factors were compared with scikit-learn's FactorAnalysis by "
            f"their discrepancy, for which lower is better: {fixed(check.objective, 6)} here, and "
            f"{fixed(check.sklearn_objective, 6)} there.",
            "scikit-learn ran twice, from its own start and from this solution, and its better "
            "value is given.",
            "" if check.sklearn_converged else "Its first run was stopped before it converged.",
        )
    elif results.factors:
        yield "The factors were not compared, as scikit-learn has only maximum likelihood."
