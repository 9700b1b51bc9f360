"""Whether the conclusions survive other settings."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import polars as pl

from eigenflow.findings import counted, joined, percent
from eigenflow.report.blocks import MOST_ROWS, Answer, Block, Cell, Grid, Heading, Points
from eigenflow.report.results import Results
from eigenflow.report.wording import fixed, part_shown, sentences
from eigenflow.stats.sweeps.stability import HOLDS

TABLE = "sweep/summary"
FIRST_SENTENCES = 4
CHANGED = "items_moved"

Variant = dict[str, Any]  # a row of the table


def keys(results: Results) -> list[str]:
    """The settings that were swept."""
    if "sweep" not in results.summary:
        return []
    columns = results.store.scan_table(TABLE).collect_schema().names()
    return columns[: columns.index("folder")]


def answer(results: Results) -> Answer | None:
    if not (swept := keys(results)):
        return None
    sweep = results.summary["sweep"]
    text = (
        f"The analysis was repeated in {counted(sweep['variants'], 'variant')} of {joined(swept)}."
    )
    if len(sweep["verdict"]) <= FIRST_SENTENCES:
        return Answer("Other settings", text, "sweep", sweep["verdict"])
    outcome = (
        "The axes hold in those that were fitted" if sweep["stable"] else "Some results change"
    )
    return Answer("Other settings", f"{text} {outcome}; the verdict gives the details.", "sweep")


def blocks(results: Results) -> Iterator[Block]:
    if not (swept := keys(results)):
        return
    table = results.store.scan_table(TABLE).collect()
    yield (
        f"Each combination of the listed values of {joined(swept)} was analysed too, and its "
        "components and factors were matched with those above."
    )
    fitted, failed = (table.filter((pl.col("status") == "ok") == ok) for ok in (True, False))
    if fitted.height:
        yield _fitted(results, fitted, swept)
    if rows := failed.select(*swept, "status").head(MOST_ROWS).rows():
        note = part_shown(len(rows), failed.height, "variant", "first {}", results.file(TABLE))
        yield Grid("Variants that could not be fitted", [*_headings(swept), "Reason"], rows, note)
    yield Heading("Verdict")
    yield Points(results.summary["sweep"]["verdict"])


def _fitted(results: Results, table: pl.DataFrame, swept: list[str]) -> Grid:
    retained = results.summary["pca"]["retained"]
    factors = (results.summary.get("factors") or {}).get("count", 0)
    columns: dict[str, Callable[[Variant], Cell | str]] = {
        "Components": partial(_count, "retained", "retained_share"),
        "PC congruence": partial(_agreement, "component", "retained", retained),
    }
    known = {column.name for column in table if column.count()}
    if "factor_share" in known:
        columns["Factors"] = partial(_count, "factors", "factor_share")
        columns["RMSR"] = lambda row: Cell(fixed(row["rmsr"], 3))
    if "factor_congruence" in known:
        columns["F congruence"] = partial(_agreement, "factor", "factors", factors)
    if CHANGED in known and (table[CHANGED] != "").any():
        columns["Changed factor"] = lambda row: row[CHANGED] or ""
    lacking = (pl.col("retained") < retained) | (pl.col("factors") < factors)
    lowest = pl.when(lacking).then(0).otherwise(pl.min_horizontal("^.*_congruence$"))
    worst = table.with_row_index().sort(lowest, "index").head(MOST_ROWS).sort("index")
    rows = [
        [*(row[key] for key in swept), *(cell(row) for cell in columns.values())]
        for row in worst.iter_rows(named=True)
    ]
    note = sentences(
        "Beneath each count is its share of the variance. Congruence is Tucker's coefficient for "
        f"the worst of the matched axes: 1 is identical, and those below {HOLDS} are bold. Beneath "
        "it is the lowest correlation between matched scores, or how many axes have no match.",
        part_shown(len(rows), len(table), "fitted variant", "{} least alike", results.file(TABLE)),
    )
    return Grid("Variants against the main analysis", [*_headings(swept), *columns], rows, note)


def _headings(swept: list[str]) -> list[str]:
    """With a space in place of the dot, a key can wrap."""
    return [key.replace(".", ": ").capitalize() for key in swept]


def _count(count: str, share: str, row: Variant) -> Cell:
    return Cell(str(row[count]), detail="" if row[share] is None else percent(row[share]))


def _agreement(noun: str, count: str, main: int, row: Variant) -> Cell:
    congruence, scores = row[f"{noun}_congruence"], row[f"{noun}_score_r"]
    if (missing := main - (row[count] or 0)) > 0:
        return Cell(fixed(congruence), "strong", f"{missing} missing")
    differs = congruence is not None and congruence < HOLDS
    detail = "" if scores is None else f"r = {fixed(scores)}"
    return Cell(fixed(congruence), "strong" if differs else "number", detail)
