"""`eigenflow.plot`."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from eigenflow.api.diagnostics import (
    as_annotation,
    beside_table,
    chosen_count,
    with_retained,
)
from eigenflow.api.factors import FactorResult
from eigenflow.api.pca import PCAResult
from eigenflow.config import OutlierSettings
from eigenflow.config_file import load_settings
from eigenflow.errors import InputError
from eigenflow.figures.catalogue import NAMES, draw_figures
from eigenflow.figures.plate import Plate
from eigenflow.figures.results import Components, Factors, Rows
from eigenflow.findings import named, quoted
from eigenflow.stats.components.interpretation import interpret
from eigenflow.stats.components.outliers import find_outliers
from eigenflow.stats.components.pca_bootstrap import auto_resamples, bootstrap_components
from eigenflow.steps.figures import colour_column, read_results
from eigenflow.steps.shared import read_study
from eigenflow.store.folder import OutputFolder
from eigenflow.store.layout import SETTINGS
from eigenflow.store.publishing import read_manifest
from eigenflow.store.store import Store


def plot(
    result: PCAResult | FactorResult | str | os.PathLike[str],
    X: Any = None,
    *,
    only: str | Collection[str] | None = None,
    color_by: Any = None,
    retain: str | float = "auto",
    weights: Any = None,
    seed: int = 0,
) -> dict[str, Plate]:
    """Draw the workflow's figures that apply, as matplotlib figures with a `caption`, by name.

    Args:
        result: what `pca` or `factor_analysis` gave, or the output folder of a run.
        X: for a PCA, the table that it was fitted to.
        only: the names of the figures to draw. None draws all.
        color_by: for a PCA, a value for each row. For a folder, a supplementary column's name.
        retain: for a PCA, 'auto', a number of components, or a share of the variance below 1.
        weights: for a PCA, the row weights that it was given.
        seed: for a PCA, the source of every random draw.
    """
    names = NAMES if only is None else [only] if isinstance(only, str) else list(only)
    if unknown := [name for name in names if name not in NAMES]:
        remedy = f"The figures are {named(NAMES, len(NAMES))}."
        raise InputError(f"No figure is named {named(unknown)}.", remedy=remedy)
    results: list[Components | Factors]
    if isinstance(result, PCAResult):
        results = [_components(result, X, names, color_by, retain, weights, seed)]
    elif isinstance(result, FactorResult):
        results = [Factors(result.correlations, result.retention, result, result.intervals)]
    elif isinstance(result, str | os.PathLike):
        results = _stored(Path(result), color_by)
    else:
        raise InputError(
            f"Cannot plot a {type(result).__name__}.",
            remedy="Pass the result of eigenflow.pca or eigenflow.factor_analysis, or a folder.",
        )
    return {drawn.name: plate for drawn, plate in draw_figures(results, names)}


def _components(
    result: PCAResult,
    X: Any,
    names: Collection[str],
    color_by: Any,
    retain: str | float,
    weights: Any,
    seed: int,
) -> Components:
    """Run the diagnostics that the workflow would, as far as the named figures show them."""
    if X is None or isinstance(color_by, str):
        raise InputError(
            "To plot a PCA, pass its table too, and as color_by a value for each row.",
            remedy="For example: eigenflow.plot(fit, X, color_by=frame['group']).",
        )
    fitted, used = beside_table(result, X, weights)
    test = None
    if retain == "auto" or "scree" in names:
        counted = chosen_count(fitted, "auto", seed)[1]
        test, retain = counted.test, counted.count if retain == "auto" else retain
    fitted, count = with_retained(fitted, retain, seed)
    scores, positions = fitted.fit.scores_of(fitted.table), np.flatnonzero(used)
    label = str(getattr(color_by, "name", None) or "color_by")
    colourings = [] if color_by is None else [as_annotation(label, color_by, used)]
    intervals = outliers = None
    if "scree" in names or "loading_curves" in names:
        intervals = bootstrap_components(fitted, count, auto_resamples(*fitted.table.shape), seed)
    if "outliers" in names:
        outliers = find_outliers(fitted, count, OutlierSettings().alpha, seed)[0]
    ids = X.index if hasattr(X, "iloc") else range(len(used))
    rows = Rows(scores, lambda row: str(ids[positions[row]]), fitted.table, *colourings)
    interpretation = interpret(fitted, scores, colourings, seed=seed)
    return Components(fitted.fit, count, interpretation, rows, test, intervals, outliers, seed=seed)


def _stored(root: Path, color_by: Any) -> list[Components | Factors]:
    folder, work = OutputFolder(root), dict[str, Path]()
    # The main analysis comes before a sweep's variants.
    for step, fingerprint in read_manifest(folder).jobs:
        work.setdefault(step, folder.work(step, fingerprint))
    if "figures" not in work or not work["figures"].is_dir():
        raise InputError(
            f"{quoted(root)} does not hold the work of a run that drew figures.",
            remedy="Run the study there. A copy of a folder needs its hidden files too.",
        )
    if not isinstance(color_by, str | None):
        raise InputError("For a folder, color_by is the name of a supplementary column.")
    store, settings = (
        Store(work.pop("figures"), list(work.values())),
        load_settings(root / SETTINGS),
    )
    study = read_study(store)
    colour = colour_column(study.annotations, color_by or settings.figures.color_by)
    return read_results(store, study, colour, settings.seed)
