"""Repair a correlation or covariance matrix that no table could have given."""

from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import Array
from eigenflow.findings import Finding

ROUNDING = 1e-10  # An eigenvalue of a correlation matrix this near zero is zero.
FLOOR = 1e-4


@dataclass(frozen=True)
class Smoothing:
    smallest_eigenvalue: float  # of the correlations as they were
    largest_change: float  # in any one correlation

    def finding(self) -> Finding:
        message = (
            "The correlation matrix is not positive definite (its smallest eigenvalue is "
            f"{self.smallest_eigenvalue:.2g}), so it was smoothed, which changed no correlation "
            f"by more than {self.largest_change:.2g}."
        )
        return Finding("smoothed_correlations", "warning", message)


def smoothed(matrix: Array) -> tuple[Array, Smoothing | None]:
    """Raise negative eigenvalues just above zero, and restore the diagonal.

    A matrix without any, singular or not, is returned as it is.
    """
    size = np.sqrt(np.diag(matrix))
    correlation = matrix / size / size[:, None]
    eigenvalues, vectors = np.linalg.eigh(correlation)
    if eigenvalues[0] > -ROUNDING:
        return matrix, None
    root = vectors * np.sqrt(np.maximum(eigenvalues, FLOOR))
    root /= np.linalg.norm(root, axis=1, keepdims=True)
    repaired = root @ root.T
    np.fill_diagonal(repaired, 1)
    change = float(np.abs(repaired - correlation).max())
    return repaired * np.outer(size, size), Smoothing(float(eigenvalues[0]), change)
