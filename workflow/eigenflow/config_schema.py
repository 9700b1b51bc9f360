"""The settings as people read them: every dotted key, what it allows and what it means."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from eigenflow.config import Settings


@dataclass(frozen=True)
class Key:
    allowed: str
    default: Any
    required: bool
    meaning: str


@cache
def documented_keys() -> dict[str, Key]:
    """Read the keys off the model's JSON schema, in its order."""
    schema = Settings.model_json_schema()

    def keys_of(section: dict[str, Any], prefix: str) -> dict[str, Key]:
        keys: dict[str, Key] = {}
        for name, entry in section["properties"].items():
            if reference := entry.get("$ref"):
                keys |= keys_of(schema["$defs"][reference.rpartition("/")[2]], f"{name}.")
                continue
            keys[prefix + name] = Key(
                allowed=" | ".join(dict.fromkeys(_choices(entry))),
                default=entry.get("default", {}),
                required=name in section.get("required", ()),
                meaning=" ".join(entry["description"].split()),
            )
        return keys

    return keys_of(schema, "")


def _choices(entry: dict[str, Any]) -> list[str]:
    if "anyOf" in entry:
        return [choice for option in entry["anyOf"] for choice in _choices(option)]
    if "enum" in entry or "const" in entry:
        return list(entry.get("enum") or [entry["const"]])
    if entry["type"] == "integer":
        highest = f" to {entry['maximum']:,}" if "maximum" in entry else ""
        return [f"an integer from {entry.get('minimum', 0)}{highest}"]
    if "format" in entry or "pattern" in entry:
        return ["a path" if "format" in entry else "a size such as 1GB"]
    return {
        "number": ["a number between 0 and 1"],
        "boolean": ["true", "false"],
        "string": ["text"],
        "array": ["a list"],
        "object": ["a mapping"],
        "null": ["null"],
    }[entry["type"]]
