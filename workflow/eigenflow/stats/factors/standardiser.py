"""The scale on which variables are correlated and scored."""

from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import Array

MOST_KNOTS = 1_024


@dataclass(frozen=True, eq=False)
class Standardiser:
    """Puts rows on the scale on which the variables were correlated."""

    mean: Array  # (variables,)
    sd: Array  # (variables,)
    # For ranks and ratings: values, and their standard scores. Others are interpolated.
    knots: Array | None = None  # (variables, knots) ascending, padded with NaN
    knot_scores: Array | None = None  # (variables, knots)

    def __call__(self, values: Array) -> Array:
        if self.knots is None or self.knot_scores is None:
            standard = values - self.mean
            standard /= self.sd
            return standard
        columns = zip(values.T, self.knots, self.knot_scores, ~np.isnan(self.knots), strict=True)
        return np.column_stack([np.interp(x, at[real], to[real]) for x, at, to, real in columns])


def rank_knots(values: Array, scores: Array) -> tuple[Array, Array]:
    """Thin each column's values and their rank scores to the knots of a `Standardiser`."""
    knots = np.full((2, values.shape[1], MOST_KNOTS), np.nan)
    for column, (own, score) in enumerate(zip(values.T, scores.T, strict=True)):
        distinct, at = np.unique(own, return_index=True)
        at = at[~np.isnan(distinct)]
        if len(at) > MOST_KNOTS:
            # Evenly in rank, and on both sides of each step, so that a large tie keeps its own.
            above = np.searchsorted(
                score[at], np.linspace(score[at[0]], score[at[-1]], MOST_KNOTS // 2)
            )
            at = at[np.union1d(above, np.maximum(above - 1, 0))]
        knots[:, column, : len(at)] = own[at], score[at]
    width = int((~np.isnan(knots[0])).sum(axis=1).max())
    return knots[0, :, :width], knots[1, :, :width]
