"""Whether the variables share enough to be factored."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from eigenflow.arrays import Array
from eigenflow.findings import Finding, named
from eigenflow.stats.factors.correlations import Correlations
from eigenflow.stats.factors.discrepancy import LOWEST_UNIQUENESS

POOR_KMO = 0.5  # Kaiser's "unacceptable"


@dataclass(frozen=True, eq=False)
class Adequacy:
    """What needs an inverse is None unless the matrix is positive definite."""

    smc: Array  # (variables,) each one's squared multiple correlation with the others
    kmo: float | None
    kmo_per_variable: Array | None  # (variables,)
    bartlett_chisq: float | None  # also None for polychoric correlations
    bartlett_dof: int
    bartlett_p: float | None
    findings: tuple[Finding, ...] = ()


def unexplained_shares(matrix: Array) -> Array:
    """One minus each squared multiple correlation; about 0 for a variable that others determine."""
    eigenvalues, vectors = np.linalg.eigh(matrix)
    shares: Array = 1 / (np.square(vectors) @ (1 / np.maximum(eigenvalues, 1e-15)))
    return shares


def measure_adequacy(correlations: Correlations) -> Adequacy:
    matrix, p = correlations.matrix, len(correlations.matrix)
    dof = p * (p - 1) // 2
    if not correlations.positive_definite:
        return Adequacy(1 - unexplained_shares(matrix), None, None, None, dof, None)
    inverse = np.linalg.inv(matrix)
    unexplained = 1 / np.diag(inverse)
    partial = inverse * np.sqrt(np.outer(unexplained, unexplained))
    # The ratio tends to a half as a variable's correlations vanish, which the floor reproduces.
    plain, partialled = (
        np.maximum(np.square(each - np.diag(np.diag(each))).sum(axis=0), 1e-30)
        for each in (matrix, partial)
    )
    kmo, per_variable = (
        float(plain.sum() / (plain + partialled).sum()),
        plain / (plain + partialled),
    )
    chisq = p_value = None
    if correlations.kind != "polychoric":
        chisq = max(-(correlations.n - 1 - (2 * p + 5) / 6) * np.linalg.slogdet(matrix)[1], 0.0)
        p_value = float(chdtrc(dof, chisq))
    poor = [correlations.variables[at] for at in np.flatnonzero(per_variable < POOR_KMO).tolist()]
    findings = []
    if round(kmo, 2) < POOR_KMO:
        message = f"The variables suit factor analysis poorly: KMO is {kmo:.2f}, below {POOR_KMO}."
        findings.append(Finding("low_kmo", "warning", message))
    elif poor:
        message = f"KMO is below {POOR_KMO} for {named(poor)}, which factors may describe poorly."
        findings.append(Finding("low_item_kmo", "note", message))
    # A model that fits leaves no more unique variance than this, so these lead to Heywood cases.
    order = np.argsort(unexplained, kind="stable")[: (unexplained < LOWEST_UNIQUENESS).sum()]
    if determined := [correlations.variables[at] for at in order.tolist()]:
        message = (
            f"The other variables explain over {1 - LOWEST_UNIQUENESS:.1%} of the variance of "
            f"{named(determined)}: a column that was computed from others, such as a rounded mean, "
            "distorts the factors, so leave it out with data.exclude_columns."
        )
        findings.append(Finding("nearly_dependent_columns", "warning", message))
    return Adequacy(1 - unexplained, kmo, per_variable, chisq, dof, p_value, tuple(findings))
