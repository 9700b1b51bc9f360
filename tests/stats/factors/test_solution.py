"""Fit, scores and scales."""

import numpy as np
import pytest
from scipy import stats

import eigenflow as ef
from eigenflow.stats.factors.fit import neighbouring_fits
from eigenflow.stats.factors.reliability import main_factors, measure_scale
from factor_models import (
    items,
    messages,
    population,
    ratings,
    rows_from,
    simple_pattern,
    three_factors,
)
from support import bundled, with_gaps


@pytest.mark.parametrize("n", [200, 10**5, 10**9])
def test_the_rmsea_interval_inverts_the_noncentral_chi_square(n):
    fit = ef.factor_analysis(population(simple_pattern()), 1, n=n).fit
    for limit, share in [(fit.rmsea_lower, 0.95), (fit.rmsea_upper, 0.05)]:
        noncentrality = limit**2 * fit.dof * (n - 1)
        assert stats.ncx2.cdf(fit.chisq, fit.dof, noncentrality) == pytest.approx(share, abs=1e-4)
    assert fit.cfi == pytest.approx(1 - (fit.chisq - 54) / (fit.null_chisq - 66))


def test_a_poor_fit_is_a_warning_that_names_the_worst_pair():
    frame = items(three_factors())
    poor = ef.factor_analysis(frame, 1)
    worst = poor.largest_residuals[0]
    assert abs(worst.value) == np.abs(poor.residuals).max()
    assert f"'{worst.first}' and '{worst.second}'" in messages(poor)["poor_fit"]
    assert "poor_fit" not in messages(ef.factor_analysis(frame, 3))


def test_what_does_not_hold_is_withheld():
    polychoric = ef.factor_analysis(ratings(three_factors()), 3, correlation="polychoric")
    assert polychoric.extraction.method == "minres"
    assert polychoric.fit.chisq is polychoric.fit.rmsea is polychoric.adequacy.bartlett_p is None
    saturated = ef.factor_analysis(three_factors()[:, :3], 1)
    assert saturated.fit.p is saturated.fit.tli is None
    assert "no_degrees_of_freedom" in messages(saturated)


def test_bic_is_lowest_at_the_true_count_among_its_neighbours():
    fit = ef.factor_analysis(three_factors(), 2)
    fits = neighbouring_fits(fit.correlations, fit.extraction, 0).fits
    assert [each.count for each in fits] == [1, 2, 3, 4]
    assert min(fits, key=lambda each: each.bic).count == 3


def test_each_kind_of_score_has_its_defining_property():
    values = three_factors()
    bartlett, ten_berge = (
        ef.factor_analysis(values, 3, "minres", scores=kind) for kind in ("bartlett", "ten_berge")
    )
    assert bartlett.scorer.weights.T @ bartlett.pattern == pytest.approx(np.eye(3))
    assert np.cov(ten_berge.scores.T) == pytest.approx(ten_berge.factor_correlations)


@pytest.mark.parametrize("scores", ["regression", "bartlett", "ten_berge"])
def test_determinacy_is_the_correlation_with_the_true_factors(scores):
    rng, pattern = np.random.default_rng(0), simple_pattern() * [1, 0.85, 0.7]
    factors = rows_from(0.4 + 0.6 * np.eye(3), 40_000, seed=1)
    noise = rng.normal(size=(40_000, 12)) * np.sqrt(1 - np.square(pattern).sum(axis=1))
    fit = ef.factor_analysis(factors @ pattern.T + noise, 3, scores=scores)
    assert fit.determinacy == pytest.approx(
        np.corrcoef(fit.scores.T, factors.T).diagonal(3), abs=0.01
    )


def test_a_row_with_gaps_is_regressed_on_the_cells_that_it_has():
    values = three_factors()
    fit, holed = ef.factor_analysis(values, 3), with_gaps(values[:20], 0.3)
    model = fit.pattern @ fit.structure.T + np.diag(fit.uniquenesses)
    standard = (holed - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    for row, found in zip(standard, fit.project(holed), strict=True):
        seen = ~np.isnan(row)
        assert found == pytest.approx(
            row[seen] @ np.linalg.solve(model[seen][:, seen], fit.structure[seen]), abs=1e-7
        )
    assert np.isnan(fit.project(np.full((1, 12), np.nan))).all()


def test_spearman_scores_are_those_of_the_ranks():
    values = np.exp(3 * three_factors())
    of_ranks = ef.factor_analysis(stats.rankdata(values, axis=0), 3, "minres")
    assert ef.factor_analysis(values, 3, correlation="spearman").scores == pytest.approx(
        of_ranks.scores, abs=1e-6
    )


def test_polychoric_scores_ignore_how_levels_are_coded():
    values = ratings(with_gaps(three_factors(), 0.05))
    values[:, 0] = np.minimum(values[:, 0], 1)
    plain, recoded = (
        ef.factor_analysis(x, 3, correlation="polychoric") for x in (values, 10**values)
    )
    assert recoded.scores == pytest.approx(plain.scores)
    assert plain.scores.mean(axis=0) == pytest.approx(0, abs=0.02)


def test_scales_name_their_items_and_the_odd_ones():
    pattern = np.vstack([simple_pattern(2) * [1, 0.9], [0.6, 0.4], [0.1, 0]])
    pattern[1] *= -1
    values = rows_from(population(pattern), 5000) * np.arange(1, 11)
    fit = ef.factor_analysis(items(values), 2)
    scale, found = fit.scales[0], messages(fit)
    assert (scale.items, scale.reversed) == (("q1", "q2", "q3", "q4", "q9"), ("q2",))
    keyed = values[:, [0, 1, 2, 3, 8]] * [1, -1, 1, 1, 1]
    assert scale.alpha == pytest.approx(
        5 / 4 * (1 - keyed.var(axis=0).sum() / keyed.sum(axis=1).var())
    )
    assert "'q9'" in found["cross_loadings"]
    assert "'q10'" in found["weak_items"]


def test_a_near_tie_goes_to_the_scale_that_the_item_correlates_with_most():
    pattern = np.vstack([simple_pattern(2) * [1, 0.65], [0.40, 0.42], [0.2, 0.1]])
    assert main_factors(pattern).tolist() == [0] * 4 + [1] * 4 + [0, -1]


def test_reliability_and_adequacy_are_those_of_psych():
    fit = ef.factor_analysis(bundled("wine").drop("group"), 3)
    scale = measure_scale(fit.correlations, np.array([5, 6, 7, 8, 11]), np.array([1, 1, -1, 1, 1]))
    found = [scale.alpha, scale.alpha_standardized, *scale.alpha_if_dropped, scale.omega]
    assert found == pytest.approx(
        [0.85106, 0.88204, 0.77483, 0.77009, 0.88783, 0.82643, 0.79037, 0.88991], abs=1e-5
    )
    adequacy = fit.adequacy
    found = [adequacy.kmo, adequacy.kmo_per_variable[0], adequacy.smc[0], adequacy.bartlett_chisq]
    assert found == pytest.approx([0.77868, 0.72774, 0.59356, 1317.18081], abs=1e-5)


def test_weights_do_not_make_a_true_model_fail_its_test():
    weights = np.random.default_rng(0).lognormal(sigma=0.8, size=400)
    fits = [ef.factor_analysis(three_factors(400, seed), 3, weights=weights) for seed in range(20)]
    assert np.mean([each.fit.chisq / each.fit.dof for each in fits]) == pytest.approx(1, abs=0.15)
    assert "effective_sample_size" in messages(fits[0])


def test_a_rounded_mean_of_other_columns_is_named():
    values = three_factors()
    fit = ef.factor_analysis(items(np.column_stack([values, values[:, :4].mean(axis=1).round(1)])))
    assert "variance of 'q13':" in messages(fit)["nearly_dependent_columns"]


@pytest.mark.parametrize(("correlation", "warned"), [(-0.002, False), (-0.02, True)])
def test_a_kmo_that_prints_as_the_limit_is_not_called_below_it(correlation, warned):
    fit = ef.factor_analysis(correlation + (1 - correlation) * np.eye(4), 1, "components", n=100)
    assert fit.adequacy.kmo < 0.5
    assert ("low_kmo" in messages(fit)) == warned


def test_the_noise_of_gaps_is_not_called_a_poor_fit():
    values = with_gaps(rows_from(population(simple_pattern(3, [0.9] * 5))), 0.3)
    true, short = (ef.factor_analysis(values, count) for count in (3, 2))
    assert true.fit.rmsea > 0.1
    assert "RMSEA run high" in messages(true)["pairwise_correlations"]
    assert "poor_fit" not in messages(true)
    assert "poor_fit" in messages(short)
