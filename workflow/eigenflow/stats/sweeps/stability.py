"""Whether an analysis's components or factors come back under other settings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import Array, Indices, Mask
from eigenflow.stats.matching import match_columns

# Lorenzo-Seva and ten Berge (2006): above this, two factors can be taken as equal.
HOLDS = 0.95
MAIN_CAUSE = 2 / 3  # of the weightiest setting's weight
LEAST_SHARED = 3  # rows, for a correlation


@dataclass(frozen=True, eq=False)
class Axes:
    """One analysis's retained components, or its factors."""

    variables: Sequence[str]
    loadings: Array  # (variables, axes) of standardised variables, so that scalings compare
    scores: Array | None  # (compared rows, axes) NaN for a row that this analysis lacks
    homes: Indices | None = None  # (variables,) each item's factor, or -1 for none


@dataclass(frozen=True, eq=False)
class Agreement:
    congruence: Array  # (main axes,) with the matched axis; 0 where there is none
    score_correlation: Array  # (main axes,) NaN where there is no match, or no shared rows
    moved: tuple[str, ...]  # items that belong to another factor


@dataclass(frozen=True)
class Blame:
    # Each setting's position, the weightiest first, with those of its values that do the harm.
    settings: tuple[tuple[int, tuple[int, ...]], ...]
    exact: bool  # whether the axis breaks at these values together, and nowhere else


def agreement(main: Axes, variant: Axes | None) -> Agreement:
    """Match the variant's axes to the main ones, on the variables that both have."""
    count = main.loadings.shape[1]
    congruence, correlation = np.zeros(count), np.full(count, np.nan)
    position = {name: at for at, name in enumerate(variant.variables if variant else ())}
    shared = [at for at, name in enumerate(main.variables) if name in position]
    if variant is None or not shared:
        return Agreement(congruence, correlation, ())
    rows = [position[main.variables[at]] for at in shared]
    match = match_columns(main.loadings[shared], variant.loadings[rows])
    congruence[match.targets] = match.congruence
    if main.scores is not None and variant.scores is not None:
        pair = main.scores[:, match.targets], variant.scores[:, match.columns] * match.signs
        correlation[match.targets] = _paired_correlations(*pair)
    if main.homes is None or variant.homes is None:
        return Agreement(congruence, correlation, ())
    counterpart = dict(zip(match.columns.tolist(), match.targets.tolist(), strict=True))
    before, after = main.homes[shared].tolist(), variant.homes[rows].tolist()
    # An item that only grows too weak for any factor, or strong enough for one, has not moved.
    moved = tuple(
        main.variables[at]
        for at, old, new in zip(shared, before, after, strict=True)
        if min(old, new) >= 0 and counterpart.get(new) != old
    )
    return Agreement(congruence, correlation, moved)


def blame(broken: Mask, grid: Indices) -> Blame:
    """Name the settings that decide where an axis breaks.

    `grid` holds each variant's position in each setting's list. A setting's weight is the share of
    the variants whose outcome it can change while all the others stay fixed.
    """
    weights, values = np.zeros(grid.shape[1]), []
    for setting, position in enumerate(grid.T):
        others = np.where(np.arange(grid.shape[1]) == setting, 0, grid)
        line = np.unique(others, axis=0, return_inverse=True)[1]
        weights[setting] = (_shares(broken, line)[line] % 1 > 0).mean()
        rate = _shares(broken, position)
        values.append(tuple(np.flatnonzero(rate >= (rate.min() + rate.max()) / 2).tolist()))
    main = (weights > 0) & (weights >= weights.max() * MAIN_CAUSE)
    order = [at for at in np.argsort(-weights, kind="stable").tolist() if main[at]]
    explained = np.all([np.isin(grid[:, at], values[at]) for at in order], axis=0)
    return Blame(tuple((at, values[at]) for at in order), bool(np.all(explained == broken)))


def _shares(broken: Mask, groups: Indices) -> Array:
    return np.asarray(np.bincount(groups, broken) / np.bincount(groups))


def _paired_correlations(left: Array, right: Array) -> Array:
    both = ~(np.isnan(left).any(axis=1) | np.isnan(right).any(axis=1))
    if both.sum() < LEAST_SHARED:
        return np.full(left.shape[1], np.nan)
    left, right = (side[both] - side[both].mean(axis=0) for side in (left, right))
    with np.errstate(invalid="ignore", divide="ignore"):
        left, right = (side / np.linalg.norm(side, axis=0) for side in (left, right))
    return np.asarray(np.clip((left * right).sum(axis=0), -1, 1))
