"""Findings: what was chosen for the user or needs attention, and the phrases that word them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

MISSING = "–"


@dataclass(frozen=True)
class Finding:
    code: str
    level: Literal["note", "warning"]
    message: str


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """Give '1 row' or '2,400 rows'."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def axis_names(prefix: str, count: int) -> list[str]:
    """Give PC1, PC2, ... or F1, F2, ..."""
    return [f"{prefix}{at + 1}" for at in range(count)]


def percent(share: float) -> str:
    """Rounding never turns a part into all, or into nothing."""
    if math.isnan(share):
        return MISSING
    if 1e-12 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1 - 1e-12:
        return ">99.9%"
    return f"{share:z.1%}"


def by_chance(expected: float) -> str:
    """Say how many rows would be flagged if none were odd."""
    return f"chance would flag about {expected:{',.0f' if expected >= 10 else '.2g'}}"


def spread(centred: bool, categories: bool) -> str:
    """Name what the components share out."""
    return "inertia" if categories else "variance" if centred else "uncentred variance"


def joined(items: Iterable[str], most: int = 10, word: str = "and") -> str:
    """Give 'a, b and c', or 'a, b and 40 more' past `most` items."""
    shown = list(items)
    if len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return f" {word} ".join(part for part in (", ".join(shown[:-1]), *shown[-1:]) if part)


def quoted(name: object) -> str:
    """Quote a user's name or value as typed. repr() would double its backslashes."""
    return f"'{name}'"


def named(names: Iterable[object], most: int = 10) -> str:
    """Join the user's own names, each in quotes."""
    return joined(map(quoted, names), most)
