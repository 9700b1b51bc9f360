"""What the figures step leaves for the report. Reading it needs no matplotlib."""

from dataclasses import dataclass
from typing import Literal

Section = Literal[
    "components", "scores", "variables", "annotations", "outliers", "reconstruction", "comparison",
    "factors",
]  # fmt: skip


@dataclass(frozen=True)
class Drawn:
    name: str  # its files are figures/NAME.svg and figures/NAME.png
    section: Section
    title: str
    caption: str  # how to read it, and what it leaves out; plain text with the user's names
    alt: str  # what it shows, for someone who cannot see it


@dataclass(frozen=True)
class Gallery:
    figures: tuple[Drawn, ...]  # those that apply, in reading order
