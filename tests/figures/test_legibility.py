"""Labels that neither collide nor clip, and files that stay small."""

import numpy as np
import polars as pl
import pytest

import eigenflow as ef
from drawings import analysed, plates, saved, svg_texts, text_faults
from eigenflow.figures.labels import place_labels
from eigenflow.figures.plate import panels
from eigenflow.figures.style import styled
from eigenflow.figures.text import shortened, width_of
from support import bundled, planted

AWKWARD = ["<script>", "$a_b$", "_x", "{y}", "../z", "=1+1", "温度", r"$\frac$"]


def faults(drawn):
    return {name: found for name, plate in drawn.items() if (found := text_faults(plate))}


def test_iris_is_legible(iris_plates):
    assert faults(iris_plates) == {}


def test_many_long_names_and_fifty_groups_are_legible(tmp_path):
    names = [
        f"How much do you agree with statement {at} about your daily life?" for at in range(300)
    ]
    sites = pl.Series([f"_Research hospital {at % 50} of the region" for at in range(200)])
    table = pl.DataFrame(planted(200, 300), names, orient="row").with_columns(site=sites)

    drawn = plates(
        analysed(
            tmp_path, table, data_settings={"supplementary": ["site"]}, bootstrap={"resamples": 0}
        )
    )

    assert faults(drawn) == {}
    (key,) = drawn["scores"].legends
    assert len({text.get_text() for text in key.texts}) == 50
    assert len({(each.get_color(), each.get_marker()) for each in key.legend_handles}) == 50
    for name in (
        "biplot",
        "correlation_circle",
        "contributions",
        "reconstruction",
        "lost_variance",
    ):
        assert "Of 300 variables, " in drawn[name].caption


def test_thirty_variables_that_point_the_same_way_are_all_named():
    table = bundled("breast_cancer").drop("group")

    drawn = ef.plot(ef.pca(table, standardize=True), table, only="correlation_circle", retain=2)
    drawn |= ef.plot(ef.factor_analysis(table, 5), only=["path_diagram", "residual_correlations"])

    assert faults(drawn) == {}
    assert all(set(table.columns) <= set(svg_texts(plate)) for plate in drawn.values())


@pytest.mark.parametrize("unit", [1e-135, 1e140])
def test_extreme_units_are_legible(unit):
    values = planted(40, 3) * unit
    names = ["scree", "score_pairs", "biplot", "reconstruction", "outliers"]

    drawn = ef.plot(ef.pca(values), values, only=names, color_by=1e9 + np.arange(40), retain=1)

    assert len(drawn) == len(names)
    assert faults(drawn) == {}


def test_names_appear_as_typed(tmp_path):
    table = pl.DataFrame(planted(24, 8, rank=1), AWKWARD, orient="row")
    table = table.with_columns(pl.Series("_$g$", AWKWARD * 3))
    names = ["scores", "biplot", "contributions", "reconstruction", "factor_pattern"]

    drawn = plates(analysed(tmp_path, table, bootstrap={"resamples": 0}), *names)

    for name in names:
        assert set(AWKWARD) <= set(svg_texts(drawn[name]))
    assert "_$g$" in svg_texts(drawn["scores"])


def test_control_characters_are_spelled_out():
    assert shortened(["a\nb", "c\x01\uffff"]) == ["a\\nb", "c\\x01\\uffff"]


@pytest.mark.parametrize("pattern", ["{} and a tail", "a head and {}", "head {} tail"])
def test_shortened_names_fit_and_still_differ(pattern):
    long = pattern.replace("head", "very long beginning " * 5).replace("tail", " and so on" * 9)

    with styled():
        labels = shortened([long.format(at) for at in range(30)], 1.0)

        assert max(map(width_of, labels)) <= 1.0
    assert len(set(labels)) == 30
    assert all("…" in label for label in labels)


def test_labels_without_room_are_left_out_and_counted():
    names = [f"sample {at}" for at in range(60)]
    with styled():
        plate, (axes,) = panels([1.5], 1.0)
        sentence = place_labels(axes, np.full((60, 2), 0.5), names, np.empty((0, 2)))

    assert 0 < len(axes.texts) < 60
    assert sentence == f"There was no room for {60 - len(axes.texts)} of the labels."
    assert text_faults(plate) == []


def test_many_rows_become_a_small_density_in_which_a_lone_row_shows():
    values = planted(60_000, 3)
    values[7] = 80
    fit = ef.pca(values)

    drawn = ef.plot(fit, values, only=["scores", "outliers", "reconstruction"], retain=2)

    assert all(len(saved(plate, "svg")) < 300_000 for plate in drawn.values())
    assert "All 60,000 rows are drawn as a density" in drawn["scores"].caption
    assert "A random 300 of the 60,000 rows" in drawn["reconstruction"].caption
    assert "7" in [text.get_text() for text in drawn["outliers"].axes[0].texts]
    (axes,) = drawn["scores"].axes
    opacity = axes.images[0].get_array()[..., 3]
    x, y = (fit.scores[7, :2] - axes.viewLim.p0) / axes.viewLim.size * opacity.shape[::-1]
    assert opacity[int(y), int(x)] > 100


def test_residuals_that_are_all_alike_fill_their_axis():
    values = planted(200, 1000)

    (axes,) = ef.plot(ef.pca(values), values, only="outliers", retain=5)["outliers"].axes

    assert axes.get_ylim()[0] > 0


def test_many_variables_keep_the_files_small():
    values = planted(12, 20_000)
    names = ["correlation_circle", "biplot", "contributions", "lost_variance"]

    drawn = ef.plot(ef.pca(values, standardize=True), values, only=names, retain=2)

    assert sum(len(saved(plate, "svg")) for plate in drawn.values()) < 600_000
