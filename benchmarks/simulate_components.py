"""The rates in docs/pca.md. Arguments choose among retention, outliers, gross and bootstrap."""

import sys
from dataclasses import dataclass

import numpy as np
from scipy import stats

import eigenflow as ef
from eigenflow.stats.components.component_nulls import matrix_null, table_null
from eigenflow.stats.components.fitted import Fitted
from eigenflow.stats.components.pca import fit_pca, fit_pca_to_matrix
from eigenflow.stats.components.retention import against_null
from eigenflow.tables.categories import Category, indicator_scale
from eigenflow.tables.table import DenseTable


@dataclass(frozen=True)
class Population:
    """Components with the given strengths (variance per column, over that of the noise)."""

    rows: int
    columns: int
    strengths: tuple = (1.5, 1.0, 0.5)
    standardize: bool = True
    center: bool = True
    noise_range: float = 1  # the largest column's noise over the smallest's, in standard deviations
    row_range: float = 1  # the same between rows
    gaps: float = 0
    tails: float = np.inf  # the degrees of freedom of the noise's t law
    ratings: bool = False
    skewed: bool = False
    categories: int = 0  # how many of the columns are cut into two levels
    as_matrix: bool = False

    def axes(self, rng):
        directions = np.linalg.qr(rng.standard_normal((self.columns, len(self.strengths))))[0]
        return (directions * np.sqrt(np.multiply(self.strengths, self.columns))).T

    @property
    def noise(self):
        return np.geomspace(self.noise_range**-0.5, self.noise_range**0.5, self.columns)

    def draw(self, rng, axes, rows=None):
        shape = (rows or self.rows, self.columns)
        normal = self.tails == np.inf
        table = rng.standard_normal(shape) if normal else rng.standard_t(self.tails, shape)
        table *= self.noise * self.row_range ** rng.uniform(-0.5, 0.5, (shape[0], 1))
        table += rng.standard_normal((shape[0], len(axes))) @ axes
        if self.ratings:
            table = np.clip(np.round(table / 2), -2, 2)
        if self.skewed:
            table = np.exp(table / 2)
        if self.gaps:
            table[rng.random(shape) < self.gaps] = np.nan
        return table if self.center else table + 10

    def fit(self, table):
        return ef.pca(table, self.standardize, self.center)

    def count(self, table):
        if self.as_matrix:
            names = list(map(str, range(self.columns)))
            fit = fit_pca_to_matrix(np.corrcoef(table.T), names, self.rows)
            return against_null(matrix_null(fit), 0).count
        if not self.categories:
            return ef.count_components(self.fit(table), table).test.count
        numbers, cut = np.split(table, [self.columns - self.categories], axis=1)
        levels = np.eye(2)[(cut > 0).astype(int)].reshape(self.rows, -1)
        coded = DenseTable(np.hstack([numbers, levels]))
        scale = np.append(numbers.std(axis=0, ddof=1), indicator_scale(levels.mean(0), self.rows))
        starts = range(numbers.shape[1], coded.shape[1], 2)
        categories = tuple(Category("", 0, ("a", "b"), np.arange(2), start) for start in starts)
        fitted = Fitted(fit_pca(coded, scale=scale), coded, "unit", categories)
        return against_null(table_null(fitted, 0), 0).count


def header(*cells):
    print(f"\n| {' | '.join(cells)} |\n{'|---' * len(cells)}|")


def line(name, population, *cells):
    size = f"{population.rows:,} × {population.columns:,}"
    print(f"| {' | '.join([name, size, *cells])} |", flush=True)


def retention(tables=40):
    header("Table", "Size", "Planted count found", "Noise gives 0")
    for name, options in [
        ("Tall", (300, 20)),
        ("Tall, large", (20_000, 50)),
        ("Few rows", (30, 12)),
        ("Wide", (30, 200)),
        ("Wide, large", (60, 2000)),
        ("Wide, noise differs 3× between rows", (60, 2000, {"row_range": 3})),
        (
            "Unscaled, noise differs 4× between columns",
            (300, 30, {"standardize": False, "noise_range": 4}),
        ),
        ("The same, large", (5000, 60, {"standardize": False, "noise_range": 4})),
        ("Strengths 100, 10 and 1", (300, 30, {"strengths": (100, 10, 1)})),
        (
            "The same, wide and unscaled",
            (60, 700, {"strengths": (100, 10, 1), "standardize": False}),
        ),
        ("Uncentred, with a mean of 10", (300, 30, {"standardize": False, "center": False})),
        ("Noise with heavy tails (t, 3 df)", (100, 100, {"tails": 3})),
        ("30% gaps", (300, 20, {"gaps": 0.3})),
        ("30% gaps, large", (3000, 40, {"gaps": 0.3})),
        ("FAMD, half the columns binary", (300, 20, {"categories": 10})),
        ("MCA, binary", (300, 20, {"categories": 20})),
        ("Correlation matrix", (300, 20, {"as_matrix": True})),
    ]:
        rows, columns, extra = (*options, {})[:3]
        shares = []
        for population in (
            Population(rows, columns, **extra),
            Population(rows, columns, **extra | {"strengths": ()}),
        ):
            rng, hits = np.random.default_rng(0), 0
            for _ in range(tables):
                table = population.draw(rng, population.axes(rng))
                found = population.count(table)
                hits += found == len(population.strengths) + (not population.center)
            shares.append(f"{hits / tables:.0%}")
        line(name, population, *shares)


def outliers():
    header("Table", "Size", "Fitted rows", "New rows", "Fault of 6 SD", "Its variable named")
    for name, population, retain in [
        ("Normal", Population(2000, 20), 3),
        ("Normal", Population(100, 10), 3),
        ("Few rows", Population(15, 8), 3),
        ("Wide", Population(30, 200), 3),
        ("Wide, unscaled", Population(30, 200, standardize=False), 3),
        ("Wide, 3 components too many", Population(30, 200), 6),
        ("Wide", Population(100, 2000), 3),
        (
            "Noise differs 10× between columns",
            Population(300, 30, standardize=False, noise_range=10),
            3,
        ),
        ("1 component too few", Population(300, 100), 2),
        ("20% gaps", Population(300, 20, gaps=0.2), 3),
        ("20% gaps, every component retained", Population(300, 8, gaps=0.2), 8),
        ("Five-point ratings", Population(500, 20, ratings=True), 3),
        ("Noise with heavy tails (t, 5 df)", Population(500, 20, tails=5), 3),
        ("Log-normal, not transformed", Population(100, 20, skewed=True), 3),
        ("Log-normal, not transformed", Population(500, 20, skewed=True), 3),
        ("Log-normal, not transformed", Population(3000, 20, skewed=True), 3),
    ]:
        rng, rates = np.random.default_rng(0), []
        for _ in range(
            max(30, min(300, 20_000 // population.rows, 20_000 // population.columns * 2))
        ):
            axes = population.axes(rng)
            table, new = population.draw(rng, axes), population.draw(rng, axes, 300)
            found = ef.outliers(population.fit(table), table, retain)
            alarms = found.judge(new).flagged.mean()
            column = rng.integers(population.columns)
            faulty = new[~np.isnan(new[:, column])][:50]
            faulty[:, column] += 6 * np.nanstd(new[:, column])
            verdicts = found.judge(faulty)
            named = (verdicts.top_variable == column).mean()
            rates.append([found.flagged.mean(), alarms, verdicts.flagged.mean(), named])
        own, new, caught, named = np.mean(rates, axis=0)
        line(name, population, f"{own:.1%}", f"{new:.1%}", f"{caught:.0%}", f"{named / caught:.0%}")


def gross(tables=40):
    header("Outliers", "Size", "Found", "Found by a plain fit", "Good rows flagged")
    for rows, columns, count, together in [
        (30, 200, 3, True),
        (30, 10, 4, True),
        (100, 10, 8, True),
        (100, 10, 5, False),
        (1000, 30, 80, True),
    ]:
        population, rng, rates = Population(rows, columns), np.random.default_rng(0), []
        for _ in range(tables):
            table = population.draw(rng, population.axes(rng))
            table[:count] += 10 * rng.standard_normal((1 if together else count, columns))
            fit = population.fit(table)
            found = ef.outliers(fit, table, 4)
            rates.append(
                [
                    found.flagged[:count].mean(),
                    plain_flags(fit)[:count].mean(),
                    found.flagged[count:].mean(),
                ]
            )
        robust, plain, alarms = np.mean(rates, axis=0)
        name = f"{count} {'in a cluster' if together else 'scattered'}"
        line(name, population, f"{robust:.0%}", f"{plain:.0%}", f"{alarms:.1%}")


def plain_flags(fit, count=4, chance=0.005):
    """The textbook limits: Beta for T², and Box's scaled chi-square for Q."""
    t2 = (fit.scores[:, :count] ** 2 / fit.eigenvalues[:count]).sum(axis=1)
    q = (fit.scores[:, count:] ** 2).sum(axis=1)
    t2_limit = (fit.n - 1) ** 2 / fit.n * stats.beta.isf(chance, count / 2, (fit.n - count - 1) / 2)
    q_limit = stats.gamma.isf(chance, q.mean() ** 2 / q.var(), scale=q.var() / q.mean())
    return (t2 > t2_limit) | (q > q_limit)


def bootstrap():
    header("Table", "Size", "Eigenvalues", "Loadings")
    strengths = (4, 1.5, 0.5)
    for name, population, tables in [
        ("Few rows", Population(12, 8, strengths), 200),
        ("Few rows, wide", Population(12, 200, strengths), 100),
        ("Standardised", Population(50, 8, strengths), 200),
        ("Standardised", Population(300, 12, strengths), 200),
        ("Unscaled", Population(300, 12, strengths, standardize=False), 200),
        ("Noise with heavy tails (t, 5 df)", Population(300, 12, strengths, tails=5), 200),
        ("Many variables", Population(300, 60, strengths), 100),
        ("Wide", Population(40, 200, strengths), 100),
        ("Sampled rows", Population(30_000, 12, strengths), 100),
        ("20% gaps", Population(300, 12, strengths, gaps=0.2), 100),
    ]:
        rng, rates = np.random.default_rng(0), []
        for _ in range(tables):
            axes = population.axes(rng)
            table = population.draw(rng, axes)
            found = ef.bootstrap_pca(population.fit(table), table, 3)
            covariance = axes.T @ axes + np.diag(population.noise**2) / (1 - 2 / population.tails)
            sd = np.sqrt(covariance.diagonal()) if population.standardize else np.ones(len(axes.T))
            values, vectors = np.linalg.eigh(covariance / np.outer(sd, sd))
            values, loadings = values[:-4:-1], vectors[:, :-4:-1] * np.sqrt(values[:-4:-1])
            loadings *= np.sign((loadings * found.loadings[:, :3]).sum(axis=0))
            held = (found.eigenvalues_lower[:3] <= values) & (values <= found.eigenvalues_upper[:3])
            inside = (found.loadings_lower[:, :3] <= loadings) & (
                loadings <= found.loadings_upper[:, :3]
            )
            rates.append([held.mean(), inside.mean()])
        line(name, population, *(f"{rate:.1%}" for rate in np.mean(rates, axis=0)))


if __name__ == "__main__":
    for simulation in (retention, outliers, gross, bootstrap):
        if simulation.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            simulation()
