"""Frozen dataclasses as JSON, with their arrays in .npy and their frames in Parquet beside it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
import polars as pl

from eigenflow.store.columns import WINDOW_ROWS
from eigenflow.tables.paging import is_paged, open_paged, save_paged

Record = TypeVar("Record")


def write_record(path: Path, record: Any) -> None:
    """Write `record` to the JSON file `path`. Other files are named after it and their field."""
    content = _encode(record, path.parent, path.stem)
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_record(path: Path, kind: type[Record], frames: bool = True) -> Record:
    """Read a record back. Its arrays are mapped read-only, so a large one costs nothing.

    Without `frames`, the record's own frames and series are left empty.
    """
    content = json.loads(path.read_bytes())
    empty = {} if frames else _empty_frames(kind)
    record: Record = _decode(content | empty, kind, path.parent)
    return record


def _empty_frames(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind).items()
    return {name: hint() for name, hint in hints if hint in (pl.DataFrame, pl.Series)}


def _encode(value: Any, folder: Path, name: str) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray) and is_paged(value):
        save_paged(value, folder / f"{name}.npy")
        return {"file": f"{name}.npy", "paged": True}
    if isinstance(value, np.ndarray):
        np.save(folder / f"{name}.npy", value, allow_pickle=False)
        return {"file": f"{name}.npy"}
    if isinstance(value, pl.DataFrame | pl.Series):
        path = folder / f"{name}.parquet"
        pl.DataFrame(value).write_parquet(path, compression="lz4", row_group_size=WINDOW_ROWS)
        return {"file": f"{name}.parquet"}
    if isinstance(value, Mapping):
        # Keys may be users' text, so files are named by position.
        items = enumerate(value.items())
        return {key: _encode(item, folder, f"{name}.{at}") for at, (key, item) in items}
    if isinstance(value, Sequence):
        return [_encode(item, folder, f"{name}.{at}") for at, item in enumerate(value)]
    return {
        field.name: _encode(getattr(value, field.name), folder, f"{name}.{field.name}")
        for field in fields(value)
    }


def _decode(value: Any, kind: Any, folder: Path) -> Any:
    if not isinstance(value, dict | list):
        return value
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        (kind,) = (argument for argument in arguments if argument is not NoneType)
        return _decode(value, kind, folder)
    if isinstance(value, list):
        fixed = origin is tuple and arguments[-1] is not Ellipsis
        kinds = arguments if fixed else arguments[:1] * len(value)
        items = [_decode(item, kind, folder) for item, kind in zip(value, kinds, strict=True)]
        return items if origin is list else tuple(items)
    if origin in (dict, Mapping):
        key_kind = int if arguments[0] is int else str
        return {key_kind(key): _decode(item, arguments[1], folder) for key, item in value.items()}
    if is_dataclass(kind) and isinstance(kind, type):
        hints = get_type_hints(kind)
        return kind(**{name: _decode(item, hints[name], folder) for name, item in value.items()})
    file = folder / Path(value["file"]).name
    if origin in (pl.DataFrame, pl.Series):
        frame = pl.read_parquet(file, glob=False)
        return frame if origin is pl.DataFrame else frame.to_series()
    if value.get("paged"):
        return open_paged(file)
    return np.asarray(np.load(file, mmap_mode="r", allow_pickle=False))
