"""What the components mean: for the variables, the categories, the rows and the annotations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import iadd

import numpy as np

from eigenflow.arrays import Array, Indices
from eigenflow.stats.components.associations import (
    Annotation,
    Association,
    Confounding,
    associate,
    benjamini_hochberg,
    confounded_pairs,
)
from eigenflow.stats.components.fitted import Fitted
from eigenflow.stats.components.pca import PCAFit
from eigenflow.tables.paging import PIECE_ROWS, derived, pieces_of, rows_of
from eigenflow.tables.table import Block

PAIRED_ROWS = 5000  # Confounding that is strong enough to report shows in this many rows.


@dataclass(frozen=True, eq=False)
class Variables:
    """Each array is (names, components)."""

    names: tuple[str, ...]
    correlations: Array  # with the scores; cosines if the fit is not centred; NaN for a constant

    @property
    def cos2(self) -> Array:
        return np.square(self.correlations)


@dataclass(frozen=True, eq=False)
class Levels:
    """Levels of categories. Each matrix is (names, components)."""

    names: tuple[str, ...]  # 'column=level'
    counts: Array  # (names,) rows, or the sum of their weights as given
    coordinates: Array  # the mean score of the level's rows
    cos2: Array
    v_tests: Array  # about normal if the level's rows were drawn at random


@dataclass(frozen=True, eq=False)
class Columns:
    """The user's analysed columns, each category as a whole. Each array is (names, components)."""

    names: tuple[str, ...]
    r2: Array  # the squared correlation, or η² of a category
    contributions: Array  # percent


@dataclass(frozen=True, eq=False)
class Associations:
    """Each array is (annotations, components), with NaN where there is nothing to test."""

    annotations: tuple[str, ...]
    categorical: tuple[bool, ...]
    r2: Array
    p: Array
    p_adjusted: Array  # Benjamini-Hochberg, over the whole array


@dataclass(frozen=True, eq=False)
class Interpretation:
    variables: Variables  # those of the fit, levels included
    contributions: Array  # (variables, components) percent
    columns: Columns | None  # None unless categories are analysed
    categories: Levels | None  # the analysed ones
    supplementary: Variables  # the numeric annotations; there may be none
    supplementary_categories: Levels | None
    associations: Associations
    confounded: tuple[Confounding, ...]


@dataclass(frozen=True, eq=False)
class RowQuality:
    """Each array is (rows, components)."""

    cos2: Array  # the share of the row's squared distance from the centre; NaN for a row on it
    contributions: Array  # percent


def interpret_variables(fit: PCAFit) -> Interpretation:
    """All that can be said without rows."""
    sd = np.sqrt(np.where(fit.variances > 0, fit.variances, np.nan))
    none = np.empty((0, fit.n_components))
    return Interpretation(
        variables=Variables(tuple(fit.variables), np.clip(fit.loadings / sd[:, None], -1, 1)),
        contributions=100 * np.square(fit.eigenvectors),
        columns=None,
        categories=None,
        supplementary=Variables((), none),
        supplementary_categories=None,
        associations=Associations((), (), none, none, none),
        confounded=(),
    )


def interpret(
    fitted: Fitted,
    scores: Array,
    annotations: Sequence[Annotation],
    mean_weight: float = 1.0,
    seed: int = 0,
) -> Interpretation:
    """Interpret the fit's components. V-tests take the weights as given, by their mean."""
    found = interpret_variables(fitted.fit)
    # Weights that sum to 1 are no counts.
    mean_weight = mean_weight if mean_weight * fitted.fit.n > 1.5 else 1.0
    if fitted.categories:
        found = _with_categories(found, fitted, mean_weight)
    if not annotations:
        return found
    tested = [(each, associate(each, scores, fitted.table.weights)) for each in annotations]
    numeric = [(each.name, test) for each, test in tested if each.levels is None]
    p = np.array([test.p for _, test in tested])
    sample = fitted.table.sample_rows(PAIRED_ROWS, seed)
    return replace(
        found,
        supplementary=Variables(
            tuple(name for name, _ in numeric),
            np.array([test.correlations for _, test in numeric]).reshape(-1, scores.shape[1]),
        ),
        supplementary_categories=_supplementary_levels(fitted, tested, mean_weight),
        associations=Associations(
            annotations=tuple(each.name for each in annotations),
            categorical=tuple(each.levels is not None for each in annotations),
            r2=np.array([test.r2 for _, test in tested]),
            p=p,
            p_adjusted=benjamini_hochberg(p),
        ),
        confounded=confounded_pairs(
            [replace(each, values=rows_of(each.values, sample)) for each in annotations]
        ),
    )


def row_quality(fitted: Fitted, scores: Array, rows: Indices | None = None) -> RowQuality:
    """Describe every row, or the given ones."""
    fit, table, weights = fitted.fit, fitted.table, fitted.table.weights
    if rows is not None:
        table, scores = table.take(rows), rows_of(scores, rows)
        weights = None if weights is None else weights[rows]

    squares = np.square(scores)
    cos2 = _shares(squares, table.row_squares(fit.mean, fit.scale))
    squares *= 100 / (fit.n - 1) / fit.explained_variance
    return RowQuality(cos2, squares if weights is None else squares * weights[:, None])


def leading_rows(scores: Array, weights: Array | None, count: int) -> Indices:
    """The rows that are among the `count` largest contributors to any component."""

    def leading_of(rows: slice | Indices) -> Indices:
        sizes = np.abs(rows_of(scores, rows).T, order="C")
        sizes *= 1 if weights is None else np.sqrt(weights[rows])
        return np.unique(np.concatenate([_largest(own, count) for own in sizes]))

    found = np.empty(0, np.intp)
    for rows in pieces_of(scores):
        found = np.append(found, rows.start + leading_of(rows))
        if len(found) > PIECE_ROWS or rows.stop == len(scores):
            found = found[leading_of(found)]
    return found


def _largest(values: Array, count: int) -> Indices:
    """The positions of the `count` largest. Of equal ones, the first count."""
    least = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    found = np.flatnonzero(values >= least)
    return found[np.argsort(-values[found], kind="stable")[:count]]


def _shares(squares: Array, totals: Array) -> Array:
    shares = squares / np.where(totals > 0, totals, np.nan)[:, None]
    return np.minimum(shares, 1, out=shares)


def _with_categories(found: Interpretation, fitted: Fitted, mean_weight: float) -> Interpretation:
    """An analysed level's figures follow from the correlation of its indicator."""
    fit, numeric = fitted.fit, fitted.numeric_count
    share, correlations = fit.mean[numeric:], found.variables.correlations[numeric:]
    # A level's mean row is its indicator's covariance with the variables, over its share.
    gain = (fit.scale[numeric:] / share * (fit.n - 1) / fit.n)[:, None]
    coordinates = gain * fit.eigenvectors[numeric:] * fit.explained_variance
    cos2 = np.square(correlations)
    if numeric:

        def products(block: Block) -> Array:
            values = fitted.standardised(block)
            levels = values[:, numeric:].T
            return (levels if block.weights is None else levels * block.weights) @ values

        centres = gain * fitted.table.reduce(products, iadd, len(share)) / (fit.n - 1)
        cos2 = _shares(np.square(coordinates), np.square(centres).sum(axis=1))
    total = fit.n * mean_weight
    parts = found.variables.cos2
    parts[numeric:] *= (1 - share)[:, None]
    return replace(
        found,
        categories=Levels(
            names=tuple(fit.variables[numeric:]),
            counts=share * total,
            coordinates=coordinates,
            cos2=cos2,
            v_tests=correlations * np.sqrt(total - 1),
        ),
        columns=Columns(
            names=(*fit.variables[:numeric], *(category.name for category in fitted.categories)),
            r2=np.add.reduceat(parts, fitted.column_starts),
            contributions=np.add.reduceat(found.contributions, fitted.column_starts),
        ),
    )


def _supplementary_levels(
    fitted: Fitted, tested: Sequence[tuple[Annotation, Association]], mean_weight: float
) -> Levels | None:
    groups = [(each, test) for each, test in tested if each.levels]
    if not groups:
        return None
    codes = [
        derived(lambda own: np.nan_to_num(own, nan=-1).astype(np.intp), each.values)
        for each, _ in groups
    ]
    sizes = [len(test.totals) for _, test in groups]

    totals = np.concatenate([test.totals for _, test in groups])
    coordinates = np.vstack([test.means for _, test in groups])
    cos2 = np.square(np.vstack([test.correlations for _, test in groups]))  # as in an MCA
    if fitted.numeric_count:
        centres = fitted.table.group_sums(list(zip(codes, sizes, strict=True)), fitted.fit.mean)
        centres /= totals[:, None] * fitted.fit.scale
        cos2 = _shares(np.square(coordinates), np.square(centres).sum(axis=1))
    return Levels(
        names=tuple(f"{each.name}={level}" for each, _ in groups for level in each.levels or ()),
        counts=totals * mean_weight,
        coordinates=coordinates,
        cos2=cos2,
        v_tests=np.vstack(
            [
                test.correlations * np.sqrt(max(test.totals.sum() * mean_weight - 1, 0))
                for _, test in groups
            ]
        ),
    )
