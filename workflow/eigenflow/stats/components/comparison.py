"""Checking a PCA against scikit-learn's, and against its own defining equation."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.decomposition import PCA, TruncatedSVD

from eigenflow.arrays import EPS, Array
from eigenflow.stats.components.agreement import Comparison, Difference
from eigenflow.stats.components.pca import PCAFit, fit_pca
from eigenflow.stats.components.solvers import ACCURACY
from eigenflow.stats.surrogate import table_with_covariance
from eigenflow.tables.paging import rows_of
from eigenflow.tables.table import Block, DenseTable, Table

FULL_CELLS, FULL_SIDE = 1_000_000, 600  # what LAPACK's SVD does in a fraction of a second
SAMPLE_SIDES = (200, 2_500)
SHOWN_ROWS, SHOWN_COMPONENTS = 1_000, 4
AXIS_TOLERANCE = 1e-6
TIE = 1e-6  # Closer eigenvalues do not determine their axes well enough to compare those.


@dataclass(frozen=True, eq=False)
class _Peer:
    name: str
    eigenvalues: Array
    axes: Array  # (columns, components)
    scores: Array  # (rows, components)


def compare_pca(prepared: Table, fit: PCAFit, scores: Array, seed: int) -> Comparison:
    """Check `fit` and its `scores` on the centred, scaled table that they came from."""
    rows, columns = prepared.shape
    if rows * columns <= FULL_CELLS and min(rows, columns) <= FULL_SIDE:
        return _against_peer(prepared, fit, scores)
    sample = _subsample(prepared, rows_of(scores[:, 0], slice(None)), seed)
    refit = fit_pca(sample, center=fit.centred, n_components=fit.n_components, solver=fit.solver)
    comparison = _against_peer(sample, refit, refit.scores_of(sample))
    differences = comparison.differences | _on_all_rows(prepared, fit, scores)
    return replace(comparison, scope="subsample", differences=differences)


def compare_pca_of_matrix(matrix: Array, fit: PCAFit) -> Comparison:
    """Check the components of a covariance matrix on a table that has this covariance."""
    table = DenseTable(table_with_covariance(matrix) / fit.scale)
    comparison = _against_peer(table, fit, table.times(fit.eigenvectors))
    differences = {name: comparison.differences[name] for name in ("eigenvalues", "axes")}
    return replace(comparison, differences=differences, our_scores=None, peer_scores=None)


def _subsample(table: Table, first_scores: Array, seed: int) -> Table:
    """Keep the table's shape, tall or wide, so that the same solver suits it."""
    rows, columns = SAMPLE_SIDES[::-1] if table.shape[0] > table.shape[1] else SAMPLE_SIDES
    # In a table of mostly zeros, chance alone might pick rows and columns that do not vary.
    ends = [first_scores.argmin(), first_scores.argmax()]
    drawn = table.sample_rows(rows, seed)
    sample = table.take(np.union1d(ends, np.setdiff1d(drawn, ends)[: rows - 2]))
    order = np.random.default_rng(seed).permutation(table.shape[1])
    flat = np.equal(*sample.extremes())[order]
    chosen = np.sort(order[np.argsort(flat, kind="stable")][:columns])
    return DenseTable(sample.map(lambda block: block.values[:, chosen]), weights=sample.weights)


def _fit_peer(table: Table, centred: bool) -> _Peer:
    values, (rows, columns) = table.to_array(), table.shape
    if centred and table.weights is None:
        model = PCA(svd_solver="full").fit(values)
        return _Peer("PCA", model.explained_variance_, model.components_.T, model.transform(values))
    # scikit-learn has no row weights, but a weighted PCA is the SVD of rescaled rows.
    if centred:
        values = values - np.average(values, axis=0, weights=table.weights)
    weighted = values if table.weights is None else values * np.sqrt(table.weights)[:, None]
    # A sketch wider than the table spans all of it, so this solver is then exact. It needs two
    # columns, hence the one of zeros.
    size = min(rows, columns)
    model = TruncatedSVD(size, n_iter=0, n_oversamples=size + 10, random_state=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        axes = model.fit(np.pad(weighted, ((0, 0), (0, 1)))).components_[:, :columns].T
    return _Peer("TruncatedSVD", model.singular_values_**2 / (rows - 1), axes, values @ axes)


def _against_peer(table: Table, fit: PCAFit, scores: Array) -> Comparison:
    peer = _fit_peer(table, fit.centred)
    ours, count = fit.eigenvalues, fit.n_components
    theirs = peer.eigenvalues[: len(ours)]
    allowed = _allowed_error(fit, theirs, table.shape)

    # Each of our axes is held against the nearest direction in the space of the tied eigenvalues.
    apart = np.abs(peer.eigenvalues[:, None] - theirs[:count])
    tied = apart <= TIE * theirs[:count] + 10 * allowed[:count]
    mix = (peer.axes.T @ fit.eigenvectors) * tied
    mix /= np.maximum(np.linalg.norm(mix, axis=0), EPS)
    gap = np.where(tied, np.inf, apart).min(axis=0)
    if len(peer.eigenvalues) < table.shape[1]:  # The peer leaves out a wide table's zeros.
        gap = np.minimum(gap, theirs[:count])
    turned = np.linalg.norm(fit.eigenvectors - peer.axes @ mix, axis=0)
    may_turn = AXIS_TOLERANCE + allowed[:count] / gap

    matched, spread = peer.scores @ mix, np.sqrt(theirs[:count])
    moved = np.sqrt(np.square((scores - matched) / spread).mean(axis=0))
    may_move = AXIS_TOLERANCE + (2 * turned * spread[0] + _value_noise(fit)) / spread
    shown = (slice(None, None, -(-len(scores) // SHOWN_ROWS)), slice(SHOWN_COMPONENTS))
    return Comparison(
        peer=peer.name,
        scope="full",
        shape=table.shape,
        differences={
            "eigenvalues": _worst(np.abs(ours - theirs) / theirs, allowed / theirs),
            "axes": _worst(np.maximum(turned, _skew(fit)), may_turn),
            "scores": _worst(moved, may_move),
        },
        our_scores=scores[shown],
        peer_scores=matched[shown],
    )


def _on_all_rows(table: Table, fit: PCAFit, scores: Array) -> dict[str, Difference]:
    """Check what is delivered by C v = λ v, by the trace of C, and by projecting again."""
    axes, eigenvalues, rows = fit.eigenvectors, fit.explained_variance, table.shape[0]
    unit = np.sqrt(eigenvalues[0])

    def summarise(block: Block) -> tuple[Array, ...]:
        weights = np.ones(len(block.values)) if block.weights is None else block.weights
        values = block.values / unit
        projected = values @ axes
        return (
            values.T @ (projected * weights[:, None]),
            weights @ values * fit.centred,
            weights @ np.einsum("ij,ij->i", values, values),
            np.square(projected - rows_of(scores, block.rows) / unit).sum(axis=0),
        )

    if table.has_cheap_products:
        product, sums, squares, moved = _by_products(table, fit, scores, unit)
    else:
        product, sums, squares, moved = table.here().reduce(
            summarise, lambda a, b: tuple(map(np.add, a, b)), least_rows=2 * fit.n_components
        )
    product = (product - np.outer(sums, sums @ axes) / rows) / (rows - 1)
    trace = (squares - sums @ sums / rows) / (rows - 1)
    relative = eigenvalues / eigenvalues[0]
    allowed = _allowed_error(fit, eigenvalues, table.shape) / eigenvalues
    residual = np.linalg.norm(product - axes * relative, axis=0)
    quotient = np.einsum("ij,ij->j", axes, product) / relative
    totals = np.array([fit.total_variance, fit.eigenvalues.sum() + fit.unresolved_variance])
    return {
        "residual": _worst(np.maximum(residual, _skew(fit)), ACCURACY),
        "eigenvalues_on_all_rows": _worst(np.abs(quotient - 1), allowed),
        "total_variance": _worst(
            np.abs(totals / eigenvalues[0] / trace - 1), ACCURACY + (_value_noise(fit) / unit) ** 2
        ),
        "scores_on_all_rows": _worst(
            np.sqrt(moved / rows / relative),
            AXIS_TOLERANCE + _value_noise(fit) / np.sqrt(eigenvalues),
        ),
    }


def _by_products(table: Table, fit: PCAFit, scores: Array, unit: float) -> tuple[Array, ...]:
    """The sums of `_on_all_rows`, without a pass over the blocks."""
    (rows, columns), projected = table.shape, table.times(fit.eigenvectors / unit)
    weights = (np.ones(rows) if table.weights is None else table.weights)[:, None]
    return (
        table.transposed_times(projected * weights) / unit,
        table.transposed_times(weights)[:, 0] / unit * fit.centred,
        weights[:, 0] @ table.row_squares(np.zeros(columns), np.full(columns, unit)),
        np.square(projected - scores / unit).sum(axis=0),
    )


def _allowed_error(fit: PCAFit, eigenvalues: Array, shape: tuple[int, int]) -> Array:
    """The promised accuracy, or the rounding error of LAPACK's own result where that is larger."""
    rounding = 4 * EPS * (np.sqrt(max(shape)) + min(shape))
    allowed: Array = ACCURACY * eigenvalues
    allowed += 2 * rounding * np.sqrt(eigenvalues[0]) * np.sqrt(eigenvalues)
    if fit.solver == "matrix":  # A covariance matrix has squared the table already.
        allowed += rounding * eigenvalues[0]
    # Below the noise of the values, the rank rule drops components that the peer keeps.
    return np.where(eigenvalues < _value_noise(fit) ** 2, _value_noise(fit) ** 2, allowed)


def _value_noise(fit: PCAFit) -> float:
    """How far the rounding of the cells, and of their means, can move a score."""
    size = np.abs(fit.mean) / fit.scale + np.sqrt(fit.variances)
    return float(16 * EPS * np.hypot.reduce(size))


def _skew(fit: PCAFit) -> Array:
    """How far each axis is from unit length, and from right angles with the others."""
    gram = fit.eigenvectors.T @ fit.eigenvectors
    return np.asarray(np.abs(gram - np.eye(len(gram))).max(axis=0))


def _worst(found: Array, allowed: Array | float) -> Difference:
    found, limit = (
        np.nan_to_num(found, nan=np.finfo(float).max),
        np.broadcast_to(allowed, found.shape),
    )
    with np.errstate(over="ignore"):
        worst = int(np.argmax(found / limit))
    return Difference(float(found[worst]), float(limit[worst]), worst)
