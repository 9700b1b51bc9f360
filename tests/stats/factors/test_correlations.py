import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, special

import eigenflow as ef
from eigenflow.stats.factors import correlations as module
from eigenflow.stats.factors.correlations import NotFactorable, correlate
from eigenflow.tables.inputs import as_table
from factor_models import items, messages, population, ratings, rows_from, three_factors
from support import with_gaps


def correlated(values, kind="pearson", weights=None):
    return correlate(as_table(items(values), weights=weights), kind, 0)


@pytest.mark.parametrize("kind", ["pearson", "spearman"])
@pytest.mark.parametrize("share", [0, 0.15])
def test_pairs_agree_with_pandas(kind, share):
    values = with_gaps(np.exp(three_factors()).round(1), share)
    found, frame = correlated(values, kind), pd.DataFrame(values)
    assert found.matrix == pytest.approx(frame.corr(kind).to_numpy(), abs=1e-13)
    counts = (frame.notna().astype(int).T @ frame.notna()).to_numpy()[np.triu_indices(12, 1)]
    assert found.n == pytest.approx(len(counts) / (1 / counts).sum())


@pytest.mark.parametrize("kind", ["pearson", "spearman", "polychoric"])
@pytest.mark.parametrize("share", [0, 0.1])
def test_a_weight_acts_as_a_repeated_row(kind, share):
    values = ratings(with_gaps(three_factors(), share))
    weights = np.random.default_rng(0).integers(1, 4, len(values))
    repeated = correlated(values.repeat(weights, axis=0), kind)
    assert correlated(values, kind, weights).matrix == pytest.approx(repeated.matrix, abs=1e-10)


@pytest.mark.parametrize("kind", ["pearson", "spearman", "polychoric"])
def test_units_and_offsets_change_nothing(kind):
    values = ratings(with_gaps(three_factors(20_000), 0.05))  # several blocks
    moved = values * np.logspace(-200, 200, 12)
    moved[:, 3] = values[:, 3] + 1e9
    assert correlated(moved, kind).matrix == pytest.approx(
        correlated(values, kind).matrix, abs=1e-12
    )


def test_a_large_table_is_ranked_against_a_sample(monkeypatch):
    values = np.maximum(three_factors(6_000), -0.3) ** 3  # with a large tie
    monkeypatch.setattr(module, "RANKED_CELLS", 36_000)
    found = correlated(values, "spearman")
    assert found.matrix == pytest.approx(pd.DataFrame(values).corr("spearman").to_numpy(), abs=2e-3)
    assert "3,000 rows" in messages(found)["approximate_ranks"]


@pytest.mark.parametrize(("kind", "share"), [("pearson", 0), ("pearson", 0.05), ("spearman", 0)])
def test_a_total_is_named_first_with_its_parts(kind, share):
    values = three_factors()
    values = with_gaps(np.column_stack([values, values[:, 4:7].sum(axis=1)]), share)
    found = correlated(values, kind)
    assert found.dependent[0] == "q13"
    assert set(found.dependent) == {"q5", "q6", "q7", "q13"}
    assert "'q13'" in messages(found)["dependent_columns"]


def test_columns_that_coincide_only_on_the_complete_rows_are_not_dependent():
    values = three_factors()
    values[:300, 1], values[300:, 5] = values[:300, 0], np.nan
    assert correlated(values).dependent == ()


def test_a_pair_without_shared_rows_is_named():
    values = three_factors()
    values[:200, 2] = values[200:, 7] = np.nan
    with pytest.raises(NotFactorable, match="'q3' with 'q8'"):
        correlated(values)
    alone = ef.polychoric(items(ratings(values)))
    assert np.argwhere(np.isnan(alone.correlation)).tolist() == [[2, 7], [7, 2]]
    assert "'q3' with 'q8'" in messages(alone)["no_correlation"]


@pytest.mark.parametrize("answers", [2, 6])
def test_an_almost_empty_column_is_named_and_does_not_pass_for_no_factor(answers):
    values = three_factors()
    values[answers:, 11] = np.nan
    with pytest.raises(NotFactorable, match=r"add 'q12' to data\.exclude_columns"):
        correlated(values)


def test_skipped_branches_name_the_fewest_columns_to_leave_out():
    values = three_factors()
    values[:200, :4] = values[200:, 7:9] = np.nan
    with pytest.raises(NotFactorable, match="add 'q8' and 'q9' to"):
        correlated(values)


def test_weights_that_leave_too_few_rows_are_given_as_the_reason():
    with pytest.raises(NotFactorable, match="equivalent of 10 rows for 12"):
        correlated(three_factors(), weights=np.repeat([1e4, 1], [10, 390]))


def test_a_pair_with_few_of_the_rows_is_a_warning():
    values = three_factors()
    values[:200, 2] = values[215:, 7] = np.nan
    assert (
        "15 rows lie behind the correlation of 'q3' with 'q8',"
        in messages(correlated(values))["rarely_together"]
    )
    assert "rarely_together" not in messages(correlated(with_gaps(three_factors(), 0.4)))


def test_pairwise_correlations_that_contradict_each_other_are_smoothed():
    values = np.random.default_rng(0).normal(size=(90, 1)) + three_factors(90)[:, :3] / 3
    values[:30, 0] = values[30:60, 1] = values[60:, 2] = np.nan
    values[60:, 0] *= -1
    found = correlated(values)
    assert np.linalg.eigvalsh(found.pearson)[0] < 0 < np.linalg.eigvalsh(found.matrix)[0]
    assert (
        f"{np.abs(found.matrix - found.pearson).max():.2g}"
        in messages(found)["smoothed_correlations"]
    )


def test_only_ratings_get_the_hint_to_use_polychoric():
    assert "ordinal_items" in messages(correlated(ratings(three_factors())))
    assert "ordinal_items" not in messages(correlated(three_factors()))
    with pytest.raises(ef.InputError, match=r"20 levels.*'q1'"):
        correlated(three_factors(), "polychoric")


def by_quadrature(first, second):
    """The two-step estimate, from a general optimiser and numerical integrals."""
    rows, columns = (
        special.ndtri(np.r_[0, np.unique(x, return_counts=True)[1].cumsum()] / len(x)).clip(-9, 9)
        for x in (first, second)
    )
    counts = pd.crosstab(first, second).to_numpy()

    def loss(rho):
        def cell(i, j):
            def strip(x):
                low, high = (columns[j : j + 2] - rho * x) / np.sqrt(1 - rho**2)
                # From the nearer tail, so that a tiny probability keeps its digits.
                low, high = (-high, -low) if low > 0 else (low, high)
                return np.exp(-(x**2) / 2) * (special.ndtr(high) - special.ndtr(low))

            return integrate.quad(strip, *rows[i : i + 2], epsabs=0)[0]

        return -sum(counts[i, j] * np.log(cell(i, j)) for i, j in np.argwhere(counts))

    return optimize.minimize_scalar(loss, bounds=(-0.995, 0.995), options={"xatol": 1e-9}).x


@pytest.mark.parametrize("rho", [-0.6, 0.1, 0.9])
def test_polychoric_is_the_maximum_likelihood_whatever_the_levels(rho):
    x, y = rows_from(np.array([[1, rho], [rho, 1]]), 500).T
    values = np.column_stack([x > np.median(x), y > 0.5, 10 * ratings(y), ratings(x, [-1, 1])])
    found = ef.polychoric(values)
    for a, b in [(0, 1), (0, 2), (2, 3)]:
        assert found.correlation[a, b] == pytest.approx(
            by_quadrature(values[:, a], values[:, b]), abs=1e-6
        )
    assert found.thresholds[0] == pytest.approx([0, np.nan, np.nan], nan_ok=True)


def test_one_wild_answer_in_a_very_close_pair_is_weighed_rightly():
    values = ratings(rows_from(population(np.full((2, 1), 0.995)), 4000), [-1.5, -0.5, 0.5, 1.5])
    values[0] = 0, 4
    assert ef.polychoric(values).correlation[0, 1] == pytest.approx(
        by_quadrature(*values.T), abs=1e-4
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_an_empty_cell_does_not_give_a_perfect_correlation(sign):
    values = np.repeat([[0, 0], [1, 0], [1, sign]], [40, 50, 10], axis=0).astype(float)
    found = ef.polychoric(items(values))
    assert 0.3 < sign * found.correlation[0, 1] < 0.8
    assert "'q1' with 'q2'" in messages(found)["empty_cells"]


def test_a_single_gap_far_down_is_noticed():
    values = three_factors(5_000)
    values[4_321, 2] = np.nan
    found = correlated(values)
    assert found.pair_counts[2, 0] == 4_999
    assert found.matrix == pytest.approx(pd.DataFrame(values).corr().to_numpy(), abs=1e-13)
