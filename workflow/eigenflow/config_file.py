"""Settings to and from YAML, with errors that name the key."""

import os
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from eigenflow.config import Settings
from eigenflow.config_schema import documented_keys
from eigenflow.errors import InputError
from eigenflow.findings import quoted
from eigenflow.nested import merged, nested

CONFIG_SUFFIXES = (".yaml", ".yml")
PATH_KEYS = ("data.path", "data.annotations", "output.folder")
MOST_BYTES = 2_000_000
MOST_VALUES = 200_000
MOST_DEPTH = 8


class _TextLoader(yaml.SafeLoader):
    """Leaves each value but null as typed, and the model gives it its type.

    YAML's own guesses would turn a column NO into false, an id 007 into 7, and 1e-6 into text.
    """

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, form) for tag, form in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def parse_yaml(text: str | bytes, place: str) -> Any:
    try:
        node = yaml.compose(text, _TextLoader)
        if node is None:
            return None
        _check_structure(node, place)
        return _TextLoader("").construct_document(node)
    except RecursionError:
        raise InputError("The settings are nested too deeply.", place) from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(
            f"This is not valid YAML: {getattr(error, 'problem', error)}.",
            place=f"{place}, line {mark.line + 1}" if mark else place,
            remedy="Indent with spaces, save as UTF-8, and put single quotes around a value that "
            "holds : # * { or a backslash.",
        ) from None


def read_config(path: Path) -> dict[str, Any]:
    """Read a config file, and make its paths absolute."""
    if not path.is_file():
        raise InputError(f"There is no file {quoted(path)}.", remedy="Check the path.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"A config may have {MOST_BYTES:,} bytes at most.", place=str(path))
    content = parse_yaml(path.read_bytes(), str(path)) or {}
    if not isinstance(content, dict):
        raise InputError("A config is a mapping of keys to values.", place=str(path))
    return anchored(content, [path.parent])


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `--set KEY=VALUE` options."""
    content: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(
                f"--set needs KEY=VALUE, not {quoted(assignment)}.",
                remedy="For example: --set factors.count=3",
            )
        # Alone, these are YAML's punctuation; a user who types one means the character.
        literal = len(text) == 1 and text != "~"
        content[key.strip()] = text if literal else parse_yaml(text, f"--set {key}")
    return content


def load_settings(
    source: Path, changes: Mapping[str, Any] | None = None, out: Path | None = None
) -> Settings:
    """The settings for a config file or a bare table, with `changes` by dotted key laid over."""
    if source.suffix.lower() in CONFIG_SUFFIXES:
        content, folders = read_config(source), [source.parent, Path()]
    else:
        content, folders = {"data": {"path": _absolute(source)}}, [Path()]
    if "sweep" in (changes or {}):  # Merged, a config's sweep could never be turned off.
        content.pop("sweep", None)
    content = merged(content, anchored(changes or {}, folders))
    if out is not None:
        content = merged(content, nested("output.folder", out.expanduser().resolve()))
    return validated(content)


def anchored(content: Mapping[str, Any], folders: list[Path]) -> dict[str, Any]:
    """Expand dotted keys, and make each path absolute from the folder that it belongs to."""
    result: dict[str, Any] = {}
    for key, value in content.items():
        head, _, rest = str(key).partition(".")
        if value is None and not rest and head not in ("title", "seed"):
            value = {}  # A section whose lines are all commented out.
        part = {rest: value} if head == "sweep" and rest else value
        result = merged(result, {head: part} if head == "sweep" else nested(str(key), value))
    for key in PATH_KEYS:
        section, name = key.split(".")
        for holder, entry in ((result.get(section), name), (result.get("sweep"), key)):
            if isinstance(holder, dict) and entry in holder:
                holder[entry] = _located(holder[entry], folders, key)
    return result


def validated(content: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(merged({"data": {}}, content))
    except ValidationError as error:
        # A misspelt key also leaves the right one missing, and is the better thing to report.
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    keys = documented_keys()
    place = [str(part) for part in problem["loc"]]
    if problem["type"] == "extra_forbidden":
        raise unknown_key(".".join(place))
    key = place[0] if place[0] in keys else ".".join(place[:2])
    if key not in keys:
        example = next(known for known in keys if known.startswith(key))
        raise InputError(
            f"{quoted(key)} is a section, and cannot be {quoted(problem['input'])}.",
            remedy=f"Give its settings beneath it, such as {example}.",
        )
    if problem["type"] == "missing":
        raise InputError(f"The setting {key} is missing.", remedy=keys[key].meaning)
    value = "empty" if problem["input"] is None else quoted(problem["input"])
    raise InputError(f"{key} cannot be {value}.", remedy=f"It takes: {keys[key].allowed}")


def unknown_key(key: str) -> InputError:
    known = list(documented_keys())
    sections = [name.partition(".")[0] for name in known]
    if key in sections:  # As in a sweep that is indented like the rest of a config.
        remedy = f"Name each setting by its dotted key, such as {known[sections.index(key)]}."
        return InputError(f"{quoted(key)} is a section, not a setting.", remedy=remedy)
    misplaced = [name for name in known if name.split(".")[-1] == key.split(".")[-1]]
    (nearest,) = misplaced[:1] or get_close_matches(key, known + sections, n=1, cutoff=0)
    return InputError(f"{quoted(key)} is not a setting.", remedy=f"Did you mean {nearest}?")


def settings_yaml(settings: Settings, folder: Path, *, output_folder: str | None = None) -> str:
    """Every setting as the text of a config that lies in `folder`."""

    def plain(value: Any) -> Any:
        if isinstance(value, Path):
            return Path(os.path.relpath(value, folder.resolve())).as_posix()
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        return [plain(item) for item in value] if isinstance(value, list | tuple) else value

    content = merged(plain(settings.model_dump()), {"output": {"folder": output_folder}})
    if output_folder is None:  # Then it is published, and no published file holds a host.
        del content["compute"]["scheduler"]
    return yaml.safe_dump(content, sort_keys=False, allow_unicode=True)


def _located(value: Any, folders: list[Path], key: str) -> Any:
    if isinstance(value, list | tuple):
        return [_located(item, folders, key) for item in value]
    if not isinstance(value, str | Path) or value == "":
        return value
    candidates = [_absolute(folder / os.path.expanduser(value)) for folder in folders]  # noqa: PTH111
    existing = list(dict.fromkeys(path for path in candidates if path.exists()))
    if len(existing) > 1:
        raise InputError(
            f"There is a {quoted(value)} both beside the config and in the current directory.",
            place=key,
            remedy="Give its full path.",
        )
    return (existing or candidates)[0]


def _absolute(path: Path) -> Path:
    # A linked file keeps its own name, which tells its format.
    return path.parent.resolve() / path.name


def _check_structure(root: yaml.Node, place: str) -> None:
    """Refuse repeated keys, of which YAML drops one, and aliases that expand without bound."""
    pending, seen = [(root, 0)], 0
    while pending:
        node, depth = pending.pop()
        seen += 1
        if depth > MOST_DEPTH or seen > MOST_VALUES:
            limits = f"{MOST_VALUES:,} values, nested {MOST_DEPTH} deep"
            raise InputError(f"A config may hold at most {limits}.", place)
        if isinstance(node, yaml.SequenceNode):
            pending += [(item, depth + 1) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            names = set()
            for key, value in node.value:
                name = key.value if isinstance(key, yaml.ScalarNode) else id(key)
                if name in names:
                    raise InputError(
                        f"The key {quoted(name)} is given twice.",
                        place=f"{place}, line {key.start_mark.line + 1}",
                        remedy="Put its settings together under one.",
                    )
                names.add(name)
                pending += [(key, depth + 1), (value, depth + 1)]
