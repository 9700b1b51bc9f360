"""Tables larger than memory, and on Dask. The first needs about 14 GB of disk in TMPDIR."""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from harness import EIGENFLOW, command, components_over_noise, heading, row, seconds

import eigenflow as ef

ROWS, COLUMNS, PART_ROWS, COMPONENTS = 10_000_000, 50, 250_000, 10
DASK_ROWS, DASK_CHUNK = 4_000_000, 100_000

# Each fits standardised columns, and writes the eigenvalues to the file that it is given.
OUR_FIT = f"""
import sys, numpy as np
from pathlib import Path
from eigenflow.config import DataSettings
from eigenflow.readers.limits import Memory
from eigenflow.readers.loading import load
from eigenflow.stats.components.pca import fit_pca
from eigenflow.scratch import spilling_to

with spilling_to(Path("scratch")):
    table = load(DataSettings(path="part*.parquet"), Memory.of(10**9)).dataset.table()
    np.save(sys.argv[1], fit_pca(table, scale=True, n_components={COMPONENTS}).eigenvalues)
"""
DASK_FIT = f"""
import sys, dask.dataframe as dd, numpy as np, eigenflow as ef

X = dd.read_parquet("part*.parquet").to_dask_array(lengths=True)
np.save(sys.argv[1], ef.pca(X, standardize=True, n_components={COMPONENTS}).eigenvalues)
"""
THEIR_FIT = f"""
import glob, sys, numpy as np, polars as pl
from sklearn.decomposition import IncrementalPCA
from sklearn.preprocessing import StandardScaler

def batches():
    for path in sorted(glob.glob("part*.parquet")):
        for batch in pl.read_parquet(path).iter_slices(10_000):
            yield batch.to_numpy().astype(np.float64)

scaler, pca = StandardScaler(), IncrementalPCA({COMPONENTS})
for batch in batches():
    scaler.partial_fit(batch)
for batch in batches():
    pca.partial_fit(scaler.transform(batch))
np.save(sys.argv[1], pca.explained_variance_ * (1 - 1 / pca.n_samples_seen_))
"""


def write_parts(folder):
    """Write float32 parts, and return the eigenvalues of their correlations, by NumPy alone."""
    rng = np.random.default_rng(0)
    axes = rng.standard_normal((8, COLUMNS)) * np.linspace(2, 0.5, 8)[:, None]
    sums, products = np.zeros(COLUMNS), np.zeros((COLUMNS, COLUMNS))
    for part in range(ROWS // PART_ROWS):
        values = rng.standard_normal((PART_ROWS, COLUMNS), np.float32)
        values += rng.standard_normal((PART_ROWS, 8)) @ axes
        pl.DataFrame(values).write_parquet(folder / f"part{part}.parquet", compression="lz4")
        exact = values.astype(np.float64)
        sums, products = sums + exact.sum(axis=0), products + exact.T @ exact
    products -= np.outer(sums, sums) / ROWS
    lengths = np.sqrt(products.diagonal())
    return np.linalg.eigvalsh(products / np.outer(lengths, lengths))[::-1][:COMPONENTS]


def error(found, exact):
    return f"{np.abs(found[: len(exact)] / exact - 1).max():.0e}"


def fits(folder, exact):
    def measured(script):
        taken, peak = command([sys.executable, "-c", script, "found"], cwd=folder)
        return taken, f"error {error(np.load(folder / 'found.npy'), exact)}, {peak:.0f} MB"

    theirs, their_notes = measured(THEIR_FIT)
    for way, script in {"loading and fitting": OUR_FIT, "`ef.pca` through Dask": DASK_FIT}.items():
        ours, notes = measured(script)
        work, notes = f"{ROWS:,} × {COLUMNS} from Parquet, {way}", f"{notes}; against {their_notes}"
        row(work, "StandardScaler + IncrementalPCA", ours, theirs, faster=5, notes=notes)
    return theirs


def whole_run(folder, exact, theirs):
    settings = ["--set", "compute.memory=1GB", "--set", "output.tables=parquet"]
    ours, peak = command([*EIGENFLOW, "run", "part*.parquet", *settings], cwd=folder)
    found = pl.read_parquet(folder / "results/pca/eigenvalues.parquet")["eigenvalue"].to_numpy()
    notes = f"error {error(found, exact)}; {peak:.0f} MB, {'within' if peak < 976 else 'past'} 1GB"
    row("The whole run, with `compute.memory: 1GB`", "that fit alone", ours, theirs, notes=notes)


def with_peak(work, processes):
    """Return the seconds of `work`, and the most that the processes held during a further call."""
    taken, peak = seconds(work, repeats=2), 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not running.done():
            peak = max(peak, sum(process.memory_info().rss for process in processes))
            time.sleep(0.02)
    return taken, peak / 1e6, running.result()


def on_dask():
    work = f"Dask, two workers, {DASK_ROWS:,} × {COLUMNS}"
    if not find_spec("distributed"):
        print(f"Skipped: {work}, as Dask is not installed.")
        return
    import dask.array as da
    from distributed import Client, LocalCluster, wait

    values = components_over_noise(DASK_CHUNK, COLUMNS)
    noise = da.random.default_rng(0).standard_normal((DASK_ROWS, COLUMNS), chunks=(DASK_CHUNK, -1))
    local = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": local}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        X = (noise @ np.linalg.cholesky(np.cov(values.T)).T + values.mean(axis=0)).persist()
        wait(X)
        centred = X - X.mean(axis=0)
        exact = np.linalg.eigvalsh((centred.T @ centred).compute())[::-1] / (DASK_ROWS - 1)
        workers = [psutil.Process(pid) for pid in client.run(lambda: psutil.Process().pid).values()]

        def measured(fit):
            taken, peak, found = with_peak(lambda: fit(X), workers)
            return taken, f"error {error(found, exact[:COMPONENTS])}, workers {peak:.0f} MB"

        ours, notes = measured(lambda X: ef.pca(X, n_components=COMPONENTS).eigenvalues)
        for solver in ("auto", "full"):
            theirs, their_notes = None, ""
            if find_spec("dask_ml"):
                from dask_ml.decomposition import PCA

                peer = PCA(COMPONENTS, svd_solver=solver, random_state=0)
                theirs, their_notes = measured(lambda X, peer=peer: peer.fit(X).explained_variance_)
            both = f"{notes}; against {their_notes}"
            row(work, f"dask-ml's PCA ({solver})", ours, theirs, faster=2, notes=both)


if __name__ == "__main__":
    heading("Larger than memory, and than one machine")
    with tempfile.TemporaryDirectory() as scratch:
        exact = write_parts(Path(scratch))
        whole_run(Path(scratch), exact, fits(Path(scratch), exact))
    on_dask()
