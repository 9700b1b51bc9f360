from dataclasses import replace

import numpy as np
import pytest
from sklearn import datasets

from eigenflow.stats.components import solvers
from eigenflow.stats.components.krylov import Lanczos
from eigenflow.stats.components.pca import fit_pca, fit_with_scores
from eigenflow.stats.components.solvers import SOLVERS, solver_for
from eigenflow.tables.table import DenseTable
from eigenflow.threads import using_cores
from support import lapack_pca, planted, same_signs, with_spectrum

TABLES = {
    "tall": lambda: planted(3_000, 40),
    "wide": lambda: planted(40, 3_000),
    "square": lambda: planted(150, 150),
    "tall of rank 5": lambda: planted(3_000, 5) @ planted(5, 40, seed=1),
    "wide of rank 5": lambda: planted(40, 5) @ planted(5, 300, seed=1),
    "one column": lambda: planted(50, 1),
    "two rows": lambda: planted(2, 30),
    "graded": lambda: planted(500, 30) * np.logspace(0, -5, 30),
}


def assert_equals_lapack(values, solver, count, *, center=True, scale=False, weights=None):
    table = DenseTable(values, weights=weights)
    eigenvalues, axes, scores = lapack_pca(values, center, scale, weights)
    rank = int((eigenvalues > 1e-22 * eigenvalues[0]).sum())
    kept = min(count or rank, rank)

    fit, free_scores = fit_with_scores(table, center, scale, count, solver=solver)

    assert fit.eigenvalues == pytest.approx(eigenvalues[:kept], rel=1e-8, abs=0)
    assert np.abs(same_signs(fit.eigenvectors, axes[:, :kept]) - axes[:, :kept]).max() < 1e-6
    found = fit.scores_of(table) if free_scores is None else free_scores
    error = found - same_signs(scores[:, :kept], found)
    assert (np.abs(error).max(axis=0) < 1e-5 * np.sqrt(fit.eigenvalues)).all()
    assert fit.total_variance == pytest.approx(eigenvalues.sum(), rel=1e-12, abs=0)
    assert fit.unresolved_variance == pytest.approx(
        eigenvalues[kept:].sum(), abs=1e-12 * eigenvalues[0]
    )
    return fit


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("way", ["plain", "standardised", "weighted", "uncentred"])
def test_every_solver_equals_lapack(solver, name, way):
    values = TABLES[name]()
    values += values.std(axis=0)
    # Each of these would form a matrix of the long side by itself.
    if solver in ("gram", "wide_qr"):
        values = values[:300]
    elif solver in ("cross_products", "blocked_qr", "mixed_precision"):
        values = values[:, :200]
    weights = np.random.default_rng(1).uniform(0.2, 5, len(values)) if way == "weighted" else None
    options = {"center": way != "uncentred", "scale": way == "standardised", "weights": weights}

    for count in (3, None if min(values.shape) < 100 else 20):
        assert_equals_lapack(values, solver, count, **options)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("offset", "unit"), [(1e6, 1), (1e8, 1), (1e12, 1), (3, 1e200), (3, 1e-200)]
)
def test_offsets_and_units_cost_no_accuracy(solver, offset, unit):
    shifted = planted(300, 20) + offset
    expected = lapack_pca(shifted - offset, scale=True)[0]

    fit = fit_pca(DenseTable(shifted * unit), scale=True, n_components=5, solver=solver)

    assert fit.eigenvalues == pytest.approx(expected[:5], rel=1e-8)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_fast_solver_keeps_an_ordinary_table_and_ignores_constant_columns(solver):
    values = np.column_stack([planted(300, 40), np.full(300, 0.1), np.zeros(300)])

    fit = fit_pca(DenseTable(values), scale=True, n_components=4, solver=solver)

    assert fit.solver == solver
    assert fit.eigenvalues == pytest.approx(lapack_pca(values[:, :40], scale=True)[0][:4], rel=1e-8)
    assert np.abs(fit.eigenvectors[40:]).max() < 1e-14


def test_cross_products_hand_over_on_an_ill_conditioned_table_in_any_column_order():
    values = datasets.load_breast_cancer().data
    expected, rng = lapack_pca(values)[0], np.random.default_rng(0)

    for _ in range(100):
        fit = fit_pca(DenseTable(values[:, rng.permutation(30)]), solver="cross_products")

        assert fit.solver == "blocked_qr"
        assert fit.eigenvalues == pytest.approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_rank_allows_for_the_rounding_of_a_total_column(solver):
    values = datasets.load_iris().data + 1000

    fit = fit_pca(DenseTable(np.column_stack([values, values.sum(axis=1)])), solver=solver)

    assert len(fit.eigenvalues) == fit.n_components == 4


SPECTRA = {
    "power law": 1 / np.arange(1, 401),
    "spikes over a flat tail": np.r_[50, 30, 20, np.linspace(1.05, 1, 397)],
    "more copies than a block has vectors": np.r_[9, np.full(19, 5), 4 / np.arange(1, 381)],
    "near copies": np.r_[9, 5 + 1e-9 * np.arange(19)[::-1], 4 / np.arange(1, 381)],
    "all equal": np.ones(400),
    "one that dwarfs the rest": np.r_[1e13, 1 / np.arange(1, 400)],
}


@pytest.mark.parametrize("name", SPECTRA)
def test_krylov_finds_a_known_spectrum(name):
    spectrum = SPECTRA[name]
    values = with_spectrum(500, spectrum)

    fit = fit_pca(DenseTable(values), n_components=24, solver="krylov")

    assert fit.solver == "krylov"
    assert fit.eigenvalues == pytest.approx(spectrum[:24], rel=1e-8)
    assert fit.eigenvectors.T @ fit.eigenvectors == pytest.approx(np.eye(24), abs=1e-12)
    assert (values @ fit.eigenvectors).var(axis=0, ddof=1) == pytest.approx(spectrum[:24], rel=1e-8)


@pytest.mark.parametrize("solver", ["krylov", "mixed_precision"])
def test_a_solver_that_cannot_reach_its_residual_hands_over(solver, monkeypatch):
    monkeypatch.setattr(solvers, "RESIDUAL", 1e-20 if solver == "mixed_precision" else 1e-9)
    monkeypatch.setattr(solvers, "Lanczos", lambda *given: replace(Lanczos(*given), budget=16))

    assert assert_equals_lapack(planted(400, 100), solver, 10).solver == "cross_products"


def test_a_few_components_of_an_ill_conditioned_table_are_iterated_and_not_factored():
    values = planted(600, 400)
    values[:, 0] *= 1e5

    assert assert_equals_lapack(values, "cross_products", 3).solver == "krylov"


@pytest.mark.parametrize(
    ("shape", "count", "expected"),
    [
        ((150, 4), None, "svd"),
        ((1_000_000, 100), 10, "cross_products"),
        ((100_000, 1_000), 10, "mixed_precision"),
        ((100_000, 1_000), None, "cross_products"),
        ((500, 50_000), 10, "gram"),
        ((20_000, 5_000), 20, "krylov"),
        ((20_000, 5_000), 500, "cross_products"),
    ],
)
def test_the_solver_is_chosen_by_shape_and_count(shape, count, expected):
    assert solver_for(DenseTable(np.broadcast_to(0.0, shape)), count) == expected


@pytest.mark.parametrize(("columns", "expected"), [(2_900, "cross_products"), (5_000, "krylov")])
def test_a_table_on_disk_is_iterated_over_only_when_it_is_very_wide(columns, expected):
    table = DenseTable(np.broadcast_to(0.0, (100_000, columns)))
    table.in_memory = False

    assert solver_for(table, 10) == expected


@pytest.mark.parametrize("solver", ["cross_products", "blocked_qr", "krylov", "mixed_precision"])
def test_the_number_of_cores_changes_only_rounding(solver):
    table, fits = DenseTable(planted(12_000, 30)), []

    for count in (1, 3):
        with using_cores(count):
            fits.append(fit_pca(table, n_components=3, solver=solver))

    assert fits[0].eigenvectors == pytest.approx(fits[1].eigenvectors, abs=1e-9)
