"""A sparse file gives what the same numbers give in a dense one."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from eigenflow.errors import InputError
from eigenflow.stats.components.comparison import compare_pca
from eigenflow.stats.components.outliers import Outliers
from eigenflow.stats.components.pca import PCAFit, fit_pca
from eigenflow.steps.shared import Scores, read_study
from eigenflow.tables.inputs import as_table
from eigenflow.tables.sparse import SparseTable
from support import counts, run_steps


def analysed(folder, values, kind, *targets, **settings):
    (folder := folder / kind).mkdir()
    if kind == "npz":
        sparse.save_npz(folder / "data.npz", sparse.csr_array(values))
    else:
        np.save(folder / "data.npy", values)
    return run_steps(folder, folder / f"data.{kind}", *targets, **settings)


@pytest.mark.parametrize(
    "preprocess",
    [
        {"transform": "log_cpm", "most_variable": 100},
        {"transform": "log1p", "scale": "range"},
        {"transform": "sqrt", "center": False},
        {"transform": "log_cpm", "scale": "pareto", "missing": "drop"},
    ],
)
def test_the_whole_pca_equals_the_dense_one(tmp_path, preprocess):
    values = counts(200, 150)
    if "missing" in preprocess:
        values[5, 7] = np.nan
    steps = ("compare", "outliers", "interpretation")

    found, expected = (
        analysed(tmp_path, values, kind, *steps, preprocess=preprocess) for kind in ("npz", "npy")
    )

    study = read_study(found)
    assert isinstance(study.recipe.prepared(study.table), SparseTable)
    assert found.read(PCAFit).variables == expected.read(PCAFit).variables
    assert found.summary()["pca"] == pytest.approx(expected.summary()["pca"])
    assert np.allclose(found.read(Scores).values, expected.read(Scores).values, atol=1e-7)
    ours, theirs = (vars(store.read(Outliers).verdicts) for store in (found, expected))
    assert all(np.allclose(ours[name], theirs[name]) for name in ours)
    ours, theirs = (
        store.scan_table("pca/row_cos2").select(pl.exclude("id")).collect()
        for store in (found, expected)
    )
    assert np.allclose(ours, theirs)


@pytest.mark.parametrize(
    ("preprocess", "gap", "message"),
    [
        ({"transform": "log"}, False, "the log transform would make it dense"),
        ({"transform": "clr"}, False, "the clr transform would make it dense"),
        ({"transform": "snv"}, False, "the snv transform would make it dense"),
        ({"scale": "robust"}, False, "finding medians would make it dense"),
        ({}, True, "filling its gaps would make it dense"),
        ({"transform": "log_cpm"}, True, "filling its gaps would make it dense"),
    ],
)
def test_a_setting_that_would_densify_is_refused(tmp_path, preprocess, gap, message):
    values = counts(60, 20)
    values[3, 0] = np.nan if gap else 1

    with pytest.raises(InputError, match=message):
        analysed(tmp_path, values, "npz", "preprocess", preprocess=preprocess)


@pytest.mark.parametrize(("value", "message"), [(0, "fails for 1 row"), (-1, "holds -1")])
def test_counts_outside_the_domain_are_named(tmp_path, value, message):
    values = counts(60, 20)
    values[3] = value

    with pytest.raises(InputError, match=message):
        analysed(tmp_path, values, "npz", "preprocess", preprocess={"transform": "log_cpm"})


def test_the_comparison_of_a_large_sparse_table_notices_a_corrupted_result():
    table = as_table(sparse.csr_array(counts(1_500, 800)))
    fit = fit_pca(table, n_components=5)
    prepared, scores = table.standardised(fit.mean, None), fit.scores_of(table)
    turned = fit.eigenvectors + 1e-5 * np.roll(fit.eigenvectors, 1, axis=0)

    def failed(fit, scores):
        return set(compare_pca(prepared, fit, scores, seed=0).failed)

    assert (fit.solver, failed(fit, scores)) == ("krylov", set())
    assert "residual" in failed(replace(fit, eigenvectors=turned), scores)
    assert failed(fit, scores * 1.0001) == {"scores_on_all_rows"}
