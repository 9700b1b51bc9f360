"""Building and merging nested mappings."""

from collections.abc import Mapping
from typing import Any


def nested(key: str, value: Any) -> dict[str, Any]:
    """Turn 'a.b' and 1 into {'a': {'b': 1}}."""
    head, _, rest = key.partition(".")
    return {head: nested(rest, value) if rest else value}


def merged(
    base: Mapping[str, Any], update: Mapping[str, Any], *, extend_lists: bool = False
) -> dict[str, Any]:
    """Lay `update` over `base` at every depth, and change neither."""
    result = dict(base)
    for key, new in update.items():
        old = result.get(key)
        if isinstance(new, Mapping):
            under = old if isinstance(old, Mapping) else {}
            result[key] = merged(under, new, extend_lists=extend_lists)
        elif extend_lists and isinstance(old, list) and isinstance(new, list):
            result[key] = old + new
        else:
            result[key] = new
    return result
