"""A correlation or covariance matrix, given in full or as one triangle."""

import numpy as np
import polars as pl

from eigenflow.arrays import Array
from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, named, quoted
from eigenflow.readers.columns import Columns
from eigenflow.readers.dataset import Dataset
from eigenflow.readers.ids import id_column, row_labels
from eigenflow.readers.names import matching
from eigenflow.readers.odd_cells import refuse_strays
from eigenflow.readers.roles import LISTED, UNLISTED

ROUNDING = 1e-6  # between the two triangles, relative to the spreads
_NEED_ROWS = ("exclude_rows", "supplementary", "categorical", "weights", "annotations")


def check_matrix_settings(data: DataSettings) -> None:
    if data.kind == "observations":
        if data.n is not None:
            raise InputError(
                "data.n is the number of observations behind a matrix.",
                remedy="Set data.kind to correlation or covariance, or remove data.n.",
            )
    elif data.n is None:
        raise InputError(
            f"A {data.kind} matrix needs the number of observations behind it.",
            remedy="Set data.n.",
        )
    elif key := next((key for key in _NEED_ROWS if getattr(data, key)), None):
        raise InputError(f"A matrix has no rows, which data.{key} needs.", remedy="Remove it.")


def matrix_dataset(table: Columns, data: DataSettings) -> tuple[Dataset, list[Finding]]:
    names, square, findings = _square(table, data)
    listed = set(matching(data.exclude_columns, names, "data.exclude_columns"))
    asked = names if data.variables == "auto" else matching(data.variables, names, "data.variables")
    variables = [name for name in asked if name not in listed]
    if not variables:
        raise InputError("No variable is left to analyse.", "data.exclude_columns")
    position = {name: at for at, name in enumerate(names)}
    at = [position.pop(name) for name in variables]
    dataset = Dataset(
        source=data.path.name,
        variables=tuple(variables),
        values=np.empty((0, len(variables))),
        ids=pl.Series("id", [], dtype=pl.String),
        annotations=pl.DataFrame(),
        excluded={name: LISTED if name in listed else UNLISTED for name in position},
        matrix=_completed(square[np.ix_(at, at)], variables, data.kind, table.source),
        n=data.n,
    )
    return dataset, findings


def refuse_undeclared_matrix(dataset: Dataset) -> None:
    """A matrix read as rows of observations gives a result that looks right, and is not."""
    values = dataset.values
    if not 2 < len(values) == values.shape[1]:
        return
    labelled = list(dataset.variables) == dataset.ids.to_list()
    correlations = (np.diag(values) == 1).all() and (values % 1 > 0).any()
    symmetric = ((values == values.T) | (np.isnan(values) != np.isnan(values.T))).all()
    if symmetric and (labelled or correlations):
        raise InputError(
            "The table is square and symmetric, like a correlation or covariance matrix.",
            place=dataset.source,
            remedy="Set data.kind to correlation or covariance, and data.n to the number of "
            "observations behind it.",
        )


def _square(table: Columns, data: DataSettings) -> tuple[list[str], Array, list[Finding]]:
    """Return the names and the cells, with the rows in the order of the columns."""
    label = id_column(table, data)
    blank = table.unnamed & table.empty_columns()
    columns = [name for name in table.numeric if name != label and name not in blank]
    labels = row_labels(table, label).to_list() if label else []
    row_of = {name: at for at, name in enumerate(labels)}
    for name in filter(row_of.__contains__, table.texts):
        text = table.texts[name]
        for row in text.str.contains(r"[0-9]\s*[*†a-z]").arg_true().head(1):
            raise InputError(
                f"Column {quoted(name)} holds numbers, but one cell reads {quoted(text[row])}.",
                place=table.place(row),
                remedy="Remove the marks of significance, and any other text, from the cells.",
            )
    shared = [name for name in columns if name in row_of]
    if len(shared) > 1 and len(shared) == min(len(columns), len(labels)):
        refuse_strays(table.rows(np.isin(labels, shared)), shared)
        findings = []
        if others := sorted(set(columns) ^ set(labels)):
            message = f"Not both a row and a column of the matrix, and left out: {named(others)}."
            findings.append(Finding("outside_matrix", "warning", message))
        return shared, table.block(shared)[[row_of[name] for name in shared]], findings
    if len(columns) != len(table):
        raise InputError(
            f"A {data.kind} matrix is square, but this one has {counted(len(table), 'row')} and "
            f"{counted(len(columns), 'column')} of numbers.",
            place=table.source,
            remedy="Give each variable a row and a column, or check data.kind.",
        )
    refuse_strays(table, columns)
    numbered = all(name.lstrip("V(").rstrip(".)").isdecimal() for name in columns)
    return labels if labels and numbered else columns, table.block(columns), []


def _completed(square: Array, names: list[str], kind: str, source: str) -> Array:
    """Mirror a triangle, and check that the result is a matrix of its kind."""
    off = ~np.eye(len(square), dtype=bool)
    for triangle in (np.triu(off), np.tril(off)):
        if not square[triangle].any():  # Some programs fill the other triangle with zeros.
            square = np.where(triangle, square.T, square)
    square = np.where(np.isnan(square), square.T, square)
    if kind == "correlation":
        np.fill_diagonal(square, np.nan_to_num(np.diag(square), nan=1))
    spread = np.sqrt(np.abs(np.diag(square)))
    bound = np.outer(spread, spread)
    faults = {
        "is missing": np.isnan(square),
        "is negative": ~off & (square < 0),
        "is not 1": ~off & (np.abs(square - 1) > ROUNDING) & (kind == "correlation"),
        "differs between the two triangles": np.abs(square - square.T) > ROUNDING * bound,
        "makes a correlation beyond 1": np.abs(square) > (1 + ROUNDING) * bound,
    }
    for fault, cells in faults.items():
        if cells.any():
            row, column = np.argwhere(cells)[0]
            raise InputError(
                f"The {kind} of {quoted(names[row])} with {quoted(names[column])} {fault}.",
                place=source,
                remedy="Correct the matrix, or check data.kind.",
            )
    return np.asarray(square / 2 + square.T / 2)
