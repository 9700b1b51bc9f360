"""Which rows and columns of a table can be analysed, and why the others cannot."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from eigenflow.arrays import Array, Indices, Mask
from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, named
from eigenflow.stats.preprocessing.domain import RowName, check_domain, named_rows
from eigenflow.tables.moments import Moments, column_moments
from eigenflow.tables.recipe import Recipe
from eigenflow.tables.table import Table
from eigenflow.tables.transforms import RowProfile, keeps_zeros, works_across_rows


class ColumnChoice:
    """The columns that are still in, with a reason and a finding for each that is not."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self.kept: Indices = np.arange(len(names))
        self.excluded: dict[str, str] = {}
        self.findings: list[Finding] = []

    def set_aside(self, columns: Indices, reason: str, code: str) -> None:
        if not len(columns):
            return
        names = self._exclude(columns, reason)
        message = f"Set aside {counted(len(names), 'column')} as {reason}: {named(names)}."
        self.findings.append(Finding(code, "note", message))
        if not len(self.kept):
            raise InputError(
                "No column is left to analyse. " + " ".join(f.message for f in self.findings),
                remedy="Check data.variables: at least one column must hold values that differ.",
            )

    def keep_most_variable(self, columns: Indices, sd: Array, count: int) -> None:
        if count < len(columns):
            others = np.sort(columns[np.argsort(-sd, kind="stable")[count:]])
            self._exclude(others, f"not among the {count:,} most variable")
            message = (
                f"Kept the {count:,} most variable of {counted(len(columns), 'numeric column')} "
                "(preprocess.most_variable)."
            )
            self.findings.append(Finding("most_variable", "note", message))

    def _exclude(self, columns: Indices, reason: str) -> list[str]:
        names = [self.names[at] for at in columns.tolist()]
        self.excluded |= dict.fromkeys(names, reason)
        self.kept = np.setdiff1d(self.kept, columns, assume_unique=True)
        return names


class Selection(ColumnChoice):
    """Narrows a table step by step, and reads it again only after a step that changed it."""

    def __init__(self, table: Table, levels: Mapping[str, Sequence[str]], row_name: RowName):
        super().__init__(table.names)
        self.table = self._whole = table
        self.rows: Indices | None = None  # the positions still in, or None for all
        self._categorical: Mask = np.array([name in levels for name in self.names])
        self._row_name = row_name
        self._transform = "none"
        self._profile: RowProfile | None = None

    @property
    def numeric(self) -> Indices:
        return self.kept[~self._categorical[self.kept]]

    @property
    def categorical(self) -> Indices:
        return self.kept[self._categorical[self.kept]]

    @cached_property
    def raw(self) -> Moments:
        """Of every column as it was read, over the rows that are still in."""
        return column_moments(self.table)

    def recipe(self) -> Recipe:
        """Selects and transforms the numeric columns."""
        variables = tuple(self.names[at] for at in self.numeric.tolist())
        return Recipe(
            self.names, self.numeric, variables, "none", None, None, self._transform, self._profile
        )

    def drop_flat_columns(self, when: str = "") -> None:
        empty = self.raw.count[self.kept] == 0
        self.set_aside(self.kept[empty], f"empty{when}", "empty_columns")
        constant = self.raw.constant[self.kept]
        self.set_aside(self.kept[constant], f"constant{when}", "constant_columns")

    def drop_rows(self, incomplete: bool) -> None:
        """Drop the rows with no value, and with `incomplete` those with any gap."""
        rows, kept = self.table.shape[0], self.kept
        complete = self.raw.count[kept] == rows
        if self.table.weights is None and (complete.all() if incomplete else complete.any()):
            return
        gaps = self.table.count_in_rows(np.isnan, kept)
        empty = gaps == len(kept)
        dropped = gaps > 0 if incomplete else empty
        if not dropped.any():
            return
        if (left := rows - int(dropped.sum())) < 2:
            worst = kept[np.argsort(self.raw.count[kept], kind="stable")[:3]]
            raise InputError(
                f"Dropping the rows with gaps leaves {counted(left, 'row')}, but a PCA needs 2. "
                f"The columns with the most gaps are {named(self.names[at] for at in worst)}.",
                place="preprocess.missing",
                remedy="Set it to impute, or list such columns in data.exclude_columns.",
            )
        self._report(empty, "empty_rows", "with no value in any analysed column")
        self._report(dropped & ~empty, "incomplete_rows", "with gaps (preprocess.missing: drop)")
        self.rows = np.flatnonzero(~dropped) if self.rows is None else self.rows[~dropped]
        self.table = self._whole.take(self.rows)
        del self.raw
        self.drop_flat_columns(" in the rows that are used")

    def transform(self, name: str) -> None:
        if name == "none":
            return
        if len(self.numeric) < (least := 1 + works_across_rows(name)):
            raise InputError(
                f"The {name} transform needs at least {counted(least, 'numeric column')}.",
                place="preprocess.transform",
            )
        if not keeps_zeros(name):
            remedy = "Use one that leaves a zero a zero: log_cpm, log1p or sqrt."
            self.table.require_dense(f"the {name} transform", "preprocess.transform", remedy)
        self._transform = name
        if works_across_rows(name):
            self._profile = RowProfile(self.numeric, self.raw.mean[self.numeric])
        check_domain(self.recipe(), self.table, self._name)

    def numeric_spreads(self) -> Array:
        """The standard deviations after the transform. Columns that it made constant go."""
        if self._transform == "none" or not len(self.numeric):
            return self.raw.sd[self.numeric]
        moments = column_moments(self.recipe().numeric(self.table))
        # Across a row, rounding is relative to the row's size, and not to each value's own.
        constant = moments.constant | (moments.sd < (1e-13 if self._profile else 0))
        reason = f"constant after the {self._transform} transform"
        self.set_aside(self.numeric[constant], reason, "constant_columns")
        return moments.sd[~constant]

    def _name(self, row: int) -> str:
        return self._row_name(row if self.rows is None else int(self.rows[row]))

    def _report(self, dropped: Mask, code: str, reason: str) -> None:
        if len(rows := np.flatnonzero(dropped)):
            message = (
                f"Set aside {len(rows):,} of {len(dropped):,} rows {reason}: "
                f"{named_rows(rows, self._name)}."
            )
            many = len(rows) > len(dropped) / 4
            self.findings.append(Finding(code, "warning" if many else "note", message))
