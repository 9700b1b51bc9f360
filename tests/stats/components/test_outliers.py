import numpy as np
import pytest
from scipy import stats

import eigenflow as ef
from support import bundled, planted, with_gaps

EACH = 1 - np.sqrt(0.99)


def judged(table, retain=3, standardize=True, weights=None):
    return ef.outliers(ef.pca(table, standardize, weights=weights), table, retain, weights=weights)


def test_distances_and_limits_follow_their_formulas():
    iris = bundled("iris").drop("group").to_numpy()
    left, values, _ = np.linalg.svd(stats.zscore(iris, ddof=1), full_matrices=False)

    found = judged(iris, 2)

    assert found.t2 == pytest.approx(149 * np.square(left[:, :2]).sum(axis=1))
    assert found.q == pytest.approx(np.square(left * values)[:, 2:].sum(axis=1))
    assert found.t2_limit == pytest.approx(149**2 / 150 * stats.beta.isf(EACH, 1, 147 / 2))
    new_limit = 2 * 149 * 151 / (150 * 148) * stats.f.isf(EACH, 2, 148)
    assert found.judge(iris[:1]).t2_limit == pytest.approx(new_limit)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(("shape", "retain"), [((30, 200), 3), ((30, 200), 6), ((40, 12), 3)])
def test_the_held_out_q_is_that_of_refitting_without_each_row(
    shape, retain, standardize, monkeypatch
):
    monkeypatch.setattr(
        "eigenflow.stats.components.outliers.FEW_ROWS", 0
    )  # so that every row counts
    table, refitted = planted(*shape), []
    for at, row in enumerate(table):
        fit = ef.pca(np.delete(table, at, axis=0), standardize, n_components=retain)
        residual = (row - fit.rows_from(fit.project([row]))[0]) / fit.scale
        refitted.append(residual @ residual)

    limits = judged(table, retain, standardize).model.limits

    assert limits.q_mean == pytest.approx(np.mean(refitted), rel=0.02)


@pytest.mark.parametrize(
    ("rows", "columns", "retain", "gaps", "tables"),
    [(30, 200, 3, 0, 60), (15, 8, 3, 0, 150), (500, 60, 2, 0, 15), (300, 20, 3, 0.2, 15)],
    ids=["wide", "few rows", "unequal residuals", "gaps"],
)
def test_good_rows_are_flagged_at_about_alpha(rows, columns, retain, gaps, tables):
    rates = []
    for seed in range(tables):
        table = with_gaps(planted(rows + 400, columns, seed=seed), gaps, seed + 1000)
        found = judged(table[:rows], retain)
        rates.append([found.flagged.mean(), found.judge(table[rows:]).flagged.mean()])

    fitted, new = np.mean(rates, axis=0)
    assert fitted < 0.015
    assert 0.003 < new < 0.016


def test_light_rows_are_not_flagged_for_their_weight():
    weights = np.random.default_rng(0).lognormal(0, 2, 400)

    assert judged(planted(400, 12), weights=weights).flagged.mean() < 0.02


@pytest.mark.parametrize(
    ("rows", "columns", "count"), [(30, 200, 4), (100, 12, 8), (8000, 12, 700)]
)
def test_a_cluster_that_makes_its_own_component_does_not_hide(rows, columns, count):
    table = planted(rows, columns)
    table[:count] += 30 * np.random.default_rng(5).normal(size=columns)

    found = judged(table, 4)

    assert found.set_aside.tolist() == list(range(count))
    assert found.flagged[:count].all()
    assert found.judge(table[:count]).flagged.all()
    assert found.t2[count:] == pytest.approx(judged(table[count:], 4).t2)
    assert "gross_outliers" in [finding.code for finding in found.findings]


def test_a_typing_error_does_not_blind_its_column():
    table = planted(101, 12)
    table[0, 5] = 1e6
    table[100, 5] += 15

    found = judged(table[:100])

    assert found.top_variable[0] == found.judge(table[100:]).top_variable[0] == 5


def test_a_large_group_is_no_outlier():
    table = planted(120, 12)
    table[:40] += 20

    found = judged(table, 4)

    assert not len(found.set_aside)
    assert found.flagged.sum() <= 4


def test_the_top_variable_belongs_to_the_statistic_that_is_furthest_out():
    table = planted(300, 12)
    fit = ef.pca(table)
    along = fit.mean + 20 * fit.loadings[:, 0]
    across = fit.mean + 15 * np.eye(12)[7]

    verdicts = ef.outliers(fit, table, 3).judge([along, across, fit.mean])

    assert verdicts.by_q.tolist()[:2] == [False, True]
    assert verdicts.top_variable.tolist() == [np.abs(fit.loadings[:, 0]).argmax(), 7, -1]


def test_a_row_with_gaps_is_judged_on_its_observed_cells():
    table = planted(201, 12)
    rows = np.tile(table[200], (3, 1))
    rows[1:, :4] = np.nan
    rows[2, 9] += 20

    verdicts = judged(table[:200]).judge(rows)

    assert verdicts.top_variable.tolist() == [-1, -1, 9]
    assert verdicts.q_limit[1] < verdicts.q_limit[0]


def test_rounding_is_no_dimension_for_q():
    for seed in range(5):
        parts = planted(50, 3, seed=seed)
        table = np.column_stack([parts, parts.sum(axis=1)])

        assert np.isnan(ef.outliers(ef.pca(table, n_components=3), table, 3).q).all()


def test_outliers_of_every_size_do_not_hide_each_other():
    table = planted(200, 20)
    table[np.arange(10), np.arange(10)] += np.geomspace(10, 40, 10)

    assert judged(table, standardize=False).flagged[:10].all()


def test_the_long_tail_of_a_skewed_table_is_not_set_aside():
    found = judged(np.exp(planted(4000, 20) / 2))

    assert len(found.set_aside) < 20
    assert found.flagged.mean() < 0.06


def test_with_every_component_a_gap_takes_its_regression_on_the_other_cells():
    table = planted(201, 6)
    row = np.append(np.nan, table[200, 1:])

    t2 = judged(table[:200], 6).judge([row]).t2

    seen = row[1:] - table[:200, 1:].mean(axis=0)
    assert t2 == pytest.approx(seen @ np.linalg.solve(np.cov(table[:200, 1:].T), seen))


def test_gaps_raise_no_alarms_when_every_component_is_retained():
    table = planted(2300, 8)

    found = judged(with_gaps(table[:300], 0.3), 8)

    assert found.flagged.mean() < 0.02
    assert found.judge(table[300:]).flagged.mean() < 0.02


def test_the_limits_follow_the_tail_of_a_skewed_table_but_still_catch_gross_rows():
    table = np.exp(planted(6000, 20) / 4)
    table[:60] *= 100

    found = judged(table[:3000])

    assert found.flagged[:60].all()
    assert found.flagged[60:].mean() < 0.02
    assert found.judge(table[3000:]).flagged.mean() < 0.02


def test_faults_in_a_normal_table_do_not_pass_for_a_tail():
    table = planted(2000, 20)
    table[np.arange(80), np.arange(80) % 20] += 10

    assert judged(table, standardize=False).flagged[:80].mean() > 0.95


def test_a_few_faults_among_few_rows_barely_hide_each_other():
    among, as_new = 0, 0
    for seed in range(40):
        table = planted(53, 20, seed=seed)
        table[[0, 1, 2], [0, 1, 2]] += 7.5
        among += judged(table[:50], standardize=False).flagged[:3].sum()
        as_new += judged(table[3:], standardize=False).judge(table[:3]).flagged.sum()

    assert among > 0.85 * as_new


def test_extreme_rows_along_one_component_do_not_pass_for_a_tail():
    table = planted(2000, 10, rank=1)
    table[:60] = ef.pca(table).loadings[:, 0] * 4 + planted(60, 10, rank=0)

    assert judged(table, 1).t2_limit == pytest.approx(stats.chi2.isf(EACH, 1), rel=0.01)
