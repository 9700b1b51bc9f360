"""`eigenflow.run`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eigenflow.config_file import load_settings
from eigenflow.running.launch import run_apart
from eigenflow.running.session import Outcome
from eigenflow.stages import STAGES


def run(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    until: str = STAGES[-1],
    cores: int | None = None,
) -> Outcome:
    """Run the whole workflow, as `eigenflow run` does, and return its folder and its summary.

    Args:
        source: a table, or a YAML config that names one.
        out: the output folder; by default `output.folder`, or else `results`.
        settings: changes by dotted key, such as {"factors.count": 3}.
        until: the last step to run.
        cores: how many to use; by default all.

    Raises:
        InputError: the data or the settings are wrong.
    """
    folder = None if out is None else Path(out)
    return run_apart(load_settings(Path(source).expanduser(), settings, folder), until, cores)
