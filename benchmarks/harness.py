"""What the benchmarks share: tables, timing beside a peer, and one way to print the result."""

import os
import shutil
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
from scipy.fft import dct

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("EIGENFLOW_SHARED", ROOT.parent / "shared"))
EIGENFLOW = [sys.executable, "-m", "eigenflow"]


def components_over_noise(rows, columns, rank=8, seed=0):
    """`rank` components over unit noise, each column with an offset and a unit of its own."""
    rng = np.random.default_rng(seed)
    table = rng.standard_normal((rows, columns))
    axes = rng.standard_normal((rank, columns)) * np.linspace(2, 0.5, rank)[:, None]
    for start in range(0, rows, 10_000):
        block = table[start : start + 10_000]
        block += rng.standard_normal((len(block), rank)) @ axes
    table *= rng.uniform(0.5, 20, columns)
    table += rng.uniform(-100, 100, columns)
    return table


def with_spectrum(rows, eigenvalues, seed=0):
    """Normal rows with these population eigenvalues on dense axes, and an offset in each column."""
    rng = np.random.default_rng(seed)
    table = rng.standard_normal((rows, len(eigenvalues)))
    table *= np.sqrt(eigenvalues)
    table = dct(table, norm="ortho", overwrite_x=True)
    table += rng.uniform(-1, 1, len(eigenvalues))
    return table


def seconds(work, repeats=3):
    """The best time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        time.sleep(0.15)  # BLAS threads spin for a while after a call, and would slow the next.
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(work):
    """The most that Python and NumPy had allocated at once during a call."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def command(arguments, **options):
    """Run a command to its end, and return its seconds and its peak resident megabytes."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, arguments)), **quiet, **options) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"This command failed: {arguments}")
    return time.perf_counter() - start, usage.ru_maxrss / 1e3


def r_seconds(setup, work, repeats=3):
    """The best time of the R expression `work`, or None without R or one of its packages."""
    if not shutil.which("Rscript"):
        return None
    timed = f'cat("\\n", min(replicate({repeats}, system.time({{{work}}})[["elapsed"]])))'
    done = subprocess.run(["Rscript", "-e", f"{setup}; {timed}"], capture_output=True, text=True)
    return float(done.stdout.split()[-1]) if done.returncode == 0 else None


def heading(title):
    print(f"\n## {title}\n")
    print("| Work | Peer | Ours (s) | Peer (s) | Ratio | Target | Notes |")
    print("|---|---|---|---|---|---|---|", flush=True)


def row(work, peer, ours, theirs, *, faster=None, within=None, notes=""):
    """Print one comparison. The target is `faster` times as fast, or `within` times the time."""
    if theirs is None:
        print(f"| {work} | {peer} | {ours:.3g} | not installed | | | {notes} |", flush=True)
        return
    ratio, target = f"{theirs / ours:.1f}× as fast", ""
    if within or ours > theirs:
        ratio = f"{ours / theirs:.2f}× its time"
    if faster:
        target = f"{faster}×: {'met' if theirs / ours >= faster else 'short'}"
    elif within:
        target = f"within {within}×: {'met' if ours / theirs <= within else 'short'}"
    cells = [work, peer, f"{ours:.3g}", f"{theirs:.3g}", ratio, target, notes]
    print(f"| {' | '.join(cells)} |", flush=True)
