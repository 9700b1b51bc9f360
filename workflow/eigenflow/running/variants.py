"""From the `sweep` setting to the variants that it stands for."""

import hashlib
import json
import math
import os
import re
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from eigenflow.config import Settings
from eigenflow.config_file import unknown_key, validated
from eigenflow.config_schema import documented_keys
from eigenflow.errors import InputError
from eigenflow.nested import merged, nested
from eigenflow.stages import STEPS, VARIANT_STEPS

MOST_VARIANTS = 1000
NAME_LENGTH = 100


@dataclass(frozen=True, eq=False)
class Variant:
    name: str  # of its folder
    shown: dict[str, str]  # each swept key's value, as text
    settings: Settings


def expand_sweep(settings: Settings, folder: Path) -> list[Variant]:
    """Every combination of the swept values, with the last key changing fastest."""
    if not settings.sweep:
        return []
    count = math.prod(map(len, settings.sweep.values()))
    if count > MOST_VARIANTS:
        raise InputError(
            f"The sweep has {count:,} variants, and the limit is {MOST_VARIANTS:,}.",
            place="sweep",
            remedy="List fewer values, or split it into several runs.",
        )
    base: dict[str, Any] = settings.model_dump() | {"sweep": {}}
    options = {key: _options(base, key, values, folder) for key, values in settings.sweep.items()}
    variants = []
    for combination in product(*(each.items() for each in options.values())):
        content, shown = base, {}
        for key, (text, value) in zip(options, combination, strict=True):
            content, shown[key] = merged(content, nested(key, value)), text
        variants.append(Variant(_folder_name(shown), shown, validated(content)))
    return variants


def _options(base: dict[str, Any], key: str, values: list[Any], folder: Path) -> dict[str, Any]:
    """A key's distinct values, validated, by the text that shows them."""
    if key not in documented_keys():
        raise unknown_key(key)
    read = {each for step in VARIANT_STEPS for each in STEPS[step].reads}
    if not read & {key, key.partition(".")[0]}:
        raise InputError(f"{key} cannot be swept: it changes no variant's numbers.", place="sweep")
    if not values:
        raise InputError(f"The sweep lists no value for {key}.", place="sweep")
    typed = list(dict.fromkeys(validated(merged(base, nested(key, v))).value(key) for v in values))
    return {_shown(value, typed, folder): value for value in typed}


def _shown(value: Any, among: list[Any], folder: Path) -> str:
    if isinstance(value, Path):
        # What tells the files apart, seen from the results, so that the study can be moved.
        paths = {path: Path(os.path.relpath(path, folder)) for path in among if path}
        shared = os.path.commonpath([path.parent for path in paths.values()])
        return paths[value].relative_to(shared).as_posix()
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _folder_name(shown: dict[str, str]) -> str:
    """Readable, and the same whichever other values are listed."""
    pairs = [(key.rpartition(".")[2], text) for key, text in shown.items()]
    exact = "_".join(f"{key}={text}" for key, text in pairs)
    safe = re.sub(r"[^a-z0-9=_.-]+|\.{2,}|\.$", "-", exact.lower())[:NAME_LENGTH]
    if safe == exact and not any("=" in text for _, text in pairs):
        return safe
    return f"{safe.rstrip('-')}-{hashlib.sha256(exact.encode()).hexdigest()[:8]}"
