"""How a table's rows stand in its Parquet parts."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from eigenflow.arrays import Indices, Mask

PARQUET = (".parquet", ".pq")


@dataclass(frozen=True, eq=False)
class Origin:
    rows: tuple[int, ...]  # of each part
    mark: str | None  # the decimal mark of numbers that are stored as text
    codes: tuple[str, ...]  # data.missing_codes
    # The rows that were left out, ascending, counted through all the parts.
    removed: Indices = field(default_factory=lambda: np.empty(0, np.intp))

    def keeping(self, kept: Mask) -> Self:
        present = np.delete(np.arange(sum(self.rows)), self.removed)
        return replace(self, removed=np.union1d(self.removed, present[~kept]))
