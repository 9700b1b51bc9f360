import numpy as np
import polars as pl
import pytest

import eigenflow as ef
from eigenflow.steps.shared import Scores, read_study
from support import planted, run_steps, with_gaps


def test_the_workflow_and_python_treat_gaps_alike(tmp_path):
    values = with_gaps(planted(120, 12), 0.1)
    values[5], values[:, 2] = np.nan, np.where(np.arange(120) == 5, np.nan, 7)
    frame = pl.DataFrame(values).fill_nan(None)
    ids = pl.Series("id", [f"r{row}" for row in range(120)])

    store = run_steps(tmp_path, frame.with_columns(ids).select("id", *frame.columns), "pca")

    fit = ef.pca(frame, standardize=True, n_components=10)
    assert store.read(Scores).values == pytest.approx(np.delete(fit.scores, 5, 0), abs=1e-8)
    assert "r5" not in read_study(store).ids.gather(slice(None))
    assert store.summary()["data"]["rows_used"] == 119
    assert store.summary()["data"]["excluded"] == {"column_2": "constant"}
    assert store.choices()["preprocess.impute_components"] == fit.imputation.axes.shape[1] == 3
    assert store.choices()["preprocess.scale"] == "unit"


def test_a_matrix_that_no_table_could_give_is_smoothed(tmp_path):
    matrix = {"a": [1, 0.9, -0.2], "b": [0.9, 1, 0.9], "c": [-0.2, 0.9, 1]}
    frame = pl.DataFrame({"variable": list("abc"), **matrix}, strict=False)

    store = run_steps(tmp_path, frame, "pca", data_settings={"kind": "correlation", "n": 50})

    assert store.scan_table("pca/eigenvalues").collect()["eigenvalue"].sum() == pytest.approx(3)
    assert "smoothed_correlations" in [finding.code for finding in store.findings()]
    assert store.summary()["data"]["rows_used"] == 50
