"""A table that is large both ways gets its leading components, and more if they are needed."""

import numpy as np
import polars as pl
import pytest

from eigenflow.stats.components import pca, retention
from eigenflow.stats.components.agreement import Comparison
from eigenflow.stats.components.pca import PCAFit
from support import lapack_pca, planted, run_steps


@pytest.fixture(autouse=True)
def small_counts_as_large(monkeypatch):
    monkeypatch.setattr(pca, "LARGE_SIDE", 100)
    monkeypatch.setattr(pca, "solver_for", lambda table, count: "krylov" if count else "svd")


def analysed(folder, rank, **settings):
    values = planted(600, 150, rank)
    store = run_steps(folder, pl.from_numpy(values, orient="row"), "compare", pca=settings)
    return store, lapack_pca(values, scale=True)[0]


def test_the_leading_components_leave_the_variances_exact(tmp_path):
    store, expected = analysed(tmp_path, 3)

    fit, summary = store.read(PCAFit), store.summary()["pca"]
    assert fit.eigenvalues == pytest.approx(expected[:24], rel=1e-8)
    assert (summary["solver"], summary["retained"]) == ("krylov", 3)
    assert summary["total_variance"] == pytest.approx(150, rel=1e-13)
    assert summary["lost_variance"] == pytest.approx(expected[3:].sum(), rel=1e-12)
    assert not store.read(Comparison).failed


@pytest.mark.parametrize(
    ("settings", "retained", "written"),
    [
        ({}, 30, 30),
        ({"retain": 40}, 40, 40),
        ({"retain": 2, "components": 35}, 2, 35),
        ({"retain": 2, "components": "all"}, 2, 150),
    ],
)
def test_more_are_fitted_when_the_settings_need_them(tmp_path, settings, retained, written):
    store, expected = analysed(tmp_path, 30, **settings)

    assert store.summary()["pca"]["retained"] == retained
    assert store.read(PCAFit).explained_variance == pytest.approx(expected[:written], rel=1e-8)


def test_a_share_is_reached_beyond_the_leading_components(tmp_path):
    store, expected = analysed(tmp_path, 3, retain=0.97)

    needed = np.searchsorted(expected.cumsum(), 0.97 * 150) + 1
    assert store.summary()["pca"]["retained"] == needed > 48


def test_the_limit_of_the_search_is_a_finding(tmp_path, monkeypatch):
    monkeypatch.setattr(retention, "MOST_TESTED", 24)
    values = planted(600, 400, 30)

    store = run_steps(tmp_path, pl.from_numpy(values, orient="row"), "retention")

    assert any("the most that are tested" in each.message for each in store.findings())
