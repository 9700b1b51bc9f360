import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest

import eigenflow as ef
from support import bundled, planted

FUNCTIONS = [ef.count_components, ef.interpret, ef.outliers, ef.bootstrap_pca]


def test_iris_reads_as_in_factominer():
    iris = bundled("iris")
    table = iris.drop("group")

    found = ef.interpret(ef.pca(table, standardize=True), table, iris.select("group"))

    # FactoMineR::PCA(iris, quali.sup = 5), first dimension.
    assert found.variables.correlations[:, 0] == pytest.approx(
        [0.890169, -0.460143, 0.991555, 0.964979], abs=1e-6
    )
    assert found.contributions[:, 0] == pytest.approx(
        [27.150969, 7.254804, 33.687936, 31.906291], abs=1e-5
    )
    assert found.row_cos2[0, 0] == pytest.approx(0.953998, abs=1e-6)
    assert found.row_contributions[0, 0] == pytest.approx(1.17158, abs=1e-6)
    levels = found.supplementary_categories
    assert levels.names == ("group=setosa", "group=versicolor", "group=virginica")
    assert levels.cos2[:, 0] == pytest.approx([0.98299, 0.440652, 0.971476], abs=1e-6)
    assert levels.v_tests[:, 0] == pytest.approx([-11.240362, 2.508258, 8.732103], abs=1e-5)
    assert found.associations.r2[0, 0] == pytest.approx(0.934616, abs=1e-6)


def test_whole_weights_act_as_repeated_rows():
    table, weights = planted(30, 5), np.arange(30) % 3 + 1
    notes = {"group": np.array(list("ab") * 15), "dose": np.arange(30.0)}
    repeated = np.repeat(table, weights, axis=0)
    expected = ef.interpret(
        ef.pca(repeated, True), repeated, {name: of.repeat(weights) for name, of in notes.items()}
    )

    found = ef.interpret(ef.pca(table, True, weights=weights), table, notes, weights=weights)

    assert found.associations.r2 == pytest.approx(expected.associations.r2)
    for name in ("cos2", "v_tests", "counts"):
        twin = getattr(expected.supplementary_categories, name)
        assert getattr(found.supplementary_categories, name) == pytest.approx(twin)
    summed = np.add.reduceat(expected.row_contributions, weights.cumsum() - weights)
    assert found.row_contributions == pytest.approx(summed)


def test_annotations_come_from_any_frame_and_may_have_gaps():
    table = planted(6, 3)
    fit = ef.pca(table)
    columns = {"site": ["a", None, "b", "a", "b", "b"], "age": [1, 2, None, 4, 9, 6]}
    coded = pd.DataFrame({"site": pd.Categorical([1, None, 2, 1, 2, 2]), "age": columns["age"]})
    floats = columns | {"age": np.array(columns["age"], dtype=float)}
    expected = np.corrcoef(np.delete(fit.scores[:, 0], 2), [1, 2, 4, 9, 6])[0, 1] ** 2

    for notes in (columns, floats, pl.DataFrame(columns), pd.DataFrame(columns), coded):
        found = ef.interpret(fit, table, notes)
        assert found.associations.categorical == (True, False)
        assert found.associations.r2[1, 0] == pytest.approx(expected)
        assert found.supplementary_categories.counts.tolist() == [2, 3]


def test_empty_rows_and_constant_columns_keep_their_places():
    table = np.column_stack([planted(60, 8), np.ones(60)])
    table[3], table[7, 1], table[40, 2] = np.nan, np.nan, 500
    fit = ef.pca(table, standardize=True)

    odd, meaning = ef.outliers(fit, table), ef.interpret(fit, table, {"order": np.arange(60)})

    assert odd.set_aside.tolist() == [40]
    assert odd.top_variable[40] == 2
    assert np.isnan([odd.t2[3], meaning.row_cos2[3, 0], meaning.variables.cos2[8, 0]]).all()
    assert not odd.flagged[3]
    assert np.isfinite(ef.bootstrap_pca(fit, table).loadings_upper).all()


def test_results_do_not_depend_on_how_many_components_the_fit_kept():
    table = planted(80, 40)
    short, whole = ef.pca(table, True, n_components=1), ef.pca(table, True)

    assert ef.count_components(short, table).criteria == ef.count_components(whole, table).criteria
    for retain in ("auto", 2, 0.8):
        assert ef.outliers(short, table, retain).q == pytest.approx(
            ef.outliers(whole, table, retain).q
        )
    upper = ef.bootstrap_pca(whole, table, 1).loadings_upper
    assert ef.bootstrap_pca(short, table, 1).loadings_upper == pytest.approx(upper)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_another_table_or_forgotten_weights_are_refused(function):
    table = planted(30, 5)

    for fit, given in [
        (ef.pca(table), table[:20]),
        (ef.pca(table), table[::-1]),
        (ef.pca(table, weights=np.arange(1, 31)), table),
    ]:
        with pytest.raises(ef.InputError, match="Pass the table and the weights"):
            function(fit, given)


@pytest.mark.parametrize(
    ("function", "options", "named"),
    [
        (ef.outliers, {"alpha": 5}, "alpha"),
        (ef.outliers, {"retain": 0}, "retain"),
        (ef.outliers, {"retain": 2.5}, "retain"),
        (ef.outliers, {"retain": 9}, "at most 5"),
        (ef.bootstrap_pca, {"resamples": 0}, "resamples"),
        (ef.interpret, {"annotations": {"dose": [1, 2]}}, "'dose'"),
        (ef.interpret, {"annotations": {"dose": [np.inf] * 30}}, "'dose'"),
        (ef.interpret, {"annotations": np.arange(30)}, "data frame"),
    ],
)
def test_wrong_arguments_are_named(function, options, named):
    table = planted(30, 5)

    with pytest.raises(ef.InputError, match=named):
        function(ef.pca(table), table, **options)


@pytest.mark.parametrize(
    ("function", "shown"),
    list(zip(FUNCTIONS, ["kaiser", "flavanoids", "magnesium", "PC3"], strict=True)),
)
def test_results_print_a_summary(function, shown):
    wine = bundled("wine").drop("group")

    assert shown in repr(function(ef.pca(wine, standardize=True), wine))


@pytest.mark.parametrize(
    "given",
    [list, lambda own: np.array(own, object), pd.Categorical, lambda own: pd.Series(own).values],
)
def test_groups_with_a_gap_come_in_any_container(given):
    X = planted(30, 4)

    found = ef.interpret(ef.pca(X), X, {"g": given([np.nan, "a", "b"] * 10)})

    assert found.supplementary_categories.names == ("g=a", "g=b")
    assert found.supplementary_categories.counts.tolist() == [10, 10]


def test_binned_numbers_are_groups():
    X = planted(30, 4)

    found = ef.interpret(ef.pca(X), X, {"g": pd.qcut(pd.Series(X[:, 0]), 3)})

    assert found.supplementary_categories.counts.tolist() == [10, 10, 10]


def test_a_fit_to_a_dask_array_has_the_same_diagnostics():
    X = planted(90, 5)
    lazy = da.from_array(X, chunks=(40, 5))
    found, expected = (ef.pca(lazy), lazy), (ef.pca(X), X)

    np.testing.assert_allclose(ef.outliers(*found, 2).q, ef.outliers(*expected, 2).q)
    np.testing.assert_allclose(ef.interpret(*found).row_cos2, ef.interpret(*expected).row_cos2)


@pytest.mark.parametrize(("rows", "columns"), [(6, 300), (8, 300), (12, 300), (10, 5)])
def test_the_intervals_of_few_rows_stay_within_reason(rows, columns):
    X = np.random.default_rng(0).normal(size=(rows, columns))
    X[rows // 2 :, : max(columns // 5, 3)] += 2

    found = ef.bootstrap_pca(ef.pca(X, standardize=True), X)

    assert (found.eigenvalues_upper <= columns).all()
    assert (found.eigenvalues_lower > found.eigenvalues / 10).all()
    with pytest.raises(ef.InputError, match="5 rows are too few"):
        ef.bootstrap_pca(ef.pca(X[:5]), X[:5])
