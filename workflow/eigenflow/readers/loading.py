"""From the `data` settings to a dataset: for a study, or as new rows for a stored model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from eigenflow.arrays import Array, Mask
from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, named, quoted
from eigenflow.readers.annotations import read_annotations
from eigenflow.readers.columns import Columns
from eigenflow.readers.dataset import Dataset
from eigenflow.readers.ids import id_column, id_findings, row_labels
from eigenflow.readers.limits import Memory
from eigenflow.readers.matrix import check_matrix_settings, matrix_dataset, refuse_undeclared_matrix
from eigenflow.readers.metadata import metadata_columns, metadata_findings, missing_code_findings
from eigenflow.readers.names import is_id_name, matching, unknown_name, unmatched
from eigenflow.readers.odd_cells import marker_findings, refuse_strays
from eigenflow.readers.reading import read_columns
from eigenflow.readers.roles import Roles, assign_roles, exclusion_findings
from eigenflow.readers.sparse import read_labelled, sparse_suffix
from eigenflow.readers.texts import (
    category_findings,
    described,
    partly_worded_findings,
    worded_rating_findings,
)
from eigenflow.readers.transposing import transposed
from eigenflow.scratch import can_spill
from eigenflow.sources import source_files
from eigenflow.stages import READING
from eigenflow.tables.paging import assembled, pieces_of


@dataclass(frozen=True, eq=False)
class Loaded:
    dataset: Dataset
    findings: list[Finding]
    choices: dict[str, Any]  # what each `auto` came to, by dotted key


def load(given: DataSettings, memory: Memory) -> Loaded:
    check_matrix_settings(given)
    paths, data = source_files(given.path), given
    if sparse_suffix(paths[0]):
        reading, data = read_labelled(paths, given, memory)
    else:
        in_order = data.kind == "observations" and data.variables_in == "columns"
        reading = read_columns(paths, data, replace(memory, streams=in_order and can_spill()))
    table, findings, choices = reading.columns, reading.findings, reading.choices
    if data.kind != "observations":
        dataset, notes = matrix_dataset(table, data)
        return Loaded(dataset, findings + notes, _of_auto(choices, data))

    label = choices["data.id"] = id_column(table, data)
    table, ids, aside = _observations(table, label, data)
    if data.variables_in == "rows":
        label = None
        others = unmatched(data.exclude_columns, table.names)
        done = set(others) - set(unmatched(others, list(aside)))
        left = tuple(pattern for pattern in data.exclude_columns if pattern not in done)
        data = data.model_copy(update={"exclude_columns": left})
    if data.exclude_rows:
        kept = _rows_not_excluded(ids, data)
        message = f"As data.exclude_rows asks, the analysis leaves out {named(ids.filter(~kept))}."
        findings.append(Finding("rows_excluded", "note", message))
        table, ids = table.rows(kept), ids.filter(kept)
    sheet = None
    if data.annotations is not None:
        if choices["data.id"] is None and data.variables_in == "columns":
            _refuse_unlabelled(table)
        joined = read_annotations(data, table, label, ids, memory)
        sheet, clashes = _without_clashes(joined.columns, table)
        findings, choices = findings + joined.findings + clashes, choices | joined.choices
    weights = None
    if data.weights is not None:
        weights, notes = _weights(table, sheet, ids, data.weights)
        kept, findings = weights > 0, findings + notes
        table, ids, weights = table.rows(kept), ids.filter(kept), weights[kept]
        sheet = sheet and sheet.rows(kept)

    roles = assign_roles(table, sheet, label, data)
    used = [name for name in roles.variables + roles.supplementary if name not in roles.categories]
    for own in filter(None, (table, sheet)):
        refuse_strays(own, used)
        findings += marker_findings(own, used, roles.categories)
    dataset = replace(
        _dataset(table, sheet, roles, ids, data), weights=weights, excluded=aside | roles.excluded
    )
    refuse_undeclared_matrix(dataset)
    declared = {*matching(data.categorical, list(roles.categories)), *data.supplementary}
    findings += exclusion_findings(dataset.excluded) + category_findings(roles.categories, declared)
    if data.id == "auto" and data.variables_in == "columns":
        findings += id_findings(table, label, roles.excluded.keys() - data.exclude_columns)
    if not dataset.levels:
        findings += missing_code_findings(dataset.variables, dataset.values)
    if data.variables == "auto" and not dataset.levels:
        undeclared = table.texts.keys() - declared
        groups = {name: text for name, text in roles.categories.items() if name in undeclared}
        findings += worded_rating_findings(groups) + partly_worded_findings(groups)
        suspects = metadata_columns(dataset.variables, dataset.values)
        findings += metadata_findings(suspects, data.supplementary)
    return Loaded(dataset, findings, _of_auto(choices | {"data.variables": roles.variables}, given))


def load_new_rows(
    data: DataSettings, variables: Sequence[str], levels: Mapping[str, Sequence[str]]
) -> Loaded:
    """Read a model's columns by name from another file, whatever else that holds."""
    how = (key.removeprefix("data.") for key in READING)
    given = {key: data.value(key) for key in ("path", *how)}
    data = DataSettings(**given, variables=tuple(variables), categorical=tuple(levels))
    paths = source_files(data.path, "the new data")
    needed = set(variables) if data.variables_in == "columns" else None
    if sparse_suffix(paths[0]):
        whole = data.model_copy(update={"variables": ("*",)})
        reading, data = read_labelled(paths, whole, Memory.of())
    else:
        reading = read_columns(paths, data, Memory.of(), needed)
    table, findings = reading.columns, reading.findings
    if data.id is not None and data.id not in table.names:
        data = data.model_copy(update={"id": "auto"})
    table, ids, _ = _observations(table, id_column(table, data), data)
    present = set(table.names)
    if absent := [name for name in variables if name not in present]:
        raise InputError(
            f"The model needs {counted(len(absent), 'column')} that the file lacks: "
            f"{named(absent)}.",
            place=table.source,
            remedy="Name them as in the fitted table. One that was not measured may be empty.",
        )
    numeric = [name for name in variables if name not in levels]
    if worded := [name for name in numeric if name in table.texts]:
        raise InputError(f"The model needs numbers in {named(worded)}, not text.", table.source)
    refuse_strays(table, numeric)
    categories = {}
    described_levels = described({own: table.text(own) for own in levels}, data.missing_codes)
    for name, text in described_levels.items():
        categories[name] = replace(text, levels=tuple(levels[name]))
        if unseen := sorted(set(text.levels) - set(levels[name])):
            message = (
                f"The model has not seen {named(unseen)} in column {quoted(name)}, "
                f"so that is a gap in {counted(int(text.cells.is_in(unseen).sum()), 'row')}."
            )
            findings.append(Finding("unseen_level", "warning", message))
    findings += marker_findings(table, numeric, described_levels)
    dataset = _dataset(table, None, Roles(list(variables), [], {}, categories), ids, data)
    return Loaded(dataset, findings, _of_auto(reading.choices, data))


def _dataset(
    table: Columns, sheet: Columns | None, roles: Roles, ids: pl.Series, data: DataSettings
) -> Dataset:
    texts = roles.categories

    def numbers(name: str, rows: slice = slice(None)) -> Array:
        if name in texts:
            return texts[name].codes(rows)
        return (sheet if sheet and name not in table.position else table).numbers(name, rows)

    levels = {name: texts[name].levels for name in roles.variables if name in texts}
    if not levels and table.position.keys() >= set(roles.variables):
        values, sparse = table.block(roles.variables), table.sparse_block(roles.variables)
    else:
        pieces = (
            [np.stack([numbers(name, rows) for name in roles.variables]).T]
            for rows in pieces_of(table.values, table.lines)
        )
        (values,), sparse = assembled(pieces, len(table)), None
    annotations = {
        name: texts[name].cells if name in texts else pl.Series(numbers(name), nan_to_null=True)
        for name in roles.supplementary
    }
    variables = tuple(roles.variables)
    return Dataset(
        data.path.name,
        variables,
        values,
        ids,
        pl.DataFrame(annotations),
        levels,
        sparse=sparse,
        origin=table.origin if set(variables) <= set(table.names) else None,
        numbered_columns=table.numbered,
    )


def _observations(
    table: Columns, label: str | None, data: DataSettings
) -> tuple[Columns, pl.Series, dict[str, str]]:
    """Return a row for each observation, their ids, and the columns that are no observation."""
    if data.variables_in == "rows":
        return transposed(table, label, data)
    return table, row_labels(table, label), {}


def _rows_not_excluded(ids: pl.Series, data: DataSettings) -> Mask:
    listed = ids.is_in(list(data.exclude_rows))
    found = set(ids.filter(listed))
    for name in data.exclude_rows:
        if name not in found:
            raise unknown_name(name, ids.head(10_000).to_list(), "data.exclude_rows", "id")
    if listed.all():
        raise InputError("No row is left to analyse.", "data.exclude_rows")
    return ~listed.to_numpy()


def _refuse_unlabelled(table: Columns) -> None:
    """A join on row numbers would attach annotations to the wrong rows without a sign."""
    for name in filter(is_id_name, table.texts):
        row_labels(table, name)
    raise InputError(
        "The table has no column of ids by which to join data.annotations.",
        place=table.source,
        remedy="Name one in data.id.",
    )


def _without_clashes(sheet: Columns, table: Columns) -> tuple[Columns, list[Finding]]:
    own = set(table.names)
    clashes = [name for name in sheet.names if name in own]
    if not clashes:
        return sheet, []
    message = f"Both tables have {named(clashes)}; what {sheet.source} says there was not used."
    rest = tuple(name for name in sheet.names if name not in own)
    sheet = replace(sheet, names=rest, odd=sheet.odd.filter(~pl.col("name").is_in(clashes)))
    return sheet, [Finding("annotation_clash", "note", message)]


def _weights(
    table: Columns, sheet: Columns | None, ids: pl.Series, name: str
) -> tuple[Array, list[Finding]]:
    """Return each row's weight, with 0 where it has none."""
    own = sheet if sheet and name in sheet.names else table
    if name not in own.names:
        raise unknown_name(name, table.names, "data.weights")
    if name not in own.position:
        raise InputError(f"Column {quoted(name)} holds text, not weights.", "data.weights")
    refuse_strays(own, [name])
    weights = np.nan_to_num(own.numbers(name))
    if (weights < 0).any() or not weights.any():
        row = int(np.argmin(weights))
        raise InputError(
            f"Weights must be positive, but {quoted(name)} is {weights[row]:g} for "
            f"{quoted(ids[row])}.",
            place=own.source,
            remedy="Correct the column, or name another in data.weights.",
        )
    if weights.all():
        return weights, []
    lacking = ids.filter(weights == 0)
    message = (
        f"{counted(len(lacking), 'row was', 'rows were')} set aside because {quoted(name)} is "
        f"zero or missing: {named(lacking)}."
    )
    return weights, [Finding("rows_without_weight", "warning", message)]


def _of_auto(choices: dict[str, Any], data: DataSettings) -> dict[str, Any]:
    return {
        key: value for key, value in choices.items() if data.value(key.partition(".")[2]) == "auto"
    }
