"""Fitting the model that fills a table's gaps, and choosing its number of components."""

from collections.abc import Sequence

import numpy as np

from eigenflow.arrays import Array, Indices
from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, named
from eigenflow.stats.components.pca import PCAFit
from eigenflow.stats.preprocessing.iterative_pca import (
    Iteration,
    complete_count,
    most_components,
    shrunk,
)
from eigenflow.tables.categories import Category
from eigenflow.tables.filling import Imputation
from eigenflow.tables.moments import Moments
from eigenflow.tables.table import BLOCK_CELLS, Table
from eigenflow.threads import using_cores

FITTED_CELLS = 1_000_000  # A larger table's model is fitted to a sample of its rows,
FITTED_ROWS = (1_000, 20_000)  # though to no fewer and no more than these.
SEARCHED_CELLS = 100_000  # The number of components is chosen on so many cells,
SEARCHED_SIDE = 600  # though neither rows nor columns are cut to fewer than this.
SEARCH_TOLERANCE = 0.1
UNSETTLED = 0.02  # The search's few steps leave errors uncertain by about this share.
HIDDEN_SHARE = 0.1
FEWEST_HIDDEN = 100  # Fewer hidden cells than this cannot refute a count.
FEWEST_SAMPLED = 20  # A column that the sample shows less often is filled with its mean.


def has_gaps(table: Table, moments: Moments) -> bool:
    if table.weights is None:
        return bool(moments.count.min() < table.shape[0])
    # A gap in a light row would hide in the rounding of the weighted count.
    return bool(table.count_in_rows(np.isnan, np.arange(table.shape[1])).any())


def fit_imputation(
    table: Table,
    moments: Moments,
    categories: Sequence[Category] = (),
    components: int | None = None,
    seed: int = 0,
) -> tuple[Imputation, list[Finding]]:
    """Fit the model to a table with gaps, whose observed cells have these moments.

    Without `components`, generalised cross-validation chooses their number.
    """
    remedy = "Fill them, or leave their rows out (preprocess.missing: drop)."
    table.require_dense("filling its gaps", "", remedy)
    rows, columns = table.shape
    center = np.nan_to_num(moments.mean)
    scale = np.where(moments.constant, 1.0, moments.sd)
    freedom = np.where(moments.constant, 0.0, 1.0)
    sources = np.arange(columns)
    for category in categories:
        sources[category.span] = category.start
        scale[category.span] = np.sqrt(center[category.span])
        freedom[category.span] = 1 - 1 / len(category.levels)
    most = most_components(rows, freedom.sum())
    if components is not None and components > most:
        raise InputError(
            f"The gaps cannot be filled from {counted(components, 'component')}: "
            f"at most {most} are possible here.",
            place="preprocess.impute_components",
            remedy="Lower it, or leave it at auto.",
        )
    model, findings = Imputation(center, scale, np.zeros((columns, 0))), []
    sample = table.sample(int(np.clip(FITTED_CELLS // columns, *FITTED_ROWS)), seed)
    values = (sample.to_array() - center) / scale
    if sample is not table:
        freedom[(~np.isnan(values)).sum(axis=0) < FEWEST_SAMPLED] = 0
    values[:, freedom == 0] = 0
    weights = np.ones(len(values)) if sample.weights is None else sample.weights
    with using_cores(1):
        if components is None:
            components = _cross_validated_count(values, weights, freedom, sources, seed)
        if components := min(components, most_components(len(values), freedom.sum())):
            fit = Iteration(values, weights, freedom, seed)
            change = fit.settle(components, 1e-10 if values.size <= BLOCK_CELLS else 1e-3)
            model = Imputation(center + fit.mean * scale, fit.sd * scale, fit.axes)
            findings = _doubts(components, change, len(values), rows)
    return model, [*_gap_findings(table, moments, categories, components), *findings]


def imputation_from(fit: PCAFit, categories: int = 0) -> Imputation:
    """The model for gaps in new rows, where the fitted ones had none: the PCA itself, shrunk."""
    spectrum = (
        fit.eigenvalues,
        fit.total_variance,
        fit.n,
        int(np.count_nonzero(fit.variances)) - categories,
    )
    # A new row cannot bend the axes, so the first component always beats the bare means.
    count = min(max(complete_count(*spectrum), 1), most_components(*spectrum[2:]))
    return Imputation(fit.mean, fit.scale, shrunk(fit.eigenvectors[:, :count], *spectrum))


def _cross_validated_count(
    values: Array, weights: Array, freedom: Array, sources: Indices, seed: int
) -> int:
    """The count with the least generalised cross-validation error, of those that hold up.

    That criterion takes the noise to be equal in all columns, and overshoots where it is not. So a
    twin of the table has some cells hidden, and a count that fills those worse than a lower
    one, by a standard error, is passed over. A count too high lifts a noise component.
    """
    random = np.random.default_rng(seed)
    side = max(SEARCHED_CELLS // min(values.shape), SEARCHED_SIDE)
    rows, columns = (np.sort(random.permutation(length)[:side]) for length in values.shape)
    values, weights, freedom = values[np.ix_(rows, columns)], weights[rows], freedom[columns]
    # A category's indicators are hidden together, as each gives the others away.
    owners = np.unique(sources[columns], return_inverse=True)[1]
    hide = (random.random((len(rows), owners[-1] + 1)) < HIDDEN_SHARE)[:, owners] & (freedom > 0)
    hidden = np.flatnonzero(hide & ~np.isnan(values))
    fit = Iteration(values, weights, freedom, seed)
    twin = Iteration(np.where(hide, np.nan, values), weights, freedom, seed)
    truth, least_misses = values.take(hidden), np.square(values.take(hidden))
    errors, refuted = [], 0
    for count in range(most_components(len(rows), freedom.sum()) + 1):
        # Each count starts from the fills of the one before, so a few steps are enough.
        fit.settle(count, SEARCH_TOLERANCE, steps=4)
        errors.append(fit.criterion())
        if errors[-1] == np.inf:
            break
        if count and len(hidden) >= FEWEST_HIDDEN:
            twin.settle(count, SEARCH_TOLERANCE, steps=4)
            misses = np.square(twin.fills(hidden) - truth)
            excess = misses - least_misses
            least_misses = misses if excess.mean() < 0 else least_misses
            margin = max(excess.std() / np.sqrt(len(hidden)), UNSETTLED * misses.mean())
            refuted = refuted + 1 if excess.mean() > margin else 0
            errors[-1] = np.inf if refuted else errors[-1]
        past_best = count - int(np.argmin(errors))
        if refuted == 2 or (past_best >= 2 and fit.promising_count() <= count):
            break
    return int(np.argmin(errors))


def _doubts(components: int, change: float, fitted: int, rows: int) -> list[Finding]:
    findings = []
    if fitted < rows:
        message = (
            f"The model that fills the gaps was fitted to a seeded sample of {fitted:,} of the "
            f"{rows:,} rows, and then applied to every row."
        )
        findings.append(Finding("imputation_sampled", "note", message))
    if change > 0.02:
        message = (
            f"The values that fill the gaps did not settle, so the data do not determine "
            f"{counted(components, 'component')} well; try a lower preprocess.impute_components."
        )
        findings.append(Finding("imputation_unsettled", "warning", message))
    return findings


def _gap_findings(
    table: Table, moments: Moments, categories: Sequence[Category], components: int
) -> list[Finding]:
    rows, numeric = table.shape[0], categories[0].start if categories else table.shape[1]
    counts = rows - moments.count
    if table.weights is not None:
        counts = table.reduce(lambda block: np.isnan(block.values).sum(axis=0), np.add)
    names = [*table.names[:numeric], *(category.name for category in categories)]
    counts = counts[[*range(numeric), *(category.start for category in categories)]]
    counts[counts == rows] = 0  # An empty column is reported as such.
    worst = np.argsort(-counts, kind="stable")
    if not (gaps := int(counts.sum())):
        return []
    how = (
        f"by regularised iterative PCA with {counted(components, 'component')}"
        if components
        else "with their columns' means"
    )
    message = (
        f"Filled {counted(gaps, 'gap')} ({100 * gaps / rows / len(names):.2g}% of the cells) in "
        f"{named((names[at] for at in worst if counts[at]), 5)} {how}, for the PCA only."
    )
    findings = [Finding("gaps_filled", "note", message)]
    if sparse := [names[at] for at in worst if counts[at] > rows / 2]:
        message = (
            f"More than half of the cells of {named(sparse)} are filled, so the PCA overstates "
            "how closely they follow the components; data.exclude_columns leaves a column out."
        )
        findings.append(Finding("mostly_gaps", "warning", message))
    return findings
