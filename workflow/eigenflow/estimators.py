"""eigenflow's PCA and factor analysis as scikit-learn transformers."""

import warnings
from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from eigenflow.api.factors import FactorResult, factor_analysis
from eigenflow.api.pca import pca
from eigenflow.arrays import Array
from eigenflow.findings import axis_names
from eigenflow.stats.components.likelihood import log_likelihoods, pca_log_likelihoods
from eigenflow.stats.factors.correlations import NotFactorable
from eigenflow.stats.factors.extraction import most_factors
from eigenflow.tables.moments import column_moments
from eigenflow.tables.table import DenseTable, Table


class _Reduction(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    _prefix: str
    components_: Array  # (components, variables)

    @abstractmethod
    def score_samples(self, X: Any) -> Array:
        """Return the log-likelihood of each row's observed cells under the fitted model."""

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log-likelihood. On held-out rows it peaks near the true dimension."""
        return float(self.score_samples(X).mean())

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Return PC1, PC2, ... or F1, F2, ..."""
        count = len(super().get_feature_names_out(input_features))
        return np.array(axis_names(self._prefix, count), dtype=object)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _table(self, X: Any, *, fitting: bool = False) -> Table:
        if not fitting:
            check_is_fitted(self)
        values = validate_data(
            self,
            X,
            reset=fitting,
            dtype=[np.float64, np.float32],
            ensure_all_finite="allow-nan",
            ensure_min_samples=2 if fitting else 1,
        )
        names = getattr(self, "feature_names_in_", None)
        return DenseTable(values, None if names is None else tuple(names))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class PCA(_Reduction):
    """`eigenflow.pca` as a transformer. `result_` holds all that the function returns."""

    _prefix = "PC"

    def __init__(
        self, n_components: int | None = None, *, standardize: bool = False, center: bool = True
    ) -> None:
        self.n_components = n_components
        self.standardize = standardize
        self.center = center

    def fit(self, X: Any, y: Any = None) -> Self:
        table = self._table(X, fitting=True)
        self.result_ = result = pca(table, self.standardize, self.center, self.n_components)
        self.components_, self.n_components_ = result.components, result.n_components
        self.mean_, self.scale_ = result.mean, result.scale
        self.explained_variance_ = result.explained_variance
        self.explained_variance_ratio_ = result.explained_variance_ratio
        self.singular_values_ = result.singular_values
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        # A later step of a pipeline may write into its input.
        return self.fit(X).result_.scores.copy()

    def transform(self, X: Any) -> Array:
        table = self._table(X)
        return self.result_.project(table)

    def inverse_transform(self, X: Any) -> Array:
        """Rebuild rows, in their own units, from their scores."""
        check_is_fitted(self)
        return self.result_.rows_from(check_array(X, ensure_all_finite="allow-nan"))

    def score_samples(self, X: Any) -> Array:
        return pca_log_likelihoods(self._table(X), self.result_)


class FactorAnalysis(_Reduction):
    """`eigenflow.factor_analysis` as a transformer. `result_` holds all that the function returns.

    A search must not stop at one fold or one count, so where the function would refuse, this warns
    and fits as many factors as are identified. With none, `result_` is None. A column that is
    constant in the fitted rows gets no loadings, and is not among those of `result_`.
    """

    _prefix = "F"

    def __init__(
        self,
        n_factors: int | str = "auto",
        *,
        method: str = "auto",
        rotation: str = "oblimin",
        correlation: str = "pearson",
        normalize: bool | str = "auto",
        scores: str = "regression",
        seed: int = 0,
    ) -> None:
        self.n_factors = n_factors
        self.method = method
        self.rotation = rotation
        self.correlation = correlation
        self.normalize = normalize
        self.scores = scores
        self.seed = seed

    def fit(self, X: Any, y: Any = None) -> Self:
        table = self._table(X, fitting=True)
        moments, columns = column_moments(table), table.shape[1]
        self.varying_ = np.flatnonzero(~moments.constant | moments.constant.all())
        self.result_ = result = self._solved(self._varying(table))
        self.mean_, self.scale_ = moments.mean, np.where(moments.constant, 1, moments.sd)
        self.n_factors_ = result.count if result else 0
        self.factor_correlations_ = result.factor_correlations if result else np.eye(0)
        self.components_ = np.zeros((self.n_factors_, columns))
        self.uniquenesses_ = np.ones(columns)
        if result:
            self.components_[:, self.varying_] = result.pattern.T
            self.uniquenesses_[self.varying_] = result.uniquenesses
        return self

    def transform(self, X: Any) -> Array:
        table = self._varying(self._table(X))
        return self.result_.project(table) if self.result_ else np.zeros((table.shape[0], 0))

    def score_samples(self, X: Any) -> Array:
        table, own = self._varying(self._table(X)), self.varying_
        loadings, noise = self.components_.T[own], self.uniquenesses_[own]
        if self.result_:
            loadings, noise = self.result_.scorer.loadings, self.result_.scorer.uniquenesses
        return log_likelihoods(table, self.mean_[own], self.scale_[own], loadings, noise)

    def _varying(self, table: Table) -> Table:
        if len(self.varying_) == table.shape[1]:
            return table
        names = [table.names[at] for at in self.varying_.tolist()]
        return DenseTable(table.to_array()[:, self.varying_], names)

    def _solved(self, table: Table) -> FactorResult | None:
        options, columns = self.get_params(), table.shape[1]
        most = columns if self.method == "components" else most_factors(columns)
        if isinstance(self.n_factors, Integral) and int(self.n_factors) > most > 0:
            warnings.warn(
                f"{columns} variables identify no more factors than {most}.", stacklevel=3
            )
            options["n_factors"] = most
        try:
            return factor_analysis(table, **options)
        except NotFactorable as error:
            warnings.warn(f"No factor was extracted. {error.cause}", stacklevel=3)
            return None
