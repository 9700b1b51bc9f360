import json
import tracemalloc

import numpy as np
import polars as pl
import pytest

import eigenflow as ef
from eigenflow.stats.factors.bootstrap import FactorIntervals
from eigenflow.stats.factors.correlations import (
    Correlations,
    NoFactorAnalysis,
    NotFactorable,
    correlate,
)
from eigenflow.stats.factors.solution import FactorSolution
from eigenflow.tables.inputs import as_table
from factor_models import items, messages, ratings, rows_from, three_factors
from support import SHARED, run_steps, with_gaps

LAST = ("factor_check", "factor_scores", "factor_bootstrap")


def numbers(store, name):
    return store.scan_table(f"factors/{name}").collect().select(pl.selectors.float()).to_numpy()


@pytest.mark.parametrize("correlation", ["pearson", "spearman", "polychoric"])
def test_the_steps_give_what_python_gives(tmp_path, correlation):
    frame, weights = items(ratings(with_gaps(three_factors(), 0.03))), np.tile([1.0, 2.0], 200)
    store = run_steps(
        tmp_path,
        frame.with_columns(w=weights, group=np.tile(["a", "b"], 200)),
        *LAST,
        data_settings={"weights": "w", "variables": ["q*", "group"]},
        preprocess={"scale": "pareto"},
        factors={"correlation": correlation},
        bootstrap={"resamples": 20},
    )
    fit = ef.factor_analysis(frame, correlation=correlation, weights=weights, resamples=20)
    assert numbers(store, "pattern") == pytest.approx(fit.pattern, abs=1e-8)
    assert numbers(store, "correlations") == pytest.approx(fit.factor_correlations, abs=1e-8)
    assert numbers(store, "scores") == pytest.approx(fit.scores, abs=1e-7)
    assert numbers(store, "variances").sum(axis=1) == pytest.approx(1)
    assert numbers(store, "intervals")[:36, 1] == pytest.approx(
        fit.intervals.pattern_lower.ravel(), abs=1e-4
    )
    assert store.read(FactorSolution).scorer.scores_of(as_table(frame)) == pytest.approx(
        fit.scores, abs=1e-7
    )
    assert store.scan_table("factors/fit").collect()["count"].to_list() == [1, 2, 3, 4, 5]
    summary = store.summary()
    assert summary["factors"]["count"] == store.choices()["factors.count"] == 3
    assert (summary["comparison"]["factors"] is None) == (correlation != "pearson")


def test_a_matrix_runs_all_that_needs_no_rows(tmp_path):
    frame = items(three_factors())
    matrix = frame.corr().insert_column(0, pl.Series("variable", frame.columns))
    store = run_steps(tmp_path, matrix, *LAST, data_settings={"kind": "correlation", "n": 400})
    assert numbers(store, "pattern") == pytest.approx(ef.factor_analysis(frame).pattern, abs=1e-7)
    assert "factors/scores" not in store.table_names()
    assert store.read(FactorIntervals).failed == 0


def test_a_total_is_named_and_the_run_finishes(tmp_path):
    frame = items(three_factors()).with_columns(total=pl.sum_horizontal(pl.all()))
    store = run_steps(tmp_path, frame, *LAST)
    summary = store.summary()["factors"]
    assert (summary["method"], summary["kmo"], summary["chisq"]) == ("minres", None, None)
    assert "'total'" in messages(store)["dependent_columns"]
    assert np.abs(numbers(store, "scores")).max() < 5


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (items(rows_from(np.eye(6))), "no common factor"),
        (items(three_factors()[:, :1]), "at least 3"),
        (items(three_factors(2)), "more rows than variables"),
        (
            items(ratings(three_factors())).select(
                pl.format("level {}", pl.col(n)).alias(n) for n in ["q1", "q2", "q3"]
            ),
            "at least 3",
        ),
    ],
)
def test_auto_says_why_there_are_no_factors(tmp_path, frame, reason):
    store = run_steps(tmp_path, frame, *LAST)
    assert store.summary()["factors"] is None
    assert reason in messages(store)["no_factor_analysis"]
    assert reason in store.read(NoFactorAnalysis).reason


@pytest.mark.parametrize(("rows", "most"), [(400, 7), (10, 0)])
def test_an_impossible_count_is_refused_with_the_largest(tmp_path, rows, most):
    with pytest.raises(
        ef.InputError, match=rf"factors.count\nThe largest possible count is {most}"
    ):
        run_steps(tmp_path, items(three_factors(rows)), "factors", factors={"count": 8})


def test_a_count_of_zero_does_no_work(tmp_path):
    store = run_steps(tmp_path, items(three_factors()), *LAST, factors={"count": 0})
    assert store.summary()["factors"] is store.find(Correlations) is None


@pytest.mark.parametrize("shape", [(200, 20_000), (10_000, 1_001)])
def test_a_wide_table_is_turned_down_before_any_matrix_is_made(shape):
    table = as_table(np.broadcast_to(0.0, shape))
    tracemalloc.start()
    with pytest.raises(NotFactorable, match=f"{shape[1]:,} variables"):
        correlate(table, "pearson", 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


@pytest.mark.shared
@pytest.mark.parametrize("case", ["total_score", "never_together", "few_rows", "extreme_units"])
def test_hard_cases_finish_and_name_their_columns(tmp_path, case):
    folder = SHARED / "cases" / case
    found = messages(run_steps(tmp_path, folder / "data.csv", *LAST))
    own = found.get("dependent_columns", "") + found.get("no_factor_analysis", "")
    assert all(
        name in own
        for name in json.loads((folder / "expected.json").read_bytes()).get("finding_has", [])
    )
    assert ("no_factor_analysis" in found) == (case in ("never_together", "few_rows"))


def test_no_column_is_blamed_for_a_singularity_that_the_transform_makes(tmp_path):
    store = run_steps(
        tmp_path, items(np.exp(three_factors())), "factors", preprocess={"transform": "clr"}
    )
    assert messages(store)["dependent_columns"].startswith("After clr")
