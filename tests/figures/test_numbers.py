"""What is drawn, against numbers that eigenflow did not compute."""

from itertools import pairwise

import numpy as np
import pytest
from matplotlib.quiver import Quiver
from sklearn.decomposition import PCA

import eigenflow as ef
from drawings import bar_ends, dots, names_beside, svg_texts
from eigenflow.figures.plate import points_per_unit
from studies import questionnaire
from support import bundled, same_signs

IRIS = bundled("iris").drop("group")
X = IRIS.to_numpy()
PEER = PCA(svd_solver="full").fit(X)
EIGENVALUES = np.array([4.22824171, 0.24267075, 0.0782095, 0.02383509])
REBUILT = PEER.transform(X)[:, :2] @ PEER.components_[:2] + PEER.mean_


def arrow_tips(axes):
    arrows = next(each for each in axes.collections if isinstance(each, Quiver))
    return np.column_stack([arrows.U, arrows.V]) * axes.viewLim.width


def by_length(tips):
    return tips[np.argsort(-np.hypot(*tips.T))]


def test_scree_has_the_shares_their_sum_and_the_singular_values(iris_plates):
    left, right = iris_plates["scree"].axes
    shares = 100 * EIGENVALUES / EIGENVALUES.sum()

    assert [bar.get_height() for bar in left.patches] == pytest.approx(shares)
    assert left.lines[0].get_ydata() == pytest.approx(shares.cumsum())
    assert right.lines[0].get_ydata() == pytest.approx(PEER.singular_values_)
    assert "2 components, with 97.8%" in iris_plates["scree"].caption


def test_scores_stand_in_their_groups_on_labelled_axes(iris_plates):
    (axes,) = iris_plates["scores"].axes

    assert same_signs(np.vstack(dots(axes)), PEER.transform(X)[:, :2]) == pytest.approx(
        PEER.transform(X)[:, :2]
    )
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("PC1 (92.5%)", "PC2 (5.3%)")
    assert {"group", "setosa", "versicolor", "virginica"} <= set(svg_texts(iris_plates["scores"]))


@pytest.mark.parametrize("name", ["scores", "score_pairs", "biplot", "correlation_circle"])
def test_every_axis_of_a_plane_has_the_same_scale(iris_plates, name):
    scales = np.concatenate([points_per_unit(axes) for axes in iris_plates[name].axes])

    assert scales == pytest.approx(scales[0])


def test_an_ellipse_lies_at_the_95th_percentile_of_its_groups_distances(iris_plates):
    (axes,) = iris_plates["scores"].axes
    outlines = axes.collections[1].get_segments()

    for points, outline in zip(dots(axes), outlines, strict=True):
        away = outline - points.mean(axis=0)
        squares = (away @ np.linalg.inv(np.cov(points.T)) * away).sum(axis=1)
        assert squares == pytest.approx(5.991465)  # R's qchisq(0.95, 2)


def test_the_biplot_states_the_scaling_that_its_arrows_have(iris_plates):
    (axes,) = iris_plates["biplot"].axes
    factor = float(axes.get_title("right").rpartition("×")[2])

    assert np.abs(arrow_tips(axes)) == pytest.approx(
        factor * np.abs(by_length(PEER.components_[:2].T))
    )
    assert f"eigenvectors × {factor}" in iris_plates["biplot"].caption


def test_the_circle_holds_correlations_also_for_an_unscaled_table(iris_plates):
    correlations = np.corrcoef(X.T, PEER.transform(X).T)[:4, 4:6]

    tips = arrow_tips(iris_plates["correlation_circle"].axes[0])

    assert np.abs(tips) == pytest.approx(np.abs(by_length(correlations)))


def test_each_contribution_stands_beside_its_name(iris_plates):
    panels = iris_plates["contributions"].axes
    order = [IRIS.columns.index(name) for name in names_beside(panels[0])]

    for axes, axis in zip(panels, PEER.components_[:2], strict=True):
        assert bar_ends(axes.collections[0]) == pytest.approx(100 * axis[order] ** 2)


def test_reconstruction_shows_each_variable_before_after_and_their_difference(iris_plates):
    panels = iris_plates["reconstruction"].axes

    for at, name in enumerate(IRIS.columns):
        upper, lower = panels[2 * at : 2 * at + 2]
        assert upper.get_title() == name
        assert dots(upper)[0] == pytest.approx(np.column_stack([X[:, at], REBUILT[:, at]]))
        assert dots(lower)[0][:, 1] == pytest.approx(X[:, at] - REBUILT[:, at])


def test_lost_variance_is_that_of_the_residuals(iris_plates):
    shares, amounts = iris_plates["lost_variance"].axes
    order = [IRIS.columns.index(name) for name in names_beside(shares)]
    lost = (X - REBUILT).var(axis=0, ddof=1)[order]

    assert bar_ends(amounts.collections[0]) == pytest.approx(lost)
    assert bar_ends(shares.collections[0]) == pytest.approx(100 * lost / X.var(0, ddof=1)[order])


def test_outliers_are_placed_by_t2_and_q(iris_plates):
    t2 = (PEER.transform(X)[:, :2] ** 2 / PEER.explained_variance_[:2]).sum(axis=1)
    q = np.square(X - REBUILT).sum(axis=1)

    drawn = np.vstack(dots(iris_plates["outliers"].axes[0]))

    assert np.sort(drawn, axis=0) == pytest.approx(np.sort(np.column_stack([t2, q]), axis=0))


def test_the_comparison_has_every_score_on_the_line(iris_plates):
    drawn = np.vstack(dots(iris_plates["comparison"].axes[0]))

    assert np.abs(drawn) == pytest.approx(np.abs(PEER.transform(X).T.reshape(-1, 1)) * [1, 1])


def test_the_heat_map_has_the_share_of_variance_between_groups(iris_plates):
    scores = PEER.transform(X)
    between = scores.reshape(3, 50, 4).mean(axis=1).var(axis=0) / scores.var(axis=0)

    cells = [text.get_text() for text in iris_plates["associations"].axes[0].texts]

    assert [cell.rstrip("*") for cell in cells] == [f"{share:.2f}" for share in between]
    assert [cell.endswith("*") for cell in cells] == [True, True, True, False]


@pytest.fixture(scope="module")
def factored():
    """q1, q3 and q5 (reversed) share a factor, as do q2, q4 and q6. q7 loads on both."""
    loadings = np.array([[0.85, 0], [0, 0.7]] * 3 + [[0.6, 0.45]])
    loadings[4] *= -1
    items = questionnaire(2000, loadings=loadings).drop("id", "group")
    result = ef.factor_analysis(items, 2, resamples=20)
    return items, result, ef.plot(result)


def test_the_pattern_is_sorted_and_each_salient_cell_has_its_own_interval(factored):
    items, result, drawn = factored
    (axes,) = drawn["factor_pattern"].axes
    names = names_beside(axes)

    assert (set(names[:3]), names[3], set(names[4:])) == (
        {"q1", "q3", "q5"}, "q7", {"q2", "q4", "q6"},
    )  # fmt: skip
    pairs = [pair for pair in pairwise(axes.texts) if "," in pair[1].get_text()]
    assert (len(pairs), len(axes.texts)) == (8, 14 + 8)
    for value, interval in pairs:
        x, y = map(round, value.get_position())
        cell = items.columns.index(names[y]), x
        shown = f"{value.get_text()}, {interval.get_text()}".replace("−", "-").split(",")
        expected = result.pattern, result.intervals.pattern_lower, result.intervals.pattern_upper
        assert list(map(float, shown)) == pytest.approx([of[cell] for of in expected], abs=0.005)


def test_cells_that_hold_numbers_are_light(factored, iris_plates):
    for name in ("factor_pattern", "residual_correlations", "associations"):
        mesh = (iris_plates | factored[2])[name].axes[0].collections[0]
        linear = ((mesh.to_rgba(mesh.get_array().compressed())[:, :3] + 0.055) / 1.055) ** 2.4
        contrast = (linear @ [0.2126, 0.7152, 0.0722] + 0.05) / (0.016 + 0.05)  # with #222
        assert contrast.min() > 4.5  # as WCAG asks


def test_the_path_diagram_has_a_path_for_each_planted_loading(factored):
    _, result, drawn = factored

    assert len(drawn["path_diagram"].axes[0].collections[1].get_segments()) == 8
    assert f"F2 {result.pattern[6, 1]:.2f}" in svg_texts(drawn["path_diagram"])


def test_communalities_stand_beside_what_a_pca_of_as_many_components_retains(factored):
    items, result, drawn = factored
    left, right = drawn["factor_variances"].axes
    order = [items.columns.index(name) for name in names_beside(left)]
    values, vectors = np.linalg.eigh(np.corrcoef(items.to_numpy().T))

    assert bar_ends(left.collections[0]) == pytest.approx(100 * result.communalities[order])
    assert bar_ends(right.collections[0]) == pytest.approx(
        100 * (vectors[:, -2:] ** 2 @ values[-2:])[order]
    )


def test_each_residual_stands_between_its_two_names(factored):
    items, result, drawn = factored
    axes = drawn["residual_correlations"].axes[0]
    rows = [items.columns.index(name) for name in names_beside(axes)]
    columns = [items.columns.index(label.get_text()) for label in axes.get_xticklabels()]
    implied = result.pattern @ result.factor_correlations @ result.pattern.T
    residuals = (np.corrcoef(items.to_numpy().T) - implied)[np.ix_(rows, columns)]

    cells = axes.collections[0].get_array()

    assert cells.compressed() == pytest.approx(residuals[np.tril_indices(6)], abs=1e-9)
