"""Which observations are odd."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from eigenflow.findings import by_chance, counted, joined, quoted
from eigenflow.report.blocks import Answer, Block, Cell, Grid, Row
from eigenflow.report.results import Results
from eigenflow.report.wording import fixed, number, part_shown, sentences, span, verb
from eigenflow.stats.components.outliers import Outliers

NAMED, LISTED = 2, 20


def furthest(results: Results, most: int) -> pl.DataFrame:
    """The flagged rows that are furthest past a limit, with that distance as `times_limit`."""
    excess = pl.max_horizontal(pl.col(name) / pl.col(f"{name}_limit") for name in ("t2", "q"))
    flagged = results.store.scan_table("pca/outliers").filter("flagged").drop("flagged")
    ranked = flagged.with_columns(times_limit=excess)
    return ranked.sort("times_limit", descending=True, maintain_order=True).head(most).collect()


def answer(results: Results) -> Answer | None:
    outliers = results.store.find(Outliers)
    if outliers is None:
        return None
    worst = joined(
        f"{quoted(row['id'])} ({fixed(row['times_limit'])} times its limit)"
        for row in furthest(results, NAMED).iter_rows(named=True)
    )
    which = "It is" if _count(outliers) == 1 else "The furthest out are"
    return Answer(
        "Outliers", sentences(_tally(outliers), worst and f"{which} {worst}."), "outliers"
    )


def _count(outliers: Outliers) -> int:
    return int(np.count_nonzero(outliers.verdicts.flagged))


def _tally(outliers: Outliers) -> str:
    count, rows = _count(outliers), len(outliers.verdicts.flagged)
    if not count:
        return "No observation is flagged."
    return (
        f"{count:,} of {counted(rows, 'observation')} {verb(count, 'is', 'are')} flagged, where "
        f"{by_chance(rows * outliers.alpha)}."
    )


def blocks(results: Results) -> Iterator[Block]:
    outliers = results.store.find(Outliers)
    if outliers is None:
        return
    axes, with_q = span("PC", outliers.count), outliers.q_limit is not None
    yield sentences(
        _tally(outliers),
        f"An observation is flagged if it lies far out along {axes} (Hotelling's T²)"
        + (", or if the retained components rebuild it badly (Q)." if with_q else "."),
        "" if with_q else "No other dimension is left, so T² alone decides.",
        "Flagged observations stay in the analysis.",
    )
    yield from results.pictures("outliers")
    worst = furthest(results, LISTED)
    rows: list[Row] = [
        [
            row["id"],
            *(
                cell
                for name in (["t2", "q"] if with_q else ["t2"])
                for cell in _against_limit(row[name], row[f"{name}_limit"])
            ),
            row["top_variable"],
        ]
        for row in worst.iter_rows(named=True)
    ]
    if rows:
        file = results.file("pca/outliers")
        note = sentences(
            "Values past their limit are bold. The top variable adds most to the statistic that "
            "is furthest past its limit.",
            part_shown(len(rows), _count(outliers), "flagged observation", "furthest {}", file),
        )
        header = ["Id", "T²", "Limit", *(["Q", "Limit"] if with_q else []), "Top variable"]
        yield Grid("Flagged observations", header, rows, note)


def _against_limit(value: float, limit: float) -> list[Cell]:
    return [Cell(number(value), "strong" if value > limit else "number"), Cell(number(limit))]
