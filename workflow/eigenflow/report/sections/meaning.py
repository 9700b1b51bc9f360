"""What the components mean: their variables, and the annotations that follow them."""

from collections.abc import Iterator

import numpy as np

from eigenflow.arrays import Array, Indices
from eigenflow.findings import axis_names, joined, named, percent, quoted
from eigenflow.report.blocks import MOST_ROWS, Block, Cell, Grid, Heading, Points, Row
from eigenflow.report.loadings import MOST_AXES, loading_cells, sorted_by_axis
from eigenflow.report.results import Results
from eigenflow.report.wording import (
    fixed,
    format_for,
    how_many_fit,
    p_value,
    part_shown,
    sentences,
    span,
    verb,
)
from eigenflow.stats.components.interpretation import Columns, Levels
from eigenflow.stats.components.pca_bootstrap import PCAIntervals
from eigenflow.stats.factors.reliability import SALIENT

LEADING_VARIABLES = 5
LEADING_WEIGHT = 0.4  # of a component's largest
LEAST_R2, SIGNIFICANT = 0.1, 0.05
NAMED_ANNOTATIONS = 3
NOTABLE_V = 1.96
FEWEST_IN_CATEGORY = 5


def brief(results: Results, component: int) -> str:
    leading = _leading(results, component)
    most = how_many_fit([results.fit.variables[at] for at in leading], LEADING_VARIABLES)
    return sentences(_direction(results, component, leading[:most]), _followed(results, component))


def later(results: Results, components: range) -> str:
    """One line for the retained components that the first screen does not describe."""
    share = percent(results.shares[components].sum())
    axes = span("PC", components.stop, components.start + 1)
    text = f"{axes} {verb(len(components), 'adds', 'add')} {share}."
    following: dict[str, list[str]] = {}
    for component in components:
        for at in _associated(results, component)[:1]:
            name = results.interpretation.associations.annotations[at]
            following.setdefault(name, []).append(f"PC{component + 1}")
    links = (
        f"{joined(own, 4)} {verb(len(own), 'is', 'are')} associated with {quoted(name)}."
        for name, own in list(following.items())[:NAMED_ANNOTATIONS]
    )
    return sentences(text, *links)


def _leading(results: Results, component: int) -> list[int]:
    sizes = np.abs(results.fit.eigenvectors[:, component]).round(9)
    top = np.argsort(-sizes, kind="stable")[:LEADING_VARIABLES]
    return [at for at in top.tolist() if sizes[at] >= LEADING_WEIGHT * sizes.max()]


def _direction(results: Results, component: int, leading: list[int]) -> str:
    fit = results.fit
    weights = fit.eigenvectors[:, component]
    clauses = [
        f"{way} with {named(names)}"
        for way, sign in [("rises", 1), ("falls", -1)]
        if (names := [fit.variables[at] for at in leading if sign * weights[at] > 0])
    ]
    # A few names must not pass for the whole of a component that is spread over many.
    others = ", among others" if np.square(weights[leading]).sum() < 0.75 else ""
    share = percent(results.shares[component])
    return f"PC{component + 1} ({share}) {', and '.join(clauses)}{others}."


def _associated(results: Results, component: int) -> list[int]:
    """The annotations that clearly follow a component, the strongest first."""
    found = results.interpretation.associations
    r2, p = found.r2[:, component], found.p_adjusted[:, component]
    order = np.argsort(-r2, kind="stable").tolist()
    return [at for at in order if r2[at] >= LEAST_R2 and p[at] < SIGNIFICANT]


def _followed(results: Results, component: int) -> str:
    found, clear = results.interpretation.associations, _associated(results, component)
    r2 = found.r2[:, component]
    names = (f"{quoted(found.annotations[at])} (R² = {percent(r2[at])})" for at in clear)
    return f"It is associated with {joined(names, NAMED_ANNOTATIONS)}." if clear else ""


def blocks(results: Results) -> Iterator[Block]:
    described = range(min(results.retained, MOST_AXES))
    if results.retained > MOST_AXES:
        yield f"This section describes {span('PC', MOST_AXES)} of the {results.retained} retained."
    yield Points([_described(results, at) for at in described])
    count = min(max(len(described), 2), results.fit.n_components)
    yield from results.pictures("biplot", "correlation_circle", "contributions", "loading_curves")
    found = results.interpretation
    if results.recipe.numeric_count:
        yield _loadings(results, count)
    if found.columns:
        yield _columns(results, found.columns, count)
    if found.categories:
        yield _levels(results, found.categories, count, "Categories")
    if found.associations.annotations:
        yield Heading("Annotations")
        yield from results.pictures("associations")
        yield _associations(results, min(max(count, 5), results.fit.n_components))
    if found.supplementary_categories:
        yield _levels(results, found.supplementary_categories, count, "Supplementary categories")


def _described(results: Results, component: int) -> str:
    leading = _leading(results, component)
    share = np.square(results.fit.eigenvectors[leading, component]).sum()
    who = "The one named makes up" if len(leading) == 1 else "Those named make up"
    return sentences(
        _direction(results, component, leading),
        f"{who} {percent(share)} of the component.",
        _followed(results, component),
    )


def _loadings(results: Results, count: int) -> Grid:
    fit, retained = results.fit, min(results.retained, count)
    correlations = results.interpretation.variables.correlations
    # The components take turns to pick their heaviest variable, so that each is represented.
    picks = np.argsort(-np.abs(fit.eigenvectors[:, :retained]), axis=0, kind="stable")[:MOST_ROWS]
    heaviest = np.sort(list(dict.fromkeys(picks.ravel().tolist()))[:MOST_ROWS])
    intervals = results.store.find(PCAIntervals)
    bounds = [] if intervals is None else [intervals.loadings_lower, intervals.loadings_upper]
    loadings = fit.loadings[:, :count]
    strengths = np.nan_to_num(np.abs(correlations[:, :count]))
    homes = _homes(strengths)
    written = format_for(loadings[heaviest])
    rows: list[Row] = [
        [
            fit.variables[at],
            *loading_cells(
                loadings[at], strengths[at], homes[at], [b[at] for b in bounds], written
            ),
            Cell(percent(np.square(correlations[at, : results.retained]).sum())),
        ]
        for at in heaviest[sorted_by_axis(strengths[heaviest], homes[heaviest])].tolist()
    ]
    measure = "correlation" if fit.centred else "cosine"
    same = results.is_standardised and not results.recipe.categories
    note = sentences(
        "A loading is the eigenvector's entry times the square root of the eigenvalue"
        + (", and here the variable's correlation with the component." if same else "."),
        "" if same else f"Variables are sorted by their {measure} with the components.",
        f"Loadings with a {measure} below {SALIENT} in size are dimmed; otherwise a variable's "
        "strongest is bold.",
        "Brackets hold 95% bootstrap intervals." if bounds else "",
        f"Retained is the share of the variable's {results.spread} in "
        f"{span('PC', results.retained)}.",
        part_shown(
            len(rows), len(loadings), "variable", "{} that weigh most", results.file("pca/loadings")
        ),
    )
    return Grid("Loadings", ["Variable", *axis_names("PC", count), "Retained"], rows, note)


def _columns(results: Results, columns: Columns, count: int) -> Grid:
    r2 = columns.r2[:, :count]
    strengths = np.sqrt(r2)
    homes = _homes(strengths)
    strongest = np.argsort(-r2.max(axis=1), kind="stable")[:MOST_ROWS]
    rows: list[Row] = [
        [columns.names[at], *loading_cells(r2[at], strengths[at], homes[at], [])]
        for at in strongest[sorted_by_axis(strengths[strongest], homes[strongest])].tolist()
    ]
    note = sentences(
        "The share of a component's variance that lies between a variable's categories (η²)"
        + (", or for a numeric variable r²." if results.recipe.numeric_count else "."),
        f"Those below {SALIENT**2:.2f} are dimmed.",
        part_shown(len(rows), len(r2), "variable", "strongest {}", results.file("pca/column_r2")),
    )
    return Grid(
        "Variables against the components", ["Variable", *axis_names("PC", count)], rows, note
    )


def _homes(strengths: Array) -> Indices:
    return np.where(strengths.max(axis=1) >= SALIENT, strengths.argmax(axis=1), -1)


def _associations(results: Results, count: int) -> Grid:
    found = results.interpretation.associations
    r2, p = found.r2[:, :count], found.p_adjusted[:, :count]
    order = np.argsort(-np.nan_to_num(r2) @ results.shares[:count], kind="stable")[:MOST_ROWS]
    rows: list[Row] = [
        [
            found.annotations[at],
            *(
                Cell(percent(share), "strong" if chance < SIGNIFICANT else "faint", p_value(chance))
                for share, chance in zip(r2[at], p[at], strict=True)
            ),
        ]
        for at in order
    ]
    file = results.file("pca/associations")
    note = sentences(
        "Each cell holds R², the share of the component's variance that the annotation accounts "
        f"for, and beneath it the Benjamini–Hochberg adjusted p. Bold marks p < {SIGNIFICANT}.",
        part_shown(len(rows), len(r2), "annotation", "strongest {}", file),
    )
    return Grid(
        "Annotations against the components", ["Annotation", *axis_names("PC", count)], rows, note
    )


def _levels(results: Results, levels: Levels, count: int, title: str) -> Grid:
    tests = np.nan_to_num(levels.v_tests[:, :count])
    order = np.argsort(-np.abs(tests).max(axis=1), kind="stable")
    # A column of dates or ids would fill the table with categories of one or two observations.
    common = order[levels.counts[order] >= FEWEST_IN_CATEGORY]
    weighted = bool(results.settings.data.weights)
    sifted = not weighted and len(order) > MOST_ROWS and 0 < len(common) < len(order)
    shown = np.sort((common if sifted else order)[:MOST_ROWS])
    centres = levels.coordinates[:, :count]
    written = format_for(np.sqrt(results.fit.eigenvalues[None, :count]))
    rows: list[Row] = [
        [
            levels.names[at],
            Cell(fixed(levels.counts[at], 0)),
            *(
                Cell(written(centre), "strong" if abs(v) > NOTABLE_V else "faint", fixed(v, 1))
                for centre, v in zip(centres[at], tests[at], strict=True)
            ),
        ]
        for at in shown
    ]
    note = sentences(
        f"Each cell holds the mean score, and beneath it the v-test. Bold marks |v| > {NOTABLE_V}.",
        "The v-tests take the sum of the weights as the sample size, so they hold only if the "
        "weights are counts." * weighted,
        f"Categories of fewer than {FEWEST_IN_CATEGORY} observations are left out." * sifted,
        f"Of {len(tests):,} categories, the {MOST_ROWS} with the largest v-tests are shown."
        * (len(common if sifted else order) > MOST_ROWS),
    )
    size = "Weight" if weighted else "n"
    return Grid(title, ["Category", size, *axis_names("PC", count)], rows, note)
