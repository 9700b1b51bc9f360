"""What the figures are drawn from, whether a step or a Python function gathered it."""

from collections.abc import Callable
from dataclasses import dataclass

from eigenflow.arrays import Array
from eigenflow.findings import percent, spread
from eigenflow.stats.components.agreement import Comparison
from eigenflow.stats.components.associations import Annotation
from eigenflow.stats.components.interpretation import Interpretation
from eigenflow.stats.components.outliers import Outliers
from eigenflow.stats.components.pca import PCAFit
from eigenflow.stats.components.pca_bootstrap import PCAIntervals
from eigenflow.stats.components.retention import NullTest
from eigenflow.stats.factors.bootstrap import FactorIntervals
from eigenflow.stats.factors.correlations import Correlations
from eigenflow.stats.factors.retention import FactorRetention
from eigenflow.stats.factors.solution import FactorSolution
from eigenflow.tables.table import Table

MOST_COMPONENTS = 4  # side by side


@dataclass(frozen=True, eq=False)
class Rows:
    scores: Array  # (rows, components)
    id_of: Callable[[int], str]
    table: Table  # in the units that were fitted, with its gaps filled and marked
    colouring: Annotation | None = None


@dataclass(frozen=True, eq=False)
class Components:
    fit: PCAFit
    retained: int
    interpretation: Interpretation
    rows: Rows | None = None  # None for a matrix
    test: NullTest | None = None
    intervals: PCAIntervals | None = None
    outliers: Outliers | None = None
    comparison: Comparison | None = None
    seed: int = 0

    @property
    def numeric_count(self) -> int:
        """How many of the fit's variables, from the first, are not levels of categories."""
        levels = self.interpretation.categories
        return len(self.fit.variables) - (len(levels.names) if levels else 0)

    @property
    def spread(self) -> str:
        return spread(self.fit.centred, self.interpretation.categories is not None)

    def shown(self, least: int = 2) -> int:
        """How many components to draw: those retained, within bounds."""
        return min(max(self.retained, least), MOST_COMPONENTS, self.fit.n_components)

    def axis_label(self, component: int) -> str:
        share = max(self.fit.explained_variance_ratio[component], 1e-9)  # None is exactly 0.
        return f"PC{component + 1} ({percent(share)})"


@dataclass(frozen=True, eq=False)
class Factors:
    correlations: Correlations
    retention: FactorRetention | None = None
    solution: FactorSolution | None = None  # None if there is no common factor
    intervals: FactorIntervals | None = None
