"""The four steps that follow the PCA, on ordinary and on awkward tables."""

import numpy as np
import polars as pl
import pytest

import eigenflow as ef
from eigenflow.errors import InputError
from eigenflow.stats.components.distances import OutlierModel
from eigenflow.stats.components.interpretation import Interpretation
from eigenflow.stats.components.outliers import Outliers
from eigenflow.stats.components.pca_bootstrap import PCAIntervals
from eigenflow.stats.components.retention import Retention
from eigenflow.steps import interpretation
from eigenflow.steps.shared import read_study
from support import bundled, planted, run_steps, with_gaps

STEPS = ("interpretation", "outliers", "pca_bootstrap")


def frame(values):
    return pl.DataFrame(np.asarray(values, dtype=float), orient="row", nan_to_null=True)


def as_categories(values, columns):
    """Cut the first `columns` columns into three uneven levels."""
    cuts = {
        f"column_{at}": np.array(list("abc"))[np.digitize(x, np.quantile(x, [0.2, 0.6]))]
        for at, x in enumerate(values.T[:columns])
    }
    return frame(values).with_columns(pl.Series(name, cut) for name, cut in cuts.items())


def codes(store):
    return [finding.code for finding in store.findings()]


def values(store, name):
    return store.scan_table(f"pca/{name}").collect()[:, 1:].to_numpy()


def blocks(rows, seed=0):
    """Two sets of five columns, each with a cause of its own."""
    rng = np.random.default_rng(seed)
    return np.tile(rng.normal(size=(rows, 2)), 5) * 1.5 + rng.normal(size=(rows, 10))


UNSCALED = {"preprocess": {"scale": "none"}}
ALL_COLUMNS = {"data_settings": {"variables": ["column_*"]}}
AWKWARD = {
    "one variable": (frame(planted(20, 1)), {}),
    "two rows": (frame(planted(2, 5)), {}),
    "three rows": (frame(planted(3, 5)), {}),
    "two variables": (frame(planted(40, 2)), {}),
    "rank one": (frame(np.outer(np.sin(np.arange(20)), [1, 2, 3])), {}),
    "wide": (frame(planted(8, 60)), {}),
    "every component": (frame(planted(8, 60)), {"pca": {"retain": 7}}),
    "all but one component": (frame(planted(12, 60)), {"pca": {"retain": 10}}),
    "uncentred": (frame(planted(30, 6) + 50), {"preprocess": {"center": False}}),
    "uncentred gaps": (
        frame(with_gaps(planted(30, 6) + 50, 0.1)),
        {"preprocess": {"center": False}},
    ),
    "huge units": (frame(planted(30, 6) * 1e200), {}),
    "huge unscaled": (frame(planted(30, 40) * 1e140), UNSCALED),
    "tiny unscaled": (frame(planted(30, 40) * 1e-130), UNSCALED),
    "large and huge": (frame(planted(1500, 40) * 1e140), UNSCALED),
    "unlike units": (frame(planted(30, 4) * [1e9, 1, 1e-3, 1]), UNSCALED),
    "offset": (frame(planted(30, 6) + 1e9), {}),
    "half gaps": (frame(with_gaps(planted(40, 6), 0.5)), {}),
    "wide gaps": (frame(with_gaps(planted(12, 50), 0.2)), {"preprocess": {"scale": "pareto"}}),
    "one hot": (frame(np.eye(12)), {}),
    "one row differs": (frame(np.vstack([np.zeros((19, 3)), [1, 2, 3]])), {}),
    "rare events": (frame(np.random.default_rng(0).random((60, 9)) < 0.06), {}),
    "repeated rows": (frame(np.tile(planted(4, 6), (5, 1))), {}),
    "robust scale": (frame(planted(30, 6)), {"preprocess": {"scale": "robust"}}),
    "uneven weights": (
        frame(planted(30, 6)).with_columns(w=pl.Series(np.geomspace(1e-6, 1e6, 30))),
        {"data_settings": {"weights": "w"}},
    ),
    "mixed": (as_categories(planted(50, 6), 5), ALL_COLUMNS),
    "one category": (as_categories(planted(50, 1), 1), ALL_COLUMNS),
    "categories with gaps": (
        as_categories(planted(50, 6), 6).with_columns(pl.col("column_0").replace("a", None)),
        ALL_COLUMNS,
    ),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_give_consistent_results(tmp_path, name):
    data, settings = AWKWARD[name]

    store = run_steps(tmp_path, data, *STEPS, **settings)

    assert values(store, "contributions").sum(axis=0) == pytest.approx(100)
    assert values(store, "row_contributions").sum(axis=0) == pytest.approx(100, rel=1e-5)
    verdicts, intervals = store.read(Outliers).verdicts, store.find(PCAIntervals)
    assert np.isfinite([verdicts.t2, verdicts.t2_limit]).all()
    assert (np.isfinite(verdicts.q) == np.isfinite(verdicts.q_limit)).all()
    assert verdicts.flagged.mean() <= 0.2
    if len(verdicts.t2) < 6:
        assert "no_intervals" in [finding.code for finding in store.findings()]
    else:
        assert (intervals.eigenvalues_lower <= intervals.eigenvalues).all()
        assert (intervals.eigenvalues <= intervals.eigenvalues_upper).all()
        assert (intervals.loadings_lower <= intervals.loadings).all()
        assert np.isfinite(intervals.loadings_upper).all()
    study = read_study(store)
    again = store.read(OutlierModel).judge(study.recipe.observed(study.table).read(slice(None)))
    np.testing.assert_allclose([again.t2, again.q], [verdicts.t2, verdicts.q], rtol=1e-9)


def test_the_workflow_and_python_give_the_same_numbers(tmp_path):
    wine = bundled("wine")
    table = wine.drop("group")
    fit = ef.pca(table, standardize=True, n_components=10)

    store = run_steps(tmp_path, wine, *STEPS)

    assert store.summary()["retention"]["components"] == ef.count_components(fit, table).criteria
    assert store.choices()["pca.retain"] == 3
    meaning, odd = ef.interpret(fit, table, wine.select("group")), ef.outliers(fit, table)
    assert values(store, "row_cos2") == pytest.approx(meaning.row_cos2)
    associations = store.scan_table("pca/associations").collect()
    assert associations.columns == ["annotation", "component", "r2", "p", "p_adjusted"]
    assert associations["p_adjusted"].to_numpy() == pytest.approx(
        meaning.associations.p_adjusted[0]
    )
    flags = store.scan_table("pca/outliers").collect()
    assert flags.columns == ["id", "t2", "t2_limit", "q", "q_limit", "flagged", "top_variable"]
    assert flags["q_limit"].to_numpy() == pytest.approx(odd.q_limit)
    named = [table.columns[at] if at >= 0 else None for at in odd.top_variable]
    assert flags["top_variable"].to_list() == named
    upper = store.scan_table("pca/loading_intervals").collect().filter(component="PC2")["upper"]
    assert upper.to_numpy() == pytest.approx(ef.bootstrap_pca(fit, table).loadings_upper[:, 1])


def test_a_share_of_the_variance_is_resolved(tmp_path):
    # R's prcomp gives iris the cumulative shares 0.7296, 0.9581 and 0.9948.
    store = run_steps(tmp_path, bundled("iris"), "retention", pca={"retain": 0.96})

    assert store.read(Retention).count == store.choices()["pca.retain"] == 3


def test_more_components_than_the_rank_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"(?s)pca\.retain is 5.*at most 4"):
        run_steps(tmp_path, bundled("iris"), "retention", pca={"retain": 5})


def test_a_given_count_skips_the_null_model_of_a_large_table(tmp_path):
    store = run_steps(tmp_path, frame(planted(6000, 20)), "retention", pca={"retain": 2})

    assert store.read(Retention).test is None
    assert store.summary()["retention"]["components"]["kaiser"] == 3


@pytest.mark.parametrize("rows", [200, 4000])
@pytest.mark.parametrize("categories", [4, 10])
def test_unrelated_categories_give_no_component(tmp_path, rows, categories):
    noise = np.random.default_rng(0).normal(size=(rows, 10))

    store = run_steps(tmp_path, as_categories(noise, categories), "retention", **ALL_COLUMNS)

    assert store.read(Retention).count == 1
    assert "no_components" in codes(store)


@pytest.mark.parametrize(("rows", "categories"), [(200, 2), (200, 10), (4000, 2)])
def test_related_categories_give_their_components(tmp_path, rows, categories):
    data = as_categories(blocks(rows), categories)

    store = run_steps(tmp_path, data, "retention", **ALL_COLUMNS)

    # An MCA adds a curve of each cause (the Guttman effect), which is real structure too.
    assert store.read(Retention).count in ({2, 3, 4} if categories == 10 else {2})


def test_a_matrix_gets_all_that_needs_no_rows(tmp_path):
    matrix = frame(np.corrcoef(blocks(200).T))
    matrix = matrix.insert_column(0, pl.Series("variable", matrix.columns))

    store = run_steps(tmp_path, matrix, *STEPS, data_settings={"kind": "correlation", "n": 200})

    assert store.read(Retention).count == 2
    assert values(store, "cos2").sum(axis=1) == pytest.approx(1)
    assert store.find(Outliers) is None
    assert store.find(PCAIntervals) is None
    assert "no_rows" in [finding.code for finding in store.findings()]


@pytest.mark.parametrize("numbers", [0, 2])
def test_an_analysed_category_reads_as_its_supplementary_twin(tmp_path, numbers):
    data = as_categories(planted(80, 5), 5 - numbers)
    data = data.with_columns(twin="column_0", w=pl.Series(np.arange(80) % 3 + 1))
    settings = {"variables": ["column_*"], "supplementary": ["twin"], "weights": "w"}

    found = run_steps(tmp_path, data, "interpretation", data_settings=settings).read(Interpretation)

    for name in ["counts", "coordinates", "v_tests", "cos2"]:
        twin = getattr(found.supplementary_categories, name)
        assert getattr(found.categories, name)[:3] == pytest.approx(twin)
    assert found.columns.r2[numbers] == pytest.approx(found.associations.r2[0])
    assert found.columns.contributions.sum(axis=0) == pytest.approx(100)


def test_a_rare_level_is_no_gross_outlier_but_a_wrong_number_is(tmp_path):
    numbers = planted(100, 8)
    numbers[:4, 3:] += 40
    rare = pl.Series(["common"] * 94 + ["rare"] * 6)
    data = frame(numbers).with_columns(column_8=rare, column_9=rare)

    store = run_steps(tmp_path, data, "outliers", **ALL_COLUMNS)

    assert store.read(Outliers).set_aside.tolist() == [0, 1, 2, 3]


def test_with_no_dimension_left_q_is_empty(tmp_path):
    store = run_steps(tmp_path, bundled("iris"), "outliers", pca={"retain": 4})

    table = store.scan_table("pca/outliers").collect()
    assert table["q"].null_count() == table["q_limit"].null_count() == 150
    assert table["flagged"].to_list() == (table["t2"] > table["t2_limit"]).to_list()


def test_a_long_table_lists_only_its_leading_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(interpretation, "ALL_ROWS", 100)
    monkeypatch.setattr(interpretation, "LEADING_ROWS", 5)

    store = run_steps(tmp_path, bundled("iris"), "interpretation")

    listed, scores = (
        store.scan_table("pca/row_contributions").collect(),
        store.scan_table("pca/scores").collect(),
    )
    assert listed.height <= 20
    squares = scores["PC2"] ** 2
    assert sorted(listed["PC2"])[-5:] == pytest.approx(sorted(100 * squares / squares.sum())[-5:])
    assert "leading_rows_only" in codes(store)


def test_no_resamples_means_no_intervals(tmp_path):
    store = run_steps(tmp_path, bundled("iris"), "pca_bootstrap", bootstrap={"resamples": 0})

    assert store.find(PCAIntervals) is None


def test_confounded_annotations_are_named(tmp_path):
    iris = bundled("iris").with_columns(batch=pl.Series(["early"] * 50 + ["late"] * 100))

    store = run_steps(tmp_path, iris, "interpretation")

    (finding,) = (each for each in store.findings() if each.code == "confounded_annotations")
    assert "'group' and 'batch'" in finding.message
    assert store.scan_table("pca/confounding").collect()["strength"].item() == pytest.approx(1)


def test_flags_that_come_from_a_rare_level_are_explained(tmp_path):
    site = pl.Series(["a", "b"] * 147 + ["rare"] * 6)
    data = frame(planted(300, 8, rank=2)).with_columns(column_8=site)

    store = run_steps(tmp_path, data, "outliers", pca={"retain": 2}, **ALL_COLUMNS)

    (said,) = (own.message for own in store.findings() if own.code == "rare_levels_flagged")
    assert said.startswith("6 rows are flagged chiefly for a rare level ('column_8=rare')")
