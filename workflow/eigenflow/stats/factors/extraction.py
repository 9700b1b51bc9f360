"""Extract unrotated factors, from several starts in case there are local optima."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import Array, Indices, Mask
from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, named
from eigenflow.stats.factors.adequacy import unexplained_shares
from eigenflow.stats.factors.correlations import Correlations, NotFactorable
from eigenflow.stats.factors.discrepancy import (
    LOWEST_UNIQUENESS,
    LeastSquares,
    Likelihood,
    Optima,
    minimise,
)
from eigenflow.stats.signs import TIE, axis_signs
from eigenflow.stats.smoothing import ROUNDING
from eigenflow.threads import in_parallel

METHODS = ("ml", "minres", "principal_axis", "components")
DIVERGED = -1.0  # A principal-axis uniqueness that falls this far is on its way to −∞.
FIRST_STARTS, MORE_STARTS = 8, 56
START_BUDGET = 3e7  # starts × variables³
THREADED_VARIABLES = 80
SAME_OPTIMUM = 1e-7
WEAK_FACTOR = 0.7  # With so little variance it could as well sit on other variables.


@dataclass(frozen=True, eq=False)
class Extraction:
    method: str  # with `auto` resolved
    loadings: Array  # (variables, factors) unrotated
    uniquenesses: Array  # (variables,) below 0 in a bad Heywood case of minres or principal axis
    heywood: Mask  # (variables,)
    converged: bool
    starts: int
    starts_at_best: int
    findings: tuple[Finding, ...] = ()

    @property
    def count(self) -> int:
        return int(self.loadings.shape[1])


def degrees_of_freedom(variables: int, count: int) -> int:
    return ((variables - count) ** 2 - variables - count) // 2


def most_factors(variables: int) -> int:
    """The largest count whose degrees of freedom are not negative (Ledermann's bound)."""
    return int((2 * variables + 1 - np.sqrt(8 * variables + 1)) / 2)


def chosen_method(correlations: Correlations, method: str) -> str:
    if method == "ml" and correlations.singular:
        raise InputError(
            f"Maximum likelihood cannot fit {named(correlations.dependent)}, "
            "as they determine one another exactly.",
            place="factors.method",
            remedy="Leave a dependent column out, or set factors.method to minres.",
        )
    if method != "auto":
        return method
    return "ml" if correlations.kind == "pearson" and correlations.positive_definite else "minres"


def largest_count(correlations: Correlations, method: str) -> int:
    p = len(correlations.matrix)
    rank = (
        int((np.linalg.eigvalsh(correlations.matrix) > ROUNDING).sum())
        if correlations.singular
        else p
    )
    return min(rank, p if method == "components" else most_factors(p))


def extract(correlations: Correlations, count: int, method: str, seed: int) -> Extraction:
    matrix, names = correlations.matrix, correlations.variables
    method = chosen_method(correlations, method)
    if count > (most := largest_count(correlations, method)):
        raise InputError(
            f"{count} factors cannot be identified from these {len(matrix)} variables.",
            place="factors.count",
            remedy=f"The largest possible count is {most}.",
        )
    found = _search(matrix, count, method, np.random.default_rng(seed))
    # An unfinished search may lie a hair below a finished one at the same optimum.
    best = int(np.argmin(found.value - SAME_OPTIMUM * found.converged))
    starts, at_best = len(found.value), int((found.value < found.value[best] + SAME_OPTIMUM).sum())
    if method == "principal_axis":
        found, best = refit(matrix, found.uniquenesses[[best]], count, method), 0
    loadings, converged = found.loadings[best], bool(found.converged[best])
    order, signs = conventional_order(loadings, np.square(loadings).sum(axis=0), names)
    uniquenesses = (
        found.uniquenesses[best] if method == "ml" else 1 - np.square(loadings).sum(axis=1)
    )
    heywood = (found.uniquenesses[best] <= LOWEST_UNIQUENESS) & (method != "components")
    if (real := int((np.square(loadings).sum(axis=0) > ROUNDING).sum())) < count:
        raise NotFactorable(
            f"Fewer than {counted(count, 'factor')} already reproduce these correlations.",
            place="factors.count",
            remedy=f"The largest possible count is {real}.",
        )
    findings = _findings([names[at] for at in np.flatnonzero(heywood).tolist()], converged)
    return Extraction(
        method,
        loadings[:, order] * signs,
        uniquenesses,
        heywood,
        converged,
        starts,
        at_best,
        findings,
    )


def refit(
    matrices: Array, starts: Array, count: int, method: str, tolerance: float = 1e-9
) -> Optima:
    """Descend from each row of `starts`, on one matrix or on one each."""
    if method == "components":
        eigenvalues, vectors = np.linalg.eigh(matrices.reshape(-1, *matrices.shape[-2:]))
        loadings = (vectors * np.sqrt(np.maximum(eigenvalues, 0))[:, None])[..., ::-1][..., :count]
        done = np.ones(len(loadings), dtype=bool)
        return Optima(1 - np.square(loadings).sum(axis=2), loadings, np.zeros(len(done)), done)
    discrepancy = Likelihood() if method == "ml" else LeastSquares()
    bounded = minimise(discrepancy, matrices, starts, count, tolerance)
    if method != "principal_axis" or bounded.uniquenesses.min() > LOWEST_UNIQUENESS:
        return bounded
    # Iterated principal axes come to rest where least squares does, but without the bound.
    free = minimise(LeastSquares(DIVERGED), matrices, bounded.uniquenesses, count, tolerance)
    rests = free.converged & (free.uniquenesses.min(axis=1) > DIVERGED)
    return Optima(
        np.where(rests[:, None], free.uniquenesses, bounded.uniquenesses),
        np.where(rests[:, None, None], free.loadings, bounded.loadings),
        np.where(rests, free.value, bounded.value),
        rests,
    )


def usual_start(matrix: Array, count: int) -> Array:
    """Jöreskog's starting uniquenesses, as one row."""
    return (1 - count / (2 * len(matrix))) * unexplained_shares(matrix)[None]


def conventional_order(
    loadings: Array, variances: Array, names: Sequence[str]
) -> tuple[Indices, Array]:
    """Return the order by variance, and the signs that then make each column's sum positive."""
    order = np.argsort(-variances, kind="stable")
    sums = loadings.sum(axis=0)
    signs = np.where(np.abs(sums) > TIE, np.sign(sums), axis_signs(loadings, names))
    return order, signs[order]


def _search(matrix: Array, count: int, method: str, rng: np.random.Generator) -> Optima:
    p = len(matrix)
    method = "minres" if method == "principal_axis" else method
    affordable = int(START_BUDGET / p**3)
    usual = usual_start(matrix, count)
    if method == "components":
        return refit(matrix, usual, count, method)

    def random_starts(number: int) -> Array:
        # Local optima differ in which variables a factor takes for itself, so some start low.
        starts = rng.uniform(0.1, 1, (number, p))
        starts[number // 2 :] *= usual
        return np.where(rng.random((number, p)) < count / (2 * p), 0.02 * starts, starts)

    def descend(starts: Array) -> Optima:
        # Small problems gain from being stacked, and large ones from a thread each.
        parts = np.split(starts, len(starts) if p >= THREADED_VARIABLES else 1)
        return _gathered(in_parallel(lambda part: refit(matrix, part, count, method), parts))

    drawn = random_starts(min(FIRST_STARTS - 2, affordable // 4))
    first = descend(np.vstack([usual, np.ones(p), drawn]))
    agreed = np.ptp(first.value) < SAME_OPTIMUM and first.uniquenesses.min() > LOWEST_UNIQUENESS
    weak = np.square(first.loadings[0]).sum(axis=0).min() < WEAK_FACTOR
    if (agreed and not weak) or not affordable:
        return first
    return _gathered([first, descend(random_starts(min(MORE_STARTS, affordable)))])


def _gathered(parts: Sequence[Optima]) -> Optima:
    fields = zip(*(vars(part).values() for part in parts), strict=True)
    return Optima(*map(np.concatenate, fields))


def _findings(heywood: list[str], converged: bool) -> tuple[Finding, ...]:
    findings = []
    if heywood:
        message = (
            f"The factor model leaves {named(heywood)} almost no unique variance (a Heywood case), "
            "so the loadings and the fit statistics may mislead."
        )
        findings.append(Finding("heywood_case", "warning", message))
    if not converged:
        message = (
            "The extraction did not converge, so the loadings are provisional: try a lower "
            "factors.count or another factors.method."
        )
        findings.append(Finding("extraction_not_converged", "warning", message))
    return tuple(findings)
