"""How many components to retain."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import Array, Mask, leading_passes
from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, percent, spread
from eigenflow.stats.components.component_nulls import Null, table_null
from eigenflow.stats.components.fitted import Fitted, variance_left
from eigenflow.stats.components.pca import PCAFit
from eigenflow.stats.components.solvers import ACCURACY

SHOWN = 20  # thresholds for a scree plot
CLIFF = 2  # the least ratio of the last shadowed eigenvalue to the next
MARGIN = 1.1  # on the edge of the noise that is left, whose variances are only estimated
MOST_TESTED = 200  # components of a table that is large both ways
METHODS = {
    "normal_draws": "parallel analysis",
    "sign_flips": "parallel analysis with random sign flips",
    "limiting_law": "the large-sample form of parallel analysis",
}


@dataclass(frozen=True, eq=False)
class NullTest:
    count: int  # the leading components that beat the null model; may be 0
    method: str  # a key of METHODS
    draws: int  # 0 for the limiting law
    # (some leading components,) those of the PCA, or with gaps those of the observed cells alone
    eigenvalues: Array
    thresholds: Array  # (the same,) the 95th percentile of the null model
    shadowed: int  # how many of `count` beat only the noise that the larger components leave


@dataclass(frozen=True, eq=False)
class Retention:
    count: int  # from 1 to the rank
    rule: str  # 'auto', 'count' or 'share'
    criteria: dict[str, int]  # 'parallel', and the keys of CRITERIA that the known spectrum settles
    test: NullTest | None  # None where `count` was given and the table is large


def choose_count(
    fit: PCAFit, retain: str | float, test: NullTest | None, categories: int = 0
) -> Retention:
    """Resolve 'auto', a count or a share of the variance, for a fit with this many categories."""
    criteria = {} if test is None else {"parallel": test.count}
    for name, criterion in CRITERIA.items():
        if (count := _leading(fit, criterion(fit, len(fit.variances) - categories))) is not None:
            criteria[name] = count
    rank = len(fit.eigenvalues)
    if isinstance(retain, str):
        return Retention(min(max(criteria["parallel"], 1), rank), "auto", criteria, test)
    rule = "share" if retain < 1 else "count"
    count = _leading(fit, _needed_for(fit, retain)) if rule == "share" else int(retain)
    if count is None or count > rank:
        limit = "were found in this table" if variance_left(fit, rank) else "is this table's rank"
        raise InputError(
            f"pca.retain is {retain}, which asks for more than the "
            f"{counted(rank, 'component')} that {limit}.",
            remedy=f"Set pca.retain to at most {rank}, or to auto.",
        )
    return Retention(count, rule, criteria, test)


def with_enough(
    fitted: Fitted, retain: str | float, tested: bool, seed: int
) -> tuple[Fitted, NullTest | None]:
    """Fit more components until those found settle `retain`. If `tested`, also test them."""
    while True:
        null = table_null(fitted, seed) if tested else None
        test = None if null is None else against_null(null, seed)
        fit = fitted.fit
        needed = found = len(fit.eigenvalues)
        if not (left := variance_left(fit, found)):
            return fitted, test
        if isinstance(retain, str):
            assert null is not None
            assert test is not None
            clear = null.fit.eigenvalues[-1] > CLIFF * null.edge_after(null.fit.n_components - 1)
            if test.count == found or (test.count and clear):
                needed = min(4 * found, MOST_TESTED)
        elif retain >= 1:
            needed = int(retain)
        elif (short := left - (1 - retain * (1 - ACCURACY)) * fit.total_variance) > 0:
            needed = max(2 * found, found + math.ceil(short / fit.eigenvalues[-1]))
        if needed <= found:
            return fitted, test
        fitted = fitted.with_spectrum(needed, seed)


def against_null(null: Null, seed: int) -> NullTest:
    thresholds = null.thresholds(seed, SHOWN)
    eigenvalues = null.fit.eigenvalues[: len(thresholds)]
    plain = leading_passes(eigenvalues > thresholds * (1 + ACCURACY))
    count = _with_shadowed(null, plain)
    return NullTest(count, null.method, null.draws, eigenvalues, thresholds, count - plain)


def retention_findings(
    retention: Retention, fit: PCAFit, categories: bool = False
) -> list[Finding]:
    test = retention.test
    if retention.rule == "count" or len(fit.variances) == 1:
        return []
    share = percent(fit.eigenvalues[: retention.count].sum() / fit.total_variance)
    whole = spread(fit.centred, categories)
    kept = f"The model keeps {counted(retention.count, 'component')} ({share} of the {whole})"
    if retention.rule == "share" or test is None:
        return [Finding("components_retained", "note", f"{kept} to reach pca.retain.")]
    if test.count == len(fit.eigenvalues) and variance_left(fit, test.count):
        message = (
            f"{kept}, the most that are tested in so large a table, though more may beat the null "
            "model; pca.retain sets another number."
        )
        return [Finding("components_retained", "warning", message)]
    if test.count:
        message = f"{kept}, chosen by {METHODS[test.method]}; pca.retain sets another number."
        return [Finding("components_retained", "note", message)]
    message = (
        f"No component is larger than unrelated columns would give (by {METHODS[test.method]}), "
        "so PC1 is kept but may be noise."
    )
    return [Finding("no_components", "warning", message)]


def _with_shadowed(null: Null, count: int) -> int:
    """Add the components that larger ones hide, as the null model takes their variance for noise.

    They count only up to a cliff: one that beats the noise that is left, and then only noise.
    """
    values = null.fit.eigenvalues
    # Beyond half the dimensions, too few are left to tell what the noise is.
    most = min(null.fit.n_components, len(values) - 1, _dimensions(null.fit) // 2)
    for found in range(most, count, -1):
        last, following = values[found - 1 : found + 1]
        if (
            last > CLIFF * following
            and last > MARGIN * null.edge_after(found - 1)
            and following < MARGIN * null.edge_after(found)
        ):
            return found
    return count


def _dimensions(fit: PCAFit) -> int:
    if variance_left(fit, len(fit.eigenvalues)):
        return min(fit.n - fit.centred, len(fit.variances))
    return len(fit.eigenvalues)


def _leading(fit: PCAFit, passes: Mask) -> int | None:
    """Count the passes before the first failure, unless unknown eigenvalues may pass too."""
    count = leading_passes(passes)
    return None if count == len(passes) and variance_left(fit, count) else count


def _needed_for(fit: PCAFit, share: float) -> Mask:
    before = (fit.eigenvalues.cumsum() - fit.eigenvalues) / fit.total_variance
    return np.asarray(before < share * (1 - ACCURACY))


def _above_mean(fit: PCAFit, variables: int) -> Mask:
    """Kaiser's rule: an eigenvalue above 1, for correlations."""
    return fit.eigenvalues > fit.total_variance / variables * (1 + ACCURACY)


def _above_broken_stick(fit: PCAFit, variables: int) -> Mask:
    pieces = min(_dimensions(fit), variables)
    expected = np.cumsum(1 / np.arange(pieces, 0, -1))[::-1] / pieces * fit.total_variance
    return np.asarray(fit.eigenvalues > expected[: len(fit.eigenvalues)] * (1 + ACCURACY))


# Each takes the fit and its number of variables, of which a category has its levels less one.
CRITERIA: dict[str, Callable[[PCAFit, int], Mask]] = {
    "kaiser": _above_mean,
    "broken_stick": _above_broken_stick,
    "variance_80": lambda fit, _: _needed_for(fit, 0.8),
}
