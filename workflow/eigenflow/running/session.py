"""One run of the workflow, from the checks before any job to its outcome. The rules call this."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eigenflow.config import Settings
from eigenflow.errors import ExplainedError, InputError
from eigenflow.findings import Finding
from eigenflow.running.plan import Job, Plan
from eigenflow.stages import STAGES
from eigenflow.store.atomic import remove
from eigenflow.store.folder import OutputFolder, read_failure
from eigenflow.store.layout import SUMMARY, names_of
from eigenflow.store.publishing import is_published, read_manifest, refuse_clashes

DEFAULT_FOLDER = Path("results")


@dataclass(frozen=True)
class Outcome:
    """What a finished run gives back."""

    folder: Path
    summary: dict[str, Any]  # as in summary.json; after a short run, as far as it got
    ran: tuple[str, ...]  # the step of each job that had to run

    @property
    def findings(self) -> list[Finding]:
        return [Finding(**finding) for finding in self.summary.get("findings", [])]


class Session:
    threads = 16  # asked for by rules that pass over the rows; Snakemake cuts it to --cores

    def __init__(self, settings: Settings, until: str = STAGES[-1]) -> None:
        self.folder = OutputFolder(settings.output.folder or DEFAULT_FOLDER)
        self.plan = Plan(settings, self.folder, until)
        self.pending: list[Job] = []
        self.started: list[Job] = []  # in this process; Snakemake can be told to repeat jobs
        self.crashes: list[tuple[Job, Exception]] = []
        self.raises = False  # whether a stored failure of the main analysis fails its last job

    def begin(self) -> None:
        """Lock the folder, refuse what would lose a file, and see which jobs have to run."""
        plan = self.plan
        steps, variants = [job.step for job in plan.main], [each.name for each, _ in plan.variants]
        self.folder.lock()
        try:
            names = names_of(steps, plan.settings.output.tables, variants)
            refuse_clashes(self.folder, names, plan.input_files())
        except ExplainedError:
            self.folder.unlock()
            raise
        self._forget_failures()
        if not is_published(self.folder, plan.final.fingerprint):
            remove(plan.work(plan.final))
        self.folder.digests.save()
        if not self.finished:
            self.pending = [job for job in plan.needed() if not plan.work(job).exists()]

    @property
    def finished(self) -> bool:
        """Whether the last job has run, to publish the results or to store a failure."""
        return self.plan.work(self.plan.final).exists()

    def outcome(self) -> Outcome | None:
        """None unless the run is finished. Raise the main analysis's failure, if it has one."""
        if not self.finished:
            return None
        receipt = self.plan.work(self.plan.final)
        if failure := read_failure(receipt):
            self._forget_failures()
            # A folder that is passed on holds nothing of a run that its results do not show.
            if published := read_manifest(self.folder).jobs:
                self.folder.keep_only({(step, fingerprint) for step, fingerprint in published})
            raise failure
        self.folder.keep_only(self.plan.jobs)  # An unfinished run may have come in between.
        summary = json.loads((receipt / SUMMARY).read_bytes())
        ran = dict.fromkeys([*self.pending, *self.started])
        return Outcome(self.folder.root, summary, tuple(job.step for job in ran))

    def inputs(self, step: str) -> Callable[[Any], list[str]]:
        from snakemake.io import ancient  # Times mean nothing here, and copying shuffles them.

        def folders(wildcards: Any) -> list[str]:
            jobs = self.plan.prerequisites(self._job(step, wildcards.fingerprint))
            return [ancient(self.output(*job.key)) for job in jobs]

        return folders

    def output(self, step: str, fingerprint: str = "{fingerprint}") -> str:
        return self.folder.for_rules(self.folder.work(step, fingerprint))

    def log(self, step: str) -> str:
        return self.folder.for_rules(self.folder.log(step, "{fingerprint}"))

    @property
    def receipt(self) -> str:
        """What exists once the results are published."""
        return self.output(*self.plan.final.key)

    def run(self, step: str, wildcards: Any, threads: int) -> None:
        from eigenflow.running.jobs import run_job  # A run with nothing to do needs no NumPy.

        job = self._job(step, wildcards.fingerprint)
        self.started.append(job)
        try:
            run_job(self.plan, job, threads)
        except Exception as error:
            self.crashes.append((job, error))
            raise
        if self.raises and job is self.plan.final:
            self.outcome()

    def _job(self, step: str, fingerprint: str) -> Job:
        if (step, fingerprint) not in self.plan.jobs:
            raise InputError(
                "The data, the settings or the software differ from those that the run began with.",
                remedy="Run again. On a cluster, each node needs the same environment.",
            )
        return self.plan.jobs[step, fingerprint]

    def _forget_failures(self) -> None:
        # The cause may be gone next time, as with a file in the way or too little memory.
        # Variants inherit the main analysis's failures, so theirs go too, the last first.
        plan = self.plan
        if any(read_failure(plan.work(job)) for job in [*plan.main, plan.final]):
            for job in reversed(plan.jobs.values()):
                if read_failure(plan.work(job)):
                    remove(plan.work(job))
