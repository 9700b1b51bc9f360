"""Compare each variant of a sweep with the main analysis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from eigenflow.arrays import Array
from eigenflow.config import Settings
from eigenflow.findings import Finding
from eigenflow.stats.components.pca import PCAFit
from eigenflow.stats.components.retention import Retention
from eigenflow.stats.factors.reliability import main_factors
from eigenflow.stats.factors.solution import FactorSolution
from eigenflow.stats.sweeps import verdict
from eigenflow.stats.sweeps.stability import HOLDS, Agreement, Axes, agreement
from eigenflow.steps.shared import Scores, read_study
from eigenflow.store.layout import SUMMARY, variant_folder
from eigenflow.store.store import Store, Swept
from eigenflow.store.summary import summary_json
from eigenflow.tables.paging import rows_of

COMPARED_ROWS = 5_000
FIT = ("chisq", "dof", "rmsea", "tli", "bic", "rmsr")


@dataclass(frozen=True, eq=False)
class _Compared:
    variant: Swept
    summary: dict[str, Any]
    components: Agreement
    factors: Agreement | None  # None if either side has no factor analysis to compare


def run(settings: Settings, store: Store) -> None:
    study = read_study(store)
    ids = study.ids.gather(study.table.sample_rows(COMPARED_ROWS, settings.seed))
    components, factors = _axes(store, ids)
    compared, rows = [], []
    for variant in store.variants:
        folder = variant_folder(variant.name)
        row = {**variant.shown, "folder": folder, "status": "ok"}
        if variant.failure:
            cause, place = variant.failure.cause, variant.failure.place
            row["status"] = f"{place}: {cause}" if place else cause
            summary: dict[str, Any] = {"status": row["status"]}
        else:
            summary = variant.store.summary()
            theirs = _axes(variant.store, ids if _same_rows(store, variant) else ids.clear())
            skipped = variant.shown.get("factors.count") == "0"
            compared.append(
                _Compared(
                    variant,
                    summary,
                    agreement(components, theirs[0]),
                    None if skipped or factors is None else agreement(factors, theirs[1]),
                )
            )
            row |= _headlines(compared[-1])
        text = summary_json(summary | {"settings": variant.shown})
        store.public_file(f"{folder}/{SUMMARY}").write_bytes(text)
        rows.append(row)
    store.write_table("sweep/summary", pl.from_dicts(rows, infer_schema_length=None).fill_nan(None))
    failed = [variant.name for variant in store.variants if variant.failure]
    sentences = verdict.failure_sentences(failed, len(rows)) + _verdict(store.summary(), compared)
    found = [each for one in compared for each in (one.components, one.factors) if each]
    stable = bool(found) and all(each.congruence.min() >= HOLDS for each in found)
    store.write_summary(
        {
            "sweep": {
                "variants": len(rows),
                "failed": len(failed),
                "stable": stable,
                "verdict": sentences,
            }
        }
    )
    if not stable:
        message = (
            "Not every component and factor holds across the sweep; its verdict says which."
            if found
            else "No variant of the sweep could be fitted; sweep/summary gives the reasons."
        )
        store.write_findings([Finding("sweep_unstable", "warning", message)])


def _same_rows(store: Store, variant: Swept) -> bool:
    """Numbered rows of two different files have nothing to do with each other."""
    numbered = any(each.choices().get("data.id", "") is None for each in (store, variant.store))
    return not numbered or variant.same_file


def _axes(store: Store, ids: pl.Series) -> tuple[Axes, Axes | None]:
    """The retained components and the factors, with the scores of these ids."""
    study, solution = read_study(store), store.find(FactorSolution)
    fit = store.read(PCAFit).leading(store.read(Retention).count)
    at = np.concatenate([_places(piece, ids) for piece in study.ids.pieces()])
    rows = np.flatnonzero(at >= 0)

    def placed(scores: Array) -> Array:
        result = np.full((len(ids), scores.shape[1]), np.nan)
        result[at[rows]] = scores
        return result

    scores = (
        placed(rows_of(store.read(Scores).values[:, : fit.n_components], rows))
        if len(rows)
        else None
    )
    components = Axes(fit.variables, fit.loadings / np.sqrt(fit.variances)[:, None], scores)
    if solution is None:
        return components, None
    if len(rows):
        scores = placed(solution.scorer.scores_of(study.recipe.numeric(study.table.take(rows))))
    homes = main_factors(solution.pattern, solution.structure)
    return components, Axes(solution.variables, solution.pattern, scores, homes)


def _places(own: pl.Series, ids: pl.Series) -> NDArray[np.int16]:
    """Where each of `own` stands among the few `ids`, or −1."""
    places = pl.Series(range(len(ids)), dtype=pl.Int16)
    return own.replace_strict(ids, places, default=-1, return_dtype=pl.Int16).to_numpy()


def _headlines(compared: _Compared) -> dict[str, Any]:
    pca, factors = compared.summary["pca"], compared.summary["factors"] or {}
    row = {
        "rows_used": compared.summary["data"]["rows_used"],
        "retained": pca["retained"],
        "retained_share": pca["retained_variance"] / pca["total_variance"],
        "flagged": compared.summary.get("outliers", {}).get("flagged"),
        **_agreement_cells("component", compared.components),
        "factors": factors.get("count", 0),
        "factor_share": factors.get("explained"),
        **{name: factors.get(name) for name in FIT},
    }
    if compared.factors:
        row |= _agreement_cells("factor", compared.factors)
        row["items_moved"] = ", ".join(compared.factors.moved)
    for prefix, found in (("PC", compared.components), ("F", compared.factors)):
        for at, value in enumerate(found.congruence.tolist() if found else ()):
            row[f"congruence_{prefix}{at + 1}"] = value or None
    return row


def _agreement_cells(noun: str, found: Agreement) -> dict[str, float]:
    """The worst of the matched axes."""
    matched = np.where(found.congruence > 0, found.congruence, np.nan)
    return {
        f"{noun}_congruence": float(np.fmin.reduce(matched)),
        f"{noun}_score_r": float(np.fmin.reduce(found.score_correlation)),
    }


def _verdict(main: dict[str, Any], compared: list[_Compared]) -> list[str]:
    def factor_count(summary: dict[str, Any]) -> int:
        return int((summary["factors"] or {}).get("count", 0))

    with_factors = [(each.variant.shown, each.factors) for each in compared if each.factors]
    retained = [each.summary["pca"]["retained"] for each in compared]
    counts = [factor_count(each.summary) for each in compared]
    return [
        *verdict.count_sentences("component", main["pca"]["retained"], retained),
        *verdict.axis_sentences("PC", [(each.variant.shown, each.components) for each in compared]),
        *verdict.count_sentences("factor", factor_count(main), counts),
        *verdict.axis_sentences("F", with_factors),
        *verdict.moved_sentences([found for _, found in with_factors]),
    ]
