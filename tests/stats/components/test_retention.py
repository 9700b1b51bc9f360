from dataclasses import replace

import numpy as np
import pytest

import eigenflow as ef
from eigenflow.errors import InputError
from eigenflow.stats.components import component_nulls
from eigenflow.stats.components.noise_edge import noise_edge, profile
from eigenflow.stats.components.retention import choose_count
from support import bundled, planted, with_gaps


def against_null(table, standardize=True, center=True, weights=None):
    fit = ef.pca(table, standardize, center, weights=weights)
    return ef.count_components(fit, table, weights=weights).test


@pytest.mark.parametrize(
    ("shape", "standardize", "method"),
    [
        ((300, 20), True, "normal_draws"),
        ((300, 20), False, "sign_flips"),
        ((20, 200), True, "sign_flips"),
        ((3000, 30), False, "limiting_law"),
        ((50, 3000), True, "limiting_law"),
    ],
)
def test_the_planted_rank_is_found_and_noise_has_none(shape, standardize, method):
    found = against_null(planted(*shape), standardize)

    assert (found.count, found.method) == (3, method)
    assert against_null(np.random.default_rng(1).normal(size=shape), standardize).count == 0


@pytest.mark.parametrize(("name", "count"), [("iris", 1), ("wine", 3), ("breast_cancer", 5)])
def test_real_tables_get_horns_count(name, count):
    assert against_null(bundled(name).drop("group")).count == count


@pytest.mark.parametrize("shape", [(200, 12), (2000, 30), (25, 100)])
def test_filling_gaps_makes_no_component(shape):
    noise = with_gaps(np.random.default_rng(0).normal(size=shape), 0.3)

    assert against_null(noise).count == 0
    assert against_null(with_gaps(planted(*shape, rank=2), 0.3)).count == 2


@pytest.mark.parametrize("rows", [100, 5000])
def test_noisy_columns_are_no_components(rows):
    noise = np.random.default_rng(0).normal(size=(rows, 12)) * np.geomspace(1, 1000, 12)

    assert against_null(noise, standardize=False).count == 0


@pytest.mark.parametrize("columns", [200, 1000, 5000])
def test_noisy_or_heavy_rows_are_no_components(columns):
    noise = np.random.default_rng(0).normal(size=(24, columns))
    sizes = np.geomspace(1, 4, 24)

    assert against_null(noise * sizes[:, None], standardize=False).count == 0
    assert against_null(noise, standardize=False, weights=sizes).count == 0


@pytest.mark.parametrize("rows", [100, 5000])
def test_without_centring_the_mean_is_one_more_component(rows):
    assert against_null(planted(rows, 30) + 100, standardize=False, center=False).count == 4


def test_a_dominant_component_does_not_hide_the_small_ones():
    rng = np.random.default_rng(0)
    spectra = (rng.normal(size=(40, 3)) * [100, 10, 1]) @ rng.normal(size=(3, 300))

    found = against_null(spectra + rng.normal(size=spectra.shape), standardize=False)

    assert (found.count, found.shadowed) == (3, 2)


@pytest.mark.parametrize("standardize", [True, False])
def test_the_limiting_law_is_close_to_the_draws(monkeypatch, standardize):
    noise = np.random.default_rng(0).normal(size=(400, 40))
    drawn = against_null(noise, standardize).thresholds[0]
    monkeypatch.setattr(component_nulls, "DRAWN_CELLS", 0)

    assert drawn < against_null(noise, standardize).thresholds[0] < 1.1 * drawn


def test_the_edge_of_even_noise_is_johnstones():
    n, p = 1000, 200
    root = np.sqrt(n) + np.sqrt(p)
    expected = root**2 + 0.9793 * root * np.cbrt(1 / np.sqrt(n) + 1 / np.sqrt(p))

    assert noise_edge(profile(np.ones(1), n), profile(np.ones(p))) == pytest.approx(expected, 1e-4)


def test_the_edge_of_uneven_noise_is_its_95th_percentile():
    rng, rows, columns = np.random.default_rng(0), np.linspace(0.5, 2, 60), np.linspace(1, 3, 150)
    tables = rng.normal(size=(300, 60, 150)) * np.sqrt(np.outer(rows, columns))
    drawn = np.quantile(np.linalg.eigvalsh(tables @ tables.mT)[:, -1], 0.95)

    assert noise_edge(profile(rows), profile(columns)) == pytest.approx(drawn, rel=0.03)


def test_the_other_criteria_follow_their_definitions():
    # Wine's eigenvalues begin 4.71, 2.50, 1.45, 0.92 and 0.85; the stick's 3.18, 2.18 and 1.68.
    fit = ef.pca(bundled("wine").drop("group"), standardize=True)

    assert choose_count(fit, 1, None).criteria == {"kaiser": 3, "broken_stick": 2, "variance_80": 5}


def test_a_criterion_that_the_known_eigenvalues_do_not_settle_is_left_out():
    fit = ef.pca(bundled("wine").drop("group"), standardize=True)
    fit = replace(
        fit, eigenvalues=fit.eigenvalues[:3], unresolved_variance=fit.eigenvalues[3:].sum()
    )

    assert choose_count(fit, 1, None).criteria == {"broken_stick": 2}
    with pytest.raises(InputError, match="were found"):
        choose_count(fit, 0.9, None)


def test_two_wide_rows_have_no_component_beyond_noise():
    X = np.random.default_rng(0).normal(size=(2, 100))

    thresholds = ef.count_components(fit := ef.pca(X), X).test.thresholds

    assert thresholds[0] > fit.eigenvalues[0]
