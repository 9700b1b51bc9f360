"""How far apart two copies of a result file are."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

# A column that is nothing but rounding noise is measured against the rest of its table.
NOISE = 1e-6
NO_FONT = "letters_without_font"  # This finding is about the machine, and not about the results.


def difference(ours: Path, theirs: Path) -> float | None:
    """The largest difference in a number, relative to the largest number of its column.

    It is infinite if anything else differs, and None for a picture, a page or a workbook.
    """
    try:
        if ours.suffix in (".csv", ".parquet"):
            return _of_tables(_read_table(ours), _read_table(theirs))
        if ours.suffix == ".npy":
            return _of_arrays(np.load(ours), np.load(theirs))
        if ours.suffix == ".json":
            return _of_json(_read_json(ours), _read_json(theirs))
    except (ValueError, EOFError, KeyError, TypeError, pl.exceptions.PolarsError):
        return math.inf
    return None


def _read_json(path: Path) -> Any:
    content = json.loads(path.read_bytes())
    if isinstance(content, dict) and "findings" in content:
        content["findings"] = [own for own in content["findings"] if own["code"] != NO_FONT]
    return content


def _read_table(path: Path) -> pl.DataFrame:
    if path.suffix == ".parquet":
        return pl.read_parquet(path, glob=False)
    frame = pl.read_csv(path, infer_schema=False, glob=False)
    # The first column holds labels, which stay text even where they look like numbers.
    numbers = frame.drop(frame.columns[0]).cast(pl.Float64, strict=False)
    return frame.with_columns(
        column for column in numbers if column.null_count() == frame[column.name].null_count()
    )


def _of_tables(ours: pl.DataFrame, theirs: pl.DataFrame) -> float:
    floats = pl.selectors.float()
    if ours.schema != theirs.schema or not ours.drop(floats).equals(theirs.drop(floats)):
        return math.inf
    return _of_arrays(ours.select(floats).to_numpy(), theirs.select(floats).to_numpy())


def _of_arrays(ours: NDArray[Any], theirs: NDArray[Any]) -> float:
    if ours.shape != theirs.shape or ours.dtype.kind != "f" or not ours.size:
        return 0 if np.array_equal(ours, theirs) else math.inf
    finite = np.isfinite(ours)
    if not np.array_equal(ours[~finite], theirs[~finite], equal_nan=True):
        return math.inf
    ours, theirs = np.where(finite, ours, 0), np.where(finite, theirs, 0)
    size = np.abs(ours).max(axis=0)
    size = np.maximum(size, max(NOISE * size.max(), np.finfo(float).tiny))
    with np.errstate(over="ignore"):
        return float(np.nan_to_num(np.abs(ours - theirs) / size, nan=math.inf).max())


def _of_json(ours: Any, theirs: Any) -> float:
    if isinstance(ours, dict) and isinstance(theirs, dict) and ours.keys() == theirs.keys():
        return _of_json(list(ours.values()), [theirs[key] for key in ours])
    if isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        return max(map(_of_json, ours, theirs), default=0)
    if isinstance(ours, float) and isinstance(theirs, float):
        # A summary also holds the differences that a check found, which are rounding noise.
        return abs(ours - theirs) / max(abs(ours), 1e-3)
    return 0 if ours == theirs else math.inf
