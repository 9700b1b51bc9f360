import numpy as np
import pytest

from eigenflow.errors import InputError
from eigenflow.stats.preprocessing.imputation import fit_imputation
from eigenflow.tables.moments import column_moments
from eigenflow.tables.table import DenseTable
from support import planted, with_gaps


def imputed(values, components=None, weights=None):
    table = DenseTable(values, weights=weights)
    model, findings = fit_imputation(table, column_moments(table), components=components)
    codes = [finding.code for finding in findings]
    return table.prepared(model.fill).to_array(), model.axes.shape[1], codes


def as_in_the_paper(values, count, steps):
    gaps, (n, p) = np.isnan(values), values.shape
    filled = np.where(gaps, np.nanmean(values, axis=0), values)
    for _ in range(steps):
        mean, sd = filled.mean(axis=0), filled.std(axis=0)
        u, d, vt = np.linalg.svd((filled - mean) / sd, full_matrices=False)
        noise = n * p / min(p, n - 1) * (d[count:] ** 2).sum() / ((n - 1 - count) * (p - count))
        kept = d[:count] - min(noise, d[count] ** 2) / d[:count]
        filled = np.where(gaps, (u[:, :count] * kept) @ vt[:count] * sd + mean, values)
    return filled


@pytest.mark.parametrize(("rows", "columns", "count"), [(60, 6, 2), (40, 4, 3), (15, 120, 3)])
def test_fills_are_where_the_plain_iteration_comes_to_rest(rows, columns, count):
    values = with_gaps(planted(rows, columns), 0.1)

    assert imputed(values, count)[0] == pytest.approx(as_in_the_paper(values, count, 900), abs=1e-7)


@pytest.mark.parametrize("shape", [(30, 30), (200, 10), (20, 200)])
def test_pure_noise_is_filled_with_means(shape):
    for seed in range(10):
        values = with_gaps(np.random.default_rng(seed).normal(size=shape), 0.3, seed + 100)

        filled, count, _ = imputed(values)

        assert count == 0
        assert filled == pytest.approx(np.where(np.isnan(values), np.nanmean(values, 0), values))


@pytest.mark.parametrize("shape", [(1000, 60), (200, 200), (60, 1500)])
def test_the_count_hardly_overshoots_though_the_noise_differs_by_column(shape):
    assert imputed(with_gaps(planted(*shape, rank=6), 0.3))[1] in (6, 7)


def test_a_small_table_is_seldom_filled_from_a_component_of_noise():
    counts = [imputed(with_gaps(planted(100, 100, seed=seed), 0.3))[1] for seed in range(6)]

    assert counts.count(3) >= 5


def test_a_table_without_noise_is_restored():
    rng = np.random.default_rng(0)
    whole = rng.normal(size=(80, 2)) @ rng.normal(size=(2, 12))

    assert imputed(with_gaps(whole, 0.1))[0] == pytest.approx(whole, abs=1e-5)


def test_fills_follow_units_offsets_and_row_order():
    values = with_gaps(planted(80, 6), 0.1)
    unit, offset = np.array([1e-200, 1e200, 1, 1, 5, 1]), np.array([0, 0, 1e9, 0, 3, 0])

    changed = imputed((values * unit + offset)[::-1], 2)[0]

    assert (changed[::-1] - offset) / unit == pytest.approx(imputed(values, 2)[0], abs=1e-6)


def test_a_row_of_next_to_no_weight_hardly_moves_the_fills():
    values = with_gaps(planted(300, 8), 0.1)
    weights = np.append(1e-12, np.ones(299))
    bent = np.vstack([np.full(8, 1e3), values[1:]])

    assert imputed(bent, 2, weights)[0][1:] == pytest.approx(
        imputed(values, 2, weights)[0][1:], abs=1e-4
    )


def test_a_sampled_model_fills_as_well_and_copes_with_a_column_that_the_sample_misses():
    whole = planted(60_000, 12)
    values = with_gaps(whole, 0.05)
    values[3:, 0], values[:3, 0] = np.nan, [1, 2, 6]

    filled, count, codes = imputed(values)

    assert count == 3
    assert codes == ["gaps_filled", "mostly_gaps", "imputation_sampled"]
    assert filled[3:, 0] == pytest.approx(3)
    assert (filled - whole)[:, 1:][np.isnan(values[:, 1:])].std() < 1.3


def test_too_many_components_are_refused_with_the_most_that_are_possible():
    with pytest.raises(InputError, match=r"at most 3(.|\n)*preprocess.impute_components"):
        imputed(with_gaps(planted(30, 4), 0.1), 4)
