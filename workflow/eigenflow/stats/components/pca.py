"""Principal components: the fitted model, and the fit."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenflow.arrays import EPS, Array
from eigenflow.errors import InputError
from eigenflow.findings import Finding, joined, named
from eigenflow.stats.components.solvers import ACCURACY, Problem, Solution, solve, solver_for
from eigenflow.stats.signs import axis_signs
from eigenflow.tables.inputs import unusable_cell
from eigenflow.tables.moments import Moments, column_moments
from eigenflow.tables.table import Table
from eigenflow.threads import cores, using_cores

UNTHREADED_CELLS = 2_000  # BLAS starts no thread below this, so it needs no limit.
LARGE_SIDE = 1_000  # With more rows and more columns than this, a table is large both ways.
LEADING = 24  # the components that are found in such a table, until more are needed
STORED_AXES, STORED_CELLS = 50, 1_000_000
DENSE_CELLS = 25_000_000  # The results for a sparse table may be as large as a dense one of these.


@dataclass(frozen=True, eq=False)
class PCAFit:
    """The axes of a table, with the centre and the scale that they belong to."""

    variables: Sequence[str]
    n: int  # the rows that were fitted
    mean: Array  # (variables,) zeros if the table was not centred
    scale: Array  # (variables,) ones if it was not scaled
    centred: bool
    eigenvalues: Array  # every one that was found; there may be more than there are axes
    eigenvectors: Array  # (variables, components) unit length
    variances: Array  # (variables,) of the centred, scaled columns
    solver: str
    unresolved_variance: float  # that of the components past `eigenvalues`

    @property
    def n_components(self) -> int:
        return int(self.eigenvectors.shape[1])

    @property
    def total_variance(self) -> float:
        return float(self.variances.sum())

    @property
    def explained_variance(self) -> Array:
        return self.eigenvalues[: self.n_components]

    @property
    def explained_variance_ratio(self) -> Array:
        return self.explained_variance / self.total_variance

    @property
    def singular_values(self) -> Array:
        return np.sqrt(self.explained_variance) * math.sqrt(self.n - 1)

    @property
    def loadings(self) -> Array:
        """Each eigenvector times the root of its eigenvalue, as SPSS and psych show them."""
        return self.eigenvectors * np.sqrt(self.explained_variance)

    @property
    def components(self) -> Array:
        """The eigenvectors as rows: the SVD's Vt, and scikit-learn's `components_`."""
        return self.eigenvectors.T

    def leading(self, count: int) -> Self:
        """The same fit with at most `count` axes."""
        return replace(self, eigenvectors=self.eigenvectors[:, :count])

    def scores_of(self, table: Table) -> Array:
        """Project rows that are in the units of the fitted table."""
        return table.times(self.eigenvectors / self.scale[:, None], self.mean)

    def rows_from(self, scores: Array) -> Array:
        """Rebuild rows, in their own units, from their scores on the leading components."""
        rows: Array = scores @ (self.eigenvectors[:, : scores.shape[1]].T * self.scale)
        rows += self.mean
        return rows

    def retained_variances(self, count: int) -> Array:
        """The part of each of `variances` that the first `count` components carry."""
        retained: Array = np.square(self.loadings[:, :count]).sum(axis=1)
        return np.minimum(retained, self.variances)


def fit_pca(
    table: Table,
    *,
    center: bool | Array = True,
    scale: bool | Array = False,
    n_components: int | None = None,
    all_eigenvalues: bool = False,
    solver: str | None = None,
    seed: int = 0,
) -> PCAFit:
    """Fit the leading components of a table without gaps, as far as its numerical rank goes.

    `center` is a switch, or the column means if they are already known. `scale` is a switch for the
    standard deviations, or the divisors themselves. `solver` overrides the choice by shape.
    """
    return fit_with_scores(table, center, scale, n_components, all_eigenvalues, solver, seed)[0]


def fit_spectrum(
    table: Table, *, center: bool | Array, scale: bool | Array, least: int | None, seed: int
) -> PCAFit:
    """Fit what choosing a count starts from, with at least `least` axes, or with all for None.

    That is every eigenvalue, unless the table is large both ways.
    """
    leading = min(table.shape) > LARGE_SIDE
    # All the axes of a wide table would be a second copy of it.
    usual = LEADING if leading else max(STORED_AXES, STORED_CELLS // table.shape[1])
    count = None if least is None else max(least, usual)
    return fit_with_scores(table, center, scale, count, not leading, None, seed)[0]


def fit_with_scores(
    table: Table,
    center: bool | Array,
    scale: bool | Array,
    n_components: int | None,
    all_eigenvalues: bool = False,
    solver: str | None = None,
    seed: int = 0,
) -> tuple[PCAFit, Array | None]:
    """As `fit_pca`, with the scores where the solver gives them for nothing."""
    rows, columns = table.shape
    if rows < 2:
        raise InputError(f"A PCA needs at least 2 rows, but the table has {rows}.")
    count = None if all_eigenvalues else n_components
    if rows * columns > DENSE_CELLS and 8 * (count or rows) > min(rows, columns) > LARGE_SIDE:
        most = min(rows, columns) // 8
        remedy = f"Ask for at most {most:,} (pca.components and pca.retain, or n_components)."
        table.require_dense(f"finding {count or 'all'} components", "", remedy)
    solver = solver or solver_for(table, count)
    with _threads_for(table, solver):
        moments = column_moments(table, cross=solver == "cross_products")
        _refuse_gaps(table, moments)
        centred = center is not False
        divisor = _divisor(moments, scale)
        size = np.hypot(moments.sd, moments.mean * math.sqrt(rows / (rows - 1))) / divisor
        spread = np.where(moments.constant, 0, moments.sd / divisor) if centred else size
        varies = spread > 0
        largest = _largest_spread(spread, table.names)
        most = min(rows - centred, int(np.count_nonzero(spread)))
        axes = min(n_components or most, most)
        # Solvers see a table whose largest spread is 1, so that no product overflows.
        multiplier = varies / (divisor * largest)
        values = most if all_eigenvalues else axes
        problem = Problem(table, moments, centred, multiplier, axes, values, seed)
        solver, solution = solve(problem, solver)
        solution = _within_rank(solution, table, size * varies / largest)
    signs = axis_signs(solution.axes, table.names)
    variances = np.square(spread)
    eigenvalues = np.square(solution.singular_values * (largest / math.sqrt(rows - 1)))
    complete = values == most or len(eigenvalues) < values  # Past the rank there is nothing.
    fit = PCAFit(
        variables=table.names,
        n=rows,
        mean=(moments.mean if center else np.zeros(columns))
        if isinstance(center, bool)
        else center,
        scale=divisor,
        centred=centred,
        eigenvalues=eigenvalues,
        eigenvectors=solution.axes * signs,
        variances=variances,
        solver=solver,
        unresolved_variance=0 if complete else max(float(variances.sum() - eigenvalues.sum()), 0),
    )
    if (scores := solution.scores) is not None:
        scores *= signs * largest
    return fit, scores


def fit_pca_to_matrix(
    matrix: Array, names: Sequence[str], n: int, scale: Array | None = None
) -> PCAFit:
    """Fit the components of a correlation or covariance matrix, its variables over `scale`."""
    scale = np.ones(len(matrix)) if scale is None else scale
    scaled = matrix / scale / scale[:, None]
    eigenvalues, vectors = np.linalg.eigh(scaled)
    rank = min(int((eigenvalues > 16 * len(matrix) * EPS * eigenvalues[-1]).sum()), n - 1)
    axes = vectors[:, ::-1][:, :rank]
    return PCAFit(
        variables=names,
        n=n,
        mean=np.zeros(len(matrix)),
        scale=scale,
        centred=True,
        eigenvalues=eigenvalues[::-1][:rank],
        eigenvectors=axes * axis_signs(axes, names),
        variances=np.diag(scaled).copy(),
        solver="matrix",
        unresolved_variance=0,
    )


def tied_groups(eigenvalues: Array, within: float = ACCURACY) -> list[range]:
    """Split the positions of descending eigenvalues into runs that tie, relatively."""
    breaks = np.flatnonzero(eigenvalues[1:] < eigenvalues[:-1] * (1 - within)) + 1
    return list(map(range, [0, *breaks], [*breaks, len(eigenvalues)]))


def tied_eigenvalue_findings(fit: PCAFit) -> list[Finding]:
    return [
        Finding(
            "tied_eigenvalues",
            "warning",
            f"{joined(f'PC{index + 1}' for index in group)} have the same eigenvalue, so only the "
            "space that they span is determined, and their single axes are arbitrary.",
        )
        for group in tied_groups(fit.eigenvalues)
        if len(group) > 1 and group.start < fit.n_components
    ]


def _threads_for(table: Table, solver: str) -> AbstractContextManager[None]:
    """Hold BLAS to one thread: its idle threads spin after a call, and would slow our own."""
    rows, columns = table.shape
    if rows * columns <= UNTHREADED_CELLS or (min(table.shape) > 1_500 and solver != "krylov"):
        return nullcontext()
    return using_cores(1 if solver == "svd" else cores())


def _refuse_gaps(table: Table, moments: Moments) -> None:
    # With weights, a gap in a light row would hide in the rounding of the count.
    complete = table.weights is None and moments.count.min() == table.shape[0]
    if not (complete and np.isfinite(moments.mean).all()) and (error := unusable_cell(table)):
        raise error


def _divisor(moments: Moments, scale: bool | Array) -> Array:
    if not isinstance(scale, bool):
        return scale
    return np.where(moments.constant, 1.0, moments.sd) if scale else np.ones(len(moments.sd))


def _largest_spread(spread: Array, names: Sequence[str]) -> float:
    largest = float(spread.max())
    if largest == 0:
        raise InputError(f"No column varies: {named(names)}.")
    if not 1e-140 < largest < 1e150:
        raise InputError(
            f"The variance of {named([names[int(spread.argmax())]])} is too "
            f"{'large' if largest > 1 else 'small'} for a floating-point number.",
            remedy="Standardise the columns (preprocess.scale: unit), or change their units.",
        )
    return largest


def _within_rank(solution: Solution, table: Table, size: Array) -> Solution:
    """Drop the components that rounding explains: the solver's own, or that of the values."""
    values, count = solution.singular_values, solution.axes.shape[1]
    rows, columns = table.shape
    # 16 eps covers the 15 digits that spreadsheets and R write.
    noise = size * (max(16 * EPS, table.precision) * math.sqrt(rows))
    own = EPS * values[0] * (math.sqrt(max(rows, columns)) + min(rows, columns))
    if values[-1] > max(own, noise.max()):
        return solution
    floor = np.full(len(values), np.sqrt(np.square(noise).mean()))
    # Along its own axis, a component is not blamed for the noise of columns that it does not use.
    floor[:count] = np.sqrt(np.square(noise) @ np.square(solution.axes))
    real = values > np.maximum(floor, own)
    real[0] = True
    scores = None if solution.scores is None else solution.scores[:, real[:count]]
    return Solution(values[real], solution.axes[:, real[:count]], scores)
