"""How many components fill the gaps, and how well, on tables whose truth is known."""

import numpy as np
from harness import components_over_noise

import eigenflow as ef

TABLES = 30
SHAPES = [(50, 10), (300, 20), (1000, 60), (100, 100), (40, 500)]


def trial(rows, columns, rank, seed):
    whole = components_over_noise(rows, columns, rank, seed)
    gaps = np.random.default_rng(seed + TABLES).random(whole.shape) < 0.3
    fit = ef.pca(np.where(gaps, np.nan, whole), standardize=True)
    error = ((fit.reconstruct() - whole) / whole.std(axis=0))[gaps]
    return fit.imputation.axes.shape[1], np.sqrt(np.mean(error**2))


def main():
    print("| Table | Planted | Chosen: fewer | equal | more | Error of a fill |")
    print("|---|---|---|---|---|---|")
    for rank in (0, 3):
        for rows, columns in SHAPES:
            counts, errors = np.transpose([trial(rows, columns, rank, s) for s in range(TABLES)])
            tally = " | ".join(str((np.sign(counts - rank) == side).sum()) for side in (-1, 0, 1))
            print(f"| {rows:,} × {columns} | {rank} | {tally} | {errors.mean():.2f} |")


if __name__ == "__main__":
    main()
