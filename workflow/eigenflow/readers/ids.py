"""Which column labels the rows."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl

from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.findings import Finding, named, quoted
from eigenflow.readers.columns import Columns
from eigenflow.readers.names import (
    is_id_name,
    is_personal_name,
    is_remarks_name,
    matching,
    unknown_name,
    words_of,
)
from eigenflow.readers.texts import is_private
from eigenflow.readers.worded_amounts import are_amounts

_FEATURE = re.compile(
    r"(ensembl )?(gene|transcript|protein|metabolite|otu|asv|feature) ?(id|name|symbol)?|id ref"
)
LEAST_COUNTED_ROWS = 5  # 1, 2, 3 may as well be a measurement.


def id_column(table: Columns, data: DataSettings) -> str | None:
    """Return the column that `data.id` names or, for `auto`, the likeliest one."""
    if data.id is None:
        return None
    if data.id != "auto":
        if data.id not in table.names:
            raise unknown_name(data.id, table.names, "data.id")
        return data.id
    lists = [data.exclude_columns, data.supplementary, data.categorical]
    in_rows = data.variables_in == "rows"
    taken = {data.weights, *matching([name for own in lists for name in own], table.names)}
    taken |= set() if data.variables == "auto" else set(data.variables)
    counters = row_counters(table)
    skipped = {*counters, *table.empty_columns()}
    first = [name for name in table.names if name not in skipped][:1]
    texts = [name for name in table.names if name in table.texts]
    named_so = sorted(filter(is_id_name, texts), key=lambda name: words_of(name).endswith("name"))
    candidates = [
        # The ids are published, so a code is better than a person's name.
        *(name for name in named_so if words_of(name) != "name"),
        *(name for name in first if _may_label(table, name, in_rows)),
        *named_so,
        *counters,
        *([*texts, *(name for name in first if _is_axis(table, name))] if in_rows else ()),
    ]
    free = [name for name in candidates if name not in taken and not is_personal_name(name)]
    unique = (name for name in free if _labels_rows(table.text(name)))
    # Variables must have names, so there a repeated one is an error and no reason to number them.
    return next(unique, next((name for name in free if in_rows), None))


def id_findings(table: Columns, label: str | None, excluded: Collection[str]) -> list[Finding]:
    """Explain a choice of `id: auto` that the user may not expect."""
    if label is not None and _FEATURE.fullmatch(words_of(label)) and len(table) > len(table.names):
        message = (
            f"Each {quoted(label)} is analysed as an observation; if the columns are your "
            "samples, set data.variables_in: rows."
        )
        return [Finding("variables_may_be_rows", "warning", message)]
    if label is not None and label in table.position:
        message = (
            f"Column {quoted(label)} counts the rows, so it labels them and is not analysed; "
            "if it is a measurement, list it in data.variables."
        )
        return [Finding("counter_as_id", "note", message)]
    for name in filter(is_id_name, table.texts if label is None else ()):
        text = table.texts[name]
        if name in excluded and len(
            again := (~text.is_first_distinct() & text.is_not_null()).arg_true()
        ):
            message = (
                f"Column {quoted(name)} repeats an id ({table.place(again[0])}), so the rows are "
                "numbered instead; check that no row was entered twice."
            )
            return [Finding("repeated_ids", "warning", message)]
    return []


def row_counters(table: Columns) -> list[str]:
    """The columns that count the rows, from 0 or from 1."""
    if len(table) < LEAST_COUNTED_ROWS:
        return []
    start, steps = table.values[0], np.arange(len(table))
    likely = np.isin(start, (0, 1)) & (table.values[-1] == start + steps[-1])
    found = {
        table.numeric[at]
        for at in np.flatnonzero(likely)
        if np.array_equal(table.numbers(table.numeric[at]), start[at] + steps)
    }
    for name in table.unnamed & table.texts.keys():
        numbers = table.texts[name].cast(pl.Int64, strict=False).to_numpy()
        if numbers[0] in (0, 1) and np.array_equal(numbers, numbers[0] + steps):
            found.add(name)
    return [name for name in table.names if name in found]


def row_labels(table: Columns, name: str | None, key: str = "data.id") -> pl.Series:
    """Return the labels in a column, or numbers from 1. A row with none is named by its line."""
    if name is None:
        return pl.int_range(1, len(table) + 1, eager=True).cast(pl.String).alias("id")
    labels = _without_zero_decimals(table.text(name))
    if labels.has_nulls():
        labels = labels.fill_null("(line " + pl.Series(table.lines).cast(pl.String) + ")")
    if not _distinct(labels):
        repeated = labels.filter(labels.is_duplicated()).unique(maintain_order=True)
        raise InputError(
            f"In column {quoted(name)}, more than one row is labelled {named(repeated)}.",
            place=table.place((labels == repeated[0]).arg_true()[1]),
            remedy=f"Give each row its own label, or name another column in {key}.",
        )
    return labels.alias("id")


def _may_label(table: Columns, name: str, in_rows: bool) -> bool:
    """Whether a first column holds labels. Variables may be named by amounts, as '400.5 nm'."""
    if name not in table.texts or is_remarks_name(name):
        return False
    return in_rows or name in table.unnamed or not are_amounts(table.texts[name])


def _is_axis(table: Columns, name: str) -> bool:
    """Whether a column rises or falls in fairly even steps, as a spectrum's wavelengths do."""
    if name not in table.position or len(table) < LEAST_COUNTED_ROWS:
        return False
    steps = np.diff(table.numbers(name))
    steps *= np.sign(steps[0])
    return bool(steps.min() > 0 and (np.abs(np.diff(steps)) <= steps[1:] / 4).mean() > 0.9)


def _labels_rows(text: pl.Series) -> bool:
    filled = text.drop_nulls()
    return 10 * len(filled) >= 9 * len(text) and _distinct(filled) and not is_private(filled)


def _distinct(text: pl.Series) -> bool:
    """Sorting hashes takes a fraction of the memory that a table of all the labels would."""
    hashes = np.sort(text.hash().to_numpy())
    repeated = pl.Series(hashes[1:][hashes[1:] == hashes[:-1]]).unique()
    return not len(repeated) or text.filter(text.hash().is_in(repeated.implode())).is_unique().all()


def _without_zero_decimals(text: pl.Series) -> pl.Series:
    """A program that met one gap among whole numbers writes them all as 12.0."""
    if text.head(1).str.ends_with(".0").all() and text.str.contains(r"^[0-9]+\.0$").all():
        return text.str.strip_suffix(".0")
    return text
