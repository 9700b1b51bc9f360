"""What each numeric column is divided by."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import EPS, Array
from eigenflow.findings import Finding, named
from eigenflow.tables.table import Table

MAD_TO_SD = 1.482602218505602  # 1 / Φ⁻¹(3/4): a normal column keeps its standard deviation.
ROBUST_ROWS = 100_000

Scaled = tuple[Array | None, list[Finding]]


def value_range(observed: Table, sd: Array, seed: int) -> Scaled:
    lowest, highest = observed.extremes()
    return highest - lowest, []


def robust(observed: Table, sd: Array, seed: int) -> Scaled:
    """The median absolute deviation from the median."""
    observed.require_dense(
        "finding medians", "preprocess.scale", "Use unit, pareto, range or none."
    )
    sample = observed.sample(ROBUST_ROWS, seed)
    values = sample.to_array()
    middle = _medians(values, sample.weights)
    spread = MAD_TO_SD * _medians(np.abs(values - middle), sample.weights)
    usable = spread > max(4 * EPS, observed.precision) * np.abs(middle)
    findings = []
    if flat := [observed.names[at] for at in np.flatnonzero(~usable).tolist()]:
        message = (
            f"The robust spread of {named(flat)} is zero, as most values are the same, so the "
            "standard deviation is used in its place."
        )
        findings.append(Finding("robust_spread_zero", "note", message))
    if sample is not observed:
        message = f"The robust spreads come from a seeded sample of {ROBUST_ROWS:,} rows."
        findings.append(Finding("robust_spread_sampled", "note", message))
    return np.where(usable, spread, sd), findings


def _medians(values: Array, weights: Array | None) -> Array:
    """Each column's median over its observed cells, or NaN if it has none."""
    columns = np.arange(values.shape[1])
    if weights is None:
        ordered, count = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
        lower, upper = (count - 1) // 2, count // 2
    else:
        order = np.argsort(values, axis=0)
        ordered = values[order, columns]
        below = (weights[order] * ~np.isnan(ordered)).cumsum(axis=0)
        lower, upper = (
            (below < below[-1] * half).sum(axis=0) for half in (0.5 - 1e-12, 0.5 + 1e-12)
        )
    return np.asarray(ordered[lower, columns] / 2 + ordered[upper, columns] / 2)


@dataclass(frozen=True)
class Scaling:
    """One of two: a rule on the standard deviations, or a measure of the observed rows."""

    of_sd: Callable[[Array], Array | None] = lambda sd: sd
    of_rows: Callable[[Table, Array, int], Scaled] | None = None


SCALINGS = {
    "unit": Scaling(),
    "none": Scaling(lambda sd: None),
    "pareto": Scaling(np.sqrt),
    "range": Scaling(of_rows=value_range),
    "robust": Scaling(of_rows=robust),
}


def divisors(name: str, observed: Table, sd: Array, seed: int) -> Scaled:
    scaling = SCALINGS[name]
    return scaling.of_rows(observed, sd, seed) if scaling.of_rows else (scaling.of_sd(sd), [])


def swamping_findings(names: Sequence[str], sd: Array, scale: Array | None) -> list[Finding]:
    """Warn when one column, or up to three among many, hold nine tenths of the variance."""
    spread = sd if scale is None else sd / scale
    variances = np.square(spread / spread.max())
    order = np.argsort(-variances, kind="stable")[: np.clip(len(sd) // 10, 1, 3)]
    shares = variances[order].cumsum() / variances.sum()
    if len(sd) == 1 or shares[-1] < 0.9:
        return []
    last = int(np.argmax(shares >= 0.9))
    message = (
        f"{shares[last]:.1%} of the variance lies in "
        f"{named(names[at] for at in order[: last + 1])}, so the first components show little "
        "else; if the columns' units differ, try preprocess.scale: unit."
    )
    return [Finding("swamping_column", "warning", message)]
