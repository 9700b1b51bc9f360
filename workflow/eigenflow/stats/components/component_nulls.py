"""Null models for the components: what the eigenvalues would be if no columns were related."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenflow.arrays import Array, Indices
from eigenflow.stats.components.fitted import Fitted, Sample
from eigenflow.stats.components.noise_edge import Profile, noise_edge, profile
from eigenflow.stats.components.pca import PCAFit, fit_pca
from eigenflow.stats.null_draws import correlation_draws
from eigenflow.tables.moments import column_moments
from eigenflow.tables.table import Block

PERCENTILE = 0.95
LEAST_DRAWS, MOST_DRAWS = 200, 1000
DRAWN_CELLS = 6_000_000  # The work that draws may take. Past it, their limiting law is close.
WIDEST = 20  # columns for each row; past it, the small errors of flips outweigh their spread
BATCH_CELLS = 250_000
PROFILE_ROWS, PROFILE_CELLS = 500, 500_000


@dataclass(frozen=True, eq=False)
class Null:
    """A table as the null models see it: with nothing in it that filling made."""

    fit: PCAFit  # of the observed cells
    rows: Sample | None  # None for a matrix
    starts: Indices  # where each of the user's columns begins among the variables
    variances: Array  # (variables,) about the mean, even if the fit is not centred
    standardised: bool = False  # correlations of complete, unweighted, numeric columns

    @cached_property
    def sizes(self) -> Indices:
        return np.diff(self.starts, append=len(self.variances))

    @property
    def method(self) -> str:
        if self.draws == 0:
            return "limiting_law"
        return "normal_draws" if self._is_wishart else "sign_flips"

    @property
    def draws(self) -> int:
        n, p = self.fit.n, len(self.variances)
        if self._is_wishart:
            work = 3 * p * p + p**3 // 20
        elif p > WIDEST * n:
            return 0
        else:
            work = n * p + min(n, p) ** 2 + min(n, p) ** 3 // 20
        draws = min(DRAWN_CELLS // work, MOST_DRAWS)
        return draws if draws >= LEAST_DRAWS else 0

    @property
    def _is_wishart(self) -> bool:
        return self.rows is None or (self.standardised and self.fit.n > len(self.variances))

    def thresholds(self, seed: int, least: int) -> Array:
        """The percentile for each component, at least up to the first one that falls short."""
        eigenvalues = self.fit.eigenvalues
        # Without centring, the mean is one more component, which pushes the others down a place.
        places = np.maximum(np.arange(len(eigenvalues)) - (not self.fit.centred), 0)
        if self.draws:
            rng = np.random.default_rng(seed)
            drawn = self._wishart(rng) if self._is_wishart else self._flipped(rng)
            return np.quantile(drawn[:, ::-1], PERCENTILE, axis=0)[places]
        rows, columns = self._row_profile(self._paired_squares()), self.spread_out(self.variances)
        found: list[float] = []
        for place in places[places < len(columns)]:
            found.append(noise_edge(rows, profile(columns[place:])) / (self.fit.n - 1))
            if len(found) >= least and (eigenvalues[: len(found)] <= found).any():
                break
        return np.array(found)

    def edge_after(self, count: int) -> float:
        """The percentile for the next component, if what `count` components leave is noise."""
        fit = self.fit
        left = fit.variances - fit.retained_variances(count)
        # The fitted axes took their share of each column's noise with them.
        free = 1 - np.square(fit.eigenvectors[:, :count]).sum(axis=1)
        columns = self.spread_out(left / np.maximum(free, 0.1))
        if not len(columns):
            return np.inf
        levels = None
        if self.rows is not None:
            squares, scores = self._row_parts
            levels = np.maximum(squares - np.square(scores[:, :count]).sum(axis=1), 0)
        return noise_edge(self._row_profile(levels), profile(columns)) / max(fit.n - 1 - count, 1)

    def spread_out(self, variances: Array) -> Array:
        """The positive variances, descending. A category's is shared by its levels less one."""
        dimensions = np.maximum(self.sizes - 1, 1)
        spread = np.repeat(np.add.reduceat(variances, self.starts) / dimensions, dimensions)
        return np.sort(spread[spread > 0])[::-1]

    @cached_property
    def _row_parts(self) -> tuple[Array, Array]:
        assert self.rows is not None
        values = self.rows.values
        return np.einsum("ij,ij->i", values, values), values @ self.fit.eigenvectors

    def _row_profile(self, levels: Array | None) -> Profile:
        # Two centred rows mirror each other, whatever their own levels were.
        if self.rows is None or levels is None or not levels.any() or self.fit.n == 2:
            return profile(np.ones(1), self.fit.n - 1)
        levels = levels * self.rows.weights
        return profile(levels * self._gains(levels) / levels.mean(), self.fit.n - 1)

    def _gains(self, levels: Array) -> Array:
        """Centring evened out the rows' weighted squares. Return the factors that undo that."""
        assert self.rows is not None
        n, weights = self.fit.n, self.rows.weights
        shared = weights * np.mean(weights * levels) / (n - 1)
        own = np.maximum(levels - shared, 0) / np.maximum(1 - 2 * weights / n, 0.3)
        return np.divide(own * (n - 1) / n, levels, out=np.ones(len(own)), where=levels > 0)

    def _deviations(self) -> Array:
        assert self.rows is not None
        values = self.rows.values
        if self.fit.centred:
            return values
        mean: Array = np.average(values, axis=0, weights=self.rows.weights)
        return values - mean

    def _paired_squares(self) -> Array | None:
        """What each row adds to the noise between columns, in which one large cell has no part."""
        if self.rows is None:
            return None
        squares = np.square(self._deviations() / np.sqrt(self.variances.max() or 1))
        if len(self.starts) < squares.shape[1]:
            squares = np.add.reduceat(squares, self.starts, axis=1)
        pairs = np.square(squares.sum(axis=1)) - np.einsum("ij,ij->i", squares, squares)
        return np.asarray(np.sqrt(np.maximum(pairs, 0)))

    def _wishart(self, rng: np.random.Generator) -> Array:
        sd = np.sqrt(self.variances)
        correlations = correlation_draws(rng, self.draws, len(sd), self.fit.n)
        return np.linalg.eigvalsh(correlations * np.outer(sd, sd))

    def _flipped(self, rng: np.random.Generator) -> Array:
        """Give each cell a random sign, which keeps the gaps and the size of rows and columns."""
        assert self.rows is not None
        roots = np.sqrt(self.rows.weights)
        values = self._deviations() * roots[:, None]
        n, p = values.shape
        totals = np.add.reduceat(np.square(values).sum(axis=0), self.starts)
        values *= np.sqrt(self._gains(np.square(values).sum(axis=1)))[:, None]
        squares = np.add.reduceat(np.square(values).sum(axis=0), self.starts)
        # The direction in which each column is centred: its observed rows.
        level = roots[:, None] * (np.ones(p) if self.rows.gaps is None else ~self.rows.gaps)
        level /= np.linalg.norm(level, axis=0)
        batches = np.array_split(np.arange(self.draws), -(-self.draws * n * p // BATCH_CELLS))
        eigenvalues = []
        for batch in batches:
            signs = 1 - 2 * rng.integers(2, size=(len(batch), n, len(totals)), dtype=bool).view(
                "i1"
            )
            flipped = values * (signs if len(totals) == p else np.repeat(signs, self.sizes, axis=2))
            means = np.einsum("dij,ij->dj", flipped, level)
            flipped -= means[:, None] * level
            left = squares - np.add.reduceat(np.square(means), self.starts, axis=1)
            gain = np.divide(totals, left, out=np.zeros_like(left), where=left > 1e-9 * totals)
            flipped *= np.repeat(np.sqrt(gain), self.sizes, axis=1)[:, None]
            product = flipped.mT @ flipped if n > p else flipped @ flipped.mT
            eigenvalues.append(np.linalg.eigvalsh(product))
        return np.asarray(np.concatenate(eigenvalues) / (n - 1))


def matrix_null(fit: PCAFit) -> Null:
    return Null(fit, None, np.arange(len(fit.variances)), fit.variances)


def table_null(fitted: Fitted, seed: int) -> Null:
    if fitted.has_gaps:
        fitted = _without_filling(fitted)
    fit, table = fitted.fit, fitted.table
    variances = fit.variances
    if not fit.centred:
        variances = np.square(column_moments(table).sd / fit.scale)
    plain = not (fitted.has_gaps or fitted.categories) and table.weights is None
    return Null(
        fit=fit,
        rows=fitted.sample(max(PROFILE_ROWS, PROFILE_CELLS // table.shape[1]), seed),
        starts=fitted.column_starts,
        variances=variances,
        standardised=plain and fit.centred and fitted.scaling == "unit",
    )


def _without_filling(fitted: Fitted) -> Fitted:
    """Put each column's mean in its gaps, and stretch its other cells to keep its variance."""
    fit, table = fitted.fit, fitted.table

    def emptied(block: Block) -> Block:
        if block.gaps is None:
            return block
        return replace(block, values=np.where(block.gaps, np.nan, block.values))

    moments = column_moments(table.prepared(emptied))
    stretch = np.sqrt((fit.n - 1) / np.maximum(moments.count - 1, 1)) / fit.scale
    if fitted.scaling == "unit":
        numeric = (np.arange(len(stretch)) < fitted.numeric_count) & ~moments.constant
        stretch[numeric] *= fit.scale[numeric] / moments.sd[numeric]

    def observed(block: Block) -> Block:
        values = block.values - moments.mean
        values *= stretch
        if block.gaps is not None:
            values *= ~block.gaps
        return replace(block, values=values if fit.centred else values + moments.mean / fit.scale)

    table = table.prepared(observed)
    whole = not fit.unresolved_variance
    refit = fit_pca(table, center=fit.centred, n_components=fit.n_components, all_eigenvalues=whole)
    return replace(fitted, fit=refit, table=table)
