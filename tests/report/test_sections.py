"""What the page says, for ordinary tables and for those at the edges."""

import json
import re

import numpy as np
import polars as pl
import pytest

from eigenflow.environment import versions
from eigenflow.report.references import REFERENCES
from reports import Page, write_report
from studies import questionnaire
from support import bundled, planted, with_gaps


def frame(values):
    return pl.DataFrame(values, [f"v{at}" for at in range(values.shape[1])], orient="row")


@pytest.fixture
def read(tmp_path):
    def page(data, data_settings=None, **sections):
        found = Page(
            write_report(tmp_path, data, data_settings, **sections).read_file("report.html")
        )
        text = " ".join(part for key, part in found.parts.items() if key != "explorer-data")
        assert not re.search(r"\b(nan|inf|None[^.])|\b1 (components|factors|variables)\b", text)
        cited = re.findall(r"\(([^()]+, \d{4})\)", found.parts["methods"])
        assert {work for work, full in REFERENCES.items() if full in text} == set(cited)
        return found

    return page


def test_the_first_screen_of_iris_has_the_known_figures(read):
    page = read(bundled("iris"), preprocess={"scale": "none"}, pca={"retain": 2})

    first = page.parts["overview"]
    assert "150 observations of 4 variables from 'data.csv'" in first
    assert "2 components are retained, with 97.8% of the variance." in first
    assert "PC1 (92.5%) rises with 'petal length (cm)', " in first
    assert "'group' (R² = 93.0%)" in first
    assert "1 factor (maximum likelihood) accounts for" in first
    assert "Passed." in first
    assert "Heywood" in first
    assert "keep 4.471 of a total variance of 4.573" in page.parts["reconstruction"]
    assert "sweep" not in page.parts


def test_loadings_are_sorted_by_factor_and_small_ones_are_dimmed_but_shown(read):
    loadings = np.array([[0, 0.5], [0.7, 0], [0, 0.75], [-0.8, 0], [0, 0.62], [0.9, 0]])
    page = read(questionnaire(3000, loadings=loadings))

    start = next(at for at, row in enumerate(page.rows) if row[-1][0] == "u²")
    rows = page.rows[start + 1 : start + 7]
    assert [row[0][0] for row in rows] == ["q6", "q4", "q2", "q3", "q5", "q1"]
    styles = [[style for _, style in row[1:3]] for row in rows]
    assert styles == [["strong", "faint"]] * 3 + [["faint", "strong"]] * 3
    shown = [[float(text.replace("−", "-")) for text, _ in row[1:3]] for row in rows]
    assert shown == pytest.approx(loadings[[5, 3, 1, 2, 4, 0]], abs=0.05)
    assert "F1: 'q6', 'q4' (reversed) and 'q2'; α = 0.8" in page.parts["overview"]


def test_alpha_is_not_a_headline_where_units_differ(read):
    page = read(questionnaire().with_columns(pl.col("q1") * 1000))

    first, second = re.findall(r"F\d: .*", page.parts["overview"])
    assert "α" not in first
    assert "ω" in first
    assert "α" in second


def test_methods_state_what_this_run_did(read):
    values = np.exp(with_gaps(planted(150, 9, rank=2) / 5, 0.05))
    factors = {"count": 2, "method": "minres", "rotation": "varimax", "correlation": "spearman"}

    methods = read(
        frame(values).fill_nan(None),
        seed=7,
        preprocess={"transform": "log", "scale": "pareto", "impute_components": 2},
        pca={"retain": 0.6},
        outliers={"alpha": 0.05},
        factors=factors | {"scores": "bartlett"},
    ).parts["methods"]

    for phrase in (
        *("natural logarithms", "(Pareto)", "iterative PCA with 2 components", "reach 60%"),
        *("α = 0.05", "Spearman correlations of the pairwise", "2 factors by minimum residuals"),
        *("varimax (Kaiser, 1958) with Kaiser", "Bartlett's method", "20 bootstrap", "seed 7"),
        f"NumPy {versions()['numpy']}",
    ):
        assert phrase in methods
    assert "the choice is" not in methods
    assert "and the factors were checked" not in methods


def test_the_first_screen_says_that_rows_are_weighted(read):
    page = read(questionnaire().with_columns(w=pl.col("q1").abs()), {"weights": "w"})

    assert "weighted by 'w'" in page.parts["overview"]
    assert "weighted by 'w'" in page.parts["methods"]
    assert "only if the weights are counts" in page.parts["meaning"]


def test_a_matrix_has_nothing_about_rows(read):
    matrix = questionnaire().drop("id", "group").corr()
    matrix.insert_column(0, pl.Series("variable", matrix.columns))

    page = read(matrix, {"kind": "correlation", "n": 120})

    assert "A correlation matrix of 6 variables (120 observations)" in page.parts["overview"]
    assert not {"scores", "outliers", "explorer-data"} & set(page.parts)
    assert not re.search("centred|Outliers|scores", page.parts["methods"])


@pytest.mark.parametrize(
    ("kept", "method"), [(["a", "b"], "multiple correspondence"), (["a", "q1", "q4"], "mixed data")]
)
def test_categories_share_out_inertia(read, kept, method, tmp_path):
    levels = {
        name: (pl.col(item) > 10).cast(str) + "!" for name, item in [("a", "q2"), ("b", "q3")]
    }

    table = questionnaire().with_columns(**levels).select(kept)

    page = read(table, {"variables": kept})

    assert "of the inertia" in page.parts["overview"]
    assert "'a=true!'" in page.parts["meaning"]
    scores = pl.read_parquet(next(tmp_path.rglob("scores.parquet")))["PC1"]
    between = scores.to_frame().select(pl.col("PC1").mean().over(table["a"])).to_series().var()
    assert (
        next(row for row in page.rows if row[0][0] == "a")[1][0] == f"{between / scores.var():.2f}"
    )
    assert method in page.parts["methods"]
    assert "parallel analysis with random sign flips" in page.parts["overview"]
    assert "% of the variance" not in " ".join(page.parts.values())
    assert "factors" not in page.parts


def test_an_uncentred_fit_is_not_called_a_pca(read):
    page = read(questionnaire(), preprocess={"center": False}, factors={"count": 0})

    assert "of the uncentred variance" in page.parts["overview"]
    assert "Factors" not in page.parts["overview"]
    assert "by truncated SVD" in page.parts["methods"]


@pytest.mark.parametrize("shape", [(2, 1), (20, 3)])
def test_rank_one_loses_nothing_and_has_no_q(read, shape):
    page = read(frame(np.outer(np.sqrt(np.arange(shape[0])), np.arange(1.5, shape[1] + 1))))

    assert "1 component is retained, with 100.0%" in page.parts["overview"]
    assert "keep all of their variance" in page.parts["reconstruction"]
    assert "T² alone decides" in page.parts["outliers"]
    assert "Q residual" not in page.parts["methods"]


def test_noise_is_not_given_a_meaning_without_a_caution(read):
    page = read(frame(np.random.default_rng(1).normal(size=(200, 8))))

    assert "so it may be noise" in page.parts["overview"]
    assert "None. The variables show no common factor" in page.parts["overview"]
    assert "No factor was extracted." in page.parts["methods"]


def test_many_axes_are_cut_short_and_the_page_says_so(read):
    loadings = np.kron(np.eye(10), np.full((3, 1), 0.85))

    page = read(questionnaire(400, loadings=loadings), bootstrap={"resamples": 0})

    assert "10 factors" in page.parts["overview"]
    assert "Only F1 to F6 are listed" in page.parts["overview"]
    assert "PC1 to PC8 of the 10 retained" in page.parts["meaning"]
    assert "F1 to F8 are shown" in page.parts["factors"]
    assert "bootstrap" not in page.parts["methods"]


def test_the_first_screen_names_an_annotation_behind_a_later_component(read):
    values = np.random.default_rng(0).normal(size=(200, 4)) * [9, 7, 5, 3]
    batch = pl.Series(np.where(values[:, 3] > 0, "a", "b").tolist())
    days = pl.Series([f"day {at // 2}" for at in range(200)])

    page = read(
        frame(values).with_columns(batch=batch, day=days),
        preprocess={"scale": "none"},
        pca={"retain": 4},
    )

    assert re.search(r"PC4 adds \d.\d%. PC4 is associated with 'batch'.", page.parts["overview"])
    assert [row[0][0] for row in page.rows if "=" in row[0][0]] == ["batch=a", "batch=b"]


def test_a_wide_table_shows_its_top_variables(read):
    page = read(frame(planted(20, 1500)))

    assert "Of 1,500 variables, the 60 that weigh most are shown" in page.parts["meaning"]
    assert "among others" in page.parts["overview"]
    assert len(page.rows) < 150


def test_a_long_table_is_sampled_and_the_page_says_so(tmp_path):
    frame(planted(210_000, 5)).write_parquet(tmp_path / "long.parquet")
    store = write_report(tmp_path, tmp_path / "long.parquet", bootstrap={"resamples": 0})

    html = store.read_file("report.html")

    page = Page(html)
    assert "on a subsample" in page.parts["overview"]
    assert "checked on all 210,000 observations by the residual" in page.parts["checks"]
    assert "sample of 5,000 of the 210,000 observations" in page.parts["scores"]
    assert len(html) < 2_500_000
    explorer = json.loads(page.parts["explorer-data"])
    axes = {axis["label"].split()[0]: axis["values"] for axis in explorer["axes"]}
    for name, column in [("pca/scores", "PC2"), ("factors/scores", "F1")]:
        rows = pl.DataFrame({"id": explorer["ids"]}).join(
            store.scan_table(name).collect(), "id", maintain_order="left"
        )
        assert axes[column] == pytest.approx(rows[column].to_list(), rel=1e-4)


def test_the_files_repeat_to_the_byte_wherever_they_are_written(tmp_path):
    stores = []
    for name in ("here", "there"):
        (tmp_path / name).mkdir()
        stores.append(write_report(tmp_path / name, questionnaire()))

    for name in ("report.html", "tables.xlsx", "summary.json"):
        assert stores[0].read_file(name) == stores[1].read_file(name)
    keys = list(json.loads(stores[0].read_file("summary.json")))
    assert keys[:6] == ["format", "data", "pca", "comparison", "retention", "factors"]
