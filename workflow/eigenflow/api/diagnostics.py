"""What a PCA's user asks next. Each function takes the result of `eigenflow.pca` and its table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Number, Real
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from eigenflow.api.display import Displayed, Summary
from eigenflow.api.pca import PCAResult
from eigenflow.arrays import Array, Indices, Mask
from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, quoted
from eigenflow.stats.components import interpretation
from eigenflow.stats.components.associations import Annotation, confounding_findings
from eigenflow.stats.components.distances import OutlierModel, Verdicts
from eigenflow.stats.components.fitted import Fitted
from eigenflow.stats.components.outliers import find_outliers, outlier_findings
from eigenflow.stats.components.pca_bootstrap import (
    FEWEST_ROWS,
    PCAIntervals,
    auto_resamples,
    bootstrap_components,
    interval_findings,
    too_few_rows,
)
from eigenflow.stats.components.retention import (
    Retention,
    choose_count,
    retention_findings,
    with_enough,
)
from eigenflow.steps.interpretation import annotation_from
from eigenflow.tables.inputs import as_table, unusable_cell

SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class RetentionResult(Displayed, Retention):
    findings: list[Finding]

    def _summary(self) -> Summary:
        rows = [(name, str(count)) for name, count in self.criteria.items()]
        return Summary(f"Retain {self.count}", ("criterion", "components"), rows, self.findings)


@dataclass(frozen=True, eq=False, repr=False)
class InterpretationResult(Displayed, interpretation.Interpretation):
    row_cos2: Array  # (rows, components)
    row_contributions: Array  # (rows, components) percent
    findings: list[Finding]

    def _summary(self) -> Summary:
        names, tested, rows = self.variables.names, self.associations, []
        for at, shares in enumerate(self.contributions.T[:SHOWN]):
            top = np.argsort(-shares, kind="stable")[:3].tolist()
            linked = np.flatnonzero(tested.p_adjusted[:, at] < 0.05).tolist()
            rows.append(
                (
                    f"PC{at + 1}",
                    ", ".join(f"{names[j]} {shares[j]:.0f}%" for j in top),
                    ", ".join(f"{tested.annotations[j]} {tested.r2[j, at]:.2f}" for j in linked),
                )
            )
        header = ("", "largest contributions", "R² of annotations (adjusted p < 0.05)")
        return Summary("What the components mean", header, rows, self.findings)


@dataclass(frozen=True, eq=False, repr=False)
class OutlierResult(Displayed, Verdicts):
    """The verdicts on the fitted rows, and the model that judges new ones."""

    variables: Sequence[str]
    set_aside: Indices  # the gross outliers, which the model was fitted without
    model: OutlierModel
    findings: list[Finding]

    def judge(self, X: Any) -> Verdicts:
        """Judge new rows, gaps and all. A frame's columns are matched by name."""
        table = as_table(X, like=self.variables)
        if error := unusable_cell(table, gaps_allowed=True):
            raise error
        return self.model.judge(table.read(slice(None)))

    def _summary(self) -> Summary:
        flagged = np.flatnonzero(self.flagged).tolist()
        figures = (self.t2, self.t2_limit, self.q, self.q_limit)
        rows = [
            (str(at), *(f"{of[at]:.4g}" for of in figures), self.variables[self.top_variable[at]])
            for at in flagged[:SHOWN]
        ]
        header = ("row", "T²", "limit", "Q", "limit", "top variable")
        return Summary(f"{counted(len(flagged), 'row')} flagged", header, rows, self.findings)


@dataclass(frozen=True, eq=False, repr=False)
class IntervalResult(Displayed, PCAIntervals):
    findings: list[Finding]

    def _summary(self) -> Summary:
        figures = np.column_stack(
            [self.eigenvalues, self.eigenvalues_lower, self.eigenvalues_upper]
        )
        rows = [(f"PC{at + 1}", *map("{:.4g}".format, row)) for at, row in enumerate(figures)]
        title = f"95% intervals from {counted(self.resamples, 'resample')}"
        return Summary(title, ("", "eigenvalue", "lower", "upper"), rows[:SHOWN], self.findings)


def count_components(
    fit: PCAResult, X: Any, *, weights: Any = None, seed: int = 0
) -> RetentionResult:
    """Count the components that beat a null model, with the other criteria beside it."""
    fitted, retention = chosen_count(beside_table(fit, X, weights)[0], "auto", seed)
    return RetentionResult(**vars(retention), findings=retention_findings(retention, fitted.fit))


def interpret(
    fit: PCAResult, X: Any, annotations: Any = None, *, weights: Any = None, seed: int = 0
) -> InterpretationResult:
    """Give correlations, contributions and cos², and test annotations against the components.

    `annotations` is a data frame, or a dict of columns, with a row for each row of `X`. A column of
    numbers is correlated with the scores, and any other is taken for groups.
    """
    fitted, used = beside_table(fit, X, weights)
    scores = np.asarray(fit.scores) if used.all() else np.asarray(fit.scores)[used]
    annotations = {} if annotations is None else annotations
    if not (isinstance(annotations, Mapping) or hasattr(annotations, "columns")):
        raise InputError("annotations must be a data frame, or a dict of names and columns.")
    names = getattr(annotations, "columns", annotations)
    columns = [as_annotation(str(name), annotations[name], used) for name in names]
    mean_weight = 1.0 if weights is None else float(np.asarray(weights)[used].mean())
    found = interpretation.interpret(fitted, scores, columns, mean_weight, seed)
    rows = interpretation.row_quality(fitted, scores)
    return InterpretationResult(
        **vars(found),
        row_cos2=_in_place(rows.cos2, used),
        row_contributions=_in_place(rows.contributions, used),
        findings=confounding_findings(found.confounded),
    )


def outliers(
    fit: PCAResult,
    X: Any,
    retain: str | float = "auto",
    alpha: float = 0.01,
    *,
    weights: Any = None,
    seed: int = 0,
) -> OutlierResult:
    """Flag rows by Hotelling's T² and by Q, so that a good row is flagged with chance `alpha`.

    `retain` is 'auto', a number of components, or a share of the variance below 1.
    """
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise InputError(f"alpha must lie between 0 and 1, not {alpha!r}.")
    fitted, used = beside_table(fit, X, weights)
    fitted, count = with_retained(fitted, retain, seed)
    found, model = find_outliers(fitted, count, alpha, seed)
    positions = np.flatnonzero(used)
    return OutlierResult(
        **{name: _in_place(values, used) for name, values in vars(found.verdicts).items()},
        variables=fit.variables,
        set_aside=positions[found.set_aside],
        model=model,
        findings=outlier_findings(found, lambda rows: list(map(str, positions[rows]))),
    )


def bootstrap_pca(
    fit: PCAResult,
    X: Any,
    retain: str | float = "auto",
    resamples: str | int = "auto",
    *,
    weights: Any = None,
    seed: int = 0,
) -> IntervalResult:
    """Give 95% intervals for the eigenvalues and loadings of the leading components."""
    if resamples != "auto" and not (isinstance(resamples, Integral) and int(resamples) > 0):
        raise InputError(f"resamples must be 'auto' or a positive integer, not {resamples!r}.")
    if fit.n < FEWEST_ROWS:
        raise InputError(too_few_rows(fit.n).message)
    fitted = beside_table(fit, X, weights)[0].with_spectrum(1, seed)
    count = with_retained(fitted, retain, seed)[1]
    draws = auto_resamples(*fitted.table.shape) if resamples == "auto" else int(resamples)
    found = bootstrap_components(fitted, count, draws, seed)
    return IntervalResult(**vars(found), findings=interval_findings(found, fitted, count))


def beside_table(fit: PCAResult, X: Any, weights: Any) -> tuple[Fitted, Mask]:
    """Check that a fit and a table belong together. Return both, and the rows that were used."""
    table = as_table(X, like=fit.variables, weights=weights)
    first = np.asarray(fit.scores[:, 0])  # On Dask, this is a pass over the table.
    used = ~np.isnan(first)
    remedy = "Pass the table and the weights that were given to eigenflow.pca."
    if table.shape[0] != len(used):
        cause = f"The table has {counted(table.shape[0], 'row')}, but the fit has {len(used):,}."
        raise InputError(cause, remedy=remedy)
    if not used.all():
        table = table.take(np.flatnonzero(used))
    if fit.imputation is not None:
        table = table.prepared(fit.imputation.fill)
    first = first[used] / np.sqrt(fit.eigenvalues[0])
    rows = np.linspace(0, fit.n - 1, 20).astype(np.intp)
    with np.errstate(all="ignore"):
        again = fit.leading(1).scores_of(table.take(rows))[:, 0] / np.sqrt(fit.eigenvalues[0])
    variance = np.average(np.square(first), weights=table.weights) * fit.n / (fit.n - 1)
    if not np.allclose([variance, *again], [1, *first[rows]], rtol=0, atol=1e-4):
        raise InputError("These rows do not give the scores of the fit.", remedy=remedy)
    scaling = "none" if (fit.scale == 1).all() else "unit"
    return Fitted(fit, table, scaling, has_gaps=fit.imputation is not None), used


def _in_place(values: NDArray[Any], used: Mask) -> NDArray[Any]:
    """Put back the rows that had no value."""
    if used.all():
        return values
    blank = {"b": False, "i": -1}.get(values.dtype.kind, np.nan)
    result = np.full((len(used), *values.shape[1:]), blank, values.dtype)
    result[used] = values
    return result


def chosen_count(fitted: Fitted, retain: str | float, seed: int) -> tuple[Fitted, Retention]:
    """Choose from the fit that the workflow starts from, however few components the caller kept."""
    fitted, test = with_enough(fitted.with_spectrum(1, seed), retain, retain == "auto", seed)
    return fitted, choose_count(fitted.fit, retain, test)


def with_retained(fitted: Fitted, retain: str | float, seed: int) -> tuple[Fitted, int]:
    if isinstance(retain, Integral) and 0 < int(retain) <= fitted.fit.n_components:
        return fitted, int(retain)
    if retain != "auto" and not (
        isinstance(retain, Real) and retain > 0 and (retain < 1 or retain % 1 == 0)
    ):
        raise InputError(f"retain must be 'auto', a count, or a share below 1, not {retain!r}.")
    widened, retention = chosen_count(fitted, retain, seed)
    count = retention.count
    return (fitted if count <= fitted.fit.n_components else widened).with_axes(count), count


def as_annotation(name: str, values: Any, used: Mask) -> Annotation:
    if not isinstance(values, pl.Series):
        values = _as_series(values)
    if len(values) != len(used):
        raise InputError(
            f"The annotation {quoted(name)} has {counted(len(values), 'row')}, "
            f"but the table has {len(used):,}."
        )
    if values.dtype.is_float() and values.is_infinite().any():
        raise InputError(f"The annotation {quoted(name)} holds an infinite value.")
    return annotation_from(values.alias(name).filter(used))


def _as_series(values: Any) -> pl.Series:
    """Numbers if every value is one and they are not declared as categories, otherwise text."""
    grouped, cells = getattr(values, "dtype", None) == "category", np.asarray(values, dtype=object)
    # pandas has several marks for a gap.
    gaps = np.asarray(values.isna()) if hasattr(values, "isna") else cells != cells
    filled = [None if gap else cell for cell, gap in zip(cells.tolist(), gaps, strict=True)]
    kinds = set(map(type, filled)) - {type(None)}
    if not grouped and bool not in kinds and all(issubclass(kind, Number) for kind in kinds):
        return pl.Series(np.array(filled, dtype=np.float64))
    return pl.Series([None if cell is None else str(cell) for cell in filled], dtype=pl.String)
