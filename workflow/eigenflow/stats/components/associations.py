"""Annotations against the components, and against each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import betainc, chdtrc

from eigenflow.arrays import EPS, Array
from eigenflow.findings import Finding, counted, quoted
from eigenflow.tables.groups import group_sums
from eigenflow.tables.paging import derived, extremes, kept_rows, summed

CONFOUNDED = 0.5  # the least Cramér's V, correlation ratio or |r| that is reported
MOST_FINDINGS = 5


@dataclass(frozen=True, eq=False)
class Annotation:
    """A supplementary column."""

    name: str
    values: Array  # (rows,) NaN in gaps; a category is its position in `levels`
    levels: tuple[str, ...] | None = None  # None for numbers


@dataclass(frozen=True, eq=False)
class Association:
    """One annotation against some numeric columns, on the rows where it is known."""

    r2: Array  # (columns,) NaN if the annotation or the column does not vary
    p: Array  # (columns,) of the F test; NaN if no degree of freedom is left
    correlations: Array  # (levels, columns) of each level's indicator, or (1, columns) for numbers
    means: Array  # (levels, columns); empty for numbers
    totals: Array  # (levels,) the weight of each level; for numbers, (1,) that of the known rows


@dataclass(frozen=True)
class Confounding:
    first: str
    second: str
    measure: str  # "Cramér's V", 'correlation ratio' or '|r|'
    strength: float  # from 0 to 1
    p_adjusted: float


def associate(annotation: Annotation, columns: Array, weights: Array | None = None) -> Association:
    """Regress each column on a number, or on the groups of a category (one-way ANOVA)."""
    values = annotation.values
    weights = derived(np.ones_like, values) if weights is None else weights
    if not (known := derived(lambda own: ~np.isnan(own), values)).all():
        values, columns, weights = (kept_rows(each, known) for each in (values, columns, weights))
    total = summed(np.sum, weights)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = summed(np.matmul, weights, columns) / total

        def over_rows(term: Callable[[Array, Array, Array], Array], values: Array) -> Array:
            """Add up term(values, centred columns, weights)."""
            return np.asarray(
                summed(lambda x, y, w: term(x, y - mean, w), values, columns, weights)
            )

        squares = over_rows(lambda _, y, w: np.einsum("i,ij,ij->j", w, y, y), values)
        squares[squares <= total * np.square(16 * EPS * mean)] = np.nan
        if annotation.levels is None:
            products = over_rows(lambda x, y, w: (w * x) @ y, _unit_deviations(values, weights))
            correlations = np.clip(products / np.sqrt(squares), -1, 1)[None]
            r2, terms = np.square(correlations[0]), 1
            means, totals = np.empty((0, len(mean))), np.array([total])
        else:
            size = len(annotation.levels)
            totals = summed(lambda x, w: np.bincount(x.astype(np.intp), w, size), values, weights)
            sums = over_rows(lambda x, y, w: group_sums(x.astype(np.intp), y, w, size), values)
            offsets = sums / totals[:, None]
            terms = int(np.count_nonzero(totals)) - 1
            odds = totals * total / (total - totals) if terms > 0 else totals * np.nan
            correlations = offsets * np.sqrt(odds[:, None] / squares)
            between = np.nansum(totals[:, None] * np.square(offsets), axis=0)
            r2 = np.minimum(between / squares, 1) if terms > 0 else squares * np.nan
            means = offsets + mean
        # Weights are relative, so the test counts the rows that would be as precise (Kish).
        free = total**2 / summed(np.matmul, weights, weights) - terms - 1
    p = betainc(free / 2, terms / 2, 1 - r2) if free > 0 and terms > 0 else r2 * np.nan
    return Association(r2, p, correlations, means, totals)


def benjamini_hochberg(p: Array) -> Array:
    """Adjust all the p-values that are not NaN as one family."""
    tested = np.flatnonzero(~np.isnan(p))
    order = tested[np.argsort(-p.ravel()[tested], kind="stable")]
    adjusted = np.full(p.size, np.nan)
    ranks = np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum.accumulate(p.ravel()[order] * len(order) / ranks)
    return adjusted.reshape(p.shape)


def confounded_pairs(annotations: Sequence[Annotation]) -> tuple[Confounding, ...]:
    """The pairs that go together strongly and beyond chance, the strongest first."""
    pairs = list(combinations(annotations, 2))
    related = [_relation(*pair) for pair in pairs]
    adjusted = benjamini_hochberg(np.array([p for _, _, p in related]))
    found = [
        Confounding(first.name, second.name, measure, strength, float(p_adjusted))
        for (first, second), (measure, strength, p), p_adjusted in zip(
            pairs, related, adjusted, strict=True
        )
        # A design of six samples can be wholly confounded, yet never pass an adjusted test.
        if strength >= CONFOUNDED and (p if strength > 0.999 else p_adjusted) < 0.05
    ]
    return tuple(sorted(found, key=lambda pair: -round(pair.strength, 9)))


def confounding_findings(pairs: Sequence[Confounding]) -> list[Finding]:
    findings = [
        Finding(
            "confounded_annotations",
            "note" if pair.measure == "|r|" else "warning",
            f"{quoted(pair.first)} and {quoted(pair.second)} are confounded ({pair.measure} "
            f"{pair.strength:.2f}), so a component that follows one may be due to the other.",
        )
        for pair in pairs[:MOST_FINDINGS]
    ]
    if rest := len(pairs[MOST_FINDINGS:]):
        message = f"The table pca/confounding lists {counted(rest, 'more confounded pair')}."
        findings.append(Finding("confounded_annotations", "note", message))
    return findings


def _unit_deviations(values: Array, weights: Array) -> Array:
    """Deviations whose weighted squares sum to 1, in any units; NaN if there are none."""
    if not len(values):
        return values
    size, first, total = np.abs(extremes(values)).max(), values[0], summed(np.sum, weights)
    shifted = derived(lambda own: (own - first) / size, values)
    mean = summed(np.matmul, weights, shifted) / total
    length = np.sqrt(summed(lambda w, own: w @ np.square(own - mean), weights, shifted))
    divisor = length if length > 4 * EPS * np.sqrt(total) else np.nan
    return derived(lambda own: (own - mean) / divisor, shifted)


def _relation(first: Annotation, second: Annotation) -> tuple[str, float, float]:
    """Return the name of a measure, its value and its p-value."""
    if first.levels is None:
        first, second = second, first
    known = ~np.isnan(first.values + second.values)
    first, values = replace(first, values=first.values[known]), second.values[known]
    if second.levels is not None:
        return "Cramér's V", *_cramers_v(first.values, values)
    with np.errstate(invalid="ignore", divide="ignore"):
        found = associate(first, _unit_deviations(values, np.ones(len(values)))[:, None])
    measure = "|r|" if first.levels is None else "correlation ratio"
    return measure, float(np.sqrt(found.r2[0])), float(found.p[0])


def _cramers_v(first: Array, second: Array) -> tuple[float, float]:
    (_, rows, row_counts), (_, columns, column_counts) = (
        np.unique(codes, return_inverse=True, return_counts=True) for codes in (first, second)
    )
    height, width = len(row_counts), len(column_counts)
    if min(height, width) < 2:
        return np.nan, np.nan
    cells, counts = np.unique(rows * width + columns, return_counts=True)
    margins = row_counts[cells // width] * column_counts[cells % width]
    phi2 = max(float((np.square(counts) / margins).sum()) - 1, 0)
    p = chdtrc((height - 1) * (width - 1), len(first) * phi2)
    return min(float(np.sqrt(phi2 / (min(height, width) - 1))), 1.0), float(p)
