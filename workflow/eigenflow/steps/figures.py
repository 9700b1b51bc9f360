"""Draw each figure that applies, as SVG and PNG."""

import gc
from collections.abc import Mapping

from eigenflow.config import Settings
from eigenflow.errors import InputError
from eigenflow.figures.catalogue import draw_figures
from eigenflow.figures.cloud import MOST_GROUPS
from eigenflow.figures.ellipses import MOST_ELLIPSES
from eigenflow.figures.gallery import Gallery
from eigenflow.figures.results import Components, Factors, Rows
from eigenflow.findings import Finding, named, quoted
from eigenflow.stats.components.agreement import Comparison
from eigenflow.stats.components.interpretation import Interpretation
from eigenflow.stats.components.outliers import Outliers
from eigenflow.stats.components.pca import PCAFit
from eigenflow.stats.components.pca_bootstrap import PCAIntervals
from eigenflow.stats.components.retention import Retention
from eigenflow.stats.factors.bootstrap import FactorIntervals
from eigenflow.stats.factors.correlations import Correlations
from eigenflow.stats.factors.retention import FactorRetention
from eigenflow.stats.factors.solution import FactorSolution
from eigenflow.steps.interpretation import read_annotation
from eigenflow.steps.shared import Scores, Study, read_study
from eigenflow.store.columns import Column
from eigenflow.store.differences import NO_FONT
from eigenflow.store.layout import FIGURE_FORMATS
from eigenflow.store.store import Store


def run(settings: Settings, store: Store) -> None:
    study, wanted = read_study(store), settings.figures.color_by
    colour = colour_column(study.annotations, wanted)
    if wanted == "auto":
        store.write_choices({"figures.color_by": colour})
        if colour is not None and len(study.annotations) > 1:
            store.write_findings([_colour_finding(colour)])
    gallery, without_font = [], set[str]()
    # Drawing sets off the garbage collector, which would search every imported module each time.
    gc.freeze()
    try:
        for drawn, plate in draw_figures(read_results(store, study, colour, settings.seed)):
            for kind in FIGURE_FORMATS:
                plate.save(store.public_file(f"figures/{drawn.name}.{kind}"), kind)
            gallery.append(drawn)
            without_font.update(plate.without_font)
    finally:
        gc.unfreeze()
    store.write(Gallery(tuple(gallery)))
    if without_font:
        store.write_findings([_font_finding(sorted(without_font))])


def read_results(
    store: Store, study: Study, colour: str | None, seed: int
) -> list[Components | Factors]:
    rows, retention = None, store.read(Retention)
    if study.has_rows:
        colouring = None if colour is None else read_annotation(study, colour)
        table = study.recipe.filled(study.table)
        rows = Rows(store.read(Scores).values, study.ids.item, table, colouring)
    components = Components(
        fit=store.read(PCAFit),
        retained=retention.count,
        interpretation=store.read(Interpretation),
        rows=rows,
        test=retention.test,
        intervals=store.find(PCAIntervals),
        outliers=store.find(Outliers),
        comparison=store.find(Comparison),
        seed=seed,
    )
    if (correlations := store.find(Correlations)) is None:
        return [components]
    found = store.find(FactorRetention), store.find(FactorSolution), store.find(FactorIntervals)
    return [components, Factors(correlations, *found)]


def colour_column(annotations: Mapping[str, Column], wanted: str | None) -> str | None:
    """Check a name, or resolve 'auto': the first with few groups, else with many, else numbers."""
    if wanted == "auto":
        ranks = {name: rank for name, column in annotations.items() if (rank := _rank(column))}
        return min(ranks, key=ranks.__getitem__, default=None)
    if wanted is None or wanted in annotations:
        return wanted
    options = f"one of {named(annotations, 30)}, or to " if annotations else ""
    raise InputError(
        f"There is no supplementary column {quoted(wanted)} to colour the rows by.",
        place="figures.color_by",
        remedy=f"Set it to {options}auto or null, or list the column in data.supplementary.",
    )


def _rank(column: Column) -> int | None:
    """1 for a column that colours best, and None for one that would tell nothing."""
    distinct = len(column.distinct(most=MOST_GROUPS + 1))
    if distinct < 2:
        return None
    if column.dtype.is_numeric():
        return 3
    if distinct > MOST_GROUPS or distinct == sum(piece.count() for piece in column.pieces()):
        return None
    return 1 if distinct <= MOST_ELLIPSES else 2


def _colour_finding(colour: str) -> Finding:
    message = f"The figures colour the rows by {quoted(colour)}; figures.color_by picks another."
    return Finding("coloured_by", "note", message)


def _font_finding(letters: list[str]) -> Finding:
    message = (
        f"No font known to matplotlib has {named(letters, 5)}, so the PNG figures show boxes "
        "there, while the SVG figures and the report hold the text itself."
    )
    return Finding(NO_FONT, "warning", message)
