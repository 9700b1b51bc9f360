from dataclasses import replace

import numpy as np
import pytest

import eigenflow as ef
from eigenflow.errors import CheckError
from eigenflow.stats.factors import discrepancy
from eigenflow.stats.factors.check import check_extraction
from eigenflow.stats.factors.extraction import degrees_of_freedom, most_factors, refit, usual_start
from factor_models import messages, population, simple_pattern, three_factors
from support import bundled


@pytest.mark.parametrize("method", ["ml", "minres", "principal_axis"])
@pytest.mark.parametrize("factors", [1, 3, 12])
def test_a_population_is_recovered_exactly(method, factors):
    pattern = simple_pattern(factors)
    fit = ef.factor_analysis(population(pattern), factors, method, n=500)
    assert fit.communalities == pytest.approx(np.square(pattern).sum(axis=1), abs=1e-8)
    assert fit.fit.chisq == pytest.approx(0, abs=1e-8)
    assert (fit.fit.rmsea, fit.fit.rmsea_upper, fit.fit.cfi) == (0, 0, 1)


@pytest.mark.parametrize("seed", range(3))
def test_the_global_optimum_is_found_where_most_starts_miss_it(seed):
    fit = ef.factor_analysis(bundled("breast_cancer").drop("group"), 5, rotation="none", seed=seed)
    assert fit.fit.objective == pytest.approx(20.114630522186722, abs=1e-8)  # factanal's best of 30
    assert fit.extraction.starts_at_best < fit.extraction.starts
    assert fit.heywood == ["mean radius", "mean perimeter", "worst radius", "worst perimeter"]
    assert "'worst radius'" in messages(fit)["heywood_case"]


def test_principal_axis_rests_where_the_plain_iteration_does():
    iris = bundled("iris").drop("group")
    reduced = iris.corr().to_numpy().copy()
    for _ in range(500):
        values, vectors = np.linalg.eigh(reduced)
        np.fill_diagonal(reduced, values[-1] * vectors[:, -1] ** 2)
    fit = ef.factor_analysis(iris, 1, "principal_axis")
    assert fit.communalities == pytest.approx(np.diag(reduced), abs=1e-8)
    assert fit.heywood == ["petal length (cm)"]


def test_a_principal_axis_that_runs_away_is_reported():
    matrix = np.array([[1, 0.5, 0.5], [0.5, 1, -0.1], [0.5, -0.1, 1]])
    fit = ef.factor_analysis(matrix, 1, "principal_axis", n=100)
    assert {"extraction_not_converged", "heywood_case"} <= set(messages(fit))


def test_running_out_of_steps_is_reported(monkeypatch):
    monkeypatch.setattr(discrepancy, "MOST_STEPS", 2)
    assert "extraction_not_converged" in messages(ef.factor_analysis(three_factors(), 3))


def test_components_are_those_of_the_pca_and_have_no_chi_square():
    fit, pca = (
        ef.factor_analysis(three_factors(), 10, "components", "none"),
        ef.pca(three_factors(), True),
    )
    assert np.abs(fit.pattern) == pytest.approx(np.abs(pca.loadings[:, :10]))
    assert fit.determinacy == pytest.approx(1)
    assert fit.fit.chisq is None


def test_the_largest_count_is_the_last_with_degrees_of_freedom():
    for p in range(3, 1001):
        assert (
            degrees_of_freedom(p, most_factors(p)) >= 0 > degrees_of_freedom(p, most_factors(p) + 1)
        )


def test_more_factors_than_the_correlations_hold_are_refused():
    with pytest.raises(ef.InputError, match="largest possible count is 0"):
        ef.factor_analysis(np.eye(6), 1, "minres", n=100, rotation="none")


@pytest.mark.parametrize(("name", "count"), [("iris", 1), ("wine", 3), ("breast_cancer", 5)])
def test_scikit_learn_does_no_better_unless_ours_is_corrupted(name, count):
    fit = ef.factor_analysis(bundled(name).drop("group"), count, rotation="none")
    matrix, ours = fit.correlations.matrix, fit.extraction
    check = check_extraction(matrix, ours)
    assert check.objective == pytest.approx(fit.fit.objective)
    for wrong in [{"loadings": ours.loadings * 1.01}, {"uniquenesses": ours.uniquenesses + 0.01}]:
        with pytest.raises(CheckError, match="scikit-learn"):
            check_extraction(matrix, replace(ours, **wrong))


def test_a_fit_that_stopped_early_fails_the_check():
    fit = ef.factor_analysis(bundled("wine").drop("group"), 3)
    matrix = fit.correlations.matrix
    early = refit(matrix, usual_start(matrix, 3), 3, "ml", tolerance=0.02)
    stopped = replace(
        fit.extraction, loadings=early.loadings[0], uniquenesses=early.uniquenesses[0]
    )
    with pytest.raises(CheckError):
        check_extraction(matrix, stopped)
