"""Rotate the factors, and deliver their tables and their fit."""

from dataclasses import asdict
from typing import Any

import polars as pl

from eigenflow.config import Settings
from eigenflow.findings import axis_names
from eigenflow.stats.factors.adequacy import Adequacy
from eigenflow.stats.factors.correlations import Correlations
from eigenflow.stats.factors.extraction import Extraction
from eigenflow.stats.factors.solution import FactorSolution, solve_factors
from eigenflow.steps.shared import labelled
from eigenflow.store.store import Store


def run(settings: Settings, store: Store) -> None:
    extraction, wanted = store.find(Extraction), settings.factors
    if extraction is None:
        store.write_summary({"factors": None})
        return
    solution = solve_factors(
        store.read(Correlations),
        extraction,
        wanted.rotation,
        wanted.normalize,
        wanted.scores,
        settings.seed,
    )
    adequacy, names = store.read(Adequacy), list(solution.variables)
    factors = axis_names("F", solution.count)
    variances = {"communality": solution.communalities, "uniqueness": solution.uniquenesses}
    tables = {
        "pattern": labelled("variable", names, solution.pattern, "F"),
        "structure": labelled("variable", names, solution.structure, "F"),
        "variances": pl.DataFrame({"variable": names, **variances}),
        "correlations": labelled("factor", factors, solution.factor_correlations, "F"),
        "reliability": _reliability_table(solution, factors),
        "items": _item_table(solution, adequacy),
    }
    for name, table in tables.items():
        store.write_table(f"factors/{name}", table)
    store.write(solution)
    store.write_findings(solution.findings)
    store.write_summary({"factors": _summary(solution, adequacy)})
    if wanted.normalize == "auto":
        store.write_choices({"factors.normalize": solution.rotation.normalized})


def _reliability_table(solution: FactorSolution, factors: list[str]) -> pl.DataFrame:
    scales = solution.scales
    return pl.DataFrame(
        {
            "factor": factors,
            "items": [", ".join(scale.items) for scale in scales],
            "reversed": [", ".join(scale.reversed) for scale in scales],
            "alpha": pl.Series([scale.alpha for scale in scales], dtype=pl.Float64),
            "omega": pl.Series([scale.omega for scale in scales], dtype=pl.Float64),
            "variance": solution.rotation.variances,
            "determinacy": solution.determinacy,
        }
    )


def _item_table(solution: FactorSolution, adequacy: Adequacy) -> pl.DataFrame:
    homes, flipped, dropped = dict[str, str](), set[str](), dict[str, float]()
    for at, scale in enumerate(solution.scales):
        homes |= dict.fromkeys(scale.items, f"F{at + 1}")
        flipped.update(scale.reversed)
        if scale.alpha_if_dropped is not None:
            dropped.update(zip(scale.items, scale.alpha_if_dropped.tolist(), strict=True))
    names, kmo = list(solution.variables), adequacy.kmo_per_variable
    return pl.DataFrame(
        {
            "variable": names,
            "factor": pl.Series(map(homes.get, names), dtype=pl.String),
            "reversed": [name in flipped for name in names],
            "alpha_if_dropped": pl.Series(map(dropped.get, names), dtype=pl.Float64),
            "kmo": pl.Series([None] * len(names) if kmo is None else kmo, dtype=pl.Float64),
            "smc": adequacy.smc,
        }
    )


def _summary(solution: FactorSolution, adequacy: Adequacy) -> dict[str, Any]:
    return {
        **asdict(solution.fit),
        "method": solution.extraction.method,
        "rotation": solution.rotation.name,
        "correlation": solution.correlation,
        "n": solution.n,
        "kmo": adequacy.kmo,
        "bartlett": {
            "chisq": adequacy.bartlett_chisq,
            "dof": adequacy.bartlett_dof,
            "p": adequacy.bartlett_p,
        },
        "explained": float(solution.communalities.mean()),
        "converged": solution.extraction.converged,
        "heywood": solution.heywood,
    }
