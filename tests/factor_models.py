"""Tables with known factors."""

import numpy as np
import polars as pl


def simple_pattern(factors=3, loadings=(0.8, 0.7, 0.6, 0.5)):
    return np.kron(np.eye(factors), np.array(loadings)[:, None])


def population(pattern, correlation=0.3):
    matrix = pattern @ (correlation + (1 - correlation) * np.eye(pattern.shape[1])) @ pattern.T
    np.fill_diagonal(matrix, 1)
    return matrix


def rows_from(matrix, rows=400, seed=0):
    return (
        np.random.default_rng(seed).normal(size=(rows, len(matrix))) @ np.linalg.cholesky(matrix).T
    )


def three_factors(rows=400, seed=0):
    return rows_from(population(simple_pattern()), rows, seed)


def ratings(values, cuts=(-1, 0, 0.8)):
    return np.where(np.isnan(values), np.nan, np.digitize(values, cuts))


def items(values):
    """A frame with the columns q1, q2, ..."""
    return pl.DataFrame({f"q{at + 1}": column for at, column in enumerate(values.T)}).fill_nan(None)


def messages(result):
    """The findings of a result or a store, by code."""
    findings = result.findings() if callable(result.findings) else result.findings
    return {finding.code: finding.message for finding in findings}
