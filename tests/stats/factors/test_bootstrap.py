import numpy as np
import pytest

import eigenflow as ef
from eigenflow.stats.factors.bootstrap import bootstrap_factors
from eigenflow.threads import using_cores
from factor_models import messages, population, ratings, rows_from, simple_pattern, three_factors
from support import with_gaps

PATTERN = simple_pattern(2) * [1, 0.8]


def width(intervals):
    return (intervals.pattern_upper - intervals.pattern_lower).mean()


def test_intervals_cover_the_truth_about_as_often_as_they_say():
    hits = []
    for seed in range(30):
        values = rows_from(population(PATTERN), 600, seed)
        found = ef.factor_analysis(values, 2, resamples=100, seed=seed).intervals
        hits.append((found.pattern_lower <= PATTERN) & (found.pattern_upper >= PATTERN))
    assert 0.92 < np.mean(hits) < 0.98


def test_intervals_allow_for_the_shrinkage_of_high_factor_correlations():
    matrix, hits = population(simple_pattern(), 0.6), []
    for seed in range(20):
        found = ef.factor_analysis(rows_from(matrix, 150, seed), 3, resamples=50).intervals
        held = (found.correlations_lower <= 0.6) & (found.correlations_upper >= 0.6)
        hits.append(held[np.triu_indices(3, 1)])
    assert np.mean(hits) > 0.82


@pytest.mark.parametrize(
    "options",
    [
        {"rotation": "varimax", "method": "components"},
        {"rotation": "promax", "method": "principal_axis"},
        {"rotation": "geomin", "correlation": "spearman"},
        {"correlation": "polychoric"},
        {"weights": np.tile([1, 4], 400)},
    ],
)
def test_resamples_are_aligned_although_the_factors_are_equally_strong(options):
    values = ratings(with_gaps(three_factors(800), 0.05)) * np.tile([1, -1, -1, 1], 3)
    fit = ef.factor_analysis(values, 3, resamples=40, **options)
    found = fit.intervals
    assert ((found.pattern_lower < fit.pattern) & (fit.pattern < found.pattern_upper)).all()
    assert 0.08 < width(found) < 0.25
    assert (found.correlations_upper - found.correlations_lower).max() < 0.3


def test_a_sample_of_many_rows_and_a_matrix_give_the_same_widths():
    values = three_factors(45_000)
    sampled = ef.factor_analysis(values, 3, resamples="auto")
    normal = ef.factor_analysis(np.cov(values.T), 3, n=45_000, resamples="auto")
    assert width(sampled.intervals) == pytest.approx(width(normal.intervals), rel=0.08)
    assert "45,000" in messages(sampled)["factor_bootstrap_sampled"]
    assert "factor_bootstrap_normal" in messages(normal)


def test_failed_resamples_are_counted():
    values = three_factors(100)
    values[:, 0] = np.arange(100) == 0  # It is constant in the 37% of resamples without that row.
    fit = ef.factor_analysis(values, 3, resamples=100)
    assert 25 < fit.intervals.failed < 50
    assert f"{fit.intervals.failed} gave no" in messages(fit)["failed_resamples"]
    values[:, 1:4] = np.eye(100)[:, 1:4]
    assert ef.factor_analysis(values, 2, resamples=40).intervals is None


def test_the_number_of_cores_changes_nothing():
    found = []
    for cores in (1, 3):
        with using_cores(cores):
            fit = ef.factor_analysis(rows_from(population(simple_pattern(6))), resamples=150)
        found.append((fit.intervals.pattern_lower, fit.retention.nest_limits))
    np.testing.assert_equal(*found)


def test_many_variables_get_no_intervals_unasked():
    fit = ef.factor_analysis(population(simple_pattern(1, [0.5] * 130)), 1, n=500)
    intervals, findings = bootstrap_factors(None, fit.correlations, fit, "auto", 0)
    assert intervals is None
    assert "bootstrap.resamples" in findings[0].message
