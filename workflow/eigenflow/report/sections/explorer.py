"""The data behind the score explorer: a bounded sample, whatever the table's size."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from eigenflow.arrays import Indices
from eigenflow.figures.palette import GROUP_COLOURS
from eigenflow.findings import percent
from eigenflow.report.blocks import Block, Explorer
from eigenflow.report.results import Results
from eigenflow.report.wording import sentences
from eigenflow.stats.components.outliers import Outliers
from eigenflow.tables.paging import rows_of

MOST_POINTS, MOST_VALUES = 5_000, 200_000
MOST_COMPONENTS = MOST_FACTORS = 20
# Bokeh's nearest to the shapes that the figures give to groups.
MARKERS = ("circle", "triangle", "square", "diamond", "inverted_triangle", "plus", "star", "hex")


def blocks(results: Results) -> Iterator[Block]:
    if results.scores is None:
        return
    total, scores = len(results.ids), results.scores[:, :MOST_COMPONENTS]
    factors = min(results.factors.count, MOST_FACTORS) if results.factors else 0
    width = scores.shape[1] + factors + len(results.annotations) + 3
    size = min(total, MOST_POINTS, max(MOST_VALUES // width, 1))
    rows = np.sort(np.random.default_rng(results.settings.seed).choice(total, size, replace=False))
    colourings = [_colouring(column.gather(rows)) for column in results.annotations.values()]
    names = list(results.annotations)
    if outliers := results.store.find(Outliers):
        flags = outliers.verdicts.flagged[rows].astype(int).tolist()
        colourings.append(
            {"name": "outlier flag", "levels": ["ordinary", "flagged"], "values": flags}
        )
    data = {
        "ids": results.ids.gather(rows).to_list(),
        "axes": [
            *(
                _axis(
                    f"PC{at + 1} ({percent(results.shares[at])})", "components", pl.Series(column)
                )
                for at, column in enumerate(rows_of(scores, rows).T)
            ),
            *(_axis(each.name, "factors", each) for each in _factor_scores(results, rows, factors)),
            {"label": "Order in the table", "space": "order", "values": (rows + 1).tolist()},
        ],
        "colourings": colourings,
        "colouring": names.index(results.colour) if results.colour in names else -1,
        "colours": GROUP_COLOURS,
        "markers": MARKERS,
    }
    note = sentences(
        "Each point is an observation, and similar ones lie close together. Hover for its id, "
        "drag to zoom, and click a group in the legend to hide it.",
        f"A seeded random sample of {size:,} of the {total:,} observations is shown."
        if size < total
        else "",
    )
    yield Explorer(data, note)


def _factor_scores(results: Results, rows: Indices, count: int) -> list[pl.Series]:
    if not count:
        return []
    columns = list(results.store.table_columns("factors/scores").values())
    return [column.gather(rows) for column in columns[1 : count + 1]]


def _axis(label: str, space: str, values: pl.Series) -> dict[str, object]:
    """Two axes of one `space` are drawn to the same scale."""
    return {"label": label, "space": space, "values": _rounded(values, 5)}


def _colouring(column: pl.Series) -> dict[str, object]:
    if column.dtype.is_numeric():
        return {"name": column.name, "levels": None, "values": _rounded(column, 8)}
    levels = column.drop_nulls().unique().sort()
    codes = column.cast(pl.Enum(levels)).to_physical()
    return {"name": column.name, "levels": levels.to_list(), "values": codes.to_list()}


def _rounded(values: pl.Series, digits: int) -> list[float | None]:
    return values.round_sig_figs(digits).fill_nan(None).to_list()
