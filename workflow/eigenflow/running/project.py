"""`eigenflow project`: score the rows of a new file with a stored model."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from eigenflow.arrays import Array, Indices
from eigenflow.config import DataSettings
from eigenflow.config_file import anchored, validated
from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, joined, named, quoted
from eigenflow.readers.dataset import Dataset
from eigenflow.readers.loading import load_new_rows
from eigenflow.sources import source_files
from eigenflow.stages import READING
from eigenflow.stats.components.distances import Verdicts
from eigenflow.stats.preprocessing.domain import check_domain, named_rows
from eigenflow.steps.outliers import verdict_columns
from eigenflow.steps.shared import labelled
from eigenflow.store.atomic import replacing
from eigenflow.store.export import export_table, guarded_text_findings
from eigenflow.store.model import Model, Reading, read_model
from eigenflow.tables.table import Block, Table

SCANNERS = {
    "csv": lambda path: pl.scan_csv(path, infer_schema=False, glob=False),
    "parquet": lambda path: pl.scan_parquet(path, glob=False),
}


@dataclass(frozen=True, eq=False)
class Projection:
    table: pl.DataFrame
    findings: list[Finding]


def project_file(
    results: Path, source: Path, out: Path, changes: Mapping[str, Any] | None = None
) -> Projection:
    """Score `source` and write `out`. `changes` override how the file is read, by dotted key."""
    model = read_model(results)
    table_format = _checked_output(out, source)
    recipe = model.recipe
    levels = {category.name: category.levels for category in recipe.categories}
    loaded = load_new_rows(_settings(model.reading, source, changes or {}), recipe.columns, levels)
    found = project_rows(model, loaded.dataset)
    with replacing(out.resolve()) as draft:
        guarded = export_table(found.table, draft, table_format)
    notes = guarded_text_findings(guarded, "a .parquet file")
    return Projection(found.table, [*loaded.findings, *found.findings, *notes])


def project_rows(model: Model, dataset: Dataset) -> Projection:
    recipe, table, ids = model.recipe, dataset.table(), dataset.ids
    if len({model.numbered_columns, dataset.numbered_columns} - {0}) > 1:
        raise InputError(
            f"The file has {dataset.numbered_columns:,} columns without names, but the fitted one "
            f"had {model.numbered_columns:,}, so they cannot be matched by position.",
            place=dataset.source,
            remedy="Save the same columns in the same order.",
        )
    try:
        check_domain(recipe, table, ids.item)
    except InputError as error:
        remedy = "Correct the value or empty the cell: the model's transform cannot be changed."
        raise InputError(error.cause, error.place, remedy) from None
    verdicts, gaps = _judged(model, recipe.observed(table))
    rows = recipe.filled(table) if gaps.any() else recipe.observed(table)
    parts = [labelled("id", ids, model.pca.scores_of(rows), "PC")]
    if model.factors is not None:
        scores = model.factors.scores_of(recipe.numeric(table))
        parts.append(labelled("id", ids, scores, "F").drop("id").fill_nan(None))
    frame = pl.concat([*parts, verdict_columns(verdicts, recipe.variables)], how="horizontal")
    empty = gaps == len(recipe.variables)
    if empty.any():
        frame = frame.with_columns(pl.when(pl.Series(~empty)).then(pl.exclude("id")))
    flagged = verdicts.flagged & ~empty
    causes = named(frame["top_variable"].filter(flagged).unique(maintain_order=True), 5)
    remarks = [
        ("gaps_filled", (gaps > 0) & ~empty, "Filled gaps from the model in {}: {}."),
        ("empty_rows", empty, "Left the results empty for {} with no value: {}."),
        ("outliers", flagged, "Flagged {} as unlike the fitted ones: {}, chiefly in {}."),
    ]
    findings = [
        Finding(
            code,
            "warning" if code == "outliers" else "note",
            sentence.format(counted(len(at), "row"), named_rows(at, ids.item), causes),
        )
        for code, marked, sentence in remarks
        if len(at := np.flatnonzero(marked))
    ]
    return Projection(frame, findings)


def _judged(model: Model, observed: Table) -> tuple[Verdicts, Indices]:
    """The verdict on each row, and how many of its variables are missing."""

    def judge(block: Block) -> Array:
        gaps = np.isnan(block.values)
        counts = gaps.sum(axis=1) if gaps.any() else np.zeros(len(gaps))
        return np.column_stack([*vars(model.outliers.judge(block)).values(), counts])

    t2, t2_limit, q, q_limit, flagged, top_variable, gaps = observed.map(judge).T
    verdicts = Verdicts(t2, t2_limit, q, q_limit, flagged > 0, top_variable.astype(np.intp))
    return verdicts, gaps.astype(np.intp)


def _settings(reading: Reading, source: Path, changes: Mapping[str, Any]) -> DataSettings:
    if other := next((key for key in changes if key not in READING), None):
        raise InputError(
            f"The setting {quoted(other)} cannot be changed for new rows.",
            remedy=f"Only those that say how the file is read can: {joined(READING)}.",
        )
    return validated(
        anchored({"data": {**asdict(reading), "path": source}, **changes}, [Path()])
    ).data


def _checked_output(out: Path, source: Path) -> str:
    """Return the format of `out`, which may replace an earlier projection and nothing else."""
    table_format, remedy = out.suffix.lower().lstrip("."), "Choose another name with --out."
    if table_format not in SCANNERS:
        raise InputError(f"{quoted(out)} must end in .csv or .parquet.", remedy=remedy)
    inputs = source_files(source, "NEW_DATA")
    if not out.exists():
        return table_format
    if any(map(out.samefile, inputs)):
        raise InputError(f"{quoted(out)} is the file that is to be scored.", remedy=remedy)
    if not (out.is_file() and (out.stat().st_size == 0 or _is_projection(out, table_format))):
        cause = f"{quoted(out)} exists and is not an earlier projection, so it is not replaced."
        raise InputError(cause, remedy=remedy)
    return table_format


def _is_projection(path: Path, table_format: str) -> bool:
    try:
        columns = " ".join(SCANNERS[table_format](path).collect_schema())
    except pl.exceptions.PolarsError:
        return False
    verdicts = " ".join(field.name for field in fields(Verdicts))
    return bool(re.fullmatch(rf"id( PC\d+)+( F\d+)* {verdicts}", columns))
