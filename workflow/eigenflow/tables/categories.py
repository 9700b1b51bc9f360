"""The coding that makes a PCA of categories a FAMD or an MCA: one indicator for each level."""

from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import Array, Indices


@dataclass(frozen=True, eq=False)
class Category:
    """A categorical column, and where its indicators stand among the coded variables."""

    name: str
    column: int  # its position in the recipe's `columns`
    levels: tuple[str, ...]  # those that occur in the fitted rows
    codes: Indices  # (levels,) the number that stands for each in the table, ascending
    start: int  # the position of its first indicator in the recipe's `variables`

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self.levels))

    @property
    def variables(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels]

    def indicators(self, cells: Array) -> Array:
        """Code one column's cells. A gap, or a level that the fit never saw, is NaN throughout."""
        matches = cells[:, None] == self.codes
        coded: Array = matches.astype(np.float64)
        coded[~matches.any(axis=1)] = np.nan
        return coded


def indicator_scale(shares: Array, rows: int) -> Array:
    """The divisors that give a category one unit of variance for each level but one (Pagès)."""
    # The method is defined with the divisor n, and our variances divide by n − 1.
    scale: Array = np.sqrt(shares * rows / (rows - 1))
    return scale
