"""From extracted factors to all that is reported about them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenflow.arrays import Array
from eigenflow.findings import Finding, joined
from eigenflow.stats.factors.correlations import Correlations
from eigenflow.stats.factors.extraction import Extraction
from eigenflow.stats.factors.fit import (
    Fit,
    Residual,
    fit_findings,
    largest_residuals,
    measure_fit,
    residual_correlations,
)
from eigenflow.stats.factors.reliability import Scale, factor_scales, item_findings
from eigenflow.stats.factors.rotation import Rotation, rotate
from eigenflow.stats.factors.scores import FactorScorer, fit_scorer

LOW_DETERMINACY = 0.8


@dataclass(frozen=True, eq=False)
class FactorSolution:
    """Everything is standardised, and factors are ordered by variance."""

    variables: Sequence[str]
    n: float
    correlation: str  # the kind that was factored
    extraction: Extraction
    rotation: Rotation
    fit: Fit
    residuals: Array  # (variables, variables) observed minus reproduced; 0 on the diagonal
    largest_residuals: tuple[Residual, ...]  # by falling size
    score_method: str
    scorer: FactorScorer
    determinacy: Array  # (factors,) each score's correlation with its factor
    scales: tuple[Scale, ...]  # one for each factor
    findings: tuple[Finding, ...]  # from the rotation onwards

    @property
    def count(self) -> int:
        return self.extraction.count

    @property
    def pattern(self) -> Array:
        return self.rotation.pattern

    @property
    def structure(self) -> Array:
        return self.rotation.structure

    @property
    def factor_correlations(self) -> Array:
        return self.rotation.factor_correlations

    @property
    def uniquenesses(self) -> Array:
        return self.extraction.uniquenesses

    @property
    def communalities(self) -> Array:
        """They belong to the extraction, so no rotation changes them."""
        return 1 - self.uniquenesses

    @property
    def heywood(self) -> list[str]:
        return [self.variables[at] for at in np.flatnonzero(self.extraction.heywood).tolist()]


def solve_factors(
    correlations: Correlations,
    extraction: Extraction,
    rotation: str,
    normalize: bool | str,
    scores: str,
    seed: int,
) -> FactorSolution:
    """Rotate, and find the fit, the score weights and the scales. `normalize` may be 'auto'."""
    names = correlations.variables
    kaiser = None if normalize == "auto" else bool(normalize)
    rotated = rotate(extraction.loadings, names, rotation, kaiser, seed)
    fit, residuals = (
        measure_fit(correlations, extraction),
        residual_correlations(correlations, extraction),
    )
    largest = largest_residuals(residuals, correlations)
    scorer, determinacy = fit_scorer(correlations, extraction, rotated, scores)
    scales = factor_scales(correlations, rotated)
    findings = [
        *rotated.findings,
        *fit_findings(fit, largest[0], correlations),
        *item_findings(rotated.pattern, names, scales),
    ]
    if vague := [f"F{at + 1}" for at in np.flatnonzero(determinacy < LOW_DETERMINACY)]:
        message = (
            f"The scores on {joined(vague)} correlate below {LOW_DETERMINACY} with the factor "
            "that they estimate, so they are rough for single rows."
        )
        findings.append(Finding("low_determinacy", "note", message))
    return FactorSolution(
        variables=names,
        n=correlations.n,
        correlation=correlations.kind,
        extraction=extraction,
        rotation=rotated,
        fit=fit,
        residuals=residuals,
        largest_residuals=largest,
        score_method=scores,
        scorer=scorer,
        determinacy=determinacy,
        scales=scales,
        findings=tuple(findings),
    )
