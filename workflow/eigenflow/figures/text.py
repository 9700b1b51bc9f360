"""Users' names as labels: as typed, in a font that has their letters, and no wider than fits."""

import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from os.path import commonprefix

from matplotlib import font_manager
from matplotlib.textpath import text_to_path

from eigenflow.figures.style import FONT, SMALL

POINTS = 72  # to an inch
NAME_WIDTH = 1.9  # inches
LONGEST = 200  # characters; more never fit


@lru_cache(maxsize=1024)  # Most figures measure the same names.
def width_of(text: str, size: float = SMALL) -> float:
    """In inches."""
    font = font_manager.FontProperties(family=fonts_for(text), size=size)
    return float(text_to_path.get_text_width_height_descent(text, font, False)[0]) / POINTS


def widest(texts: Iterable[str], size: float = SMALL) -> float:
    return max((width_of(text, size) for text in texts), default=0.0)


def shortened(names: Iterable[str], width: float = NAME_WIDTH, size: float = SMALL) -> list[str]:
    """Cut the middle out of the names that are too wide, so that they can still be told apart."""
    whole = [_printable(name) for name in names]
    labels = [_cut(name, width, size) for name in whole]
    alike = defaultdict(list)
    for at, label in enumerate(labels):
        alike[label].append(at)
    for label, group in alike.items():
        same = [whole[at] for at in group]
        if len(set(same)) > 1:
            # They differ in what was cut, so cut what they share in its place.
            start = max(_shared(same) - len(label) // 3, 0)
            end = max(_shared([name[::-1] for name in same]) - len(label) // 4, 0)
            for at, name in zip(group, same, strict=True):
                middle = "…" * (start > 0) + name[start : len(name) - end] + "…" * (end > 0)
                labels[at] = _cut(middle, width, size)
    return labels


def number(value: float, spec: str = "z.2f") -> str:
    """With a true minus sign, as on the axes."""
    return format(value, spec).replace("-", "−")


def fonts_for(text: str) -> list[str]:
    """The style's font, then an installed one for each letter that it lacks."""
    found = dict.fromkeys(map(font_with, text))
    return ["sans-serif", *(name for name in found if name and name != FONT)]


@cache
def font_with(letter: str) -> str | None:
    # Joiners and direction marks have no shape, so need no font.
    if letter.isascii() or unicodedata.category(letter) == "Cf":
        return FONT
    return next((name for name in _installed() if ord(letter) in _letters(name)), None)


@cache
def _installed() -> list[str]:
    names = {
        font.name
        for font in font_manager.fontManager.ttflist
        # Last Resort has a box for every letter.
        if (font.style, font.weight) == ("normal", 400) and not font.name.startswith("Last Resort")
    }
    return sorted(names, key=lambda name: (name != FONT, "Sans" not in name, len(name), name))


@cache
def _letters(family: str) -> frozenset[int]:
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    return frozenset(font_manager.get_font(path).get_charmap())


def _printable(name: str) -> str:
    """Spell out line breaks and control characters, most of which an SVG file cannot hold."""
    return "".join(
        repr(letter)[1:-1]
        if unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") or letter in "\ufffe\uffff"
        else letter
        for letter in name
    )


def _shared(names: list[str]) -> int:
    """How many letters they all begin with."""
    return len(commonprefix(names))  # noqa: RUF071 (These are no paths.)


def _cut(name: str, width: float, size: float) -> str:
    if len(name) <= LONGEST and width_of(name, size) <= width:
        return name

    def keeping(count: int) -> str:
        tail = 2 * count // 5
        return f"{name[: count - tail]}…{name[len(name) - tail :]}"

    counts = range(1, min(len(name), LONGEST))
    return keeping(bisect_right(counts, width, key=lambda count: width_of(keeping(count), size)))
