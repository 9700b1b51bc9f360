import numpy as np
import pytest
from scipy import stats
from scipy.optimize import linear_sum_assignment

import eigenflow as ef
from eigenflow.stats.components import pca_bootstrap
from eigenflow.stats.components.fitted import Fitted
from eigenflow.stats.components.pca import fit_pca
from eigenflow.tables.categories import Category, indicator_scale
from eigenflow.tables.table import DenseTable
from support import planted, same_signs, with_gaps


def apart(rows, columns, seed=0):
    """Two components of very different size, and the covariance that they come from."""
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.normal(size=(columns, 2)))[0].T * np.sqrt([[4 * columns], [columns]])
    table = rng.normal(size=(rows, 2)) @ axes + rng.normal(size=(rows, columns))
    return table, axes.T @ axes + np.eye(columns)


def intervals(table, standardize=True, resamples=100):
    return ef.bootstrap_pca(ef.pca(table, standardize), table, 2, resamples)


def assert_as_wide_as_refitting(found, refit, rows):
    """`found` has 300 resamples from seed 0, so the same ones are refitted here."""
    loadings, drawn = found.loadings[:, :2], []
    for picks in np.random.default_rng(0).integers(rows, size=(300, rows)):
        fit = refit(picks)
        order = linear_sum_assignment(-np.abs(loadings.T @ fit.eigenvectors))[1]
        drawn.append(same_signs(fit.loadings[:, order], loadings))
    spread = np.sqrt(np.square(drawn - loadings).mean(axis=0))
    # The other side of a correlation's interval may be cut off at ±1.
    reach = np.maximum(found.loadings_upper - found.loadings, found.loadings - found.loadings_lower)
    ratios = reach[:, :2] / (stats.t.isf(0.025, 1 / (1 / (rows - 1) + 1 / 300)) * spread)
    assert np.median(ratios) == pytest.approx(1, abs=0.02)
    assert 0.85 < ratios.min() < ratios.max() < 1.3


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(
    "shape", [(100, 8), (60, 50), (40, 100)], ids=["every axis", "leading axes", "wide"]
)
def test_intervals_are_as_wide_as_refitting_makes_them(shape, standardize):
    table, _ = apart(*shape)

    found = intervals(table, standardize, 300)

    assert_as_wide_as_refitting(found, lambda rows: ef.pca(table[rows], standardize), len(table))


def test_the_scale_of_a_level_is_resampled_with_its_share():
    table, _ = apart(300, 5)
    coded = np.hstack([np.eye(2)[(column > 1).astype(int)] for column in table.T])
    categories = tuple(Category("c", at, ("a", "b"), np.arange(2), 2 * at) for at in range(5))

    def mca(rows):
        return fit_pca(
            DenseTable(coded[rows]), scale=indicator_scale(coded[rows].mean(axis=0), 300)
        )

    fitted = Fitted(mca(slice(None)), DenseTable(coded), "unit", categories)

    assert_as_wide_as_refitting(pca_bootstrap.bootstrap_components(fitted, 2, 300, 0), mca, 300)


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_intervals_cover_the_truth(gaps):
    covered = []
    for seed in range(50):
        table, covariance = apart(200, 10, seed)
        sd = np.sqrt(covariance.diagonal())
        values, vectors = np.linalg.eigh(covariance / np.outer(sd, sd))
        found = intervals(with_gaps(table, gaps, seed + 100))
        values = values[:-3:-1]
        loadings = same_signs(vectors[:, :-3:-1] * np.sqrt(values), found.loadings[:, :2])
        inside = (found.loadings_lower[:, :2] < loadings) & (loadings < found.loadings_upper[:, :2])
        held = (found.eigenvalues_lower[:2] < values) & (values < found.eigenvalues_upper[:2])
        covered.append([held.mean(), inside.mean()])

    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.045)


def test_a_sample_gives_the_interval_of_all_rows():
    table, _ = apart(50_000, 6)

    found = intervals(table, standardize=False, resamples=400)

    # An eigenvalue of normal rows has the relative standard error √(2 / n) (Anderson, 1963).
    widths = (found.eigenvalues_upper - found.eigenvalues_lower) / found.eigenvalues
    assert widths[:2] == pytest.approx(2 * 1.96 * np.sqrt(2 / 50_000), rel=0.12)
    assert [finding.code for finding in found.findings] == ["pca_bootstrap_sampled"]


def test_neighbours_that_cannot_be_told_apart_are_named():
    table = np.random.default_rng(0).normal(size=(300, 5)) * [10, 4, 4, 1, 0.3]

    found = ef.bootstrap_pca(ef.pca(table), table, 3)

    assert found.distinct.tolist() == [True, False, True, True]
    assert [finding.message[:18] for finding in found.findings] == ["PC2 and PC3 cannot"]


def test_the_seed_decides_the_intervals():
    table = planted(50, 6)
    fit = ef.pca(table)

    first, again, other = (ef.bootstrap_pca(fit, table, seed=seed) for seed in (1, 1, 2))

    assert first.loadings_upper.tobytes() == again.loadings_upper.tobytes()
    assert first.loadings_upper.tobytes() != other.loadings_upper.tobytes()
