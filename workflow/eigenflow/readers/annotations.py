"""A sample sheet, joined to the table by id."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, named, quoted
from eigenflow.readers.columns import Columns
from eigenflow.readers.ids import row_counters, row_labels
from eigenflow.readers.limits import Memory
from eigenflow.readers.names import is_id_name, unknown_name
from eigenflow.readers.reading import Reading, read_columns
from eigenflow.sources import source_files


def read_annotations(
    data: DataSettings, table: Columns, label: str | None, ids: pl.Series, memory: Memory
) -> Reading:
    """Read the sheet, with a row for each of `ids` and without its own column of ids.

    `label` is the column of `table` that the ids come from.
    """
    assert data.annotations is not None
    own = DataSettings(
        path=data.annotations,
        id=data.annotations_id,
        categorical=data.categorical,
        missing_codes=data.missing_codes,
        decimal=data.decimal,
        encoding=data.encoding,
    )
    reading = read_columns(source_files(own.path, "data.annotations"), own, memory)
    sheet = reading.columns
    key = _key(sheet, ids, label, data.annotations_id)
    labels = row_labels(sheet, key, "data.annotations_id")
    rows = ids.replace_strict(labels, range(len(labels)), default=None, return_dtype=pl.Int64)
    if not rows.count():
        raise InputError(
            f"No id in column {quoted(key)} ({named(labels.head(3))}) is among the table's "
            f"({named(ids.head(3))}).",
            place=sheet.source,
            remedy="Spell the ids alike, or name their columns in data.id and data.annotations_id.",
        )
    findings = list(reading.findings)
    if len(lacking := ids.filter(rows.is_null())):
        message = f"{sheet.source} has no row for {named(lacking)}, whose annotations stay empty."
        findings.append(Finding("unannotated_rows", "warning", message))
    spare = labels.filter(~labels.is_in(ids.implode()) & ~labels.is_in(list(data.exclude_rows)))
    if len(spare):
        message = (
            f"{sheet.source} has {counted(len(spare), 'id')} that the table lacks: {named(spare)}."
        )
        findings.append(Finding("unmatched_annotations", "note", message))
    counters = row_counters(sheet)
    names = tuple(name for name in sheet.names if name not in (key, *counters))
    joined = _aligned(replace(sheet, names=names), rows)
    if key in counters and data.annotations_id == "auto":
        _refuse_other_order(table, joined, key)
    return Reading(joined, findings, {"data.annotations_id": key})


def _key(sheet: Columns, ids: pl.Series, label: str | None, wanted: str) -> str:
    if wanted != "auto":
        if wanted not in sheet.names:
            raise unknown_name(wanted, sheet.names, "data.annotations_id")
        return wanted

    @cache
    def matches(name: str) -> int:
        return int(ids.is_in(sheet.text(name).implode()).sum())

    if label in set(sheet.names) - sheet.unnamed and matches(label):
        return label
    # A column of measurements may hold some of the ids by chance.
    counters = row_counters(sheet)
    labels = [name for name in sheet.names if name in sheet.texts or name in counters]
    key = max(
        [*labels, sheet.names[0]],
        key=lambda name: (matches(name), name not in counters, is_id_name(name)),
    )
    for name in sheet.names if key in counters else ():
        if name not in counters and 5 * matches(name) > 4 * matches(key):
            raise InputError(
                f"Both {quoted(key)}, which counts the rows, and {quoted(name)} hold the ids.",
                place=sheet.source,
                remedy="Name the right one in data.annotations_id.",
            )
    return key


def _refuse_other_order(table: Columns, joined: Columns, key: str) -> None:
    """Row numbers match in any two files, so a label that both have must bear them out."""
    for name in sorted(set(table.names) & set(joined.names) - joined.unnamed):
        ours, theirs = table.text(name), joined.text(name)
        if ours.n_unique() == len(ours) and (differing := (ours != theirs).arg_true()).len():
            row = differing[0]
            raise InputError(
                f"Joined by the row numbers in {quoted(key)}, the two tables disagree in "
                f"{quoted(name)}: {quoted(ours[row])} against {quoted(theirs[row])}.",
                place=table.place(row),
                remedy="Name the columns to join by in data.id and data.annotations_id.",
            )


def _aligned(sheet: Columns, rows: pl.Series) -> Columns:
    at, absent = rows.fill_null(0).to_numpy(), rows.is_null().to_numpy()
    places = pl.DataFrame({"row": rows}).with_row_index("place")
    odd = sheet.odd.join(places, on="row", maintain_order="left")
    return replace(
        sheet,
        values=np.where(absent[:, None], np.nan, sheet.values[at]),
        texts={name: text.gather(rows) for name, text in sheet.texts.items()},
        lines=sheet.lines[at],
        odd=odd.with_columns(row=pl.col("place").cast(pl.Int64)).drop("place"),
    )
