import numpy as np
import pytest

import eigenflow as ef
from eigenflow.stats.factors.criteria import CRITERIA
from eigenflow.stats.factors.rotation import rotate
from eigenflow.tables.table import PositionalNames
from factor_models import items, messages, population, simple_pattern, three_factors
from support import bundled


@pytest.mark.parametrize("name", ["varimax", "quartimax", "oblimin", "geomin"])
def test_each_gradient_is_that_of_its_criterion(name):
    pattern, direction = np.random.default_rng(0).normal(size=(2, 1, 7, 3))
    function = CRITERIA[name].function
    slope = (
        function(pattern + 1e-6 * direction)[0] - function(pattern - 1e-6 * direction)[0]
    ) / 2e-6
    assert (function(pattern)[1] * direction).sum() == pytest.approx(slope[0], rel=1e-6)


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("rotation", CRITERIA)
def test_a_rotation_keeps_the_model_and_follows_the_conventions(rotation, normalize):
    fit = ef.factor_analysis(
        three_factors() * np.tile([1, -1, -1], 4), 3, rotation=rotation, normalize=normalize
    )
    common = fit.pattern @ fit.factor_correlations @ fit.pattern.T
    assert common == pytest.approx(fit.extraction.loadings @ fit.extraction.loadings.T)
    assert np.diag(common) == pytest.approx(fit.communalities)
    assert fit.rotation.variances.sum() == pytest.approx(fit.communalities.sum())
    assert (np.diff(fit.rotation.variances) <= 0).all()
    assert (fit.pattern.sum(axis=0) > 0).all()
    assert fit.rotation.oblique != np.array_equal(fit.factor_correlations, np.eye(3))


def test_oblimin_recovers_a_simple_structure():
    pattern = simple_pattern() * [1, 0.9, 0.8]
    fit = ef.factor_analysis(population(pattern, 0.5), 3, n=300)
    assert fit.pattern == pytest.approx(pattern, abs=1e-7)
    assert fit.factor_correlations == pytest.approx(0.5 + 0.5 * np.eye(3), abs=1e-7)


def test_neither_the_seed_nor_the_order_of_rows_and_columns_matters():
    frame = items(three_factors())
    first, second = ef.factor_analysis(frame, 3), ef.factor_analysis(frame[::-1, ::-1], 3, seed=9)
    assert second.pattern[::-1] == pytest.approx(first.pattern, abs=1e-7)


def test_geomin_escapes_the_local_optimum_of_the_identity_start():
    fit = ef.factor_analysis(bundled("breast_cancer").drop("group"), 5, rotation="geomin")
    assert fit.rotation.criterion == pytest.approx(
        1.453011718821648, abs=1e-6
    )  # GPArotation's best of 200
    assert fit.rotation.starts_at_best < fit.rotation.starts


def test_rival_solutions_are_reported():
    angles = np.repeat([0, 2 * np.pi / 3, 4 * np.pi / 3], 4)  # Any two of three clusters will do.
    loadings = 0.7 * np.column_stack([np.cos(angles), np.sin(angles)])
    loadings[:4] *= 1.005
    assert "rotation_local_optima" in messages(
        rotate(loadings, PositionalNames(12), "geomin", None, 0)
    )
    assert "rotation_local_optima" not in messages(ef.factor_analysis(three_factors(), 3))
