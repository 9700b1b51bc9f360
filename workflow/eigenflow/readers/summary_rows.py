"""Rows at the foot of a table that sum up the others, and are no observations."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import takewhile

import numpy as np
import polars as pl

from eigenflow.arrays import Array, Indices
from eigenflow.findings import Finding, counted, named, quoted
from eigenflow.readers.cells import Cell
from eigenflow.readers.columns import Columns
from eigenflow.readers.grid import Grid
from eigenflow.readers.names import in_one_series, is_limit_label

Statistic = Callable[[Array], float]

MOST_ROWS = 12
MOST_UNLABELLED_ROWS = 4
MOST_LIMIT_ROWS = 3
MOST_COLUMNS = 12  # Agreement on this many is no chance.
_LABEL = re.compile(
    r"(?i)(grand |column |overall )?(totals?|totale|totaal|sums?|summe|somme|suma|gesamt\w*|means?"
    r"|average|avg|mittel(wert)?|mw|durchschnitt|moyenne|media|promedio|gemiddelde|median|sd|sem?"
    r"|std\.? ?(dev)?|stdev|stabw|standard ?(deviation|abweichung)|min(imum)?|max(imum)?|n|count"
    r"|%? ?(cv|rsd) ?%?|合計|合计|平均|итого)[.:]?( \(.*\))?"
)
_WEAK_LABEL = re.compile(r"(?i)min|max|n\b|count")
_TOTALS: tuple[Statistic, ...] = (np.mean, np.sum)
_SPREADS: tuple[Statistic, ...] = (np.median, lambda values: float(np.std(values, ddof=1)))
_OTHERS: tuple[Statistic, ...] = (np.min, np.max, len, lambda values: float(np.var(values, ddof=1)))


def summary_rows(table: Columns, rows: Indices, grid: Grid) -> tuple[Indices, list[Finding]]:
    """Find the last of `rows` that hold the others' sums or means, and word a finding."""
    sums_up, last = _Body(table, rows).sums_up, rows[3:][-MOST_ROWS:]
    words = [_words(table, row) for row in last]
    known = [next(filter(_LABEL.fullmatch, own), "") for own in words]
    called = [label or "".join(own[:1]) for label, own in zip(known, words, strict=True)]
    for count in (len(last) - at for at, label in enumerate(known) if label):
        foot, before = last[-count:], _label(table, rows[-count - 1])
        # Rows after a mean, whatever they are called, are more statistics, unless they go on
        # as the observations did.
        if any(not label or in_one_series(label, before) for label in called[-count:]):
            continue
        # An observation may be called Max or N, so such a row goes only along with others.
        telling = foot[[bool(label) and not _WEAK_LABEL.match(label) for label in known[-count:]]]
        if any(sums_up(slice(-count), row, _TOTALS + _SPREADS) for row in telling):
            return foot, [_finding(table, foot, called[-count:], grid)]
    labels = list(takewhile(bool, reversed(known)))[::-1]
    for count in range(min(MOST_UNLABELLED_ROWS, len(rows) - 3), 0, -1):
        body, foot = slice(-count), rows[-count:]
        label, before = (_label(table, row) for row in (foot[0], rows[-count - 1]))
        if in_one_series(label, before) or not sums_up(body, foot[0], _TOTALS, sure=True):
            continue
        rest = foot[1 : max(count - len(labels), 1)]
        if all(sums_up(body, row, _TOTALS + _SPREADS + _OTHERS) for row in rest):
            return foot, [_finding(table, foot, [label], grid)]
    # Statistical offices put the total first.
    label = next(filter(_LABEL.fullmatch, _words(table, rows[0])), "") if len(rows) > 3 else ""
    if label and not _WEAK_LABEL.match(label) and sums_up(slice(1, None), rows[0], _TOTALS):
        return rows[:1], [_finding(table, rows[:1], [label], grid)]
    for row, label, own in zip(last[::-1], known[::-1], words[::-1], strict=True):
        # Further up, only a row's first word counts, as 'average' is also an answer.
        if len(label) <= 3 or (row != last[-1] and (label != own[0] or known.count(label) > 1)):
            continue
        message = (
            f"A row ({grid.place(table.lines[row])}) is called {quoted(label)} but is no closing "
            "summary of the others, so it was kept; data.exclude_rows sets it aside."
        )
        return rows[:0], [Finding("summary_row_kept", "warning", message)]
    return rows[:0], []


def limit_rows(table: Columns, rows: Indices, grid: Grid) -> tuple[Indices, list[Finding]]:
    """Find the last of `rows` that hold detection limits, and word a finding."""
    labels = [_label(table, row) for row in rows[-MOST_LIMIT_ROWS - 1 :]]
    count = len(list(takewhile(lambda label: is_limit_label(label, labels[0]), labels[:0:-1])))
    if not count:
        return rows[:0], []
    place = grid.place(table.lines[rows[-count]])
    message = f"Detection limits ({named(labels[-count:])}; {place}) were set aside."
    return rows[-count:], [Finding("limit_rows", "note", message)]


def _label(table: Columns, row: int) -> str:
    return "".join(_words(table, row)[:1])


def _words(table: Columns, row: int) -> list[str]:
    odd = table.odd
    if odd.height:
        odd = odd.filter(pl.col("row") == row, pl.col("kind") == Cell.WORD)
    texts = [text[int(row)] for text in list(table.texts.values())[:MOST_COLUMNS]]
    return [word for word in (*texts, *odd["text"]) if word]


class _Body:
    """The rows of one file, which one of them may sum up."""

    def __init__(self, table: Columns, rows: Indices) -> None:
        self._table = table
        # The first column mostly settles each question, and reading one from disk is a pass.
        self._column = lru_cache(maxsize=1)(partial(_column, table, rows))

    def sums_up(
        self, others: slice, row: int, statistics: Sequence[Statistic], *, sure: bool = False
    ) -> bool:
        """Whether most columns agree or, to be `sure`, all of them and beyond chance."""
        cells = self._table.values[row]
        columns = np.flatnonzero(~np.isnan(cells))[:MOST_COLUMNS]
        for statistic in statistics:
            misses = telling = 0
            for column in columns:
                values = self._column(column)[others]
                values = values[~gaps] if (gaps := np.isnan(values)).any() else values
                agrees, by_no_chance = _compare(float(cells[column]), values, statistic)
                misses += not agrees
                telling += agrees and by_no_chance
                if 2 * misses > (0 if sure else len(columns)):
                    break
            else:
                if telling >= 2 if sure else len(columns) > misses:
                    return True
        return False


def _column(table: Columns, rows: Indices, column: int) -> Array:
    """A column's values in these ascending rows, with as few copies as may be."""
    values = table.numbers(table.numeric[column], slice(rows[0], rows[-1] + 1))
    return values if len(values) == len(rows) else values[rows - rows[0]]


def _compare(found: float, values: Array, statistic: Statistic) -> tuple[bool, bool]:
    """Whether `found` is the statistic as rounded, and whether a row would seldom be so close."""
    if len(values) < 2:
        return False, False
    # A sheet adds up the values before they are rounded for export.
    slack = _rounding(values[:20]) * (2 * np.sqrt(len(values)) if statistic is np.sum else 0)
    slack += _rounding(np.array([found])) + 1e-12 * abs(found)
    with np.errstate(all="ignore"):
        if not abs(statistic(values) - found) <= slack:
            return False, False
        spread = np.ptp(values)
        apart = not values.min() - spread <= found <= values.max() + spread
        # The centre point of a designed experiment is the mean of the other runs.
        central = abs(values.min() + spread / 2 - found) <= 1e-9 * spread
    return True, bool(spread > 0 and not central and (apart or 100 * slack < spread))


def _rounding(values: Array) -> float:
    """Half a unit of the last digit that is written. Whole numbers among many are exact."""
    digits = [np.format_float_positional(value, trim="-").partition(".")[2] for value in values]
    decimals = max(map(len, digits))
    return 0.0 if decimals == 0 and len(values) > 1 else 0.5 * 10.0**-decimals


def _finding(table: Columns, foot: Indices, labels: list[str], grid: Grid) -> Finding:
    labels = [label for label in labels if label and "@" not in label]
    called = f"{named(labels)}; " if labels else ""
    message = (
        f"{counted(len(foot), 'row')} ({called}{grid.place(table.lines[foot[0]])}) "
        f"{'sums up the others and was' if len(foot) == 1 else 'sum up the others and were'} "
        "set aside."
    )
    return Finding("summary_row", "note", message)
