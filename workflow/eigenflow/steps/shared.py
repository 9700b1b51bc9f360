"""What several steps read or write in the same way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from eigenflow.arrays import Array, Indices
from eigenflow.findings import axis_names
from eigenflow.readers.dataset import Dataset
from eigenflow.stats.components.fitted import Fitted
from eigenflow.stats.components.pca import PCAFit
from eigenflow.store.columns import Column
from eigenflow.store.store import Store
from eigenflow.tables.paging import PerRow, pieces_of, rows_of
from eigenflow.tables.recipe import Recipe
from eigenflow.tables.table import Table


@dataclass(frozen=True, eq=False)
class UsedRows:
    """The rows of the dataset that are analysed. It is stored only if some are not."""

    positions: Indices


@dataclass(frozen=True, eq=False)
class Scores:
    values: Array  # (rows used, components of the delivered PCAFit)


@dataclass(frozen=True, eq=False)
class Study:
    """The rows that are analysed, and the recipe that prepares them."""

    dataset: Dataset  # without its ids and annotations
    recipe: Recipe
    table: Table  # as loaded; pass it to one of the recipe's methods
    ids: Column
    annotations: dict[str, Column]

    @property
    def has_rows(self) -> bool:
        return self.dataset.matrix is None

    @property
    def n(self) -> int:
        return self.dataset.n or self.table.shape[0]

    @property
    def matrix(self) -> Array | None:
        """The given correlations or covariances of the analysed variables, unscaled."""
        matrix, kept = self.dataset.matrix, self.recipe.kept
        return None if matrix is None else matrix[kept][:, kept]


def read_fitted(store: Store, study: Study) -> Fitted:
    """The latest PCA of a study that has rows, beside those rows."""
    recipe = study.recipe
    return Fitted(
        fit=store.read(PCAFit),
        table=recipe.filled(study.table),
        scaling=recipe.scaling,
        categories=recipe.categories,
        has_gaps=recipe.imputation is not None,
    )


def read_study(store: Store) -> Study:
    dataset, used = store.read(Dataset, frames=False), store.find(UsedRows)
    table, positions = read_table(store, dataset), used.positions if used else None
    return Study(
        dataset,
        store.read(Recipe),
        table if positions is None else table.take(positions),
        read_ids(store, positions),
        store.columns(Dataset, "annotations", positions),
    )


def read_table(store: Store, dataset: Dataset) -> Table:
    return dataset.table() if store.spread is None else store.spread(dataset)


def read_ids(store: Store, positions: Indices | None = None) -> Column:
    (ids,) = store.columns(Dataset, "ids", positions).values()
    return ids


def write_row_table(
    store: Store, name: str, ids: Column, columns: Callable[..., pl.DataFrame], *arrays: PerRow
) -> None:
    """Publish each row's id beside the `columns` of its part of the arrays."""

    def piece(rows: slice) -> pl.DataFrame:
        frame = columns(*(rows_of(array, rows) for array in arrays))
        return frame.insert_column(0, ids.gather(rows).alias("id"))

    store.write_table_in_pieces(name, map(piece, pieces_of(*arrays)))


def numbered(values: Array, prefix: str) -> pl.DataFrame:
    """The columns PC1, PC2, ... or F1, F2, ..."""
    columns = axis_names(prefix, values.shape[1])
    return pl.from_numpy(values, schema=columns, orient="row")


def labelled(
    label: str, labels: Sequence[str] | pl.Series, values: Array, prefix: str
) -> pl.DataFrame:
    """A result table: a column of labels, then the numbered ones."""
    return numbered(values, prefix).insert_column(0, pl.Series(label, labels, dtype=pl.String))
