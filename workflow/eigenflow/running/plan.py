"""The jobs that a set of settings calls for, each named by a hash of all that it depends on."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from eigenflow.config import Settings
from eigenflow.config_file import settings_yaml
from eigenflow.environment import code_digest, versions
from eigenflow.errors import InputError
from eigenflow.findings import quoted
from eigenflow.running.variants import Variant, expand_sweep
from eigenflow.sources import source_files
from eigenflow.stages import STAGES, STEPS, VARIANT_STEPS, ancestors
from eigenflow.store.folder import OutputFolder

INPUT_KEYS = ("data.path", "data.annotations")


@dataclass(frozen=True, eq=False)
class Job:
    step: str
    fingerprint: str
    settings: Settings
    upstream: tuple["Job", ...]  # every job that it follows, in the order of the chain

    @property
    def key(self) -> tuple[str, str]:
        return self.step, self.fingerprint


class Plan:
    """The main analysis is one chain of jobs. Each variant is another, and equal jobs are one."""

    def __init__(self, settings: Settings, folder: OutputFolder, until: str = STAGES[-1]) -> None:
        if until not in STAGES:
            raise InputError(
                f"There is no step {quoted(until)}.", "--until", f"It takes: {' | '.join(STAGES)}"
            )
        variants = expand_sweep(settings, folder.root)
        # With the swept values typed, settings.yaml is the same however they were given.
        swept = {
            key: list(dict.fromkeys(each.settings.value(key) for each in variants))
            for key in settings.sweep
        }
        settings = settings.model_copy(update={"sweep": swept})
        self.settings, self.folder = settings, folder
        self.stages = STAGES[: STAGES.index(until) + 1]
        self.jobs: dict[tuple[str, str], Job] = {}
        self.inputs: dict[Path, dict[Path, str]] = {}  # a path in the settings -> its files' hashes
        self.variants: list[tuple[Variant, list[Job]]] = [
            (variant, self._chain(variant.settings, VARIANT_STEPS)) for variant in variants
        ]
        steps = [step for step in STEPS if step != "sweep" or self.variants]
        # Work past `until` is planned too, so that a short run does not throw it away.
        self._chain(settings, steps)
        self.main = self._chain(settings, [s for s in steps if STEPS[s].stage in self.stages])
        self.settings_text = settings_yaml(settings, folder.root)
        self.final = self._job("publish", settings, tuple(self.main), self.settings_text)

    def work(self, job: Job) -> Path:
        return self.folder.work(*job.key)

    def prerequisites(self, job: Job) -> list[Job]:
        swept = (each for _, chain in self.variants for each in chain if job.step == "sweep")
        return list(dict.fromkeys([*job.upstream, *swept]))

    def needed(self) -> list[Job]:
        """Every job behind the published results, in an order in which they can run."""
        chains = (each for job in self.main for each in [*self.prerequisites(job), job])
        return [*dict.fromkeys(chains), self.final]

    def input_files(self) -> dict[Path, str]:
        return {file: digest for files in self.inputs.values() for file, digest in files.items()}

    def _chain(self, settings: Settings, steps: Iterable[str]) -> list[Job]:
        chain: dict[str, Job] = {}
        for step in steps:
            upstream = tuple(chain[earlier] for earlier in ancestors(step) if earlier in chain)
            read: Any = {key: self._plain(settings.value(key), key) for key in STEPS[step].reads}
            if step == "sweep":
                read = [(each.name, each.shown, _names(jobs)) for each, jobs in self.variants]
            chain[step] = self._job(step, settings, upstream, read)
        return list(chain.values())

    def _job(self, step: str, settings: Settings, upstream: tuple[Job, ...], read: Any) -> Job:
        # The import contracts keep drawing code out of the steps that come before it.
        unused = {"figures": ("report",), "report": (), "publish": ()}
        code = code_digest(without=unused.get(step, ("figures", "report")))
        basis = json.dumps([step, read, code, versions(), _names(upstream)], sort_keys=True)
        job = Job(step, hashlib.sha256(basis.encode()).hexdigest()[:20], settings, upstream)
        return self.jobs.setdefault(job.key, job)

    def _plain(self, value: Any, key: str) -> Any:
        """A setting as JSON. A file counts by its name and its bytes, wherever it lies."""
        if isinstance(value, BaseModel):
            names = type(value).model_fields
            return {name: self._plain(getattr(value, name), f"{key}.{name}") for name in names}
        if not isinstance(value, Path):
            return value
        if value not in self.inputs:
            self.inputs[value] = self.hashed(value, key)
        return [value.name, [(file.name, digest) for file, digest in self.inputs[value].items()]]

    def hashed(self, path: Path, key: str) -> dict[Path, str]:
        try:
            return {file: self.folder.digests.of(file) for file in source_files(path, key)}
        except OSError as error:
            cause = f"{quoted(error.filename)} cannot be read: {error.strerror}."
            raise InputError(cause, key) from None


def _names(jobs: Iterable[Job]) -> list[str]:
    return [job.fingerprint for job in jobs]
