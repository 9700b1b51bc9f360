"""Whole runs: how soon a small one ends, and what a sweep costs."""

import compileall
import shutil
import sys
import tempfile
from pathlib import Path

from harness import EIGENFLOW, ROOT, SHARED, command, heading, row

IMPORTS = "import snakemake.api, sklearn.decomposition, matplotlib.pyplot, polars"
SWEEP = {
    "factors.count": "[3, 4, 5, 6, 7]",
    "factors.method": "[ml, minres]",
    "factors.rotation": "[oblimin, varimax, quartimax, geomin, promax]",
    "factors.correlation": "[pearson, polychoric]",
}


def best(arguments, folder, *, fresh, repeats=3):
    times = []
    for _ in range(repeats):
        if fresh:
            shutil.rmtree(folder / "results", ignore_errors=True)
        times.append(command(arguments, cwd=folder)[0])
    return min(times)


def small_run(folder):
    heading("The iris study")
    unit = best([sys.executable, "-c", IMPORTS], folder, fresh=False, repeats=5)
    config = ROOT / "config.yaml"
    interfaces = {
        "`eigenflow run`": [*EIGENFLOW, "run", config],
        "`snakemake`": [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", 2],
        "`ef.run`": [sys.executable, "-c", f"import eigenflow; eigenflow.run({str(config)!r})"],
    }
    for name, arguments in interfaces.items():
        peer = "importing the four libraries"
        row(f"{name}, from nothing", peer, best(arguments, folder, fresh=True), unit, within=3)
        row(f"{name}, nothing to do", peer, best(arguments, folder, fresh=False), unit, within=1)


def sweep(folder):
    heading("Sweeps")
    data = SHARED / "reference" / "data" / "bfi.csv"
    if not data.exists():
        print(f"Skipped: {data} is missing.")
        return
    plain = [*EIGENFLOW, "run", data, "--set", "data.variables=A1:O5"]
    lists = [word for key, values in SWEEP.items() for word in ("--set", f"sweep.{key}={values}")]
    ours, one = (best(each, folder, fresh=True, repeats=2) for each in (plain + lists, plain))
    row("100 variants of bfi, with the main analysis", "one default run", ours, one, within=4)


if __name__ == "__main__":
    compileall.compile_dir(ROOT / "workflow", quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        small_run(Path(scratch))
        sweep(Path(scratch))
