import numpy as np
import pytest

import eigenflow as ef
from eigenflow.stats.factors.correlations import correlate, given_correlations
from eigenflow.stats.factors.parallel import analyse_in_parallel, null_correlations
from eigenflow.stats.factors.retention import retain_factors
from eigenflow.tables.inputs import as_table
from factor_models import population, ratings, rows_from, simple_pattern
from support import bundled, with_gaps


def retained(values, kind="pearson"):
    return retain_factors(correlate(as_table(values), kind, 0), 0)


@pytest.mark.parametrize("seed", range(4))
def test_four_factors_correlated_at_six_tenths_are_found(seed):
    found = retained(rows_from(population(simple_pattern(4, [0.55] * 5), 0.6), 450, seed))
    assert found.count == found.parallel.n_factors == 4


def test_every_criterion_finds_clear_factors():
    found = retained(rows_from(population(simple_pattern(3, [0.75] * 6))))
    assert found.counts == {"parallel": 3, "nest": 3, "ekc": 3, "map": 3}


@pytest.mark.parametrize("kind", ["pearson", "polychoric"])
def test_noise_with_many_gaps_rarely_shows_a_factor(kind):
    tables = (
        ratings(with_gaps(rows_from(np.eye(8), 300, seed), 0.3, seed), [0.5]) for seed in range(40)
    )
    assert sum(retained(values, kind).count > 0 for values in tables) <= 5


@pytest.mark.parametrize("factors", [0, 2])
@pytest.mark.parametrize("kind", ["pearson", "spearman", "polychoric"])
def test_null_draws_behave_as_tables_with_the_same_gaps_and_levels(kind, factors):
    model = population(simple_pattern(2, [0.6] * 4)) if factors else np.eye(8)
    gaps = with_gaps(np.zeros((500, 8)), np.linspace(0, 0.4, 8))
    weights = np.random.default_rng(0).uniform(0.3, 2, 500)

    def estimate(seed):
        values = rows_from(model, 500, seed) + gaps
        values = ratings(values, [-0.3, 1]) if kind == "polychoric" else values
        return correlate(as_table(values, weights=weights), kind, 0)

    tables = np.linalg.eigvalsh([estimate(seed).matrix for seed in range(120)])[:, -1 - factors]
    drawn = null_correlations(
        estimate(0), model if factors else None, 1000, np.random.default_rng(0)
    )
    assert np.linalg.eigvalsh(drawn)[:, -1 - factors].mean() == pytest.approx(
        tables.mean(), abs=0.025
    )


def test_a_slight_dependence_that_many_rows_reveal_is_not_a_factor():
    matrix = population(simple_pattern(3, [0.7] * 5))
    matrix[0, 1] = matrix[1, 0] = 0.55
    found = retained(rows_from(matrix, 20_000))
    assert (found.counts["nest"], found.count) == (4, 3)
    assert "too few variables of its own" in found.reason


def test_scales_of_two_items_are_found():
    assert retained(rows_from(population(simple_pattern(4, [0.8, 0.75]), 0.2), 800)).count == 4


def test_the_count_never_exceeds_what_is_identified():
    found = retained(rows_from(population(simple_pattern(2, [0.9, 0.9]), 0.2)))
    assert (found.counts["parallel"], found.count) == (2, 1)


def test_a_wide_matrix_is_counted_with_few_draws():
    values = rows_from(population(simple_pattern(6, [0.5] * 22)), 900)
    found = retain_factors(
        given_correlations(np.corrcoef(values.T), list(map(str, range(132))), 900, "pearson"), 0
    )
    assert found.count == 6
    assert found.parallel.draws < 20


def test_wine_has_the_criteria_that_psych_and_the_formula_give():
    wine = bundled("wine").drop("group")
    found = retained(wine)
    assert found.map_values[1:5] == pytest.approx([0.06586, 0.05265, 0.05133, 0.05619], abs=1e-5)
    edge = (1 + np.sqrt(13 / 178)) ** 2
    assert found.ekc_limits[:3] == pytest.approx([edge, edge * (13 - 4.70585) / 12, 1])
    assert found.count == ef.parallel_analysis(wine).n_factors == 3


def test_the_reduced_matrix_has_one_factor_communalities():
    values = rows_from(population(simple_pattern()))
    one = ef.factor_analysis(values, 1, "principal_axis")
    expected = np.linalg.eigvalsh(np.corrcoef(values.T) - np.diag(one.uniquenesses))[::-1]
    assert ef.parallel_analysis(values).factor_eigenvalues == pytest.approx(expected, abs=1e-3)


def test_a_few_heavy_rows_are_no_factor():
    rng, found = np.random.default_rng(0), 0
    for seed in range(60):
        table = as_table(rng.normal(size=(500, 20)), weights=rng.lognormal(size=500))
        found += analyse_in_parallel(correlate(table, "pearson", seed), 100, seed).n_factors > 0

    assert found <= 8  # 3 are expected, and draws at Kish's n alone find about 19.
