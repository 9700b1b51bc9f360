"""Turning a table that has its variables in rows."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.readers.cells import Cell
from eigenflow.readers.columns import Columns
from eigenflow.readers.ids import row_counters, row_labels
from eigenflow.readers.names import matching, unmatched, words_of
from eigenflow.readers.roles import LISTED

# What featureCounts, and tools for peaks and proteins, put beside the samples.
_ABOUT_VARIABLES = re.compile(
    r"chr(om(osome)?)?|strand|(chrom |gene |tx )?(start|end|stop)( position)?|position|width"
    r"|(gene |transcript |effective |exon )?length|gc( content)?|entrez( ?gene)?( ?id)?"
    r"|(row )?(m ?z|rt|retention time)|total|sum|mean"
)


def transposed(
    table: Columns, label: str | None, data: DataSettings
) -> tuple[Columns, pl.Series, dict[str, str]]:
    """Return the turned table, its ids, and the file's columns that are not samples, with why."""
    if label is None:
        names = tuple(f"V{at + 1}" for at in range(len(table)))
    else:
        names = tuple(row_labels(table, label))
    # A name that is no variable's may be that of a column in the file.
    listed = unmatched(data.exclude_columns, names)
    aside = dict.fromkeys(matching(listed, table.names), LISTED)
    empty, counters = table.empty_columns(), row_counters(table)
    for name in table.names:
        if name in table.texts or name in counters or _ABOUT_VARIABLES.fullmatch(words_of(name)):
            aside.setdefault(name, "describes the variables and is not a sample")
        if name in empty:
            aside[name] = "empty"
    samples = [name for name in table.numeric if name not in aside and name != label]
    if not samples:
        raise InputError(
            "No column holds a sample's numbers.", table.source, "Check data.variables_in."
        )
    odd = table.odd.filter(pl.col("name").is_in(samples))
    odd = odd.with_columns(
        row=odd["name"].replace_strict(samples, range(len(samples)), return_dtype=pl.Int64),
        name=pl.Series(names, dtype=pl.String).gather(odd["row"]),
    )
    lines = np.arange(1, len(samples) + 1)
    turned = Columns(table.source, names, names, table.block(samples).T, {}, lines, odd)
    kept = {name: why for name, why in aside.items() if name != label}
    for name in table.unnamed & empty:
        del kept[name]
    turned = replace(_with_text_rows(turned), numbered=len(names) if label is None else 0)
    return turned, pl.Series("id", samples), kept


def _with_text_rows(table: Columns) -> Columns:
    """A row of words, such as each sample's group, becomes a column of text."""
    words = table.odd.filter(pl.col("kind") == Cell.WORD)["name"].value_counts()
    texts = {
        name: table.text(name)
        for name, count in words.sort("name").iter_rows()
        if count > np.count_nonzero(~np.isnan(table.numbers(name)))
    }
    if not texts:
        return table
    numeric = tuple(name for name in table.numeric if name not in texts)
    odd = table.odd.filter(~pl.col("name").is_in(list(texts)))
    values = table.block(numeric)
    return Columns(table.source, table.names, numeric, values, texts, table.lines, odd)
