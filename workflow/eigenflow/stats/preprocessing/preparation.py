"""Fitting the recipe: to rows, or to a matrix of correlations or covariances."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from eigenflow.arrays import Array, Indices
from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, named
from eigenflow.stats.preprocessing.counts import row_total_findings
from eigenflow.stats.preprocessing.domain import RowName
from eigenflow.stats.preprocessing.imputation import fit_imputation, has_gaps
from eigenflow.stats.preprocessing.scalings import SCALINGS, divisors, swamping_findings
from eigenflow.stats.preprocessing.selection import ColumnChoice, Selection
from eigenflow.tables.categories import Category, indicator_scale
from eigenflow.tables.moments import Moments, column_moments
from eigenflow.tables.recipe import Recipe
from eigenflow.tables.table import Table
from eigenflow.tables.transforms import works_across_rows


@dataclass(frozen=True)
class Wanted:
    """The preparation that was asked for. None stands for `auto`, or for no limit."""

    drop_incomplete: bool = False
    impute_components: int | None = None
    transform: str = "none"
    most_variable: int | None = None
    center: bool = True
    scaling: str | None = None


@dataclass(frozen=True, eq=False)
class Preparation:
    recipe: Recipe
    rows: Indices | None  # the positions that are analysed, or None for all
    excluded: dict[str, str]  # column -> why it was set aside
    findings: list[Finding]


def prepare_rows(
    table: Table,
    levels: Mapping[str, Sequence[str]],
    row_name: RowName,
    wanted: Wanted,
    seed: int = 0,
) -> Preparation:
    """Choose rows and columns, and fit the recipe. `levels` names each category's codes."""
    if table.shape[0] < 2:
        raise InputError(f"A PCA needs at least 2 rows, but the table has {table.shape[0]}.")
    selection = _selected(table, levels, row_name, wanted)
    table, findings = selection.table, selection.findings
    recipe = _coded(selection, levels)
    if recipe.categories and not wanted.center:
        raise InputError(
            "Categories can only be analysed with centring: "
            f"{named(category.name for category in recipe.categories)}.",
            place="preprocess.center",
            remedy="Set it to true, or list these columns in data.supplementary.",
        )
    observed = recipe.observed(table)
    if recipe.categories or recipe.transform != "none":
        moments = column_moments(observed)
    else:
        moments = _of_columns(selection.raw, recipe.kept)
    seen = moments.mean * moments.count / table.shape[0]
    if has_gaps(observed, moments):
        imputation, notes = fit_imputation(
            observed, moments, recipe.categories, wanted.impute_components, seed
        )
        recipe, findings = replace(recipe, imputation=imputation), findings + notes
        moments = column_moments(recipe.filled(table))
    unscaled = works_across_rows(wanted.transform) or not wanted.center
    scaling = wanted.scaling or ("none" if unscaled else "unit")
    numeric, scale = recipe.numeric_count, None
    if numeric:
        scale, notes = divisors(scaling, recipe.numeric(table), moments.sd[:numeric], seed)
        findings += notes + swamping_findings(recipe.variables, moments.sd[:numeric], scale)
    if recipe.categories:
        # A fill can be negative, but a level's share is at least that of the rows seen to have it.
        shares = np.maximum(moments.mean, seen)[numeric:]
        # MCA averages over the columns, where FAMD adds them up.
        shares *= 1 if numeric else len(recipe.categories)
        scale = np.append(
            np.ones(numeric) if scale is None else scale, indicator_scale(shares, table.shape[0])
        )
        findings.append(_method_finding(recipe, scaling))
    center = moments.mean if wanted.center else None
    recipe = replace(recipe, scaling=scaling, center=center, scale=scale)
    findings += row_total_findings(recipe, table, seed)
    return Preparation(recipe, selection.rows, selection.excluded, findings)


def prepare_matrix(
    matrix: Array, names: Sequence[str], covariances: bool, wanted: Wanted
) -> Preparation:
    """The recipe of a matrix, which can only select and scale."""
    scaling = wanted.scaling or ("none" if covariances else "unit")
    needs_rows = {
        "missing": wanted.drop_incomplete,
        "impute_components": wanted.impute_components is not None,
        "transform": wanted.transform != "none",
        "most_variable": wanted.most_variable is not None and not covariances,
        "center": not wanted.center,
        "scale": SCALINGS[scaling].of_rows is not None,
    }
    if keys := [f"preprocess.{key}" for key, needed in needs_rows.items() if needed]:
        raise InputError(
            f"This setting needs the rows, but the data are a "
            f"{'covariance' if covariances else 'correlation'} matrix.",
            place=", ".join(keys),
            remedy="Leave it at its default, or analyse the table of observations.",
        )
    choice, sd = ColumnChoice(names), np.sqrt(np.diag(matrix))
    choice.set_aside(np.flatnonzero(sd == 0), "constant", "constant_columns")
    choice.keep_most_variable(choice.kept, sd[choice.kept], wanted.most_variable or len(sd))
    variables, sd = tuple(names[at] for at in choice.kept), sd[choice.kept]
    scale = SCALINGS[scaling].of_sd(sd)
    recipe = Recipe(choice.names, choice.kept, variables, scaling, np.zeros(len(sd)), scale)
    findings = choice.findings + swamping_findings(variables, sd, scale)
    return Preparation(recipe, None, choice.excluded, findings)


def _selected(
    table: Table, levels: Mapping[str, Sequence[str]], row_name: RowName, wanted: Wanted
) -> Selection:
    selection = Selection(table, levels, row_name)
    selection.drop_flat_columns()
    # A gap in a column that `most_variable` is about to leave out must not cost a row.
    selection.drop_rows(wanted.drop_incomplete and not wanted.most_variable)
    selection.transform(wanted.transform)
    spreads = selection.numeric_spreads()
    if wanted.most_variable:
        selection.keep_most_variable(selection.numeric, spreads, wanted.most_variable)
    if wanted.most_variable or wanted.transform != "none":
        selection.drop_rows(wanted.drop_incomplete)
    return selection


def _coded(selection: Selection, levels: Mapping[str, Sequence[str]]) -> Recipe:
    recipe, categories = selection.recipe(), []
    variables, columns = list(recipe.variables), selection.categorical.tolist()
    if not columns:
        return recipe
    present = selection.table.reduce(
        lambda block: [np.unique(block.values[:, column]) for column in columns],
        lambda earlier, later: list(map(np.union1d, earlier, later)),
    )
    for column, cells in zip(columns, present, strict=True):
        name, codes = recipe.columns[column], cells[~np.isnan(cells)].astype(np.intp)
        labels = tuple(levels[name][code] for code in codes)
        categories.append(Category(name, column, labels, codes, start=len(variables)))
        variables += categories[-1].variables
    if repeated := [name for name, count in Counter(variables).items() if count > 1]:
        raise InputError(
            f"{named(repeated)} would name both a level of a category and another variable.",
            remedy="Rename one of the columns.",
        )
    return replace(
        recipe, kept=selection.kept, variables=tuple(variables), categories=tuple(categories)
    )


def _of_columns(moments: Moments, columns: Indices) -> Moments:
    values = {field.name: getattr(moments, field.name) for field in fields(moments)}
    return replace(moments, **{k: v[columns] for k, v in values.items() if np.ndim(v) == 1})


def _method_finding(recipe: Recipe, scaling: str) -> Finding:
    names = named(category.name for category in recipe.categories)
    levels = counted(len(recipe.variables) - recipe.numeric_count, "level")
    if recipe.method == "MCA":
        message = (
            f"All analysed columns are categories ({levels} in all), so the PCA is a multiple "
            "correspondence analysis (MCA)."
        )
        return Finding("mca", "note", message)
    message = (
        f"The analysed columns include categories ({names}, with {levels}), so the PCA is a "
        "factor analysis of mixed data (FAMD)"
    )
    if scaling == "unit":
        return Finding("famd", "note", f"{message}.")
    caution = f"they weigh as much as the numbers only with preprocess.scale: unit, not {scaling}"
    return Finding("famd", "warning", f"{message}; {caution}.")
