"""How often the 95% bootstrap intervals hold the true loadings and factor correlations.

Usage: python benchmarks/simulate_factor_intervals.py [TABLES_PER_CONDITION]
"""

import sys

import numpy as np

import eigenflow as ef
from eigenflow.stats.matching import match_columns
from eigenflow.stats.null_draws import matrix_root

PATTERN = np.kron(np.eye(3), np.array([[0.8], [0.7], [0.6], [0.5]]))
UNIQUE = np.diag(1 - np.square(PATTERN).sum(axis=1))


def normal(rng, rows, phi):
    root = matrix_root(PATTERN @ phi @ PATTERN.T + UNIQUE)
    return rng.normal(size=(rows, len(PATTERN))) @ root


def heavy_tails(rng, rows, phi):
    return normal(rng, rows, phi) / np.sqrt(rng.chisquare(8, (rows, 1)))


def gaps(rng, rows, phi):
    return np.where(rng.random((rows, len(PATTERN))) < 0.1, np.nan, normal(rng, rows, phi))


def ratings(rng, rows, phi):
    return np.digitize(normal(rng, rows, phi), [-1, 0, 0.8])


def matrix(rng, rows, phi):
    return np.corrcoef(normal(rng, rows, phi).T)


CONDITIONS = [
    ("150 normal rows", normal, 150, 0.3, {}),
    ("500 normal rows", normal, 500, 0.3, {}),
    ("500 rows of t with 8 degrees of freedom", heavy_tails, 500, 0.3, {}),
    ("500 rows with 10% gaps, minres", gaps, 500, 0.3, {"method": "minres"}),
    ("500 rows of 4-point ratings, polychoric", ratings, 500, 0.3, {"correlation": "polychoric"}),
    ("a matrix from 500 rows", matrix, 500, 0.3, {"n": 500}),
    ("20,000 rows, resampled from 5,000", normal, 20_000, 0.3, {}),
    ("150 normal rows, factors correlated at 0.6", normal, 150, 0.6, {}),
    ("500 normal rows, factors correlated at 0.6", normal, 500, 0.6, {}),
]


def covered(fit, phi):
    """The shares of the loadings and of the factor correlations whose interval holds the truth."""
    match, found = match_columns(fit.pattern, PATTERN), fit.intervals
    turn = np.eye(3)[:, match.columns] * match.signs
    pattern, phi = PATTERN @ turn, turn.T @ phi @ turn
    loadings = (found.pattern_lower <= pattern) & (pattern <= found.pattern_upper)
    correlations = (found.correlations_lower <= phi) & (phi <= found.correlations_upper)
    return (
        loadings.mean(),
        correlations[np.triu_indices(3, 1)].mean(),
        found.failed / found.resamples,
    )


def report(condition, repeats):
    label, draw, rows, correlation, options = CONDITIONS[condition]
    rng = np.random.default_rng([2024, condition])
    phi = correlation + (1 - correlation) * np.eye(3)
    fits = (
        ef.factor_analysis(draw(rng, rows, phi), 3, resamples="auto", seed=seed, **options)
        for seed in range(repeats)
    )
    shares = [covered(fit, phi) for fit in fits]
    cells = " | ".join(f"{share:.1%}" for share in np.mean(shares, axis=0))
    print(f"| {label} | {cells} |", flush=True)


if __name__ == "__main__":
    print("| Data | Loadings | Factor correlations | Failed resamples |\n|---|---|---|---|")
    for condition in range(len(CONDITIONS)):
        report(condition, int(sys.argv[1]) if len(sys.argv) > 1 else 150)
