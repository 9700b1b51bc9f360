"""Sample correlation matrices drawn directly, at a cost that does not grow with the rows."""

import numpy as np

from eigenflow.arrays import Array


def wishart_roots(rng: np.random.Generator, draws: int, variables: int, n: float) -> Array:
    """Return matrices B such that B @ B.T is the scatter of `n` centred standard normal rows.

    This is Bartlett's decomposition. The shape is (draws, variables, min(variables, n − 1)).
    """
    width = min(variables, int(n) - 1)
    below = np.tri(variables, width, -1, dtype=bool)
    roots = np.zeros((draws, variables, width))
    roots[:, below] = rng.standard_normal((draws, int(below.sum())))
    steps = np.arange(width)
    roots[:, steps, steps] = np.sqrt(rng.chisquare(n - 1 - steps, (draws, width)))
    return roots


def weight_classes(weights: Array) -> Array:
    """Group weights with a mean of 1 by their powers of two, as (degrees of freedom, weight).

    One effective n gives each correlation its variance, but not the large eigenvalue that a few
    heavy rows add.
    """
    powers = np.maximum(np.frexp(weights)[1], 0)
    sums, squares = (np.bincount(powers, own) for own in (weights, np.square(weights)))
    sums, squares = sums[sums > 0], squares[sums > 0]
    rows = np.round(np.square(sums) / squares)
    classes = np.column_stack([rows, sums / rows])
    classes[rows.argmax(), 0] -= rows.max() > 1  # for the mean
    return classes


def correlation_draws(
    rng: np.random.Generator,
    draws: int,
    variables: int,
    n: float,
    root: Array | None = None,
    classes: Array | None = None,
) -> Array:
    """Return (draws, variables, variables) correlations of `n` normal rows.

    The population's covariance is root @ root.T, or the identity without a `root`. For weighted
    rows, their `weight_classes` take the place of `n`.
    """
    if classes is None:
        roots = wishart_roots(rng, draws, variables, n)
    else:
        parts = [wishart_roots(rng, draws, variables, rows + 1) * own**0.5 for rows, own in classes]
        roots = np.concatenate(parts, axis=2)
    if root is not None:
        roots = root @ roots
    roots /= np.sqrt(np.einsum("dij,dij->di", roots, roots))[..., None]
    return roots @ roots.mT


def matrix_root(matrix: Array) -> Array:
    """Return a square `root` with root @ root.T equal to a positive semidefinite matrix."""
    eigenvalues, vectors = np.linalg.eigh(matrix)
    # The symmetric root does not depend on the signs that LAPACK gives to the vectors.
    root: Array = (vectors * np.sqrt(np.maximum(eigenvalues, 0))) @ vectors.T
    return root
