"""Check a maximum-likelihood fit against scikit-learn's FactorAnalysis."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenflow.arrays import Array
from eigenflow.errors import CheckError
from eigenflow.stats.factors.discrepancy import LOWEST_UNIQUENESS
from eigenflow.stats.factors.extraction import Extraction
from eigenflow.stats.factors.fit import implied_matrix, likelihood_discrepancy
from eigenflow.stats.surrogate import table_with_covariance

TOLERANCE = 1e-6
MOST_STEPS = 200
STEP_BUDGET = 2e7  # steps × variables³


@dataclass(frozen=True, eq=False)
class FactorCheck:
    """Lower objectives are better. Both are measured here, in the same way."""

    objective: float
    sklearn_objective: float  # the better of its own start and ours
    sklearn_converged: bool  # from its own start


def check_extraction(matrix: Array, extraction: Extraction) -> FactorCheck:
    """Raise CheckError if scikit-learn finds a higher likelihood within our bound.

    Its iteration crawls near a Heywood case, so it is cut short. It is also started from our
    uniquenesses, and would improve on them at once if they were not an optimum.
    """
    from sklearn.decomposition import FactorAnalysis
    from sklearn.exceptions import ConvergenceWarning

    table = table_with_covariance(matrix, ddof=0)

    def iterate(steps: int, start: Array | None) -> Any:
        model = FactorAnalysis(
            extraction.count,
            tol=1e-8,
            max_iter=steps,
            noise_variance_init=start,
            svd_method="lapack",
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            return model.fit(table)

    def judge(uniquenesses: Array) -> tuple[float, Array]:
        """The objective with its loadings for these uniquenesses, and its next ones."""
        bounded = np.maximum(uniquenesses, LOWEST_UNIQUENESS)
        step = iterate(1, bounded)
        return likelihood_discrepancy(
            matrix, implied_matrix(step.components_.T, bounded)
        ), step.noise_variance_

    steps = min(max(int(STEP_BUDGET / len(matrix) ** 3), 1), MOST_STEPS)
    cold = iterate(steps, None)
    at_ours, beyond = judge(extraction.uniquenesses)
    theirs = min(at_ours, judge(beyond)[0], judge(cold.noise_variance_)[0])
    ours = likelihood_discrepancy(
        matrix, implied_matrix(extraction.loadings, extraction.uniquenesses)
    )
    if not ours <= theirs + TOLERANCE:
        raise CheckError(
            f"scikit-learn's FactorAnalysis fits better than ours: its discrepancy is "
            f"{theirs:.8g}, against {ours:.8g}.",
            remedy="Please report this. Another seed or factors.method may avoid it meanwhile.",
        )
    return FactorCheck(ours, theirs, bool(cold.n_iter_ < steps))
