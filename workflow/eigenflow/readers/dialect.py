"""How a text file separates and quotes its fields."""

import re
from dataclasses import dataclass
from itertools import pairwise

import clevercsv

from eigenflow.errors import InputError
from eigenflow.findings import quoted

DELIMITERS = [",", ";", "\t", "|", " "]
DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
SEARCHED_LINES = 400
SAMPLE_LINES = 60
SAMPLE_WIDTH = 4_000
SAMPLE_CHARACTERS = 20_000
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"\\]|""){0,500}+"(?![^\s,;|])')


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'
    escape: str | None = None


def find_dialect(start: str, delimiter: str) -> Dialect:
    """Sniff the start of a file. `delimiter` is the setting."""
    delimiter = DELIMITER_NAMES.get(delimiter, delimiter)
    if delimiter != "auto" and (len(delimiter.encode()) != 1 or delimiter in '"\r\n'):
        raise InputError(
            f"{quoted(delimiter)} cannot separate fields.",
            place="data.delimiter",
            remedy="Give one character such as ';', or the word tab or space.",
        )
    if delimiter == "auto" and (declared := re.match(r'"?sep=([ -~\t])"?\r?\n', start)):
        delimiter = declared[1]
    lines = _table_lines(start)
    if delimiter == "auto" and _is_one_column(lines):
        return Dialect(";")
    if delimiter == "auto" and _may_be_one_column(lines):
        raise InputError(
            "The file may hold two columns, or one with a comma in its name.",
            place="data.delimiter",
            remedy="Set it to ',' for two columns, or to ';' for one.",
        )
    candidates = DELIMITERS if delimiter == "auto" else [delimiter]
    try:
        found = clevercsv.Sniffer().sniff("\n".join(lines), delimiters=candidates)
    except clevercsv.Error:  # Splitting the file will name the line.
        found = None
    if found is None:
        return Dialect(candidates[0])
    return Dialect(
        found.delimiter if found.delimiter in candidates else candidates[0],
        "'" if found.quotechar == "'" and '"' not in start else '"',
        "\\" if found.escapechar == "\\" else None,
    )


def _table_lines(start: str) -> list[str]:
    """A sample of the table itself: prose around or within it would pass for spaced fields."""
    beginnings = "\n".join(map(_beginning, start.split("\n")[:SEARCHED_LINES]))
    text = _QUOTED.sub(lambda field: '"' + re.sub(r"\W", "", field[0]) + '"', beginnings)
    lines = [
        re.sub("[ \0]+", " ", line.strip(" \r"))
        for line in text.split("\n")
        if line.strip() and not line.startswith("# ")
    ]
    rows = [at for at, line in enumerate(lines) if 5 * sum(map(str.isdigit, line)) > len(line)]
    if len(rows) >= 3:
        first = next((at for at, following in pairwise(rows) if following == at + 1), rows[0])
        lines = lines[max(first - 1, 0) : rows[-1] + 1]
    return lines[: min(SAMPLE_LINES, SAMPLE_CHARACTERS // max(map(len, lines), default=1))]


def _beginning(line: str) -> str:
    """Cut a long line, but not within quotes."""
    cut = line[:SAMPLE_WIDTH]
    return cut.rpartition('"')[0] if cut != line and cut.count('"') % 2 else cut


def _may_be_one_column(lines: list[str]) -> bool:
    """A space follows the comma in 'mass, kg', but not in 1,5."""
    return (
        len(lines) > 1
        and ", " in lines[0]
        and _is_one_column([lines[0].replace(", ", "", 1), *lines[1:]])
    )


def _is_one_column(lines: list[str]) -> bool:
    """Under a single name, 1,5 is one number."""
    return (
        len(lines) > 1
        and not re.search("[,;\t]", lines[0])
        and all(re.fullmatch(r"[-+]?[0-9.]+(,[0-9]+)?|NA", line) for line in lines[1:])
    )
