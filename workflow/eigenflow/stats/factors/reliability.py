"""The scale that each factor suggests: its items, their keys, and how reliable their sum is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import Array, Indices
from eigenflow.findings import Finding, joined, named
from eigenflow.stats.factors.correlations import Correlations
from eigenflow.stats.factors.extraction import most_factors, refit, usual_start
from eigenflow.stats.factors.rotation import Rotation
from eigenflow.stats.smoothing import ROUNDING

SALIENT = 0.3  # A smaller loading does not tie an item to a factor.
NEAR_TIE = 0.1


@dataclass(frozen=True, eq=False)
class Scale:
    """Of the items' sum, after reversing. Alpha needs 2 items, and the other figures 3."""

    items: tuple[str, ...]  # in the table's order
    reversed: tuple[str, ...]
    alpha: float | None = None  # in the items' own units
    alpha_standardized: float | None = None
    alpha_if_dropped: Array | None = None  # (items,)
    omega: float | None = None  # omega total of the standardised items
    omega_model: float | None = None  # the same, over the variance that the model implies


def main_factors(pattern: Array, structure: Array | None = None) -> Indices:
    """Each variable's factor, or −1 if none of its loadings is salient.

    A variable that loads almost equally on several goes to the one whose clear items' sum it
    correlates with most under the model. Uncorrelated factors need no `structure`.
    """
    size = np.abs(pattern)
    eligible = (size >= SALIENT) & (size > size.max(axis=1, keepdims=True) - NEAR_TIE)
    keys = np.sign(pattern) * (eligible & (eligible.sum(axis=1, keepdims=True) == 1))
    implied = pattern @ (pattern if structure is None else structure).T
    np.fill_diagonal(implied, 1)
    covariances = implied @ keys
    closeness = np.abs(covariances) / np.sqrt(np.maximum((keys * covariances).sum(axis=0), 1))
    # A factor without clear items has no sum, and then the loading itself decides.
    closeness = np.where(keys.any(axis=0), closeness, size)
    return np.where(eligible.any(axis=1), np.where(eligible, closeness, -1).argmax(axis=1), -1)


def factor_scales(correlations: Correlations, rotation: Rotation) -> tuple[Scale, ...]:
    homes = main_factors(rotation.pattern, rotation.structure)
    return tuple(
        measure_scale(correlations, np.flatnonzero(homes == at), np.sign(column[homes == at]))
        for at, column in enumerate(rotation.pattern.T)
    )


def measure_scale(
    correlations: Correlations, items: Indices, keys: Array, factors: int = 1
) -> Scale:
    """`keys` is −1 for each reversed item. Omega comes from `factors` common factors."""
    names = tuple(correlations.variables[at] for at in items.tolist())
    flipped = tuple(name for name, key in zip(names, keys, strict=True) if key < 0)
    matrix, size = correlations.pearson[np.ix_(items, items)] * np.outer(keys, keys), len(items)
    if size < 2 or matrix.sum() < ROUNDING:
        return Scale(names, flipped)
    sd = correlations.standardiser.sd[items]
    alphas = _alpha(matrix, sd), _alpha(matrix, np.ones(size))
    if most_factors(size) < factors:
        return Scale(names, flipped, *alphas)
    others = ~np.eye(size, dtype=bool)
    dropped = np.array([_alpha(matrix[kept][:, kept], sd[kept]) for kept in others])
    method = "ml" if np.linalg.eigvalsh(matrix)[0] > ROUNDING else "minres"
    loadings = refit(matrix, usual_start(matrix, factors), factors, method).loadings[0]
    unique = np.maximum(1 - np.square(loadings).sum(axis=1), 0).sum()
    common = np.square(loadings.sum(axis=0)).sum()
    omegas = float(1 - unique / matrix.sum()), float(common / (common + unique))
    return Scale(names, flipped, *alphas, dropped, *omegas)


def item_findings(pattern: Array, names: Sequence[str], scales: Sequence[Scale]) -> list[Finding]:
    salient = (np.abs(pattern) >= SALIENT).sum(axis=1)
    findings = []
    if weak := [names[at] for at in np.flatnonzero(salient == 0).tolist()]:
        message = f"No factor has a loading of {SALIENT} or more for {named(weak)}."
        findings.append(Finding("weak_items", "note", message))
    if crossing := [names[at] for at in np.flatnonzero(salient > 1).tolist()]:
        message = f"More than one factor has a loading of {SALIENT} or more for {named(crossing)}."
        findings.append(Finding("cross_loadings", "note", message))
    if flipped := [item for scale in scales for item in scale.reversed]:
        why = "it loads" if len(flipped) == 1 else "they load"
        message = f"Reliability is computed with {named(flipped)} reversed, as {why} negatively."
        findings.append(Finding("reversed_items", "note", message))
    if thin := [f"F{at + 1}" for at, scale in enumerate(scales) if len(scale.items) < 3]:
        message = f"Fewer than 3 variables load mainly on {joined(thin)}, too few for a factor."
        findings.append(Finding("thin_factors", "warning", message))
    return findings


def _alpha(matrix: Array, sd: Array) -> float:
    # Alpha does not depend on a common unit, and the squares of extreme ones would overflow.
    sd = sd / sd.max()
    total = max(sd @ matrix @ sd, ROUNDING)
    return float(len(sd) / (len(sd) - 1) * (1 - sd @ sd / total))
