"""Find the columns that determine one another exactly, such as a total and its parts."""

from collections.abc import Sequence

import numpy as np

from eigenflow.arrays import Array
from eigenflow.stats.factors.standardiser import Standardiser
from eigenflow.stats.smoothing import ROUNDING
from eigenflow.tables.table import Block, Table

SEARCHED_ROWS = 5_000


def dependent_variables(matrix: Array, names: Sequence[str]) -> tuple[str, ...]:
    """Name those in the matrix's null space. A total weighs most there, so it comes first."""
    eigenvalues, vectors = np.linalg.eigh(matrix)
    weight = np.round(np.linalg.norm(vectors[:, eigenvalues <= ROUNDING], axis=1), 4)
    order = np.argsort(-weight, kind="stable")[: np.count_nonzero(weight)]
    return tuple(names[at] for at in order.tolist())


def dependent_in_rows(table: Table, standardise: Standardiser) -> tuple[str, ...]:
    """Look in evenly spaced complete rows, and confirm on every row that has those columns."""
    rows, columns = table.shape
    values = standardise(table.read(slice(0, None, max(rows // SEARCHED_ROWS, 1))).values)
    complete = values[~np.isnan(values).any(axis=1)]
    if len(complete) <= columns + 1:
        return ()
    centre = complete.mean(axis=0)
    complete -= centre
    covariance = complete.T @ complete / len(complete)
    eigenvalues, vectors = np.linalg.eigh(covariance)
    null = vectors[:, eigenvalues <= ROUNDING]
    used = np.linalg.norm(null, axis=1) > 1e-4
    if not used.any():
        return ()
    # Rare answers can coincide, or be absent, in the rows that were searched.

    def misses(block: Block) -> bool:
        along = (standardise(block.values) - centre)[:, used] @ null[used]
        return bool((np.abs(along) > 1e-3).any())

    return () if table.reduce(misses, max) else dependent_variables(covariance, table.names)
