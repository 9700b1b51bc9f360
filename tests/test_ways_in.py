"""Every solver, on every kind of table, gives what LAPACK gives."""

import dask
import dask.array as da
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import eigenflow as ef
from eigenflow.errors import InputError
from eigenflow.scratch import spilling_to
from eigenflow.stats.components.pca import fit_pca
from eigenflow.stats.components.solvers import SOLVERS
from eigenflow.tables import paging
from eigenflow.tables.inputs import as_table
from streaming import paged
from support import lapack_pca, planted, same_signs, with_gaps

WAYS_IN = {
    "array": np.asarray,
    "Fortran order": np.asfortranarray,
    "frame": lambda values: pl.from_numpy(values, orient="row"),
    "sparse": sparse.csr_array,
    "stream": paged,
    "Dask": lambda values: da.from_array(values, chunks=(40, -1)),
}


@pytest.fixture(scope="module", autouse=True)
def small_pieces(tmp_path_factory):
    with (
        pytest.MonkeyPatch.context() as patch,
        spilling_to(tmp_path_factory.mktemp("scratch")),
        dask.config.set(scheduler="synchronous"),
    ):
        patch.setattr(paging, "PIECE_BYTES", 500)
        yield


@settings(max_examples=25)
@given(
    rows=st.integers(4, 90),
    columns=st.integers(1, 60),
    count=st.integers(1, 12),
    filled=st.sampled_from([0.1, 0.5, 1]),
    decades=st.sampled_from([0, 1, 3]),
    offset=st.sampled_from([0, 1e3]),
    options=st.tuples(st.booleans(), st.booleans(), st.booleans()),
    seed=st.integers(0, 1_000),
)
def test_all_solvers_and_ways_in_agree(
    rows, columns, count, filled, decades, offset, options, seed
):
    rng, (center, scale, weighted) = np.random.default_rng(seed), options
    stored = rng.random((rows, columns)) < filled
    stored[rng.integers(rows, size=columns), np.arange(columns)] = True
    values = (
        (planted(rows, columns, seed=seed) + offset) * stored * np.logspace(0, decades, columns)
    )
    weights = rng.uniform(0.1, 10, rows) if weighted else None
    eigenvalues, axes, scores = lapack_pca(values, center, scale, weights)
    kept = min(count, int((eigenvalues > 1e-24 * eigenvalues[0]).sum()))
    steps = -np.diff(np.r_[np.inf, eigenvalues, 0])
    apart = np.flatnonzero((np.minimum(steps[1:], steps[:-1]) > 0.01 * eigenvalues)[:kept])

    for convert in WAYS_IN.values():
        table = as_table(convert(values), weights=weights)
        for solver in SOLVERS:
            fit = fit_pca(table, center=center, scale=scale, n_components=count, solver=solver)

            assert fit.eigenvalues == pytest.approx(eigenvalues[:kept], rel=1e-8, abs=0)
            turned = same_signs(fit.eigenvectors[:, apart], axes[:, apart]) - axes[:, apart]
            assert np.abs(turned).max(initial=0) < 1e-6
            moved = same_signs(fit.scores_of(table)[:, apart], scores[:, apart]) - scores[:, apart]
            assert (np.abs(moved) < 1e-5 * np.sqrt(eigenvalues[apart])).all()


def test_the_masked_cells_of_a_dask_array_are_gaps():
    values = np.nan_to_num(with_gaps(planted(200, 5), 0.05), nan=-999)
    expected = ef.pca(np.ma.masked_equal(values, -999))

    found = ef.pca(da.ma.masked_equal(da.from_array(values, chunks=(60, 3)), -999))

    np.testing.assert_allclose(found.eigenvalues, expected.eigenvalues, rtol=1e-9)
    np.testing.assert_allclose(found.scores.compute(), expected.scores, atol=1e-8)


def test_a_dask_array_may_be_of_unknown_size():
    values = planted(200, 6)
    lazy = da.from_array(values, chunks=(60, 3))

    for pick in (lambda X: X[X[:, 0] > X[0, 0]], lambda X: X[:, X[0] > X[0].min()]):
        found, expected = ef.pca(pick(lazy)), ef.pca(pick(values))
        np.testing.assert_allclose(found.scores.compute(), expected.scores, atol=1e-8)


def test_sparse_chunks_are_refused():
    with pytest.raises(InputError, match="sparse"):
        ef.pca(da.from_array(planted(200, 6), chunks=(60, 6)).map_blocks(sparse.csr_matrix))
