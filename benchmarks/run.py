"""Run the timings, each in a process of its own. Arguments choose among them."""

import subprocess
import sys
from pathlib import Path

TIMINGS = (
    *("solvers", "sparse_tables", "streaming", "large_run", "workflow", "loading", "gaps"),
    *("factors", "interpretation", "project", "scaling"),
)

if __name__ == "__main__":
    for name in sys.argv[1:] or TIMINGS:
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
