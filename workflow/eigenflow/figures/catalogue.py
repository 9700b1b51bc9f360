"""Every figure, in reading order. Its function names it, and gives None if it does not apply."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from eigenflow.figures import checks, counts, factors, paths, planes, variables
from eigenflow.figures.gallery import Drawn, Section
from eigenflow.figures.plate import Plate
from eigenflow.figures.results import Components, Factors
from eigenflow.figures.style import styled


@dataclass(frozen=True)
class Entry:
    draw: Callable[[Any], Plate | None]
    section: Section
    title: str

    @property
    def name(self) -> str:
        return self.draw.__name__


FIGURES = {
    Components: (
        Entry(counts.scree, "components", "Scree plot"),
        Entry(planes.scores, "scores", "Scores"),
        Entry(planes.score_pairs, "scores", "Scores on pairs of components"),
        Entry(planes.biplot, "variables", "Biplot"),
        Entry(variables.correlation_circle, "variables", "Correlation circle"),
        Entry(variables.contributions, "variables", "Contributions of the variables"),
        Entry(variables.loading_curves, "variables", "Loadings as curves"),
        Entry(variables.associations, "annotations", "Annotations against components"),
        Entry(checks.outliers, "outliers", "Outlier statistics"),
        Entry(checks.reconstruction, "reconstruction", "Before and after reconstruction"),
        Entry(checks.lost_variance, "reconstruction", "Variance lost per variable"),
        Entry(checks.comparison, "comparison", "Scores against scikit-learn's"),
    ),
    Factors: (
        Entry(counts.factor_retention, "factors", "Number of factors"),
        Entry(factors.factor_pattern, "factors", "Factor pattern"),
        Entry(paths.path_diagram, "factors", "Path diagram"),
        Entry(factors.factor_variances, "factors", "Common and unique variance"),
        Entry(factors.residual_correlations, "factors", "Residual correlations"),
    ),
}
NAMES = [entry.name for entries in FIGURES.values() for entry in entries]


def draw_figures(
    results: Iterable[Components | Factors], names: Collection[str] = NAMES
) -> Iterator[tuple[Drawn, Plate]]:
    """Draw the figures that apply, one at a time."""
    for part in results:
        for entry in FIGURES[type(part)]:
            with styled():
                plate = entry.draw(part) if entry.name in names else None
            if plate is not None:
                yield Drawn(entry.name, entry.section, entry.title, plate.caption, plate.alt), plate
