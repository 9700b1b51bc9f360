"""A PCA beside the rows that it was fitted to, which is what every diagnostic starts from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenflow.arrays import Array, Indices, Mask
from eigenflow.stats.components.pca import PCAFit, fit_pca, fit_spectrum
from eigenflow.tables.categories import Category
from eigenflow.tables.table import Block, Table


@dataclass(frozen=True, eq=False)
class Sample:
    values: Array  # (rows, variables) centred and scaled
    weights: Array  # (rows,) with a mean of 1
    gaps: Mask | None

    @property
    def seen(self) -> Array:
        """The share of each variable's cells that were observed."""
        gaps = np.zeros(self.values.shape[1]) if self.gaps is None else self.gaps.mean(axis=0)
        return np.maximum(1 - gaps, 1 / len(self.values))


@dataclass(frozen=True, eq=False)
class Fitted:
    fit: PCAFit
    table: Table  # in the units that were fitted, with its gaps filled and marked
    scaling: str  # the rule that gave the numeric variables their scale
    categories: tuple[Category, ...] = ()  # their indicators follow the numeric variables
    has_gaps: bool = False

    @property
    def numeric_count(self) -> int:
        return self.categories[0].start if self.categories else self.table.shape[1]

    @property
    def column_starts(self) -> Indices:
        """Where each of the user's columns begins among the variables."""
        starts = np.array([category.start for category in self.categories], dtype=np.intp)
        return np.concatenate([np.arange(self.numeric_count), starts])

    @property
    def scale_power(self) -> float:
        """The power of a numeric column's spread that its divisor follows."""
        return {"none": 0.0, "pareto": 0.5}.get(self.scaling, 1.0)

    @property
    def effective_rows(self) -> float:
        """Kish's count: as many unweighted rows would be as precise."""
        weights = self.table.weights
        return self.fit.n if weights is None else float(weights.sum() ** 2 / (weights @ weights))

    def standardised(self, block: Block) -> Array:
        values = block.values - self.fit.mean
        values /= self.fit.scale
        return values

    def sample(self, rows: int, seed: int) -> Sample:
        block = self.table.sample(rows, seed).read(slice(None))
        weights = np.ones(len(block.values)) if block.weights is None else block.weights
        return Sample(self.standardised(block), weights, block.gaps)

    def with_spectrum(self, least: int, seed: int) -> Self:
        """Fitted again as `fit_spectrum` does it, unless the axes exhaust the rank."""
        fit = self.fit
        if not variance_left(fit, fit.n_components):
            return self
        center = fit.mean if fit.centred else False
        fit = fit_spectrum(self.table, center=center, scale=fit.scale, least=least, seed=seed)
        return replace(self, fit=fit)

    def with_axes(self, count: int) -> Self:
        """With `count` axes, or as many as there are. The table is fitted again if it must be."""
        fit = self.fit
        if count > fit.n_components and variance_left(fit, fit.n_components):
            center = fit.mean if fit.centred else False
            fit = fit_pca(self.table, center=center, scale=fit.scale, n_components=count)
        return replace(self, fit=fit.leading(count))


def lacking_variances(fit: PCAFit, count: int, seen: Array) -> Array:
    """The variance that each variable lacks, as only the share `seen` of its cells has noise."""
    # A row's scores take up some of its noise, and pass their error on to its filled cells.
    free = max(1 - count / seen.sum(), 0.5)
    return np.asarray((fit.variances - fit.retained_variances(count)) * (1 / seen - 1) / free**2)


def variance_left(fit: PCAFit, count: int) -> float:
    """The variance beyond the first `count` components: exactly 0 if they exhaust the rank."""
    # What the solver left unresolved is a difference of sums, so it may be their rounding.
    unresolved = fit.unresolved_variance * (fit.unresolved_variance > 1e-12 * fit.total_variance)
    return float(fit.eigenvalues[count:].sum()) + unresolved
