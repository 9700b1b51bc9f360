"""What a page is made of. Every field is plain text, which the template escapes."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from eigenflow.findings import Finding

MOST_ROWS = 60  # of a table on the page; the files hold the rest


@dataclass(frozen=True)
class Cell:
    text: str
    style: Literal["text", "number", "strong", "faint"] = "number"
    detail: str = ""  # shown below, such as an interval


Row = Sequence[Cell | str]  # A plain string is text, and the first is the row's heading.


@dataclass(frozen=True)
class Grid:
    title: str
    header: Sequence[str]
    rows: Sequence[Row]
    note: str = ""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Points:
    items: Sequence[str]


@dataclass(frozen=True)
class Notices:
    findings: Sequence[Finding]


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    alt: str
    svg: bytes

    @property
    def address(self) -> str:
        """As an image, an SVG file can neither run a script nor clash with another's ids."""
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


@dataclass(frozen=True)
class Explorer:
    data: dict[str, object]  # for explorer.js
    note: str


Block = str | Heading | Points | Notices | Grid | Picture | Explorer


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Answer:
    """One line of the first screen."""

    question: str
    text: str
    section: str  # the key of the section that says more
    points: Sequence[str] = ()
