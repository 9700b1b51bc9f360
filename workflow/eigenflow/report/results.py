"""What the report is written from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from eigenflow.arrays import Array
from eigenflow.config import Settings
from eigenflow.figures.gallery import Drawn, Gallery
from eigenflow.findings import Finding, spread
from eigenflow.report.blocks import Picture
from eigenflow.stats.components.interpretation import Interpretation
from eigenflow.stats.components.pca import PCAFit
from eigenflow.stats.factors.solution import FactorSolution
from eigenflow.store.columns import Column
from eigenflow.store.store import Store
from eigenflow.tables.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Results:
    settings: Settings
    store: Store
    source: str  # the name of the data file
    recipe: Recipe
    ids: Column  # of the rows used
    annotations: dict[str, Column]  # of the rows used
    scores: Array | None  # (rows used, components) None for a matrix

    @cached_property
    def summary(self) -> dict[str, Any]:
        return self.store.summary()

    @cached_property
    def findings(self) -> list[Finding]:
        return self.store.findings()

    @cached_property
    def fit(self) -> PCAFit:
        return self.store.read(PCAFit)

    @property
    def retained(self) -> int:
        return int(self.summary["pca"]["retained"])

    @cached_property
    def shares(self) -> Array:
        """Each eigenvalue's part of the total."""
        return self.fit.eigenvalues / self.fit.total_variance

    @property
    def spread(self) -> str:
        return spread(self.fit.centred, bool(self.recipe.categories))

    @property
    def has_rows(self) -> bool:
        return self.scores is not None

    @property
    def is_standardised(self) -> bool:
        return self.fit.centred and (
            self.recipe.scaling == "unit" or self.settings.data.kind == "correlation"
        )

    @cached_property
    def interpretation(self) -> Interpretation:
        return self.store.read(Interpretation)

    @cached_property
    def factors(self) -> FactorSolution | None:
        return self.store.find(FactorSolution)

    @property
    def colour(self) -> str | None:
        """The annotation that colours the figures."""
        return self.store.choices().get("figures.color_by", self.settings.figures.color_by)

    @cached_property
    def gallery(self) -> tuple[Drawn, ...]:
        return self.store.read(Gallery).figures

    def pictures(self, *names: str) -> Iterator[Picture]:
        """Those of these figures that were drawn."""
        for drawn in self.gallery:
            if drawn.name in names:
                svg = self.store.read_file(f"figures/{drawn.name}.svg")
                yield Picture(drawn.title, drawn.caption, drawn.alt, svg)

    def file(self, table: str) -> str:
        return f"{table}.{self.settings.output.tables}"
