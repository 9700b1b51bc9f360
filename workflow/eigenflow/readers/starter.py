"""A first config for a table: what was detected, ready to edit."""

import json
import os
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

from eigenflow.config import Settings
from eigenflow.findings import counted
from eigenflow.readers.limits import Memory
from eigenflow.readers.loading import load
from eigenflow.scratch import spilling_to

MOST_LISTED = 60
_YAML_WORDS = r"(?i)null|true|false|yes|no|on|off"
_READING = ("sheet", "delimiter", "decimal", "encoding", "header_row")
_NEXT = {
    "preprocess": {
        "missing": "or drop, to keep only the complete rows",
        "transform": "or log, log1p, sqrt, log_cpm, clr, snv",
        "scale": "or unit, none, pareto, range, robust",
    },
    "pca": {"retain": "or a number of components, or a share of the variance"},
    "factors": {
        "count": "or a number of factors; 0 skips the factor analysis",
        "rotation": "or varimax, promax, geomin, quartimax, none",
    },
}


def starter_config(settings: Settings, folder: Path) -> str:
    """Return the text of a config that lies in `folder` and gives the result that `settings` do."""
    # Beside the config, since the system's temporary folder may lie in memory.
    with spilling_to(folder / f".eigenflow-{uuid4().hex}"):
        loaded = load(settings.data, Memory.of(settings.compute.memory))
    dataset, found = loaded.dataset, loaded.choices
    given = settings.model_dump(exclude_defaults=True)
    data = given.pop("data")

    def entry(key: str, value: Any, comment: str = "", indent: str = "  ") -> str:
        return f"{indent}{key}: {_flow(value, folder)}{comment and f'  # {comment}'}"

    size = f"{counted(dataset.n or len(dataset.ids), 'row')} of "
    size += counted(len(dataset.variables), "variable")
    lines = ["# Edit this file, then: eigenflow run config.yaml", "data:"]
    lines += [entry("path", data.pop("path"), size)]
    lines += [entry(key, value) for key, value in data.items()]
    if settings.data.kind == "observations":
        # The variables stay `auto`: a list would leave out a column that is added later.
        roles: dict[str, tuple[Any, str]] = {
            "variables_in": ("columns", "or rows, if each row is a variable such as a gene"),
            "id": (found.get("data.id"), "the column of labels; null numbers the rows"),
            "variables": ("auto", "or names, globs, ranges such as A1:O5; auto found:"),
            "supplementary": (dataset.annotations.columns, "described, but not fitted"),
            "categorical": ([], "columns whose numeric codes stand for groups"),
            "exclude_columns": ([], ""),
            "missing_codes": ([], "such as [-99]; NA and the like need no listing"),
        }
        for key, (value, comment) in roles.items():
            if key not in data:
                lines.append(entry(key, value, comment))
                if key == "variables":
                    lines += _comment(_listed(dataset.variables, folder), "  #   ")
    if detected := [key for key in _READING if f"data.{key}" in found]:
        lines.append("  # Detected on each run. If one is wrong, remove its # and correct it.")
        lines += [entry(key, found[f"data.{key}"], indent="  # ") for key in detected]
    for finding in loaded.findings:
        lines += _comment(f"{finding.level.capitalize()}: {finding.message}", "  # ")
    for section, comments in _NEXT.items():
        values = {key: settings.value(f"{section}.{key}") for key in comments}
        lines += ["", f"{section}:"]
        for key, value in (values | given.pop(section, {})).items():
            lines.append(entry(key, value, comments.get(key, "")))
    lines += [entry(key, value, indent="") for key, value in given.items()]
    return "\n".join(lines) + "\n"


def _listed(names: Sequence[str], folder: Path) -> str:
    if len(names) <= MOST_LISTED:
        return _flow(names, folder)
    return f"{_flow(names[:10], folder)} and {len(names) - 10:,} more"


def _flow(value: Any, folder: Path) -> str:
    """Write a value as YAML on one line. Text is quoted unless it is a harmless word."""
    if isinstance(value, Path):
        value = Path(os.path.relpath(value, folder.resolve())).as_posix()
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_flow(own, folder)}' for key, own in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(_flow(item, folder) for item in value)}]"
    if not isinstance(value, str):
        return json.dumps(value)
    if re.fullmatch(r"[A-Za-z][\w./-]*", value) and not re.fullmatch(_YAML_WORDS, value):
        return value
    return _printable(json.dumps(value, ensure_ascii=False))


def _printable(text: str) -> str:
    return "".join(own if own.isprintable() else f"\\U{ord(own):08x}" for own in text)


def _comment(text: str, start: str) -> list[str]:
    return textwrap.wrap(
        _printable(text), 100, initial_indent=start, subsequent_indent=start, break_on_hyphens=False
    )
