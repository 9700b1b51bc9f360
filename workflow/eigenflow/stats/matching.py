"""Pair the columns of two loading matrices, whose order and signs are arbitrary."""

from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import Array, Indices


@dataclass(frozen=True, eq=False)
class Matching:
    """found[:, columns] * signs lines up with target[:, targets]."""

    targets: Indices  # (pairs,) ascending; every column of the target, unless it has more
    columns: Indices  # (pairs,)
    signs: Array  # (pairs,) ±1
    congruence: Array  # (pairs,) from 0 to 1


def congruence(target: Array, found: Array) -> Array:
    """Tucker's coefficient of each target column with each found one; 0 for a column of zeros."""
    lengths = np.outer(np.linalg.norm(target, axis=0), np.linalg.norm(found, axis=0))
    return np.clip(target.T @ found / np.where(lengths > 0, lengths, 1), -1, 1)


def match_columns(target: Array, found: Array) -> Matching:
    """Find the pairs with the largest sum of absolute congruences. The widths may differ."""
    signed = congruence(target, found)
    size = np.abs(signed)
    targets, columns = np.arange(len(size)), size.argmax(axis=1)
    if len(set(columns.tolist())) < len(columns):
        # Slow to import, and needless when each column has a favourite of its own.
        from scipy.optimize import linear_sum_assignment

        targets, columns = linear_sum_assignment(size, maximize=True)
    signs = np.where(signed[targets, columns] < 0, -1.0, 1.0)
    return Matching(targets, columns, signs, size[targets, columns])
