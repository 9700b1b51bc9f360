"""Which figures apply, and that drawing depends on nothing but the results."""

import io

import matplotlib as mpl
import numpy as np
import polars as pl
import pytest

import eigenflow as ef
from drawings import analysed, dots, plates, saved, svg_texts
from eigenflow.figures.catalogue import NAMES
from support import bundled, planted, with_gaps

FACTORS = {
    "factor_retention", "factor_pattern", "path_diagram", "factor_variances",
    "residual_correlations",
}  # fmt: skip
CHECKS = {"outliers", "comparison", "lost_variance"}


def test_iris_has_every_figure_but_the_curves(iris_plates):
    assert list(iris_plates) == [name for name in NAMES if name != "loading_curves"]


def test_a_matrix_has_no_figure_of_rows(tmp_path):
    matrix = bundled("iris").drop("group").corr()
    table = matrix.insert_column(0, pl.Series("variable", matrix.columns))

    drawn = plates(analysed(tmp_path, table, data_settings={"kind": "correlation", "n": 150}))

    assert set(drawn) == {"scree", "correlation_circle", "contributions", "lost_variance", *FACTORS}


def test_one_variable_has_scores_but_no_plane(tmp_path):
    x = planted(20, 1)[:, 0]

    drawn = plates(analysed(tmp_path, pl.DataFrame({"x": x})))

    assert set(drawn) == {"scree", "scores", "reconstruction", *CHECKS}
    standardised = (x - x.mean()) / x.std(ddof=1)
    assert dots(drawn["scores"].axes[0])[0] == pytest.approx(np.c_[1:21, standardised])


def test_categories_stand_at_the_mean_scores_of_their_rows(tmp_path):
    rng = np.random.default_rng(0)
    table = pl.DataFrame({name: rng.choice(["x", "y"], 40).tolist() for name in "abc"})

    drawn = plates(analysed(tmp_path, table))

    assert set(drawn) == {"scree", "scores", "score_pairs", "biplot", "contributions", *CHECKS}
    rows, centres = dots(drawn["biplot"].axes[0])
    mean = rows[(table["a"] == "x").to_numpy()].mean(axis=0)
    assert np.abs(centres - mean).sum(axis=1).min() < 1e-12
    assert "Share of the inertia (%)" in svg_texts(drawn["scree"])
    assert {"a=x", "c=y"} <= set(svg_texts(drawn["biplot"]))


def test_without_a_common_factor_only_the_criteria_are_drawn(tmp_path):
    noise = pl.DataFrame(np.random.default_rng(1).normal(size=(200, 5)))

    assert set(plates(analysed(tmp_path, noise), *FACTORS)) == {"factor_retention"}


@pytest.mark.parametrize(
    ("names", "label"),
    [
        ([f"{1100 + 2 * at} nm" for at in range(20)], "Variable (nm)"),
        ([f"{4000 - 3.5 * at}".replace(".", ",") for at in range(20)], "Variable"),
        ([f"item{at + 1}" for at in range(20)], None),
        ([f"gene{at**3 + 5}" for at in range(20)], None),
        ([f"{letter}{at}" for letter in "AB" for at in range(10)], None),
    ],
)
def test_curves_need_names_that_lie_along_an_axis(names, label):
    table = pl.DataFrame(planted(30, 20), names, orient="row")
    fit = ef.pca(table)

    drawn = ef.plot(fit, table, only="loading_curves", retain=2)

    assert [plate.axes[-1].get_xlabel() for plate in drawn.values()] == [label] * bool(label)
    for plate in drawn.values():
        assert plate.axes[1].lines[-1].get_ydata() == pytest.approx(fit.loadings[:, 1])


def test_smooth_spectra_get_curves_even_without_names():
    peaks = np.exp(-np.square((np.arange(100) - np.array([[30], [70]])) / 10))
    spectra = np.random.default_rng(0).normal(size=(20, 2)) @ peaks

    assert list(ef.plot(ef.pca(spectra), spectra, only="loading_curves")) == ["loading_curves"]


def test_filled_cells_are_not_drawn_as_values():
    values = with_gaps(planted(60, 5), 0.1)

    plate = ef.plot(ef.pca(values), values, only="reconstruction")["reconstruction"]

    assert dots(plate.axes[0])[0][:, 0] == pytest.approx(values[:, 0], nan_ok=True)


def test_bytes_repeat_whatever_the_users_settings_and_those_are_left_alone():
    values = planted(40, 4)
    fit = ef.pca(values)

    def files():
        drawn = ef.plot(fit, values, only=["biplot", "scree"], color_by=values[:, 0])
        return [saved(plate, kind) for plate in drawn.values() for kind in ("svg", "png")]

    expected = files()
    own = {
        "font.size": 20, "font.family": "serif", "text.usetex": True, "axes.grid": True,
        "savefig.bbox": "tight", "savefig.transparent": True, "svg.fonttype": "path",
        "figure.autolayout": True, "figure.dpi": 50, "xtick.direction": "in",
    }  # fmt: skip
    with mpl.rc_context(own):
        before = mpl.rcParams.copy()

        assert files() == expected
        assert mpl.rcParams.copy() == before


def test_a_figure_saves_as_pdf_and_shows_in_a_notebook(iris_plates):
    iris_plates["biplot"].savefig(file := io.BytesIO(), format="pdf")

    assert file.getvalue().startswith(b"%PDF")
    assert ">setosa</text>" in iris_plates["biplot"]._repr_svg_()
