"""The recipe: every preparation of the columns, applied to each block as it is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from eigenflow.arrays import Array, Indices
from eigenflow.tables.categories import Category
from eigenflow.tables.filling import Imputation
from eigenflow.tables.sparse import SparseTable
from eigenflow.tables.table import Table, columns_of
from eigenflow.tables.transforms import TRANSFORMS, RowProfile, keeps_zeros, transformed


@dataclass(frozen=True, eq=False)
class Recipe:
    """Takes a table of `columns` to the table of `variables` that the PCA decomposes."""

    columns: tuple[str, ...]  # what is read, in this order
    kept: Indices  # the positions in `columns` that are analysed, ascending
    variables: tuple[str, ...]  # what comes out: the numeric ones, then each 'column=level'
    scaling: str  # the rule that gave `scale` to the numeric variables, with `auto` resolved
    center: Array | None  # (variables,) for a level, its share of the rows
    scale: Array | None  # (variables,)
    transform: str = "none"
    profile: RowProfile | None = None  # for a transform that works across each row
    categories: tuple[Category, ...] = ()
    imputation: Imputation | None = None  # None if the fitted rows have no gap

    @property
    def method(self) -> Literal["PCA", "FAMD", "MCA"]:
        return "PCA" if not self.categories else "FAMD" if self.numeric_count else "MCA"

    @property
    def numeric_count(self) -> int:
        """How many of `variables`, from the first, are numeric."""
        return len(self.kept) - len(self.categories)

    @cached_property
    def numeric_columns(self) -> Indices:
        """The positions in `columns` of the numeric variables."""
        return self.kept[~np.isin(self.kept, [category.column for category in self.categories])]

    @property
    def transformed_columns(self) -> Indices:
        """The positions in `columns` that the transform reads."""
        return self.numeric_columns if self.profile is None else self.profile.columns

    def observed(self, table: Table) -> Table:
        """Selected, transformed and coded, with NaN in the gaps."""
        if not self.categories:
            return self.numeric(table)
        return _with_values(table, self._coded, self.variables)

    def numeric(self, table: Table) -> Table:
        """The observed table without its categories, as factor analysis takes it."""
        if self.numeric_count == len(self.columns) and self.transform == "none":
            return table
        if isinstance(table, SparseTable) and self._keeps_sparse(table):
            return self._stored_numbers(table)
        return _with_values(table, self._numbers, self.variables[: self.numeric_count])

    def filled(self, table: Table) -> Table:
        """The observed table with its gaps filled."""
        observed = self.observed(table)
        return observed if self.imputation is None else observed.prepared(self.imputation.fill)

    def prepared(self, table: Table) -> Table:
        """The filled table, centred and scaled."""
        return self.filled(table).standardised(self.center, self.scale)

    def trimmed(self) -> "Recipe":
        """The same recipe for a table of just the columns and the levels that it uses."""
        used = np.union1d(self.kept, self.transformed_columns)
        categories = tuple(
            replace(c, column=int(used.searchsorted(c.column)), codes=np.arange(len(c.levels)))
            for c in self.categories
        )
        profile = self.profile
        return replace(
            self,
            columns=tuple(self.columns[at] for at in used.tolist()),
            kept=used.searchsorted(self.kept),
            profile=profile and replace(profile, columns=used.searchsorted(profile.columns)),
            categories=categories,
        )

    def _numbers(self, values: Array) -> Array:
        read = self.transformed_columns
        values = columns_of(values, read)
        if self.transform != "none":
            values = transformed(self.transform, values, self.profile)
        if len(read) == self.numeric_count:
            return values
        return columns_of(values, np.searchsorted(read, self.numeric_columns))

    def _coded(self, values: Array) -> Array:
        coded = np.empty((len(values), len(self.variables)))
        coded[:, : self.numeric_count] = self._numbers(values)
        for category in self.categories:
            coded[:, category.span] = category.indicators(values[:, category.column])
        return coded

    def _keeps_sparse(self, table: SparseTable) -> bool:
        # Across a row, a gap needs a stand-in, which only the dense route finds.
        return keeps_zeros(self.transform) and not (self.profile and table.has_gaps)

    def _stored_numbers(self, table: SparseTable) -> Table:
        """`_numbers` for the stored cells alone."""
        chosen = table.selected(self.numeric_columns, self.variables)
        if self.transform == "none":
            return chosen
        read = np.isin(np.arange(len(self.columns)), self.transformed_columns)
        totals, change = (
            table.times(read[:, None].astype(np.float64))[:, 0],
            TRANSFORMS[self.transform].of_stored,
        )
        assert change is not None
        with np.errstate(all="ignore"):
            return chosen.with_stored(
                lambda part, rows: change(part.data, totals[rows].repeat(np.diff(part.indptr)))
            )


def _with_values(table: Table, change: Callable[[Array], Array], names: Sequence[str]) -> Table:
    return table.prepared(lambda block: replace(block, values=change(block.values)), names)
