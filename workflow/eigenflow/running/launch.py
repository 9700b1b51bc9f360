"""`eigenflow run`: the workflow through Snakemake, in this process and without its noise."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from pathlib import Path

from eigenflow import SNAKEFILE
from eigenflow.config import Settings
from eigenflow.config_file import settings_yaml
from eigenflow.errors import ExplainedError, InputError
from eigenflow.running import hooks, terminal
from eigenflow.running.session import Outcome, Session
from eigenflow.stages import STAGES
from eigenflow.store.atomic import remove

PROFILE = Path(SNAKEFILE).parent / "profiles" / "default"
REQUEST = "request.yaml"


def run_workflow(
    settings: Settings,
    until: str = STAGES[-1],
    cores: int | None = None,
    snakemake_arguments: Sequence[str] = (),
) -> Outcome | None:
    """Bring the output folder up to date. None means that Snakemake was told not to run."""
    session = Session(settings, until)
    session.begin()
    try:
        if session.pending or snakemake_arguments:
            _run_snakemake(session, cores or _available_cores(), snakemake_arguments)
        # Snakemake's logs name the host and the user's folders, so only a failure keeps them.
        for name in (REQUEST, ".snakemake"):
            remove(session.folder.hidden / name)
        return session.outcome()
    finally:
        session.folder.unlock()


def run_apart(settings: Settings, until: str, cores: int | None) -> Outcome:
    """The same in a process of its own, for a caller that goes on running.

    Snakemake changes the working directory, and cannot start inside a notebook's event loop.
    """
    # Unlike multiprocessing, loky does not run the caller's script again in the new process.
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(max_workers=1)
    try:
        outcome: Outcome = pool.submit(run_workflow, settings, until, cores).result()
    except ExplainedError as error:
        raise error from None
    finally:
        pool.shutdown(kill_workers=True)
    return outcome


def _run_snakemake(session: Session, cores: int, extra: Sequence[str]) -> None:
    from snakemake.cli import args_to_api, parse_args  # Slow, and not needed with nothing to do.

    said = io.StringIO()
    # Whoever passes arguments to Snakemake wants to hear from it.
    with (
        _request(session) as request,
        nullcontext() if extra else terminal.progress(session),
        nullcontext() if extra else redirect_stderr(said),
        nullcontext() if extra else redirect_stdout(said),
    ):
        arguments = {
            "--snakefile": SNAKEFILE,
            "--directory": request.parent,
            "--configfile": request,
            "--workflow-profile": PROFILE,
            "--cores": cores,
        }
        words = [str(word) for pair in arguments.items() for word in pair]
        parser, parsed = parse_args([*words, *(extra or ["--profile", "none"])])
        if parsed.config or list(map(Path, parsed.configfile)) != [request]:
            raise InputError(
                "Settings cannot be passed on to Snakemake with --config or --configfile.",
                remedy="Use --set KEY=VALUE, before the --.",
            )
        succeeded = args_to_api(parsed, parser)
    for job, error in session.crashes:
        if isinstance(error, ExplainedError):
            raise error
        raise ExplainedError(
            f"The {job.step} step failed: {type(error).__name__}: {error}",
            place=str(session.folder.log(*job.key)),
            remedy="Earlier results are as they were. Once the cause is gone, run the same again.",
        ) from error
    if not (succeeded and (extra or session.finished)):
        last_words = "\n".join(said.getvalue().splitlines()[-10:])
        raise ExplainedError("Snakemake could not finish the workflow.", remedy=last_words)


@contextmanager
def _request(session: Session) -> Iterator[Path]:
    """Hand the session to the Snakefile, and write it down for jobs in other processes."""
    hidden, directory = session.folder.hidden, Path.cwd()
    request = hidden / REQUEST
    text = settings_yaml(session.plan.settings, hidden, output_folder="..")
    request.write_text(f"until: {session.plan.stages[-1]}\n{text}", encoding="utf-8")
    if hooks.launched:
        raise InputError("Snakemake can run only one workflow at a time in a process.")
    hooks.launched.append(session)
    try:
        yield request
    finally:
        hooks.launched.clear()
        os.chdir(directory)


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
