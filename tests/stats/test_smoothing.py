import numpy as np
import pytest

from eigenflow.stats.smoothing import smoothed


def test_an_impossible_covariance_matrix_keeps_its_variances():
    correlation = np.array([[1, 0.9, -0.3], [0.9, 1, 0.6], [-0.3, 0.6, 1]])
    units = np.outer([1, 20, 1e-3], [1, 20, 1e-3])
    matrix, smoothing = smoothed(correlation * units)
    assert np.linalg.eigvalsh(matrix / units)[0] > 0
    assert np.diag(matrix) == pytest.approx(np.diag(units))
    assert smoothing.largest_change == pytest.approx(np.abs(matrix / units - correlation).max())


def test_a_singular_matrix_is_left_alone():
    matrix = np.corrcoef(np.random.default_rng(0).normal(size=(8, 4)))
    assert smoothed(matrix)[1] is None
