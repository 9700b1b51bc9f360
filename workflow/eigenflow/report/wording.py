"""Numbers as the page shows them."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate

import numpy as np

from eigenflow.arrays import Array
from eigenflow.findings import MISSING, counted

FIRST_SCREEN_LETTERS = 55


def number(value: float | None) -> str:
    """Four significant digits, with an exponent only for the very large and the very small."""
    if value is None or not math.isfinite(value):
        return MISSING
    if 1000 <= abs(value) < 1e9:
        return _signed(f"{value:,.0f}")
    return _signed(f"{value:#.4g}".rstrip(".") if value else "0")


def fixed(value: float | None, digits: int = 2) -> str:
    if value is None or not math.isfinite(value):
        return MISSING
    return _signed(f"{value:z,.{digits}f}")


def format_for(values: Array) -> Callable[[float], str]:
    """Two decimals, unless the units of a table make that too few or too many."""
    sizes = np.nan_to_num(np.abs(values)).max(axis=1)
    return fixed if np.median(sizes) >= 0.1 and sizes.max() < 1000 else number


def small(value: float) -> str:
    return _signed(f"{value:.1e}") if value else "0"


def interval(bounds: Sequence[float], written: Callable[[float], str] = fixed) -> str:
    """Give '[0.10, 0.30]', or nothing where there are no bounds."""
    return f"[{', '.join(map(written, bounds))}]" if bounds else ""


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else fixed(p, 3)


def p_clause(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def verb(count: int, singular: str, plural: str) -> str:
    return singular if count == 1 else plural


def span(prefix: str, last: int, first: int = 1) -> str:
    """Give 'PC1', 'PC1 and PC2' or 'PC1 to PC5'."""
    if last == first:
        return f"{prefix}{first}"
    return f"{prefix}{first} {'and' if last == first + 1 else 'to'} {prefix}{last}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def how_many_fit(names: Sequence[str], most: int) -> int:
    """How many of these names keep a sentence of the first screen to about one line."""
    lengths = accumulate(len(name) for name in names[:most])
    return max(sum(length <= FIRST_SCREEN_LETTERS for length in lengths), 2)


def sentences(*parts: str) -> str:
    """Join those that apply."""
    return " ".join(part for part in parts if part)


def part_shown(shown: int, total: int, noun: str, which: str, file: str) -> str:
    """Say that a table on the page is cut short, or nothing if it is whole."""
    if shown >= total:
        return ""
    return f"Of {counted(total, noun)}, the {which.format(shown)} are shown; {file} has all."


def _signed(text: str) -> str:
    return text.replace("-", "−")
