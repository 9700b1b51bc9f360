"""Draw docs/performance.png from the rows of docs/performance.md that have a target ratio."""

import re

from harness import ROOT
from matplotlib.figure import Figure

from eigenflow.figures.palette import GROUP_COLOURS

ROW = r"^\| ([^|]+) \| ([^|]+) \|[^|]+\|[^|]+\| ([\d.]+)× as fast \| ([\d.]+)×: (met|short) \|"
OTHER_LAYOUTS = ("Fortran", "pandas", "polars")

if __name__ == "__main__":
    page = ROOT / "docs" / "performance.md"
    rows = re.findall(ROW, page.read_text(encoding="utf-8"), re.MULTILINE)
    rows = [row for row in reversed(rows) if not any(word in row[0] for word in OTHER_LAYOUTS)]
    figure = Figure((10, 0.25 * len(rows) + 1), layout="constrained")
    axes = figure.subplots()
    for state, colour in zip(("met", "short"), GROUP_COLOURS, strict=False):
        own = [(float(row[2]), at) for at, row in enumerate(rows) if row[4] == state]
        if own:
            axes.scatter(*zip(*own, strict=True), color=colour, label=f"Target {state}", zorder=3)
    targets = [float(row[3]) for row in rows]
    axes.scatter(targets, range(len(rows)), marker="|", s=120, color="black", label="Target")
    labels = [f"{work} · {peer}".replace("`", "") for work, peer, *_ in rows]
    axes.set_yticks(range(len(rows)), labels, fontsize=8)
    axes.set(xscale="log", xlim=(1, None), ylim=(-1, len(rows)), xlabel="Times as fast as the peer")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(axis="y", color="0.92")
    axes.legend(loc="upper right", fontsize=8)
    figure.savefig(page.with_suffix(".png"), dpi=110)
