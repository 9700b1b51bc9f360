"""Formats that hold a matrix apart from its labels: .h5ad, Matrix Market, 10x folders and .npz."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import polars as pl

from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, named
from eigenflow.readers.cells import as_text
from eigenflow.readers.limits import Memory

BYTES_PER_STORED_CELL = 12  # its value and its column


@dataclass(frozen=True, eq=False)
class LabelledMatrix:
    values: Any  # a SciPy sparse matrix, or an array
    rows: Sequence[str] | None = None
    columns: Sequence[str] | None = None
    annotations: list[pl.Series] = field(default_factory=list)  # of the rows: Float64 or String
    oriented: bool = False  # whether the format itself says that the rows are observations
    not_analysed: frozenset[int] = frozenset()  # columns that `auto` leaves out
    findings: list[Finding] = field(default_factory=list)


def open_npz(paths: Sequence[Path], memory: Memory) -> LabelledMatrix:
    from scipy.sparse import load_npz

    with ZipFile(paths[0]) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
    memory.check_bytes(size, "The matrix", paths[0].name)
    return LabelledMatrix(load_npz(paths[0]))


def open_matrix_market(paths: Sequence[Path], memory: Memory) -> LabelledMatrix:
    """Read a matrix alone, or with the barcodes and the features of a 10x folder."""
    from scipy.io import mminfo, mmread

    entries = mminfo(paths[0])[2]
    memory.check_bytes(BYTES_PER_STORED_CELL * entries, "The matrix", paths[0].name)
    values = mmread(paths[0], spmatrix=False)
    if len(paths) == 1:
        return LabelledMatrix(values)
    barcodes, features = (
        pl.read_csv(
            path, separator="\t", has_header=False, infer_schema=False, quote_char=None, glob=False
        ).fill_null("")
        for path in paths[1:]
    )
    # A row of features holds an accession, a symbol and a type. Older files have fewer.
    names, others, findings = features.to_series(min(features.width - 1, 1)), np.arange(0), []
    if features.width > 2 and (genes := features.to_series(2) == "Gene Expression").any():
        others = np.flatnonzero(~genes.to_numpy())
    if len(others):
        message = (
            f"Left out {counted(len(others), 'feature')} of the type "
            f"{named(features.to_series(2).gather(others).unique().sort())}, as these are not "
            "genes; data.variables can name them."
        )
        findings.append(Finding("other_features", "note", message))
    return LabelledMatrix(
        values.T,
        barcodes.to_series().to_list(),
        names.to_list(),
        oriented=True,
        not_analysed=frozenset(others.tolist()),
        findings=findings,
    )


def open_h5ad(paths: Sequence[Path], memory: Memory) -> LabelledMatrix:
    """Read X, obs and the names of var, as AnnData's on-disk specification lays them out."""
    try:
        import h5py
    except ImportError as error:
        raise InputError(
            "Reading .h5ad files needs the package h5py.",
            place=paths[0].name,
            remedy="Install it with: pip install 'eigenflow[h5ad]'",
        ) from error
    with h5py.File(paths[0]) as file:
        if not ("X" in file and all(isinstance(file.get(k), h5py.Group) for k in ("obs", "var"))):
            raise InputError(
                "The file lacks X, obs or var, as anndata 0.7 and later write them.",
                place=paths[0].name,
                remedy="Put the values to analyse in X, and save the file again with anndata.",
            )
        values, obs = _h5_matrix(file["X"], memory, paths[0].name), file["obs"]
        rows, columns = (
            _h5_column(frame, frame.attrs["_index"]).cast(pl.String).fill_null("").to_list()
            for frame in (obs, file["var"])
        )
        annotations = [_h5_column(obs, name) for name in obs.attrs["column-order"]]
    return LabelledMatrix(values, rows, columns, annotations, oriented=True)


def _h5_matrix(node: Any, memory: Memory, place: str) -> Any:
    from scipy.sparse import csc_array, csr_array

    if hasattr(node, "dtype"):
        memory.check_bytes(8 * node.size, "The matrix", place)
        return node[()]
    memory.check_bytes(BYTES_PER_STORED_CELL * node["data"].size, "The matrix", place)
    kind: Any = {"csr_matrix": csr_array, "csc_matrix": csc_array}[node.attrs["encoding-type"]]
    parts = tuple(node[part][()] for part in ("data", "indices", "indptr"))
    return kind(parts, shape=tuple(node.attrs["shape"]))


def _h5_column(frame: Any, name: str) -> pl.Series:
    node = frame[name]
    if "categories" in node.attrs:  # as anndata 0.7 wrote them
        return _h5_categories(node, _h5_values(frame[node.attrs["categories"]])).alias(name)
    if hasattr(node, "dtype"):
        return _h5_values(node).alias(name)
    if "codes" in node:
        return _h5_categories(node["codes"], _h5_column(node, "categories")).alias(name)
    return _h5_values(node["values"]).scatter(np.flatnonzero(node["mask"][()]), None).alias(name)


def _h5_categories(codes: Any, levels: pl.Series) -> pl.Series:
    return as_text(levels).gather(pl.Series(codes[()]).cast(pl.Int64).replace(-1, None))


def _h5_values(node: Any) -> pl.Series:
    if node.dtype.kind in "OS":
        return pl.Series(node.asstr()[()].tolist(), dtype=pl.String)
    return pl.Series(node[()]).cast(pl.String if node.dtype.kind == "b" else pl.Float64)


SPARSE_FORMATS: dict[str, Callable[[Sequence[Path], Memory], LabelledMatrix]] = {
    ".h5ad": open_h5ad,
    ".mtx": open_matrix_market,
    ".mtx.gz": open_matrix_market,
    ".npz": open_npz,
}
