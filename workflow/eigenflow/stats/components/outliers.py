"""Finding odd rows, by a model that the oddest of them have not bent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtrc, chdtri, stdtrit

from eigenflow.arrays import Array, Indices, Mask
from eigenflow.findings import Finding, by_chance, counted, joined, named, quoted
from eigenflow.stats.components.distances import (
    MOST_SKEW,
    Limits,
    OutlierModel,
    Subspace,
    Verdicts,
    compared,
)
from eigenflow.stats.components.fitted import Fitted, variance_left
from eigenflow.stats.components.limits import Calibration, calibrate, tail_widening
from eigenflow.stats.components.pca import PCAFit, fit_pca
from eigenflow.tables.moments import column_moments
from eigenflow.tables.paging import (
    assembled,
    derived,
    extremes,
    kept_rows,
    pieces_of,
    rows_of,
    summed,
)
from eigenflow.tables.table import Block, Table, columns_of

GROSS_CHANCE = 0.01  # that any row of a clean table is taken for a gross outlier
BENDING_SHARE = 0.25  # of the squares along a direction, or of Q, at which suspects are tested
DETACHED = 1.4  # the least ratio of the nearest gross outlier to the furthest other row
DIRECTIONS = 24
MEDIAN_ROWS = 5000
LEAST_ROWS, FEW_ROWS = 10, 200
MASKING_ROWS = 0.4  # good rows of such a table that may be left out of the law of Q, on average
TAIL_ROWS = 20_000
NAMED = 5
RARE_SHARE = 0.1
MAD_TO_SD = 1.4826


@dataclass(frozen=True, eq=False)
class Outliers:
    """The verdicts on the fitted rows."""

    alpha: float
    count: int  # the components behind T²
    verdicts: Verdicts
    t2_limit: float  # for a row that the model was fitted to
    q_limit: float | None  # for such a row without gaps; None if no dimension is left
    set_aside: Indices  # gross outliers: the model is fitted without them, and judges them as new


@dataclass(frozen=True, eq=False)
class _Measured:
    fitted: Fitted  # of the rows that are kept
    subspace: Subspace
    distances: Array  # (all rows, 3)
    kept: Mask

    def calibration(self, without: Mask, seed: int) -> Calibration:
        distances = self.distances if self.kept.all() else kept_rows(self.distances, self.kept)
        return calibrate(self.fitted, self.subspace, distances, ~without[self.kept], seed)

    def excess(self, calibration: Calibration) -> Array:
        """Each row's distance, where 1 is a limit that no good row of the table should reach."""
        strict = calibration.for_new_rows(GROSS_CHANCE / len(self.kept))

        def of(distances: Array) -> Array:
            t2, q, share = distances.T
            if self.subspace.residual_variances is None:
                return np.asarray(t2 / strict.t2)
            usual = strict.q_mean * share
            return np.asarray(np.maximum(t2 / strict.t2, (q - usual) / (strict.q(share) - usual)))

        return derived(of, self.distances)

    def verdicts(self, table: Table, rows: slice, own: Limits, new: Limits) -> Verdicts:
        """Judge these rows of the whole `table`; those that were set aside, as new ones."""
        distances = rows_of(self.distances, rows)
        verdicts = compared(distances, own)
        if len(set_aside := np.flatnonzero(~self.kept[rows])):
            as_new = compared(distances[set_aside], new)
            for field in ("t2_limit", "q_limit", "flagged"):
                getattr(verdicts, field)[set_aside] = getattr(as_new, field)
        if len(flagged := np.flatnonzero(verdicts.flagged)):
            by_q = verdicts.by_q[flagged]
            verdicts.top_variable[flagged] = table.take(rows.start + flagged).map(
                lambda block: self.subspace.top_variables(block, by_q[block.rows])
            )
        return verdicts


def find_outliers(
    fitted: Fitted, count: int, alpha: float, seed: int
) -> tuple[Outliers, OutlierModel]:
    """Judge the fitted rows by the first `count` components."""
    measured = _measured(fitted, count, np.ones(fitted.fit.n, dtype=bool))
    suspects, bending = _screened(measured, seed)
    if bending:
        measured = _without_gross_rows(fitted, measured, suspects, seed)
    calibration = _calibrated(measured, suspects & measured.kept, seed)
    own, new = calibration.for_fitted_rows(alpha), calibration.for_new_rows(alpha)
    if fitted.table.weights is not None:
        own = replace(own, t2=new.t2)  # A light row is all but new to the model.
    sample = fitted.table.sample_rows(TAIL_ROWS, seed)
    usual = compared(rows_of(measured.distances, sample[measured.kept[sample]]), own)
    chance = calibration.each(alpha)
    t2 = tail_widening(usual.t2 / own.t2, calibration.count, chance)
    q = tail_widening(usual.q / usual.q_limit, (MOST_SKEW / own.q_skew) ** 2, chance)
    own, new = own.times(t2, q), new.times(t2, q)
    pieces = (
        measured.verdicts(fitted.table, rows, own, new) for rows in pieces_of(measured.distances)
    )
    verdicts = Verdicts(*assembled((list(vars(each).values()) for each in pieces), fitted.fit.n))
    subspace, set_aside = measured.subspace, np.flatnonzero(~measured.kept)
    q_limit = None if subspace.residual_variances is None else float(own.q())
    found = Outliers(alpha, len(subspace.eigenvalues), verdicts, own.t2, q_limit, set_aside)
    return found, OutlierModel(alpha, subspace, new)


def outlier_findings(found: Outliers, ids: Callable[[Indices], Sequence[str]]) -> list[Finding]:
    """Word the verdicts. `ids` gives the ids of some rows."""
    verdicts, findings = found.verdicts, []
    flagged = np.flatnonzero(verdicts.flagged)

    def listed(rows: Indices) -> str:
        worst = ids(verdicts.furthest(rows, NAMED))
        rest = [f"{len(rows) - NAMED:,} more"] if len(rows) > NAMED else []
        return joined([*map(quoted, worst), *rest])

    if len(found.set_aside):
        message = (
            f"{counted(len(found.set_aside), 'row lies', 'rows lie')} far enough out to bend the "
            f"components ({listed(found.set_aside)}), so T² and Q come from a fit of the other "
            "rows; data.exclude_rows leaves a row out of the PCA itself."
        )
        findings.append(Finding("gross_outliers", "warning", message))
    if len(flagged):
        rows = len(verdicts.flagged)
        unlikely = bdtrc(len(flagged) - 1, rows, found.alpha) < GROSS_CHANCE
        message = (
            f"{len(flagged):,} of {rows:,} rows {'is' if len(flagged) == 1 else 'are'} flagged and "
            f"kept ({listed(flagged)}), where {by_chance(found.alpha * rows)}."
        )
        findings.append(Finding("outliers", "warning" if unlikely else "note", message))
    return findings


def rare_level_findings(found: Outliers, fitted: Fitted) -> list[Finding]:
    """Point out flags that come from belonging to a small group."""
    top = kept_rows(found.verdicts.top_variable, found.verdicts.flagged)
    counts, fit = np.bincount(top, minlength=len(fitted.fit.mean)), fitted.fit
    levels = np.arange(fitted.numeric_count, len(counts))
    rare = levels[(counts[levels] > 0) & (fit.mean[levels] < RARE_SHARE)]
    if not len(rare):
        return []
    message = (
        f"{counted(int(counts[rare].sum()), 'row is', 'rows are')} flagged chiefly for a rare "
        f"level ({named(fit.variables[at] for at in rare.tolist())}), which lies far out in this "
        "method without being wrong; merging rare levels avoids that."
    )
    return [Finding("rare_levels_flagged", "note", message)]


def _measured(fitted: Fitted, count: int, kept: Mask) -> _Measured:
    table = fitted.table
    if not kept.all():
        fitted = _refitted(fitted, count, np.flatnonzero(kept))
    subspace = _subspace(fitted.fit.leading(count))
    return _Measured(fitted, subspace, subspace.distances_of(table), kept)


def _subspace(fit: PCAFit) -> Subspace:
    count, left = fit.n_components, None
    if total := variance_left(fit, count):
        left = np.maximum(fit.variances - fit.retained_variances(count), total * 1e-12)
    return Subspace(fit.mean, fit.scale, fit.eigenvectors, fit.explained_variance, left)


def _refitted(fitted: Fitted, count: int, rows: Indices) -> Fitted:
    """Fit some rows, on scales that the others have not stretched."""
    table, scale = fitted.table.take(rows), fitted.fit.scale
    moments = column_moments(table)
    if moments.constant.all():
        return replace(fitted, fit=replace(fitted.fit, n=len(rows)), table=table)
    if fitted.scale_power:
        numeric = (np.arange(len(scale)) < fitted.numeric_count) & ~moments.constant
        scale = np.where(numeric, moments.sd**fitted.scale_power, scale)
    fit = fit_pca(table, center=fitted.fit.centred, scale=scale, n_components=count)
    return replace(fitted, fit=fit, table=table)


def _without_gross_rows(fitted: Fitted, whole: _Measured, suspects: Mask, seed: int) -> _Measured:
    """Fit without the suspects, and take back those that this model does not reject by far."""
    count = len(whole.subspace.eigenvalues)
    for _ in range(3):
        measured = _measured(fitted, count, ~suspects)
        gross = suspects & _detached(measured.excess(measured.calibration(suspects, seed)))
        if not gross.any():
            return whole
        if gross.sum() >= 0.95 * suspects.sum():
            break
        suspects = gross
    return measured


def _detached(excess: Array) -> Mask:
    """The rows past a break in the distances. The long tail of a skewed table has none."""
    tail = np.concatenate(
        [[1 / DETACHED], np.sort(kept_rows(excess, _above(excess, 1 / DETACHED)))]
    )
    breaks = np.flatnonzero(tail[1:] > DETACHED * tail[:-1])
    return _above(excess, tail[breaks[0]] if len(breaks) else np.inf)


def _above(values: Array, limit: float) -> Mask:
    return derived(lambda own: own > limit, values)


def _calibrated(measured: _Measured, suspects: Mask, seed: int) -> Calibration:
    """Find the law of Q without the outliers, which would widen it."""
    if LEAST_ROWS <= len(suspects) <= FEW_ROWS and measured.subspace.residual_variances is not None:
        return measured.calibration(_masking(measured, suspects, seed), seed)
    calibration = measured.calibration(suspects, seed)
    if not suspects.any():
        return calibration
    odd = suspects & _above(measured.excess(calibration), 1)
    return calibration if (odd == suspects).all() else measured.calibration(odd, seed)


def _masking(measured: _Measured, suspects: Mask, seed: int) -> Mask:
    """Among few rows, two or three faults widen the law enough to hide. So test them apart."""
    _, q, share = measured.distances.T
    n, tested = len(q), suspects.copy()
    tested[np.argsort(-np.where(measured.kept, q / share, 0))[: min(n // 10, 5)]] = True
    limits = measured.calibration(tested, seed).for_new_rows(MASKING_ROWS / n)
    return np.asarray(tested & (q > limits.q(share)))


def _screened(whole: _Measured, seed: int) -> tuple[Mask, bool]:
    """Return the suspects, and whether they weigh enough to bend the model."""
    fitted, count = whole.fitted, len(whole.subspace.eigenvalues)
    n = fitted.fit.n
    if n < LEAST_ROWS or not fitted.numeric_count:
        return np.zeros(n, dtype=bool), False
    if fitted.categories:
        # A rare level lies far from the rest without being wrong, so only numbers are screened.
        whole = _measured(_numeric_part(fitted, count), count, whole.kept)
    # More rows than this are a group of their own, and not a handful of outliers.
    most = min(n // 5, max(10, n // 10))
    sample = fitted.table.sample_rows(MEDIAN_ROWS, seed)
    deviate = -float(stdtrit(0.37 * len(sample), GROSS_CHANCE / n))  # The MAD is 37% efficient.
    suspects, weight = _far_within(whole, sample, deviate, most)
    if whole.subspace.residual_variances is not None:
        _, q, share = whole.distances.T
        usual = np.cbrt(rows_of(q, sample) / rows_of(share, sample))

        def is_high(q: Array, share: Array) -> Mask:
            deviates = _robust_deviates(np.cbrt(q / share), usual)
            return np.asarray(deviates * np.sqrt(np.minimum(share, 1)) > deviate)

        high = derived(is_high, q, share)
        if high.sum() <= most:
            suspects |= high
            weight = max(weight, kept_rows(q, suspects).sum() / (summed(np.sum, q) or 1))
    if suspects.sum() > 1.5 * most:
        return np.zeros(n, dtype=bool), False
    return suspects, bool(weight > BENDING_SHARE)


def _far_within(whole: _Measured, sample: Indices, deviate: float, most: int) -> tuple[Mask, float]:
    """Find the rows that stand out along an axis, or along the line through a far row (Stahel and
    Donoho), and the largest share of the squares along such a line that they hold."""
    subspace, t2 = whole.subspace, whole.distances[:, 0]
    count, n = len(subspace.eigenvalues), len(t2)

    def whitened(rows: Indices) -> Array:
        scores = subspace.scores_of(whole.fitted.table.take(rows))
        return derived(lambda own: own / np.sqrt(subspace.eigenvalues), scores)

    # A row that is far along a line has a large T², unless many others lie out there with it.
    radius = max(deviate, np.sqrt(chdtri(count, GROSS_CHANCE / n)))
    least = 0 if n <= MEDIAN_ROWS else min(radius**2 / 4, extremes(t2)[1])
    far = np.flatnonzero(derived(lambda own: own >= least, t2))
    far = np.sort(far[np.argsort(-rows_of(t2, far), kind="stable")[: 2 * most]])
    points, order = whitened(far), np.argsort(-rows_of(t2, far), kind="stable")
    through = order[np.unique(np.geomspace(1, len(far), DIRECTIONS).astype(np.intp)) - 1]
    directions = np.vstack([np.eye(count), rows_of(points, through)]).T
    directions /= np.maximum(np.linalg.norm(directions, axis=0), 1e-300)
    usual = whitened(sample) @ directions
    beyond = derived(lambda own: np.abs(_robust_deviates(own @ directions, usual)) > radius, points)
    few = summed(lambda own: own.sum(axis=0), beyond) <= most
    suspects = np.zeros(n, dtype=bool)
    suspects[far] = derived(lambda own: (own & few).any(axis=1), beyond)
    squares = summed(lambda own, out: (np.square(own @ directions) * out).sum(0), points, beyond)
    return suspects, float((squares * few).max() / (n - 1))


def _robust_deviates(values: Array, sample: Array) -> Array:
    """Distances from the sample's median in MADs; 0 where most of it is one value."""
    median = np.median(sample, axis=0)
    spread = MAD_TO_SD * np.median(np.abs(sample - median), axis=0)
    deviates: Array = (values - median) / np.where(spread > 1e-12 * np.abs(median), spread, np.inf)
    return deviates


def _numeric_part(fitted: Fitted, count: int) -> Fitted:
    numeric = np.arange(fitted.numeric_count)

    def numbers(block: Block) -> Block:
        gaps = None if block.gaps is None else block.gaps[:, numeric]
        return replace(block, values=columns_of(block.values, numeric), gaps=gaps)

    table = fitted.table.prepared(numbers, fitted.table.names[: len(numeric)])
    fit = fit_pca(table, scale=fitted.fit.scale[numeric], n_components=count)
    return replace(fitted, fit=fit, table=table, categories=())
