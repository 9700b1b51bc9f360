"""What the terminal shows: progress, the outcome, and errors."""

import os
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.text import Text

from eigenflow import scratch
from eigenflow.errors import ExplainedError
from eigenflow.findings import counted
from eigenflow.progress import under_way
from eigenflow.running.session import Outcome, Session
from eigenflow.store.layout import REPORT

STYLES = {"note": "cyan", "warning": "yellow", "error": "bold red"}


def say(text: str, label: str = "", *, error: bool = False) -> None:
    """Print users' text as text: neither markup nor a control character in it takes effect."""
    printable = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)
    console = Console(stderr=error)
    printable = printable.encode(console.encoding, "backslashreplace").decode(console.encoding)
    heading = [(f"{label.capitalize()}: ", STYLES[label])] if label else []
    console.print(Text.assemble(*heading, printable), soft_wrap=True)


def show_error(error: ExplainedError) -> None:
    say(str(error), "error", error=True)


@contextmanager
def explaining_errors() -> Iterator[None]:
    """End the program with a few lines and the right status."""
    try:
        yield
    except (ExplainedError, OSError) as error:
        explained = error if isinstance(error, ExplainedError) else ExplainedError(str(error))
        show_error(explained)
        sys.exit(explained.status)


def stop_at_once_on_interrupt() -> None:
    """Every write is atomic, so Ctrl-C need not wait for the running job, as Snakemake would."""
    signals = {signal.SIGINT, signal.SIGTERM}

    def wait() -> None:
        received = signal.sigwait(signals)
        Console(file=sys.__stderr__).show_cursor()
        os.write(2, b"Interrupted. The same command finishes the run.\n")
        for own in scratch.in_use.copy():
            own.delete()
        os._exit(128 + received)

    # A handler would not do: polars puts its own in front, and the main thread may be asleep.
    if hasattr(signal, "sigwait"):
        signal.pthread_sigmask(signal.SIG_BLOCK, signals)
        threading.Thread(target=wait, daemon=True).start()


def show_outcome(outcome: Outcome | None) -> None:
    if outcome is None:
        say(
            "Snakemake did not run the last job, so nothing was published. To stop at a stage, use "
            "eigenflow run --until STAGE, or snakemake --config until=STAGE."
        )
        return
    steps = ", ".join(dict.fromkeys(outcome.ran))
    if "load" in outcome.ran:  # Everything follows from it.
        steps = "all steps"
    say(f"Ran: {steps}." if steps else "Nothing to do: the results are up to date.")
    for finding in sorted(outcome.findings, key=lambda finding: finding.level):
        say(finding.message, finding.level)
    for line in _headlines(outcome.summary):
        say(line)
    report = outcome.folder / REPORT
    label, path = ("Report", report) if report.exists() else ("Results", outcome.folder)
    say(f"{label}: {min(os.path.relpath(path), str(path), key=len)}")


def _headlines(summary: dict[str, Any]) -> Iterator[str]:
    if pca := summary.get("pca"):
        data, share = summary["data"], pca["retained_variance"] / pca["total_variance"]
        yield (
            f"PCA of {counted(data['rows_used'], 'row')} and "
            f"{counted(len(data['variables']), 'variable')}: "
            f"{counted(pca['retained'], 'component')} retained, with {share:.1%} of the variance."
        )
    if scope := summary.get("comparison", {}).get("scope"):
        yield "scikit-learn agrees" + ("." if scope == "full" else " on a subsample.")
    if factors := summary.get("factors"):
        choices = f"{factors['method']}, rotation {factors['rotation']}"
        yield f"Factor analysis: {counted(factors['count'], 'factor')} ({choices})."
    yield from summary.get("sweep", {}).get("verdict", [])


@contextmanager
def progress(session: Session) -> Iterator[None]:
    """Watch the work folders appear. Without a terminal, only a sweep reports, by tenths."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    plan, console, done = session.plan, Console(file=sys.stderr), threading.Event()
    columns = TextColumn("{task.description:<16}"), BarColumn(), MofNCompleteColumn()
    bar = Progress(
        *columns,
        console=console,
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not console.is_terminal,
    )

    def watch() -> None:
        waiting, total, told = session.pending, len(session.pending), -1
        task, rows = bar.add_task("", total=total), bar.add_task("  rows", visible=False)
        while waiting := [job for job in waiting if not plan.work(job).exists()]:
            finished = total - len(waiting)
            bar.update(rows, visible=False)
            for current in under_way[-1:]:
                bar.update(rows, total=current.rows, completed=current.done, visible=True)
            bar.update(task, completed=finished, description=waiting[0].step, refresh=True)
            if plan.variants and not console.is_terminal and 10 * finished // total > told:
                told = 10 * finished // total
                variants = counted(len(plan.variants), "variant")
                console.print(f"{variants}: {finished} of {total} jobs done", highlight=False)
            if done.wait(0.2):
                return

    watcher = threading.Thread(target=watch, daemon=True)
    with bar:
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
