"""Routes to the SVD of a centred, scaled table. A fast one hands over when it cannot be exact."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import iadd
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenflow.arrays import EPS, Array, Indices
from eigenflow.stats.components.krylov import Lanczos
from eigenflow.tables.centring import Centring
from eigenflow.tables.moments import Moments, column_moments, product_rows
from eigenflow.tables.table import BLOCK_CELLS, Block, Table
from eigenflow.threads import using_cores

ACCURACY = 1e-8  # relative, for each eigenvalue that is reported
RESIDUAL = ACCURACY / 2  # An eigenvalue lies within ‖Cv − λv‖ of λ. Half is left for rounding.
SINGLE_EPS = float(np.finfo(np.float32).eps)
SPARE_AXES = 6
STREAMED_SIDE = 3_000  # Past it, a direct solver's product costs more than many passes over a disk.


@dataclass(frozen=True, eq=False)
class Problem:
    """Decompose (table − mean) × multiplier, each row times the root of its weight."""

    table: Table
    moments: Moments
    centred: bool
    multiplier: Array  # (columns,)
    axes: int  # how many right singular vectors are wanted
    values: int  # how many singular values must be accurate; at least `axes`
    seed: int = 0

    def normal_times(self, thin: Array, scores: Array | None = None) -> Array:
        """Multiply by the columns × columns product without forming it."""
        multiplier = self.multiplier[:, None]
        thin, mean = thin * multiplier, self.moments.mean if self.centred else None
        product = self.table.normal_times(thin, mean, scores)
        if self.centred:
            rest = self.moments.mean_rest
            product -= np.outer(rest, self.table.shape[0] * (rest @ thin))
        return product * multiplier

    def rows(self, block: Block) -> Array:
        return self._standardised(block.values, slice(None), block.weights)

    def columns(self, block: Block) -> Array:
        """The same values for a block of the transposed table."""
        return self._standardised(block.values.T, block.rows, self.table.weights).T

    def _standardised(
        self, values: Array, columns: slice | Indices, weights: Array | None
    ) -> Array:
        mean, rest = self.moments.mean[columns], self.moments.mean_rest[columns]
        multiplier = self.multiplier[columns]
        result: Array = values - (mean if self.centred else 0)
        if self.centred and (np.abs(rest * multiplier) > 16 * EPS).any():
            result -= rest
        result *= multiplier
        if weights is not None:
            result *= np.sqrt(weights)[:, None]
        return result


@dataclass(frozen=True, eq=False)
class Solution:
    singular_values: Array  # (values,) descending
    axes: Array  # (columns, axes)
    scores: Array | None = None  # (rows, axes) where the solver has them anyway


def svd(problem: Problem) -> Solution:
    """LAPACK's SVD of the whole table."""
    whole = problem.rows(problem.table.read(slice(None)))
    _, singular_values, axes = np.linalg.svd(whole, full_matrices=False)
    return Solution(singular_values[: problem.values], axes[: problem.axes].T)


def cross_products(problem: Problem) -> Solution | None:
    """The eigenvectors of the columns × columns product, which the moments already hold."""
    moments = problem.moments
    if moments.cross is None:
        moments = column_moments(problem.table, cross=True)
    assert moments.cross is not None
    product = moments.cross
    if not problem.centred:
        mean = moments.mean / moments.unit
        product = product + problem.table.shape[0] * np.outer(mean, mean)
    factor = problem.multiplier * moments.unit
    return _from_product(product * np.outer(factor, factor), problem, moments.cancellation)


def mixed_precision(problem: Problem) -> Solution | None:
    """Cross-products in float32, made exact along the leading axes and then checked in float64."""
    moments, count = problem.moments, problem.values
    used = problem.multiplier[problem.multiplier > 0]
    if used.min() < 1e-12 or used.max() > 1e12 or not problem.centred:
        return None
    centre = Centring(moments.mean, np.float32)

    def rough_product(block: Block) -> Array:
        values = centre(block.values)
        if block.weights is not None:
            values *= np.sqrt(block.weights, dtype=np.float32)[:, None]
        return np.asarray(values.T @ values, dtype=np.float64)

    with np.errstate(all="ignore"):  # A constant column may be of any size.
        product = problem.table.reduce(rough_product, iadd, product_rows(problem.table) // 2)
        product *= np.outer(problem.multiplier, problem.multiplier)
    if not np.isfinite(product).all():
        return None
    squares, axes = _leading(product.astype(np.float32), count + SPARE_AXES)
    if SINGLE_EPS * squares[0] > 0.01 * squares[count - 1]:
        return None
    axes = np.linalg.qr(axes)[0]
    error = problem.normal_times(axes) - product @ axes
    patch = (error - axes @ (axes.T @ error) / 2) @ axes.T
    squares, axes = _leading(product + patch + patch.T, count)
    scores = np.empty((problem.table.shape[0], count))
    residuals = np.linalg.norm(problem.normal_times(axes, scores) - axes * squares, axis=0)
    if not (residuals <= RESIDUAL * squares).all():
        return None
    return Solution(np.sqrt(squares), axes[:, : problem.axes], scores[:, : problem.axes])


def krylov(problem: Problem) -> Solution | None:
    """Block Lanczos iteration, which needs only products of the table with thin matrices."""
    table = problem.table
    # By then, the iteration has cost several times as much as a direct solver.
    budget = int(max(min(table.shape) / max(table.product_cost, 0.1), 40 * problem.values, 2_000))
    rng, size = np.random.default_rng(problem.seed), table.shape[1]
    search = Lanczos(problem.normal_times, size, RESIDUAL, budget, rng)
    found = search.leading(problem.values)
    if found is None:
        return None
    # The random start leaves a trace on constant columns, which have no part in any axis.
    return Solution(
        np.sqrt(found[0]), found[1][:, : problem.axes] * (problem.multiplier > 0)[:, None]
    )


def blocked_qr(problem: Problem) -> Solution:
    """The SVD of the triangular factor, built up block by block. It squares nothing."""
    return _from_triangle(problem.table, problem.rows, problem)


def gram(problem: Problem) -> Solution | None:
    """For a wide table: the eigenvectors of the rows × rows product."""
    transposed = problem.table.transposed()

    def product(block: Block) -> Array:
        columns = problem.columns(block)
        return columns.T @ columns

    total = transposed.reduce(product, iadd, product_rows(transposed))
    solution = _from_product(total, problem, 1)
    if solution is None:
        return None
    weights = solution.axes / solution.singular_values[: problem.axes]
    axes = transposed.map(lambda block: problem.columns(block) @ weights, product_rows(transposed))
    scores = solution.axes * solution.singular_values[: problem.axes]
    return Solution(
        solution.singular_values, axes, scores if problem.table.weights is None else None
    )


def wide_qr(problem: Problem) -> Solution:
    """Blocked QR of the transposed table."""
    transposed = problem.table.transposed()
    solution = _from_triangle(transposed, problem.columns, problem)
    axes = transposed.map(lambda block: problem.columns(block) @ solution.axes)
    # A small component's axis picks up rounding from the large ones, which this takes out again.
    return replace(solution, axes=np.linalg.qr(axes)[0])


def _leading(product: NDArray[Any], count: int) -> tuple[Array, Array]:
    """The `count` largest eigenvalues of a symmetric matrix, descending, with their vectors."""
    size = len(product)
    if size > 200 and count < size // 8:
        from scipy.linalg import eigh  # Slow to import, and it only pays here.

        with using_cores(1):  # SciPy brings a BLAS of its own, which may be new to the process.
            values, vectors = eigh(product, subset_by_index=(size - count, size - 1))
    else:
        values, vectors = np.linalg.eigh(product)
    return (
        np.asarray(values[::-1][:count], dtype=np.float64),
        np.ascontiguousarray(vectors[:, ::-1][:, :count], dtype=np.float64),
    )


def _from_product(product: Array, problem: Problem, cancellation: float) -> Solution | None:
    squares, vectors = _leading(product, problem.values)
    # The floor stands for the rounding of long sums, which shows when there are few columns.
    if max(len(product), 32) * EPS * cancellation * squares[0] > ACCURACY * squares[-1]:
        return None
    return Solution(np.sqrt(squares), vectors[:, : problem.axes])


def _from_triangle(table: Table, values: Callable[[Block], Array], problem: Problem) -> Solution:
    triangle = table.reduce(
        lambda block: np.linalg.qr(values(block), mode="r"),
        lambda upper, lower: np.linalg.qr(np.vstack([upper, lower]), mode="r"),
        least_rows=2 * product_rows(table),
    )
    _, singular_values, axes = np.linalg.svd(triangle, full_matrices=False)
    return Solution(singular_values[: problem.values], axes[: problem.axes].T)


SOLVERS: dict[str, Callable[[Problem], Solution | None]] = {
    "svd": svd,
    "mixed_precision": mixed_precision,
    "krylov": krylov,
    "cross_products": cross_products,
    "blocked_qr": blocked_qr,
    "gram": gram,
    "wide_qr": wide_qr,
}
SAFE_VERSION = {"cross_products": "blocked_qr", "gram": "wide_qr"}
SAFE_COST = 5  # relative to the direct solver that it stands in for


def solver_for(table: Table, count: int | None) -> str:
    """The solver that should be quickest for `count` components, or for all of them."""
    rows, columns = table.shape
    if rows * columns <= BLOCK_CELLS:
        return "svd"
    if count is not None:
        if _krylov_pays(table, count):
            return "krylov"
        if table.in_memory and rows >= 10 * columns and columns >= 30 * (count + SPARE_AXES):
            return "mixed_precision"
    return _direct(table)


def solve(problem: Problem, solver: str) -> tuple[str, Solution]:
    """Return the first solver that could vouch for its result, and that result."""
    table = problem.table
    direct = solver if solver in SAFE_VERSION else _direct(table)
    iterate = _krylov_pays(table, problem.values, SAFE_COST)
    for name in dict.fromkeys([solver, direct, *["krylov"] * iterate]):
        if (solution := SOLVERS[name](problem)) is not None:
            return name, solution
    return solve(problem, SAFE_VERSION[direct])


def _krylov_pays(table: Table, count: int, against: float = 1) -> bool:
    # A typical spectrum takes 5 × count + 100 products with a vector, and 12 columns of a direct
    # solver's product cost about as much as one of them.
    side = min(table.shape)
    if not table.in_memory and side <= STREAMED_SIDE:
        return False
    return side >= 8 * count and against * side >= 12 * (5 * count + 100) * table.product_cost


def _direct(table: Table) -> str:
    return "cross_products" if table.shape[0] > table.shape[1] else "gram"
