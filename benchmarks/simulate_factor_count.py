"""How often each criterion, and `auto`, finds the true number of factors.

Usage: python benchmarks/simulate_factor_count.py [TABLES_PER_CONDITION]
"""

import sys
from itertools import product

import numpy as np
import polars as pl

from eigenflow.stats.factors.correlations import correlate
from eigenflow.stats.factors.retention import retain_factors
from eigenflow.stats.null_draws import matrix_root
from eigenflow.tables.inputs import as_table
from eigenflow.threads import using_cores

CONDITIONS = {
    "rows": (100, 300, 1000),
    "factors": (1, 3, 5),
    "items": (3, 5, 8),
    "loading": (0.5, 0.7),
    "correlation": (0.0, 0.3, 0.6),
    "minor": (0.0, 0.2),
}


def population(rng, factors, items, loading, correlation, minor):
    """Loadings vary by ±0.1. Many minor factors take the share `minor` of the unique variance."""
    size = factors * items
    pattern = np.repeat(np.eye(factors), items, axis=0)
    pattern *= rng.uniform(loading - 0.1, loading + 0.1, (size, 1))
    common = pattern @ (correlation + (1 - correlation) * np.eye(factors)) @ pattern.T
    small = rng.normal(size=(size, 50)) * 0.9 ** np.arange(50)
    small *= np.sqrt(minor * (1 - np.diag(common)) / np.square(small).sum(axis=1))[:, None]
    matrix = common + small @ small.T
    np.fill_diagonal(matrix, 1)
    return matrix


def counts(rng, rows, matrix):
    table = as_table(rng.normal(size=(rows, len(matrix))) @ matrix_root(matrix))
    found = retain_factors(correlate(table, "pearson", 0), seed=int(rng.integers(2**31)))
    return {"auto": found.count, **found.counts}


def main(repeats):
    rng, results = np.random.default_rng(2), []
    for values in product(*CONDITIONS.values()):
        condition = dict(zip(CONDITIONS, values, strict=True))
        if condition["factors"] > 1 or condition["correlation"] == 0:
            for _ in range(repeats):
                results.append(condition | counts(rng, values[0], population(rng, *values[1:])))
    frame = pl.DataFrame(results)
    rules = [name for name in frame.columns if name not in CONDITIONS]

    def show(label, part):
        shares = [f"{(part[rule] == part['factors']).mean():.0%}" for rule in rules]
        print(f"| {label} | {part.height:,} | {' | '.join(shares)} |")

    print(f"| Condition | Tables | {' | '.join(rules)} |\n{'|---' * (len(rules) + 2)}|")
    show("all", frame)
    for name, levels in CONDITIONS.items():
        for level in levels:
            show(f"{name} {level}", frame.filter(pl.col(name) == level))
    noise = [counts(rng, 300, np.eye(12)) | {"factors": 0} for _ in range(250 * repeats)]
    show("no factor, 300 × 12", pl.DataFrame(noise))


if __name__ == "__main__":
    with using_cores(1):
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 4)
