"""What a column of text holds: groups, dates, or free text that must be kept nowhere."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import polars as pl

from eigenflow.arrays import Array
from eigenflow.findings import Finding, named, quoted
from eigenflow.readers.cells import TEXT_MARKERS
from eigenflow.readers.grid import BATCH_CELLS, stacked
from eigenflow.readers.limits import MOST_LEVELS

MOST_ANSWERS = 11
MOST_COUNTED = 100_000  # distinct values; a column with more is no set of groups
COMPACT_DATE = r"^(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])(\.0)?$"
_DATE = (
    r"^([0-9]{1,4}[-./][0-9]{1,2}[-./][0-9]{1,4}([ T].*)?|[0-9]{1,2}:[0-9]{2}(:[0-9.]+)?( ?[AP]M)?"
    rf"|[0-9]{{1,2}}[- ][A-Za-z]{{3,9}}[- ][0-9]{{2,4}})$|{COMPACT_DATE}"
)
PHONE = r"^(\+[0-9][0-9 ()/-]{8,}|\([0-9]{3,5}\) ?[0-9][0-9 -]{5,}|0[1-9][0-9]{1,3}[ /][0-9 ]{6,})$"
_ADDRESS = rf"[^\s@]@[^\s@]+\.[^\s@]|^([0-9]{{1,3}}\.){{3}}[0-9]{{1,3}}$|{PHONE}"  # e-mail, IP
_FRACTION = r"^[^\w.,]{0,3}[0-9]*[.,][0-9]+([^.,0-9_-]|$)"


@dataclass(frozen=True, eq=False)
class Text:
    cells: pl.Series  # (rows,) null in gaps
    count: int  # of distinct values; past MOST_COUNTED, there may be more
    levels: tuple[str, ...]  # the first of them, sorted: all, unless they are past the limit
    grouped: bool  # whether the values repeat as groups do, and are nothing private
    dates: bool
    measured: bool  # whether most values are fractions, with or without more text

    def codes(self, rows: slice) -> Array:
        """Each cell's position among `levels`; NaN for a gap or any other value."""
        positions = self.cells[rows].cast(pl.Enum(self.levels), strict=False).to_physical()
        return np.asarray(positions.to_numpy(), np.float64)


def described(columns: Mapping[str, pl.Series], codes: Collection[str]) -> dict[str, Text]:
    """Look at columns of one length, all in one go, as a table may have thousands."""
    if not columns:
        return {}
    height = len(next(iter(columns.values())))
    written = _tally(list(columns.values()))
    cleaned = written.with_columns(value=_as_category(written["value"], codes))
    changed = set(written["column"].filter(written["value"].ne_missing(cleaned["value"])))
    value, count = pl.col("value"), pl.col("len")
    once = count == 1
    # Most people leave a comment box empty or write 'no', so comments repeat as groups do.
    phrases = (once & value.str.contains(r"\S\s+\S+\s+\S")).sum()
    remarks = (2 * once.sum() > pl.len()) & (2 * phrases > once.sum())
    remarks |= (phrases > 1) & (phrases > (~once & value.str.contains(r"\s")).sum())
    remarks |= (phrases > 0) & (2 * count.sum() < height) | (count.max() == 1)
    fractions = (once & value.str.contains(_FRACTION)).sum()
    repeating = (pl.len() <= MOST_LEVELS) & (2 * pl.len() <= count.sum() + 1)
    facts = (
        cleaned.lazy()
        .drop_nulls()
        .group_by("column", "value")
        .agg(count.sum())
        .group_by("column")
        .agg(
            count=pl.len(),
            levels=value.head(MOST_LEVELS).sort(),
            grouped=repeating & ~remarks & ~value.str.contains(_ADDRESS).any(),
            dates=2 * value.str.contains(_DATE).sum() > pl.len(),
            measured=(fractions > 2) & (2 * fractions > pl.len()),
        )
        .collect()
    )
    found: dict[int, Any]
    found = {at: (size, tuple(levels), *rest) for at, size, levels, *rest in facts.iter_rows()}
    nothing: Any = (0, (), False, False, False)
    return {
        name: Text(_as_category(cells, codes) if at in changed else cells, *found.get(at, nothing))
        for at, (name, cells) in enumerate(columns.items())
    }


def _tally(columns: list[pl.Series]) -> pl.DataFrame:
    """Count each column's values, in pieces. Past `MOST_COUNTED` of them, a column is left off."""
    step, counted = max(BATCH_CELLS // 4 // len(columns), 1_000), np.arange(len(columns))
    found = pl.DataFrame(schema={"column": pl.Int64, "value": pl.String, "len": pl.Int64})
    for start in range(0, len(columns[0]), step):
        cells = stacked([columns[at].slice(start, step) for at in counted.tolist()])
        piece = pl.DataFrame({"column": counted.repeat(len(cells) // len(counted)), "value": cells})
        piece = piece.drop_nulls().with_columns(len=pl.lit(1, pl.Int64))
        found = pl.concat([found, piece]).group_by("column", "value").sum()
        distinct = np.bincount(found["column"].to_numpy(), minlength=len(columns))
        if not len(counted := np.flatnonzero(distinct <= MOST_COUNTED)):
            break
    return found


def is_private(text: pl.Series) -> bool:
    """Whether distinct values are addresses or sentences, and so unfit to be published as ids."""
    sentences = text.head(200).str.contains(r"(\S+\s+){4}\S")
    return bool(2 * sentences.sum() > len(sentences) or text.str.contains(_ADDRESS).any())


def category_findings(categories: Mapping[str, Text], declared: Collection[str]) -> list[Finding]:
    """Point out groups that may be typing slips, and digits that the user may want analysed."""
    findings = []
    for name, text in categories.items():
        spellings = defaultdict(list)
        for level in text.levels:
            spellings[normalize("NFKC", level).casefold().rstrip(".,;")].append(level)
        if alike := next((own for key, own in spellings.items() if own[1:] and key[2:]), None):
            message = (
                f"In column {quoted(name)}, {named(alike)} are different groups; "
                "if they are one, spell them alike."
            )
            findings.append(Finding("look_alike_levels", "warning", message))
    digits = [
        name
        for name, text in categories.items()
        if name not in declared and not text.dates and all(map(str.isdecimal, text.levels))
    ]
    if digits:
        message = (
            f"The digits in {named(digits)} were taken for labels and not for amounts; "
            "data.variables can list a column to be analysed."
        )
        findings.append(Finding("digits_as_labels", "note", message))
    return findings


def worded_rating_findings(supplementary: Mapping[str, Text]) -> list[Finding]:
    """Point out items that were exported as their answers' words, and so are not analysed."""
    sharing = defaultdict(list)
    for name, text in supplementary.items():
        if 2 <= text.count <= MOST_ANSWERS and not text.dates:
            sharing[text.levels].append(name)
    answers = max(sharing, key=lambda levels: (len(sharing[levels]), len(levels)), default=())
    items = [name for levels in sharing if set(levels) <= set(answers) for name in sharing[levels]]
    if len(items) < (3 if len(answers) > 2 else 6):  # A few columns of yes or no are traits.
        return []
    message = (
        f"{named(items, 5)} hold the same answers in words and are not analysed; export them as "
        "numbers, or list them in data.variables to analyse them as categories."
    )
    return [Finding("ratings_in_words", "warning", message)]


def partly_worded_findings(supplementary: Mapping[str, Text]) -> list[Finding]:
    """Point out columns that are not analysed because words outnumber their numbers."""
    names = [
        name
        for name, text in supplementary.items()
        if 2 <= sum(map(str.isdecimal, text.levels)) < text.count <= MOST_ANSWERS
    ]
    message = (
        f"Words outnumber the numbers in {named(names, 5)}, which makes groups that are not "
        "analysed; if the words mark gaps, list them in data.missing_codes."
    )
    return [Finding("numbers_among_words", "warning", message)] if names else []


def _as_category(text: pl.Series, codes: Collection[str]) -> pl.Series:
    """Write 2.0 as 2, and turn the marks for a gap into nulls. 'Na' is sodium, and 'Nan' a name."""
    text = text.str.replace(r"^(-?[0-9]+)[.,]0+$", "$1")
    marks = {*TEXT_MARKERS, *map(str.lower, codes)}
    marked = text.str.to_lowercase().is_in(marks) & ~text.is_in(["Na", "Nan"])
    return text.set(marked.fill_null(False), None)
