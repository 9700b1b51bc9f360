from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from eigenflow.config import Settings
from eigenflow.errors import CheckError
from eigenflow.stats.components.comparison import compare_pca, compare_pca_of_matrix
from eigenflow.stats.components.pca import PCAFit, fit_pca, fit_pca_to_matrix
from eigenflow.steps import compare
from eigenflow.steps.shared import Scores
from eigenflow.tables.table import DenseTable
from support import bundled, planted, run_steps


def check(values, weights=None, center=True, scale=True, corrupt=None):
    table = DenseTable(values, weights=weights)
    fit = fit_pca(table, center=center, scale=scale, n_components=10, all_eigenvalues=True)
    scores = fit.scores_of(table)
    prepared = DenseTable((values - fit.mean) / fit.scale, weights=weights)
    return compare_pca(prepared, *(corrupt(fit, scores) if corrupt else (fit, scores)), seed=0)


def with_total(values):
    return np.column_stack([values, values.sum(axis=1)])


def ring(rows):
    angle = np.linspace(0, 2 * np.pi, rows, endpoint=False)
    return np.column_stack([np.cos(angle), np.sin(angle), 0.3 * np.cos(2 * angle)])


TABLES = {
    "ordinary": lambda rows: planted(rows, 12),
    "tied": ring,
    "offset": lambda rows: planted(rows, 12) + 1e11,
    "dependent": lambda rows: with_total(planted(rows, 11).round(2) + 1000),
    "graded": lambda rows: planted(rows, 12) * np.logspace(0, -9, 12),
    "one column": lambda rows: planted(rows, 1),
}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("rows", [40, 100_000])
@pytest.mark.parametrize(("center", "scale"), [(True, True), (True, False), (False, False)])
def test_a_right_result_agrees(kind, rows, center, scale):
    assert check(TABLES[kind](rows), center=center, scale=scale).failed == {}


@pytest.mark.parametrize("shape", [(2, 5), (8, 30), (60, 20_000), (100_000, 12)])
def test_a_weighted_result_agrees(shape):
    weights = np.random.default_rng(0).uniform(0.1, 5, shape[0])
    assert check(planted(*shape), weights).failed == {}


def turned(fit, scores):
    turn = np.eye(fit.n_components)
    turn[:2, :2] = [[np.cos(1e-4), -np.sin(1e-4)], [np.sin(1e-4), np.cos(1e-4)]]
    return replace(fit, eigenvectors=fit.eigenvectors @ turn), scores @ turn


def one_score_off(fit, scores):
    scores[len(scores) // 2, 1] += 0.1
    return fit, scores


CORRUPTIONS = {
    "divisor n": lambda fit, s: (replace(fit, eigenvalues=fit.eigenvalues * (1 - 1 / fit.n)), s),
    "turned axes": turned,
    "one score": one_score_off,
    "flipped scores": lambda fit, scores: (fit, -scores),
    "shifted scores": lambda fit, scores: (fit, scores + 0.01),
    "no scores": lambda fit, scores: (fit, scores * np.nan),
    "first component lost": lambda fit, scores: (
        replace(fit, eigenvalues=fit.eigenvalues[1:], eigenvectors=fit.eigenvectors[:, 1:]),
        scores[:, 1:],
    ),
}


@pytest.mark.parametrize("corruption", CORRUPTIONS)
@pytest.mark.parametrize(
    ("shape", "scope"),
    [((150, 6), "full"), ((90_000, 12), "subsample"), ((60, 20_000), "subsample")],
)
def test_a_corrupted_result_disagrees(corruption, shape, scope):
    comparison = check(planted(*shape), corrupt=CORRUPTIONS[corruption])
    assert comparison.scope == scope
    assert comparison.failed


def test_a_matrix_is_checked_through_a_table_with_its_covariance():
    matrix = np.cov(bundled("breast_cancer").drop("group").to_numpy().T)
    fit = fit_pca_to_matrix(matrix, list(map(str, range(30))), 569).leading(10)
    assert compare_pca_of_matrix(matrix, fit).failed == {}
    wrong = replace(fit, eigenvalues=fit.eigenvalues * 1.0001)
    assert "eigenvalues" in compare_pca_of_matrix(matrix, wrong).failed


@pytest.mark.parametrize(("rows", "scope"), [(150, "full"), (90_000, "subsample")])
def test_the_step_reports_its_scope_and_fails_on_a_stored_corruption(tmp_path, rows, scope):
    store = run_steps(tmp_path, pl.from_numpy(planted(rows, 12)), "compare")
    assert store.summary()["comparison"]["scope"] == scope
    assert any("residual" in each.message for each in store.findings()) == (scope == "subsample")

    fit, scores = turned(store.read(PCAFit), store.read(Scores).values)
    store.write(fit)
    store.write(Scores(scores))
    with pytest.raises(CheckError, match="disagrees"):
        compare.run(Settings(data={"path": "unused"}), store)


def test_a_wide_tables_faint_axes_may_turn_towards_its_zero_eigenvalues():
    rng = np.random.default_rng(0)
    for _ in range(20):
        values = rng.normal(size=(6, 2)) @ rng.normal(size=(2, 40))
        values += 1e-12 * rng.normal(size=values.shape)
        assert not check(values, 10 ** rng.uniform(-1, 1, 6), center=False, scale=False).failed
