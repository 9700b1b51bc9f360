"""`eigenflow.pca`."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from eigenflow.api.display import Displayed, Summary
from eigenflow.arrays import Array, Mask
from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, named
from eigenflow.stats.components.pca import PCAFit, fit_with_scores, tied_eigenvalue_findings
from eigenflow.stats.preprocessing.domain import named_rows
from eigenflow.stats.preprocessing.imputation import fit_imputation, has_gaps, imputation_from
from eigenflow.tables.filling import Imputation
from eigenflow.tables.inputs import as_table, is_lazy, unusable_cell
from eigenflow.tables.moments import column_moments
from eigenflow.tables.table import Table

PEEKED_CELLS = 5_000
SHOWN_COMPONENTS = 10


@dataclass(frozen=True, eq=False, repr=False)
class PCAResult(Displayed, PCAFit):
    """A fit, with the scores of the rows that it was fitted to."""

    scores: Array  # (rows, components) NaN for a row with no value at all
    imputation: Imputation | None = None  # what filled the gaps, if there were any
    gap_findings: tuple[Finding, ...] = ()

    @property
    def findings(self) -> list[Finding]:
        findings = [*self.gap_findings, *tied_eigenvalue_findings(self)]
        flat = np.flatnonzero(self.variances == 0).tolist()
        if constant := [self.variables[at] for at in flat]:
            message = f"Constant or empty columns play no part in any component: {named(constant)}."
            findings.append(Finding("constant_columns", "warning", message))
        return findings

    def project(self, X: Any) -> Array:
        """Return the scores of new rows, gaps and all. A frame's columns are matched by name."""
        table = as_table(X, like=self.variables)
        if is_lazy(X):
            return self._lazy_scores(X)
        with np.errstate(invalid="ignore"):
            scores = self.scores_of(table)
        if len(rows := np.flatnonzero(~np.isfinite(scores[:, 0]))):
            empty = _empty_rows(table)
            fill = (self.imputation or imputation_from(self)).fill
            scores[rows] = self.scores_of(table.take(rows).prepared(fill))
            scores[empty] = np.nan
        return scores

    def _lazy_scores(self, X: Any) -> Array:
        from eigenflow.tables.dask_table import lazily

        scores: Array = lazily(replace(self, scores=np.empty(0)).project, X, self.n_components)
        return scores

    def reconstruct(self, n_components: int | None = None) -> Array:
        """Rebuild the table, in its own units, from the first `n_components` components."""
        count = self.n_components if n_components is None else n_components
        if not 0 <= count <= self.n_components:
            raise InputError(
                f"Cannot reconstruct from {count} components: the fit has {self.n_components}."
            )
        return self.rows_from(self.scores[:, :count])

    def _summary(self) -> Summary:
        title = (
            f"PCA of {counted(self.n, 'row')} and {counted(len(self.variables), 'variable')}: "
            f"{counted(self.n_components, 'component')}"
        )
        shares, rows = self.explained_variance_ratio, []
        for at, eigenvalue in enumerate(self.explained_variance[:SHOWN_COMPONENTS]):
            axis = self.eigenvectors[:, at]
            largest = np.argsort(-np.abs(axis), kind="stable")[:3].tolist()
            entries = ", ".join(f"{self.variables[j]} {axis[j]:+.2f}" for j in largest)
            figures = f"{eigenvalue:.4g}", f"{shares[at]:.1%}", f"{shares[: at + 1].sum():.1%}"
            rows.append((f"PC{at + 1}", *figures, entries))
        header = ("", "eigenvalue", "variance", "cumulative", "largest eigenvector entries")
        return Summary(title, header, rows, self.findings)


def pca(
    X: Any,
    standardize: bool = False,
    center: bool = True,
    n_components: int | None = None,
    *,
    weights: Any = None,
) -> PCAResult:
    """Find the principal components of an array, a data frame or a sparse matrix, left as it is.

    Of a Dask array, the scores are a Dask array too, and nothing of them is computed yet.

    Args:
        X: rows × variables. NaN marks a gap, which regularised iterative PCA fills.
        standardize: divide each column by its standard deviation.
        center: subtract each column's mean. Without it, this is a truncated SVD.
        n_components: how many to keep, at most the numerical rank. None keeps all.
        weights: a relative weight for each row.
    """
    if n_components is not None and not (isinstance(n_components, Integral) and n_components > 0):
        raise InputError(f"n_components must be a positive integer or None, not {n_components!r}.")
    table = as_table(X, weights=weights)
    result = _fitted_anyhow(table, bool(center), bool(standardize), n_components, not is_lazy(X))
    return replace(result, scores=result._lazy_scores(X)) if is_lazy(X) else result


def _fitted_anyhow(
    table: Table, center: bool, standardize: bool, count: int | None, scored: bool
) -> PCAResult:
    options = center, standardize, count, scored
    # The fit notices gaps anyway, so a complete table is not searched for them first.
    if not np.isnan(table.read(slice(PEEKED_CELLS // table.shape[1] + 1)).values).any():
        try:
            return _fitted(table, *options)
        except InputError:
            if unusable_cell(table) is None:
                raise
    return _fitted_with_gaps(table, *options)


def _fitted(
    table: Table, center: bool, standardize: bool, count: int | None, scored: bool
) -> PCAResult:
    fit, scores = fit_with_scores(table, center, standardize, count)
    if scores is None:
        scores = fit.scores_of(table) if scored else np.empty(0)
    return PCAResult(**vars(fit), scores=scores)


def _fitted_with_gaps(
    table: Table, center: bool, standardize: bool, count: int | None, scored: bool
) -> PCAResult:
    empty, findings = _empty_rows(table), []
    if empty.all():
        raise InputError("The table holds no value, only gaps.")
    if len(rows := np.flatnonzero(empty)):
        table = table.take(np.flatnonzero(~empty))
        message = (
            f"Set aside {counted(len(rows), 'row')} with no value, whose scores are NaN: "
            f"{named_rows(rows, str)}, counting from 0."
        )
        findings.append(Finding("empty_rows", "note", message))
    imputation = None
    if has_gaps(table, moments := column_moments(table)):
        imputation, notes = fit_imputation(table, moments)
        table, findings = table.prepared(imputation.fill), findings + notes
    result = _fitted(table, center, standardize, count, scored)
    scores = result.scores
    if len(rows) and scored:
        scores = np.full((len(empty), result.n_components), np.nan)
        scores[~empty] = result.scores
    return replace(result, scores=scores, imputation=imputation, gap_findings=tuple(findings))


def _empty_rows(table: Table) -> Mask:
    """Mark the rows with no value. An infinite cell is refused on the way."""
    columns = np.arange(table.shape[1])
    unusable = table.count_in_rows(lambda values: ~np.isfinite(values), columns)
    if unusable.any() and (error := unusable_cell(table, gaps_allowed=True)):
        raise error
    return np.asarray(unusable == len(columns))
