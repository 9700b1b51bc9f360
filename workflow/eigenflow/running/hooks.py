"""What the Snakefile calls, to start a session and to end it."""

import sys
from pathlib import Path
from typing import Any

from eigenflow.config_file import anchored, read_config, validated
from eigenflow.errors import ExplainedError
from eigenflow.nested import merged
from eigenflow.running import terminal
from eigenflow.running.session import Session
from eigenflow.stages import STAGES

# `eigenflow run` has begun its session before Snakemake starts, and reports on it afterwards.
launched: list[Session] = []


def open_session(workflow: Any, config: dict[str, Any]) -> Session:
    if launched:
        return launched[0]
    as_module = not workflow.modifier.is_main_snakefile()
    with terminal.explaining_errors():
        content: dict[str, Any] = {}
        # The files are read again, for their folders and for their values as they were typed.
        for file in () if as_module else workflow.configfiles:
            content = merged(content, read_config(Path(file)))
        given = config if as_module else workflow.config_settings.config
        content = merged(content, anchored(given or {}, [Path()]))
        until = content.pop("until", STAGES[-1])
        session = Session(validated(content), until)
        session.raises = as_module  # The other workflow's rules must not go on without results.
        session.receipt  # noqa: B018 (An output folder that rules cannot name is refused here.)
        if workflow.is_main_process:
            session.begin()
    return session


def start(workflow: Any) -> None:
    # Snakemake has no option for this. Its limit spares clusters, and costs a local run a second.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None


def conclude(session: Session) -> None:
    if not launched:
        with terminal.explaining_errors():
            terminal.show_outcome(session.outcome())


def explain(session: Session) -> None:
    for _, error in () if launched else session.crashes:
        if isinstance(error, ExplainedError):
            terminal.show_error(error)
            sys.exit(error.status)
