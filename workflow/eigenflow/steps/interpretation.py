"""Say what the components mean for the variables, the rows and the annotations."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from eigenflow.arrays import Array
from eigenflow.config import Settings
from eigenflow.findings import Finding, axis_names
from eigenflow.stats.components.associations import Annotation, confounding_findings
from eigenflow.stats.components.fitted import Fitted
from eigenflow.stats.components.interpretation import (
    Associations,
    Interpretation,
    interpret,
    interpret_variables,
    leading_rows,
    row_quality,
)
from eigenflow.stats.components.pca import PCAFit
from eigenflow.steps.shared import Scores, Study, UsedRows, labelled, read_fitted, read_study
from eigenflow.store.columns import Column
from eigenflow.store.store import Store
from eigenflow.tables.paging import assembled

ALL_ROWS = 100_000  # Past this, each table of every row would cost as much as the scores.
LEADING_ROWS = 1000


def run(settings: Settings, store: Store) -> None:
    study, written = read_study(store), store.summary()["pca"]["written"]
    if study.has_rows:
        fitted, scores = read_fitted(store, study), store.read(Scores).values
        weights, used = study.dataset.weights, store.find(UsedRows)
        mean_weight = 1 if weights is None else weights[used.positions if used else ...].mean()
        annotations = [read_annotation(study, name) for name in study.annotations]
        found = interpret(fitted, scores, annotations, mean_weight, settings.seed)
        _write_rows(store, fitted, scores, study.ids, written)
    else:
        found = interpret_variables(store.read(PCAFit))
    store.write(found)
    for name, (label, names, values) in _matrices(found).items():
        store.write_table(f"pca/{name}", _table(label, names, values[:, :written]))
    if found.associations.annotations:
        store.write_table("pca/associations", _association_table(found.associations))
    if found.confounded:
        store.write_table("pca/confounding", pl.DataFrame(found.confounded))
    store.write_findings(confounding_findings(found.confounded))


def annotation_from(column: pl.Series) -> Annotation:
    levels = (
        None if column.dtype.is_numeric() else column.cast(pl.String).drop_nulls().unique().sort()
    )
    return Annotation(
        column.name, _numbers(column, levels), None if levels is None else tuple(levels)
    )


def read_annotation(study: Study, name: str) -> Annotation:
    column = study.annotations[name]
    levels = None if column.dtype.is_numeric() else column.distinct()
    pieces = ([_numbers(piece, levels)] for piece in column.pieces())
    (values,) = assembled(pieces, study.table.shape[0], on_disk=not study.table.in_memory)
    return Annotation(name, values, None if levels is None else tuple(levels))


def _numbers(column: pl.Series, levels: pl.Series | None) -> Array:
    if levels is not None:
        column = column.cast(pl.String).cast(pl.Enum(levels)).to_physical()
    return column.cast(pl.Float64).to_numpy()


def _write_rows(store: Store, fitted: Fitted, scores: Array, ids: Column, written: int) -> None:
    rows = None
    if len(scores) > ALL_ROWS:
        rows = leading_rows(scores[:, :written], fitted.table.weights, LEADING_ROWS)
        message = (
            f"The tables of rows' contributions and cos² list the {LEADING_ROWS:,} rows that "
            "contribute most to each component."
        )
        store.write_findings([Finding("leading_rows_only", "note", message)])
    labels = ids.gather(slice(None) if rows is None else rows)
    for name, values in vars(row_quality(fitted, scores, rows)).items():
        store.write_table(f"pca/row_{name}", _table("id", labels, values[:, :written]))


def _matrices(found: Interpretation) -> dict[str, tuple[str, Sequence[str], Array]]:
    """Each table's name, with the heading of its labels, the labels and the values."""
    tables: dict[str, tuple[str, Sequence[str], Array]] = {
        "contributions": ("variable", found.variables.names, found.contributions)
    }
    for prefix, label, part, fields in (
        ("", "variable", found.variables, ("correlations", "cos2")),
        ("column_", "column", found.columns, ("r2", "contributions")),
        ("category_", "category", found.categories, ("coordinates", "cos2", "v_tests")),
        ("supplementary_", "variable", found.supplementary, ("correlations", "cos2")),
        (
            "supplementary_category_",
            "category",
            found.supplementary_categories,
            ("coordinates", "cos2", "v_tests"),
        ),
    ):
        if part is not None and part.names:
            tables |= {prefix + name: (label, part.names, getattr(part, name)) for name in fields}
    return tables


def _table(label: str, labels: Sequence[str] | pl.Series, values: Array) -> pl.DataFrame:
    return labelled(label, labels, values, "PC").fill_nan(None)


def _association_table(found: Associations) -> pl.DataFrame:
    count = found.r2.shape[1]
    columns = {
        "annotation": [name for name in found.annotations for _ in range(count)],
        "component": axis_names("PC", count) * len(found.annotations),
        **{name: np.ravel(getattr(found, name)) for name in ("r2", "p", "p_adjusted")},
    }
    return pl.DataFrame(columns, nan_to_null=True)
