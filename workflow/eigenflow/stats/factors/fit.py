"""How well a factor model reproduces the correlations."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, chndtr, chndtrinc, ndtri

from eigenflow.arrays import Array
from eigenflow.findings import Finding, named
from eigenflow.stats.factors.correlations import Correlations, NotFactorable
from eigenflow.stats.factors.discrepancy import LOWEST_UNIQUENESS
from eigenflow.stats.factors.extraction import (
    Extraction,
    degrees_of_freedom,
    extract,
    largest_count,
)

POOR_RMSEA, POOR_RMSR = 0.10, 0.08
LISTED_RESIDUALS = 10


@dataclass(frozen=True)
class Fit:
    """Chi-square and what rests on it are None where they do not hold: for components, and for
    polychoric, smoothed or singular matrices. With no degrees of freedom, so are the indices."""

    count: int
    dof: int
    rmsr: float  # the root mean square of the residual correlations
    heywood: bool
    objective: float | None = None  # the likelihood discrepancy, whatever the method
    chisq: float | None = None  # with Bartlett's correction
    null_chisq: float | None = None
    p: float | None = None
    rmsea: float | None = None
    rmsea_lower: float | None = None  # of a 90% interval
    rmsea_upper: float | None = None
    tli: float | None = None
    cfi: float | None = None
    bic: float | None = None


@dataclass(frozen=True)
class NeighbouringFits:
    fits: tuple[Fit, ...]  # by ascending count, the chosen one among them


@dataclass(frozen=True)
class Residual:
    first: str
    second: str
    value: float


def residual_correlations(correlations: Correlations, extraction: Extraction) -> Array:
    """Observed minus reproduced, with zeros on the diagonal."""
    residuals: Array = correlations.matrix - extraction.loadings @ extraction.loadings.T
    np.fill_diagonal(residuals, 0)
    return residuals


def largest_residuals(residuals: Array, correlations: Correlations) -> tuple[Residual, ...]:
    rows, columns = np.triu_indices(len(residuals), 1)
    top = np.argsort(-np.abs(residuals[rows, columns]), kind="stable")[:LISTED_RESIDUALS]
    names, pairs = (
        correlations.variables,
        zip(rows[top].tolist(), columns[top].tolist(), strict=True),
    )
    return tuple(Residual(names[a], names[b], float(residuals[a, b])) for a, b in pairs)


def implied_matrix(loadings: Array, uniquenesses: Array) -> Array:
    implied: Array = loadings @ loadings.T + np.diag(np.maximum(uniquenesses, LOWEST_UNIQUENESS))
    return implied


def likelihood_discrepancy(matrix: Array, implied: Array) -> float:
    logs = np.linalg.slogdet(implied)[1] - np.linalg.slogdet(matrix)[1]
    return max(float(logs + np.trace(np.linalg.solve(implied, matrix)) - len(matrix)), 0.0)


def measure_fit(correlations: Correlations, extraction: Extraction) -> Fit:
    matrix, n, count = correlations.matrix, correlations.n, extraction.count
    p = len(matrix)
    dof, pairs = degrees_of_freedom(p, count), p * (p - 1) // 2
    rmsr = float(
        np.linalg.norm(residual_correlations(correlations, extraction)) / np.sqrt(2 * pairs)
    )
    fit = Fit(count, dof, rmsr, bool(extraction.heywood.any()))
    if extraction.method == "components" or not correlations.positive_definite:
        return fit
    objective = likelihood_discrepancy(
        matrix, implied_matrix(extraction.loadings, extraction.uniquenesses)
    )
    fit = replace(fit, objective=objective)
    null_multiplier = n - 1 - (2 * p + 5) / 6
    multiplier = null_multiplier - 2 * count / 3
    if correlations.kind == "polychoric" or multiplier <= 0:
        return fit
    null_objective = likelihood_discrepancy(matrix, np.eye(p))
    chisq, null_chisq = multiplier * objective, null_multiplier * null_objective
    fit = replace(fit, chisq=chisq, null_chisq=null_chisq, bic=float(chisq - dof * np.log(n)))
    if dof == 0:
        return fit
    excess, null_ratio = max(chisq - dof, 0), multiplier * null_objective / pairs
    rmsea, lower, upper = (
        float(np.sqrt(noncentrality / (dof * (n - 1))))
        for noncentrality in (
            excess,
            _noncentrality(chisq, dof, 0.95),
            _noncentrality(chisq, dof, 0.05),
        )
    )
    return replace(
        fit,
        p=float(chdtrc(dof, chisq)),
        rmsea=rmsea,
        rmsea_lower=lower,
        rmsea_upper=upper,
        tli=(null_ratio - chisq / dof) / (null_ratio - 1) if null_ratio > 1 else None,
        cfi=1 - excess / max(null_chisq - pairs, excess) if excess else 1.0,
    )


def neighbouring_fits(
    correlations: Correlations, chosen: Extraction, seed: int
) -> NeighbouringFits:
    """Fit up to two factors fewer and more, as far as the table's width makes it cheap."""
    p = len(correlations.matrix)
    reach = 2 if p <= 50 else 1 if p <= 150 else 0
    most = min(chosen.count + reach, largest_count(correlations, chosen.method))
    fits = []
    for count in range(max(chosen.count - reach, 1), most + 1):
        try:
            own = (
                chosen
                if count == chosen.count
                else extract(correlations, count, chosen.method, seed)
            )
        except NotFactorable:  # Fewer factors fit exactly, so there are no more to find.
            break
        fits.append(measure_fit(correlations, own))
    return NeighbouringFits(tuple(fits))


def fit_findings(fit: Fit, worst: Residual, correlations: Correlations) -> list[Finding]:
    if fit.dof == 0 and fit.objective is not None:
        message = "The factor model has no degrees of freedom, so its fit cannot be tested."
        return [Finding("no_degrees_of_freedom", "note", message)]
    # Gaps add about this much error to each correlation, which chi-square takes for misfit.
    from_gaps = np.sqrt(max(1 / correlations.n - 1 / correlations.effective_rows, 0))
    if fit.rmsr < from_gaps or (fit.p is not None and fit.p >= 0.05):
        return []
    if fit.rmsea is not None and round(fit.rmsea, 3) > POOR_RMSEA:
        evidence = f"RMSEA is {fit.rmsea:.3f}, above {POOR_RMSEA:.2f}"
    elif round(fit.rmsr, 3) > POOR_RMSR:
        evidence = f"RMSR is {fit.rmsr:.3f}, above {POOR_RMSR:.2f}"
    else:
        return []
    message = (
        f"The factor model fits poorly ({evidence}); the largest residual correlation, "
        f"{worst.value:.2f}, is between {named([worst.first, worst.second])}."
    )
    return [Finding("poor_fit", "warning", message)]


def _noncentrality(chisq: float, dof: int, below: float) -> float:
    """The noncentrality that puts the share `below` of the distribution under `chisq`."""
    if chisq > 1e7:  # The series converge slowly out here, and the distribution is normal.
        excess = max(chisq - dof, 0)
        return max(excess - float(ndtri(below) * np.sqrt(2 * dof + 4 * excess)), 0)
    return float(chndtrinc(chisq, dof, below)) if chndtr(chisq, dof, 0) > below else 0.0
