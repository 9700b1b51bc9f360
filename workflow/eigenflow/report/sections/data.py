"""What was analysed, and what was chosen or needs attention on the way."""

from collections.abc import Iterator

from eigenflow.findings import counted, named, quoted
from eigenflow.report.blocks import MOST_ROWS, Answer, Block, Grid, Notices
from eigenflow.report.results import Results
from eigenflow.report.wording import capitalised, part_shown, sentences, verb

FIRST_WARNINGS = 3
TRANSFORMED = {
    "log": "transformed to natural logarithms",
    "log1p": "transformed to log(1 + x)",
    "sqrt": "transformed to square roots",
    "log_cpm": "transformed to log₂(1 + counts per million)",
    "clr": "transformed to centred log-ratios",
    "snv": "transformed to standard normal variates",
}
SCALED = {
    "none": "not scaled",
    "unit": "divided by each variable's standard deviation",
    "pareto": "divided by the square root of each variable's standard deviation (Pareto)",
    "range": "divided by each variable's range",
    "robust": "divided by each variable's normalised median absolute deviation",
}


def answer(results: Results) -> Answer:
    data = results.summary["data"]
    left_out = data["rows"] - data["rows_used"]
    omitted = " and ".join(
        counted(count, noun)
        for count, noun in [(left_out, "observation"), (len(data["excluded"]), "variable")]
        if count
    )
    text = sentences(
        f"{capitalised(analysed(results))} from {quoted(results.source)}.",
        preparation(results),
        weighting(results),
        omitted and f"Set aside: {omitted}.",
    )
    return Answer("Data", text, "data")


def analysed(results: Results) -> str:
    """Give '150 observations of 4 variables'."""
    recipe = results.recipe
    variables = counted(
        len(recipe.kept), "variable" if recipe.numeric_count else "categorical variable"
    )
    if recipe.method == "FAMD":
        variables += f" ({recipe.numeric_count:,} numeric, {len(recipe.categories):,} categorical)"
    observations = counted(results.fit.n, "observation")
    if results.has_rows:
        return f"{observations} of {variables}"
    return f"a {results.settings.data.kind} matrix of {variables} ({observations})"


def weighting(results: Results) -> str:
    weights = results.settings.data.weights
    return f"Observations were weighted by {quoted(weights)}." if weights else ""


def preparation(results: Results, cite: str = "") -> str:
    """Say what was done to the numbers. `cite` follows the transform."""
    recipe = results.recipe
    if not recipe.numeric_count or (not results.has_rows and results.is_standardised):
        covariances = results.settings.data.kind == "covariance"
        return "The covariances were turned into correlations." if covariances else ""
    done = [TRANSFORMED[recipe.transform] + cite] if recipe.transform != "none" else []
    if results.has_rows:
        done.append("centred" if results.fit.centred else "not centred")
    subject = "Numeric values" if recipe.categories else "Values"
    first = ", ".join(done)
    return f"{subject} were {f'{first} and ' if first else ''}{SCALED[recipe.scaling]}."


def blocks(results: Results) -> Iterator[Block]:
    data = results.summary["data"]
    variables, described = data["variables"], data["supplementary"]
    if len(variables) <= MOST_ROWS:
        yield f"Analysed: {named(variables, MOST_ROWS)}."
    else:
        yield f"Analysed: {named(variables)}; summary.json lists all."
    if described:
        yield f"Described by the results, but not fitted: {named(described, MOST_ROWS)}."
    by_reason: dict[str, list[str]] = {}
    for name, reason in data["excluded"].items():
        by_reason.setdefault(reason, []).append(name)
    if rows := [[reason, named(names)] for reason, names in by_reason.items()][:MOST_ROWS]:
        note = part_shown(len(rows), len(by_reason), "reason", "first {}", "summary.json")
        yield Grid("Set aside", ["Reason", "Names"], rows, note)


def attention(results: Results) -> Answer:
    warnings = [each.message for each in results.findings if each.level == "warning"]
    notes = len(results.findings) - len(warnings)
    shown = warnings[:FIRST_WARNINGS]
    cut = f"; the first {len(shown)} follow" if len(shown) < len(warnings) else ""
    text = sentences(
        f"{counted(len(warnings), 'warning')}{cut}." if warnings else "No warnings.",
        f"{counted(notes, 'note')} below {verb(notes, 'says', 'say')} what was chosen or noticed."
        if notes
        else "",
    )
    return Answer("Needs attention", text, "findings", shown)


def finding_blocks(results: Results) -> Iterator[Block]:
    if results.findings:
        yield Notices(sorted(results.findings, key=lambda each: each.level != "warning"))
