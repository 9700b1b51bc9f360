"""What to say about the cells of numeric columns that are not numbers."""

from collections import Counter
from collections.abc import Collection, Mapping

import polars as pl

from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, joined, named, quoted
from eigenflow.readers.cells import NOT_DETECTED, Cell
from eigenflow.readers.columns import Columns, folded_markers
from eigenflow.readers.texts import Text

_OTHER_MARK = "Use one decimal mark throughout, or set data.decimal."
_REMEDIES = {
    Cell.WORD: "Correct the cell, or add {cell} to data.missing_codes if it marks a gap. "
    "If the column holds groups, list it in data.categorical.",
    Cell.POINT: f"The other numbers have a decimal comma. {_OTHER_MARK}",
    Cell.COMMA: f"The other numbers have a decimal point. {_OTHER_MARK}",
    Cell.AMBIGUOUS: "Nothing in the file says whether that mark sets off decimals or thousands. "
    "Set data.decimal to '.' or ','.",
    Cell.CENSORED: "A value beyond a limit is neither a number nor an ordinary gap. Replace it, "
    "for instance by half the limit, or add {cell} to data.missing_codes.",
    Cell.INFINITE: "Correct the cell, or add {cell} to data.missing_codes to make it a gap.",
}


def refuse_strays(table: Columns, used: Collection[str]) -> None:
    """Stop at the first cell of the used columns that is neither a number nor a gap."""
    strays = table.odd.filter(pl.col("kind") != Cell.MARKER, pl.col("name").is_in(list(used)))
    if strays.is_empty():
        return
    first = strays.row(0, named=True)
    cell = quoted(first["text"][:60])
    more = f" ({counted(strays.height, 'cell')} in all cannot be read)" if strays.height > 1 else ""
    of = "" if first["name"] == first["heading"] else f" for {quoted(first['name'])}"
    raise InputError(
        f"Column {quoted(first['heading'])} holds numbers, but one cell{of} reads {cell}{more}.",
        place=f"{first['lines_of']} {first['line']}",
        remedy=_REMEDIES[Cell(first["kind"])].format(cell=cell),
    )


def marker_findings(
    table: Columns, used: Collection[str], categories: Mapping[str, Text]
) -> list[Finding]:
    wanted, counts = set(used), Counter[str]()
    markers = [
        marks
        for marks in (*table.folded, *folded_markers(table.odd, len(table))[1])
        if marks.name in wanted and len(marks.rows)
    ]
    for marks in markers:
        counts[marks.text] += len(marks.rows)
    for name, own in categories.items():
        if name in table.texts and own.cells.null_count() > table.texts[name].null_count():
            among_words = table.texts[name].filter(own.cells.is_null()).drop_nulls()
            counts.update(dict(among_words.alias("text").value_counts().iter_rows()))
    if not counts:
        return []
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    each = joined(f"{quoted(text)} ({count:,})" for text, count in ranked)
    message = f"{counted(counts.total(), 'cell')} marked as missing became gaps: {each}."
    if counts.total() == 1:
        message = f"1 cell marked {quoted(ranked[0][0])} became a gap."
    findings = [Finding("missing_markers", "note", message)]
    if low := [marks for marks in markers if marks.text.lower() in NOT_DETECTED]:
        message = (
            f"If {quoted(low[0].text)} in {named(dict.fromkeys(own.name for own in low))} "
            "means not detected, it is a low value and not an ordinary gap; filling or dropping "
            "it biases the result, so consider a value such as half the detection limit."
        )
        findings.append(Finding("not_detected", "warning", message))
    return findings
