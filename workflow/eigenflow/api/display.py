"""How a result prints itself, in a terminal and in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from eigenflow.findings import Finding


@dataclass(frozen=True)
class Summary:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    findings: Sequence[Finding]

    @property
    def notes(self) -> list[str]:
        return [f"{finding.level.capitalize()}: {finding.message}" for finding in self.findings]


class Displayed(ABC):
    """A base for results. A dataclass must pass `repr=False`, or it overrides this."""

    @abstractmethod
    def _summary(self) -> Summary: ...

    def __repr__(self) -> str:
        summary = self._summary()
        table = [list(map(_printable, row)) for row in (summary.header, *summary.rows)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        return "\n".join([summary.title, *lines, *map(_printable, summary.notes)])

    def _repr_html_(self) -> str:
        summary = self._summary()
        rows = [_tagged("th", summary.header), *(_tagged("td", row) for row in summary.rows)]
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        # These classes keep a notebook from reading a name with dollar signs as a formula.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{_tagged("b", [summary.title])}'
            f"<table>{table}</table>{_tagged('p', summary.notes)}</div>"
        )


def _tagged(tag: str, texts: Sequence[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _printable(text: str) -> str:
    """Spell out line breaks and control characters, which a terminal would act on."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
