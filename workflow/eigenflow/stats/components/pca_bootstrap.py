"""Bootstrap intervals for eigenvalues and loadings.

A resample changes the covariance matrix and the columns' scales. Its components are found within
the span of the fitted axes, which is exact if those span every variable, and are then corrected
once for what lies outside. So no resample forms a variables × variables matrix of a wide table.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from eigenflow.arrays import Array, Mask
from eigenflow.findings import Finding, joined
from eigenflow.stats.components.fitted import Fitted, lacking_variances, variance_left
from eigenflow.stats.components.pca import PCAFit
from eigenflow.stats.matching import match_columns

LEVEL = 0.95
EXACT_VARIABLES = 32  # Up to here every axis is used.
SPARE_AXES = 8
MOST_COMPONENTS = 30
FEWEST_ROWS = 6  # Of fewer, some resamples are one row repeated.
ROWS_PER_COMPONENT = 4  # A resample repeats rows, and so has fewer components than the table.
SAMPLED_CELLS, LEAST_ROWS, MOST_ROWS = 500_000, 300, 3000
BATCH_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class PCAIntervals:
    """95% intervals for the leading components. They always hold the estimate."""

    resamples: int
    rows: int  # how many were resampled; if fewer than all, the spread is scaled to the full count
    eigenvalues: Array  # (components,)
    eigenvalues_lower: Array
    eigenvalues_upper: Array
    loadings: Array  # (variables, components)
    loadings_lower: Array
    loadings_upper: Array
    distinct: Mask  # (components − 1,) whether each eigenvalue stands apart from the next


def auto_resamples(rows: int, variables: int) -> int:
    if variables > 5000:
        return 50
    cells = rows * variables
    return 1000 if cells <= 1000 else 400 if cells <= 10_000 else 200 if cells <= 100_000 else 100


def bootstrap_components(fitted: Fitted, retained: int, resamples: int, seed: int) -> PCAIntervals:
    """Give intervals for the retained components and the next; of a narrow table, for up to ten."""
    variables = fitted.table.shape[1]
    narrow = variables <= EXACT_VARIABLES
    count = min(max(retained + 1, 10 if narrow else 0), MOST_COMPONENTS)
    fit = fitted.fit.leading(variables if narrow else count + SPARE_AXES)
    count = min(count, fit.n_components, max(fit.n // ROWS_PER_COMPONENT, 1))
    rows = int(np.clip(SAMPLED_CELLS // variables, LEAST_ROWS, MOST_ROWS))
    resampler = _Resampler(fitted, fit, count, rows, seed)
    rows, rng = len(resampler.values), np.random.default_rng(seed)
    loadings = fit.loadings[:, :count]
    logs, splits, squares = [], [], np.zeros_like(loadings)
    batch = max(BATCH_CELLS // (max(rows, variables) * fit.n_components), 1)
    for start in range(0, resamples, batch):
        values, vectors, split = resampler.drawn(rng, min(batch, resamples - start))
        logs.append(np.log(values))
        splits.append(split)
        vectors *= np.sqrt(values)[:, :, None]
        vectors -= resampler.relative_loadings
        squares += np.einsum("dkp,dkp->pk", vectors, vectors)
    free = 1 / (1 / max(fitted.effective_rows - 1, 1) + 1 / resamples)
    deviate = stdtrit(free, (1 + LEVEL) / 2)
    eigenvalues, relative = fit.eigenvalues[:count], resampler.eigenvalues[:count]
    shifts = np.concatenate(logs) - np.log(relative)
    bias, margin = shifts.mean(axis=0), deviate * shifts.std(axis=0)
    reach = deviate * np.sqrt(squares / resamples) * np.sqrt(eigenvalues[0])
    if fitted.has_gaps:
        seen = resampler.seen
        complete_values, complete_loadings = _as_if_complete(fitted, fit, retained, seen)
        bias -= np.log(complete_values[:count] / eigenvalues)
        margin /= np.sqrt(seen @ np.square(fit.eigenvectors[:, :count]))
        reach = np.hypot(
            reach / seen[:, None], deviate * (complete_loadings - fit.loadings)[:, :count]
        )
    bound = np.full_like(loadings, np.inf)
    upper = eigenvalues * np.exp(np.clip(margin - bias, 0, 20))
    if fitted.scaling == "unit" and fit.centred and not fitted.categories:
        bound = np.maximum(np.abs(loadings), 1)  # These loadings are correlations.
        upper = np.minimum(upper, np.maximum(eigenvalues, variables))
    return PCAIntervals(
        resamples=resamples,
        rows=rows,
        eigenvalues=eigenvalues,
        eigenvalues_lower=eigenvalues * np.exp(np.minimum(-bias - margin, 0)),
        # A component that one row carries varies wildly, but cannot be larger than the first.
        eigenvalues_upper=np.minimum(upper, upper[0]),
        loadings=loadings,
        loadings_lower=np.maximum(loadings - reach, -bound),
        loadings_upper=np.minimum(loadings + reach, bound),
        distinct=-np.diff(relative) > np.quantile(np.concatenate(splits), LEVEL, axis=0),
    )


def too_few_rows(rows: int) -> Finding:
    message = f"The components have no intervals, as {rows} rows are too few to resample."
    return Finding("no_intervals", "note", message)


def interval_findings(intervals: PCAIntervals, fitted: Fitted, retained: int) -> list[Finding]:
    breaks = (np.flatnonzero(intervals.distinct) + 1).tolist()
    findings = [
        Finding(
            "indistinct_components",
            "note",
            f"{joined(f'PC{index + 1}' for index in range(start, min(stop, retained + 1)))} "
            f"cannot be told apart with {fitted.fit.n:,} rows, as their eigenvalues are close, so "
            "another sample may swap or mix their axes.",
        )
        for start, stop in zip([0, *breaks], [*breaks, len(intervals.eigenvalues)], strict=True)
        if stop - start > 1 and start < retained
    ]
    if intervals.rows < fitted.fit.n:
        message = (
            f"The intervals of the components come from resampling {intervals.rows:,} rows, "
            f"and are scaled to all {fitted.fit.n:,}."
        )
        findings.append(Finding("pca_bootstrap_sampled", "note", message))
    if fitted.has_gaps:
        message = "The intervals of the components are widened for the gaps, which is approximate."
        findings.append(Finding("pca_bootstrap_filled", "note", message))
    return findings


def _as_if_complete(fitted: Fitted, fit: PCAFit, retained: int, seen: Array) -> tuple[Array, Array]:
    """The eigenvalues and loadings, to first order, if filled cells had noise of their own."""
    lacking = lacking_variances(fit, retained, seen)
    stretch = (1 + lacking / np.where(fit.variances > 0, fit.variances, 1)) ** fitted.scale_power
    parts = (fit.explained_variance + lacking[:, None]) / stretch[:, None]
    return (np.square(fit.eigenvectors) * parts).sum(axis=0), fit.eigenvectors * np.sqrt(parts)


class _Resampler:
    """Works in units where the first eigenvalue is 1, so that no product overflows."""

    def __init__(self, fitted: Fitted, fit: PCAFit, count: int, rows: int, seed: int) -> None:
        sample, first = fitted.sample(rows, seed), fit.eigenvalues[0]
        self.fitted, self.count, self.weights = fitted, count, sample.weights
        self.values, self.seen = sample.values / np.sqrt(first), sample.seen
        self.axes = np.ascontiguousarray(fit.components)
        self.eigenvalues = fit.explained_variance / first
        self.variances = np.where(fit.variances > 0, fit.variances, first) / first
        self.relative_loadings = (self.axes * np.sqrt(self.eigenvalues)[:, None])[:count]
        self.scores = self.values @ self.axes.T
        self.squares = np.square(self.values) if fitted.scale_power else None
        self.shrink = np.sqrt(len(self.values) / fit.n)
        self.exact = fit.n_components == len(self.variances)
        # The typical eigenvalue beyond the axes.
        free = min(fit.n - fit.centred, len(self.variances)) - fit.n_components
        self.outside = variance_left(fit, fit.n_components) / first / max(free, 1)

    def drawn(self, rng: np.random.Generator, draws: int) -> tuple[Array, Array, Array]:
        """Return eigenvalues, axes as rows, and how far each pair would have split from a tie."""
        rows, count = len(self.values), self.count
        picks = rng.integers(rows, size=(draws, rows)) + rows * np.arange(draws)[:, None]
        weights = (
            np.bincount(picks.ravel(), minlength=picks.size).reshape(draws, rows) * self.weights
        )
        # The change of each row's share, as large as resampling every row would make it.
        change = self.shrink * (weights / weights.sum(axis=1)[:, None] - self.weights / rows)
        divisor = self.fitted.fit.n / (self.fitted.fit.n - 1)
        means = change @ self.values * self.fitted.fit.centred
        centres = means @ self.axes.T
        scatter = (self.scores.T * change[:, None]) @ self.scores
        scatter = divisor * (scatter - centres[:, :, None] * centres[:, None])
        scatter += np.diag(self.eigenvalues)
        stretch = self._squared_scales(change, means, divisor)
        metric = (self.axes * stretch[:, None]) @ self.axes.T
        inverse = np.linalg.inv(np.linalg.cholesky(metric))
        values, turns = np.linalg.eigh(inverse @ scatter @ inverse.mT)
        values, turns = self._aligned(np.maximum(values, 1e-30), turns.mT @ inverse)
        scales = np.sqrt(stretch)[:, None]
        vectors = _times(turns, self.axes)
        vectors *= scales
        if not self.exact:
            pulled = _times(_times(turns, self.scores.T) * (divisor * change[:, None]), self.values)
            pulled -= divisor * (turns @ centres[:, :, None]) * means[:, None]
            pulled += _times(turns * self.eigenvalues, self.axes)
            pulled /= scales
            values = self._corrected(values, vectors, pulled)
        return values, vectors, _splits(scatter, metric, self.eigenvalues[:count])

    def _squared_scales(self, change: Array, means: Array, divisor: float) -> Array:
        """Each variable's squared divisor in the resample, over that in the table."""
        fitted, fit, numeric = self.fitted, self.fitted.fit, self.fitted.numeric_count
        stretch = np.ones_like(means)
        if self.squares is not None:
            stretch += divisor * (change @ self.squares - np.square(means)) / self.variances
        per_share = fit.scale[numeric:] / fit.mean[numeric:] * np.sqrt(fit.eigenvalues[0])
        stretch[:, numeric:] = 1 + means[:, numeric:] * per_share
        # A column may be constant in a resample.
        np.maximum(stretch, 1e-6, out=stretch)
        stretch[:, :numeric] **= fitted.scale_power
        return stretch

    def _aligned(self, values: Array, turns: Array) -> tuple[Array, Array]:
        """Put each resample's components in the order, and give them the signs, of the fitted."""
        fitted_axes = np.eye(len(self.axes))[:, : self.count]
        lengths = np.linalg.norm(turns, axis=2, keepdims=True)
        # A direction in which the resample does not vary is no counterpart of any component.
        real = values > 1e-9 * values.max(axis=1, keepdims=True)
        real[:, -self.count :] = True
        order = np.abs(turns[:, :, : self.count] / lengths * real[:, :, None]).argmax(axis=1)
        for draw in np.flatnonzero((np.diff(np.sort(order), axis=1) == 0).any(axis=1)):
            own = np.flatnonzero(real[draw])
            order[draw] = own[match_columns(fitted_axes, turns[draw, own].T).columns]
        turns = np.take_along_axis(turns, order[:, :, None], axis=1)
        turns *= np.where(turns.diagonal(axis1=1, axis2=2) < 0, -1, 1)[:, :, None]
        return np.take_along_axis(values, order, axis=1), turns

    def _corrected(self, values: Array, vectors: Array, pulled: Array) -> Array:
        """Turn the vectors, in place, to the best ones in the plane of each and its residual."""
        pulled -= values[:, :, None] * vectors
        squares = np.einsum("dkp,dkp->dk", pulled, pulled)
        half = np.maximum(values - self.outside, 0) / 2
        gap = np.maximum(half + np.sqrt(np.square(half) + squares), 1e-30)
        pulled /= gap[:, :, None]
        vectors += pulled
        vectors /= np.sqrt(1 + squares / np.square(gap))[:, :, None]
        corrected: Array = values + squares / gap
        return corrected


def _times(stack: Array, matrix: Array) -> Array:
    """stack @ matrix as one product, which is far quicker than one for each layer."""
    return (stack.reshape(-1, stack.shape[2]) @ matrix).reshape(*stack.shape[:2], -1)


def _splits(scatter: Array, metric: Array, eigenvalues: Array) -> Array:
    """The gap that each resample's change would open between two equal neighbours."""
    steps = np.arange(len(eigenvalues))
    moves = scatter[:, steps, steps] - eigenvalues * metric[:, steps, steps]
    level = (eigenvalues[:-1] + eigenvalues[1:]) / 2
    mixing = scatter[:, steps[:-1], steps[1:]] - level * metric[:, steps[:-1], steps[1:]]
    return np.hypot(np.diff(moves, axis=1), 2 * mixing)
