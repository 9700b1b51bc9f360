"""Whole runs for tests: a small study on disk, and ways to run it and to look at its folder."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl

from eigenflow.config_file import load_settings
from eigenflow.running.launch import run_workflow

BIN = Path(sys.executable).parent


def questionnaire(rows=120, seed=0, loadings=None):
    """Items q1, q2, ... on independent factors (two with three items each), and a group."""
    rng = np.random.default_rng(seed)
    loadings = np.kron(np.diag([0.85, 0.7]), np.ones((3, 1))) if loadings is None else loadings
    noise = rng.normal(size=(rows, len(loadings))) * np.sqrt(1 - np.square(loadings).sum(axis=1))
    values = rng.normal(size=(rows, loadings.shape[1])) @ loadings.T + noise + 10
    items = {f"q{at + 1}": column for at, column in enumerate(values.T.round(3))}
    groups = rng.choice(["a", "b"], rows).tolist()
    return pl.DataFrame({"id": [f"r{row}" for row in range(rows)], **items, "group": groups})


def write_study(folder, **options):
    folder.mkdir(parents=True, exist_ok=True)
    questionnaire(**options).write_csv(folder / "data.csv")
    return folder / "data.csv"


def run(source, out, changes=None, until="report", cores=1, arguments=()):
    """What `eigenflow run` does, in this process."""
    return run_workflow(load_settings(source, changes, out), until, cores, arguments)


def command(*arguments, program="eigenflow", **options):
    words = [BIN / program, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=False, **options)


def contents(folder, hidden=False):
    """A hash of each file, by name."""
    return {
        name: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.rglob("*")
        if path.is_file()
        for name in [path.relative_to(folder).as_posix()]
        if hidden or not name.startswith(".eigenflow/")
    }


def read_json(path):
    return json.loads(path.read_bytes())


def assert_whole_or_unfinished(folder):
    """A folder with a record holds exactly the recorded run. Without one, it has no summary."""
    found = contents(folder)
    if found.pop("provenance.json", None):
        recorded = read_json(folder / "provenance.json")["files"]
        assert found.items() <= recorded.items()
        assert recorded.keys() - found.keys() <= {"summary.json"}
    else:
        assert "summary.json" not in found
