"""Analysed columns that look like facts about the rows, and not like measurements."""

import json
import re
from collections.abc import Sequence

import numpy as np

from eigenflow.arrays import Array, Mask
from eigenflow.findings import Finding, joined, named
from eigenflow.readers.names import is_id_name, words_of
from eigenflow.tables.paging import rows_of

ROWS_SEEN = 500
CELLS_SEEN = 200_000
MOST_COLUMNS_SEEN = 2_000
_USUAL_CODES = (-9999, -999, -99, -88, -77, -66, -9, 77, 88, 99, 999, 9999)
_GROUP_CODE = re.compile(
    r"(batch|group|sex|gender|site|plate|cohort|condition|treatment|class|replicate|rep|block|wave"
    r"|month|day|year|zip|postcode|label|target|geschlecht|gruppe|jahr)( ?(code|no|nr|number))?"
)
_BOOKKEEPING = re.compile(
    r"(.* )?(date|datum|timestamp)|progress|finished|status|duration in seconds"
)


def metadata_columns(names: Sequence[str], values: Array) -> dict[str, str]:
    """Return what each suspect column looks like."""
    if not 2 <= len(names) <= MOST_COLUMNS_SEEN or len(values) < 5:
        return {}
    rows = _every(len(values) // ROWS_SEEN + 1, values)
    low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
    whole = ~(rows % 1 > 0).any(axis=0) & (high > low)
    words = list(map(words_of, names))
    rating = whole & (low >= -5) & (high <= 11)
    on_one_scale = np.unique(high[rating], return_counts=True)[1].max(initial=0)
    among_ratings = on_one_scale >= max(4, len(names) / 2)
    # Numbers that were handed out in turn, of which some were dropped since.
    steps = np.diff(rows_of(values[:, 0], slice(ROWS_SEEN)))
    serial = whole[0] and len(steps) >= 7 and (steps > 0).all() and np.median(steps) <= 2
    suspects = {
        "a year": whole & (low >= 1900) & (high <= 2100),
        "an id": np.array([serial or is_id_name(names[0])] + [False] * (len(names) - 1)),
        "a code or a record of the study": whole
        & [bool(_GROUP_CODE.fullmatch(own) or _BOOKKEEPING.fullmatch(own)) for own in words],
        "a total or a mean of other columns": _totals(rows) & (high > low),
        "something other than the rating items around it": among_ratings & (high > 15),
    }
    found: dict[str, str] = {}
    for what, columns in suspects.items():
        for at in np.flatnonzero(columns).tolist():
            found.setdefault(names[at], what)
    return found


def metadata_findings(suspects: dict[str, str], supplementary: Sequence[str]) -> list[Finding]:
    line = json.dumps([*supplementary, *suspects], ensure_ascii=False)
    findings = []
    for what in dict.fromkeys(suspects.values()):
        names = [name for name in suspects if suspects[name] == what]
        message = (
            f"{named(names)} {'is' if len(names) == 1 else 'are'} analysed but "
            f"{'looks' if len(names) == 1 else 'each looks'} like {what}; to set "
            f"{'it' if len(names) == 1 else 'them'} aside, use data.supplementary: {line}."
        )
        findings.append(Finding("looks_like_metadata", "warning", message))
    return findings


def missing_code_findings(names: Sequence[str], values: Array) -> list[Finding]:
    """Point out values such as -99 that stand far from all others in their columns."""
    if len(names) > MOST_COLUMNS_SEEN or len(values) < 8:
        return []
    rows = _every(values.size // CELLS_SEEN + 1, values)
    coded = np.isin(rows, _USUAL_CODES)
    others = np.where(coded, np.nan, rows)
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    with np.errstate(over="ignore"):
        apart = coded & (high > low) & (np.maximum(low - rows, rows - high) > high - low)
    # Counts are skewed, so there a lone 99 is no sign unless the other columns stay low too.
    apart &= (rows < 0) | (rows > np.fmax.reduce(high)) | (high <= 11) & (low > 0)
    if not apart.any():
        return []
    codes = np.unique(rows[apart]).astype(int).tolist()
    columns = named(names[at] for at in np.flatnonzero(apart.any(axis=0)).tolist())
    message = (
        f"In {columns}, {joined(map(str, codes))} {'is' if len(codes) == 1 else 'are'} far from "
        "all other values and analysed as given; to read gaps there, use data.missing_codes: "
        f"{codes}."
    )
    return [Finding("looks_like_missing_code", "warning", message)]


def _every(step: int, values: Array) -> Array:
    return np.asarray(rows_of(values, slice(None, None, step)), np.float64)


def _totals(rows: Array) -> Mask:
    """The columns that are the sum or the mean of a run of two or more others."""
    width = rows.shape[1]
    found = np.zeros(width, dtype=bool)
    rows = rows[~np.isnan(rows).any(axis=1)][:50]
    if len(rows) < 8 or width > 300:
        return found
    rows = rows / max(np.abs(rows).max(), 1e-300)
    # One random mix of the rows stands for them all, so that each run costs one subtraction.
    mixed = np.random.default_rng(0).normal(size=len(rows)) @ rows
    start, stop = np.triu_indices(width + 1, 2)
    running = np.concatenate([[0], np.cumsum(mixed)])
    for divisor in (np.ones(len(start)), stop - start):
        runs = (running[stop] - running[start]) / divisor
        for column in range(width):
            close = np.abs(runs - mixed[column]) <= 1e-9 * abs(mixed[column])
            for at in np.flatnonzero(close & ((column < start) | (column >= stop)))[:3]:
                parts = rows[:, start[at] : stop[at]]
                total = parts.sum(axis=1) / divisor[at]
                alone = np.isclose(parts, total[:, None], rtol=1e-6, atol=0).all(axis=0).any()
                found[column] |= np.allclose(total, rows[:, column], 1e-9, 0) and not alone
    return found
