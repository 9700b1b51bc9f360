"""Factor scores: their weights, and the one record that scores any rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import Array
from eigenflow.stats.factors.correlations import Correlations
from eigenflow.stats.factors.discrepancy import LOWEST_UNIQUENESS
from eigenflow.stats.factors.extraction import Extraction
from eigenflow.stats.factors.fit import implied_matrix
from eigenflow.stats.factors.rotation import Rotation, nearest_orthogonal
from eigenflow.stats.factors.standardiser import Standardiser
from eigenflow.stats.null_draws import matrix_root
from eigenflow.stats.smoothing import ROUNDING
from eigenflow.tables.filling import Imputation
from eigenflow.tables.table import Block, Table


@dataclass(frozen=True, eq=False)
class FactorScorer:
    """All that is needed to score rows, fitted or new."""

    variables: Sequence[str]
    standardiser: Standardiser
    weights: Array  # (variables, factors) for standardised rows
    loadings: Array  # (variables, factors) unrotated; with `uniquenesses` they predict a gap
    uniquenesses: Array  # (variables,) positive

    def score(self, values: Array) -> Array:
        """Score (rows, variables) in their own units, with NaN in gaps. An empty row gets NaN."""
        standard = self.standardiser(values)
        scores = standard @ self.weights
        if len(holed := np.flatnonzero(np.isnan(scores[:, 0]))):
            scores[holed] = self._filled(standard[holed]) @ self.weights
        return scores

    def scores_of(self, table: Table) -> Array:
        return table.map(lambda block: self.score(block.values), 2 * self.weights.shape[1])

    def _filled(self, rows: Array) -> Array:
        """Put in each gap what the model expects there, given the rest of the row."""
        # In units of each variable's own noise, the model is a probabilistic PCA with noise 1.
        noise = np.sqrt(self.uniquenesses)
        axes, sizes, _ = np.linalg.svd(self.loadings / noise[:, None], full_matrices=False)
        model = Imputation(np.zeros_like(noise), noise, axes * sizes / np.hypot(sizes, 1))
        filled = model.fill(Block(slice(None), rows, None)).values
        filled[np.isnan(rows).all(axis=1)] = np.nan
        return filled


def _regression(matrix: Array, rotation: Rotation, uniquenesses: Array) -> Array:
    """Thurstone's: the best linear prediction of each factor."""
    return _inverse_power(matrix, 1) @ rotation.structure


def _bartlett(matrix: Array, rotation: Rotation, uniquenesses: Array) -> Array:
    """Unbiased: weighted least squares on each row."""
    weighted = rotation.pattern / uniquenesses[:, None]
    return np.asarray(np.linalg.solve(rotation.pattern.T @ weighted, weighted.T).T, np.float64)


def _ten_berge(matrix: Array, rotation: Rotation, uniquenesses: Array) -> Array:
    """The best prediction whose scores correlate exactly as the factors do."""
    whiten, root = _inverse_power(matrix, 0.5), matrix_root(rotation.factor_correlations)
    return whiten @ nearest_orthogonal(whiten @ rotation.pattern @ root) @ root


SCORE_WEIGHTS: dict[str, Callable[[Array, Rotation, Array], Array]] = {
    "regression": _regression,
    "bartlett": _bartlett,
    "ten_berge": _ten_berge,
}


def fit_scorer(
    correlations: Correlations, extraction: Extraction, rotation: Rotation, method: str
) -> tuple[FactorScorer, Array]:
    """Return the scorer, and each score's correlation with its factor (its determinacy)."""
    loadings, matrix = extraction.loadings, correlations.matrix
    if extraction.method != "components" and not _compatible(correlations, loadings):
        # The inverse would magnify directions in which the matrix and the model disagree.
        matrix = implied_matrix(loadings, extraction.uniquenesses)
    unique = 1 - np.square(loadings).sum(axis=1)
    unique = np.where(unique > LOWEST_UNIQUENESS / 100, unique, LOWEST_UNIQUENESS)
    weights = SCORE_WEIGHTS[method](matrix, rotation, unique)
    spread = np.sqrt((weights * (matrix @ weights)).sum(axis=0))
    determinacy = np.minimum((weights * rotation.structure).sum(axis=0) / spread, 1)
    floored = np.maximum(extraction.uniquenesses, LOWEST_UNIQUENESS)
    scorer = FactorScorer(
        correlations.variables, correlations.standardiser, weights, loadings, floored
    )
    return scorer, determinacy


def _compatible(correlations: Correlations, loadings: Array) -> bool:
    """Whether any factors could correlate with these variables as the loadings say."""
    residual = correlations.matrix - loadings @ loadings.T
    return correlations.positive_definite and bool(np.linalg.eigvalsh(residual)[0] > 0)


def _inverse_power(matrix: Array, power: float) -> Array:
    eigenvalues, vectors = np.linalg.eigh(matrix)
    kept = eigenvalues > ROUNDING
    inverse: Array = (vectors[:, kept] / eigenvalues[kept] ** power) @ vectors[:, kept].T
    return inverse
