"""Result tables as the files that users open."""

from itertools import count
from pathlib import Path

import polars as pl

from eigenflow.findings import Finding, named
from eigenflow.store.columns import WINDOW_ROWS

EXPORTED_ROWS = 2 * WINDOW_ROWS
FORMULA = r"^(\s*[=+\-@]|[\t\r])"
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def export_table(table: pl.DataFrame | pl.LazyFrame, path: Path, table_format: str) -> list[str]:
    """Write numbers so that they read back exactly, and return the text that had to be guarded."""
    frame = table.lazy()
    if table_format == "parquet":
        frame.sink_parquet(path)
        return []
    schema = frame.collect_schema()
    texts = [pl.LazyFrame({"text": schema.names()})] + [
        frame.select(text=pl.nth(at))
        for at, kind in enumerate(schema.dtypes())
        if kind == pl.String
    ]
    text = pl.col("text")
    risky = pl.concat(texts).filter(text.str.contains(FORMULA) & ~text.str.contains(NUMBER))
    found = risky.collect(engine="streaming").to_series().unique(maintain_order=True)
    if guarded := {text: f"'{text}" for text in found}:
        frame = frame.with_columns(pl.selectors.string().replace(guarded))
        frame = frame.rename(guarded, strict=False)
    # A sink would read far ahead of what it has written.
    with path.open("wb") as file:
        for start in count(0, EXPORTED_ROWS):
            piece = frame.slice(start, EXPORTED_ROWS).collect()
            piece.write_csv(file, include_header=not start)
            if piece.height < EXPORTED_ROWS:
                break
    return list(guarded)


def guarded_text_findings(texts: list[str], exact: str = "output.tables: parquet") -> list[Finding]:
    message = (
        f"A spreadsheet would run {named(dict.fromkeys(texts), 5)} as a formula, so in the CSV "
        f"files such text starts with an apostrophe; {exact} keeps it exact."
    )
    return [Finding("formula_text", "note", message)] if texts else []
