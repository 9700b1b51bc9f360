"""How well the factor model fits, and how reliable its scales are."""

from collections.abc import Callable, Iterator

from eigenflow.findings import joined, named, quoted
from eigenflow.report.blocks import MOST_ROWS, Block, Cell, Grid, Heading, Row
from eigenflow.report.results import Results
from eigenflow.report.wording import fixed, interval, p_clause, p_value, part_shown, sentences
from eigenflow.stats.factors.fit import Fit, NeighbouringFits
from eigenflow.stats.factors.reliability import SALIENT, Scale
from eigenflow.stats.factors.solution import FactorSolution

LISTED_RESIDUALS = 3
LISTED_ITEMS = 30
LEAST_RESIDUAL = 0.005  # Less would not show in two decimals.
NOTABLE_GAIN, UNIT_EFFECT = 0.01, 0.03  # of alpha


def _index(value: float | None) -> str:
    return fixed(value, 3)


FIT_COLUMNS: dict[str, tuple[str, Callable[[float | None], str]]] = {
    "chisq": ("χ²", lambda value: fixed(value, 1)),
    "dof": ("df", lambda value: fixed(value, 0)),
    "p": ("p", p_value),
    "rmsea": ("RMSEA", _index),
    "tli": ("TLI", _index),
    "cfi": ("CFI", _index),
    "bic": ("BIC", lambda value: fixed(value, 1)),
    "rmsr": ("RMSR", _index),
}


def blocks(results: Results, solution: FactorSolution) -> Iterator[Block]:
    yield Heading("Reliability")
    yield _reliability(results, solution)
    if gains := [gain for at, scale in enumerate(solution.scales) if (gain := _gain(scale, at))]:
        yield f"Alpha would rise {joined(gains)}."
    yield Heading("Fit")
    yield sentences(_fit(solution.fit), _residuals(solution))
    if len(fits := results.store.read(NeighbouringFits).fits) > 1:
        yield _neighbours(fits, solution.count)


def _fit(fit: Fit) -> str:
    rmsr = f"RMSR = {_index(fit.rmsr)}"
    if fit.p is None:
        why = "The model has no degrees of freedom" if fit.chisq is not None else ""
        why = why or "No χ² test is valid for this model"
        return f"{why}, so its fit is judged by the residuals: {rmsr}."
    bounds = f"{_index(fit.rmsea_lower)} to {_index(fit.rmsea_upper)}"
    indices = [
        f"χ²({fit.dof}) = {fixed(fit.chisq, 1)}",
        p_clause(fit.p),
        f"RMSEA = {_index(fit.rmsea)} (90% CI {bounds})",
        *([] if fit.tli is None else [f"TLI = {_index(fit.tli)}"]),
        f"CFI = {_index(fit.cfi)}",
    ]
    return f"The model has {', '.join(indices)} and {rmsr}."


def _residuals(solution: FactorSolution) -> str:
    largest = [each for each in solution.largest_residuals if abs(each.value) >= LEAST_RESIDUAL]
    pairs = [
        f"{fixed(each.value)} ({named([each.first, each.second])})"
        for each in largest[:LISTED_RESIDUALS]
    ]
    if not pairs:
        return "It reproduces every correlation to two decimals."
    are = "correlation is" if len(pairs) == 1 else "correlations are"
    return f"The largest residual {are} {joined(pairs)}."


def _neighbours(fits: tuple[Fit, ...], chosen: int) -> Grid:
    keys = [key for key in FIT_COLUMNS if any(getattr(fit, key) is not None for fit in fits)]

    def cell(fit: Fit, key: str) -> Cell:
        bounds = [each for each in (fit.rmsea_lower, fit.rmsea_upper) if each is not None]
        return Cell(
            FIT_COLUMNS[key][1](getattr(fit, key)),
            "strong" if fit.count == chosen else "number",
            interval(bounds, _index) if key == "rmsea" else "",
        )

    rows: list[Row] = [
        [f"{fit.count}{'*' * fit.heywood}", *(cell(fit, key) for key in keys)] for fit in fits
    ]
    note = sentences(
        "The bold row is the model that was used. RMSR falls with nearly every added factor.",
        "Lower RMSEA (with its 90% interval) and BIC, and higher TLI and CFI, are better."
        if "rmsea" in keys
        else "",
        "An asterisk marks a Heywood case." if any(fit.heywood for fit in fits) else "",
    )
    header = ["Factors", *(FIT_COLUMNS[key][0] for key in keys)]
    return Grid("Fit with fewer and more factors", header, rows, note)


def _reliability(results: Results, solution: FactorSolution) -> Grid:
    rows: list[Row] = [
        [
            f"F{at + 1}",
            Cell(fixed(scale.alpha), "number" if shares_units(scale) else "faint"),
            Cell(fixed(scale.alpha_standardized)),
            Cell(fixed(scale.omega)),
            joined(scale.items, LISTED_ITEMS) or "none",
            joined(scale.reversed, LISTED_ITEMS) or "none",
        ]
        for at, scale in enumerate(solution.scales[:MOST_ROWS])
    ]
    file = results.file("factors/reliability")
    note = sentences(
        f"A variable belongs to the factor with its largest loading of {SALIENT} or more in size "
        "(in a near tie, to the scale that it correlates with most). It is reversed if that "
        "loading is negative. Cronbach's α is for the sum of the variables in their own units, "
        "and is dimmed where those differ enough to distort it. Standardised α and McDonald's ω "
        "are for the sum of the standardised variables.",
        "α needs two variables and ω three."
        if any(scale.omega is None for scale in solution.scales)
        else "",
        part_shown(len(rows), solution.count, "factor", "first {}", file),
    )
    return Grid(
        "Scales",
        ["Factor", "α", "Std.\N{NO-BREAK SPACE}α", "ω", "Variables", "Reversed"],
        rows,
        note,
    )


def shares_units(scale: Scale) -> bool:
    """Alpha of a sum of unlike units says more about the units than about the scale."""
    if scale.alpha is None or scale.alpha_standardized is None:
        return False
    return abs(scale.alpha - scale.alpha_standardized) < UNIT_EFFECT


def _gain(scale: Scale, factor: int) -> str:
    dropped = scale.alpha_if_dropped
    if dropped is None or scale.alpha is None or not shares_units(scale):
        return ""
    without = quoted(scale.items[int(dropped.argmax())])
    gain = f"to {fixed(dropped.max())} for F{factor + 1} without {without}"
    return gain if dropped.max() >= scale.alpha + NOTABLE_GAIN else ""
