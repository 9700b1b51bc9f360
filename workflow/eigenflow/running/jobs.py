"""Running one job, so that its folder appears whole or not at all."""

import json
import threading
import time
import traceback
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from eigenflow.environment import blas, code_digest, versions
from eigenflow.errors import CheckError, ExplainedError, InputError
from eigenflow.findings import quoted
from eigenflow.running.cluster import connected
from eigenflow.running.plan import INPUT_KEYS, Job, Plan
from eigenflow.running.variants import Variant
from eigenflow.scratch import spilling_to
from eigenflow.stages import STEPS
from eigenflow.store.atomic import replacing
from eigenflow.store.digests import sha256
from eigenflow.store.folder import read_failure, write_failure
from eigenflow.store.layout import PROVENANCE, SCRATCH, SETTINGS, SUMMARY
from eigenflow.store.provenance import FORMAT, Provenance, Source
from eigenflow.store.publishing import public_files, publish
from eigenflow.store.store import Spread, Store, Swept
from eigenflow.threads import in_parallel, using_cores

# Two threads that enter SciPy's circular imports at once can get a half-made module.
_importing = threading.Lock()


def run_job(plan: Plan, job: Job, threads: int) -> None:
    """A failure that can be explained is stored like a result, and later jobs pass it on.

    That lets a sweep's other variants finish, and spares the user Snakemake's page of text.
    """
    log, started = plan.folder.log(*job.key), time.perf_counter()
    log.parent.mkdir(parents=True, exist_ok=True)
    with replacing(plan.work(job)) as draft, connected(job.settings) as spread:
        draft.mkdir()
        try:
            failure = first_failure(plan, job.upstream) or _attempt(
                plan, job, draft, threads, spread
            )
        except Exception as error:
            log.write_text(traceback.format_exc(), encoding="utf-8")
            # A full disk or a lost worker is no fault of a variant, and must not be stored as one.
            if (
                job in (*plan.main, plan.final)
                or spread
                or isinstance(error, OSError | MemoryError)
            ):
                raise
            failure = CheckError(f"The {job.step} step failed: {error!r}")
        else:
            log.write_text(f"{time.perf_counter() - started:.3f} s\n", encoding="utf-8")
        if job.step == "load" or spread:  # Workers read the files again in each step.
            _refuse_changed_inputs(plan, job)
        if failure:
            write_failure(draft, failure)


def first_failure(plan: Plan, jobs: Iterable[Job]) -> ExplainedError | None:
    return next(filter(None, (read_failure(plan.work(job)) for job in jobs)), None)


def _attempt(
    plan: Plan, job: Job, draft: Path, threads: int, spread: Spread | None
) -> ExplainedError | None:
    variants = [_swept(plan, *each) for each in plan.variants] if job.step == "sweep" else []
    store = Store(draft, [plan.work(earlier) for earlier in job.upstream], variants, spread)
    try:
        if job is plan.final:
            _publish(plan, store, draft)
            return None
        # Imported first, because the limit reaches only the BLAS libraries that are loaded.
        with _importing:
            step = import_module(f"eigenflow.steps.{job.step}")
        with using_cores(threads), spilling_to(draft / SCRATCH):
            step.run(job.settings.only(STEPS[job.step].reads), store)
    except ExplainedError as error:
        return error
    return None


def _swept(plan: Plan, variant: Variant, chain: list[Job]) -> Swept:
    *upstream, last = map(plan.work, chain)
    ours, theirs = plan.settings.data, variant.settings.data
    same_file = (ours.path, ours.sheet) == (theirs.path, theirs.sheet)
    store = Store(last, upstream)
    return Swept(variant.name, variant.shown, same_file, store, first_failure(plan, chain))


def _refuse_changed_inputs(plan: Plan, job: Job) -> None:
    """What was read must be what was hashed, or new data would be filed under the old name."""
    for key in INPUT_KEYS:
        path = job.settings.value(key)
        if path is not None and plan.hashed(path, key) != plan.inputs[path]:
            cause = f"{quoted(path.name)} changed while it was being read."
            raise InputError(cause, key, "Run again once it has been saved.")


def _publish(plan: Plan, store: Store, draft: Path) -> None:
    (draft / SETTINGS).write_text(plan.settings_text, encoding="utf-8")
    paths = public_files(map(plan.work, plan.main)) | {SETTINGS: draft / SETTINGS}
    hashed = in_parallel(lambda path: (path, plan.folder.digests.of(path)), list(paths.values()))
    files = dict(sorted(zip(paths, hashed, strict=True)))
    keys = {plan.settings.value(key): key for key in reversed(INPUT_KEYS)}
    provenance = Provenance(
        format=FORMAT,
        until=plan.stages[-1],
        data=[
            Source(setting=keys.get(path, "sweep"), file=plan.folder.relative(file), sha256=digest)
            for path, digests in plan.inputs.items()
            for file, digest in digests.items()
        ],
        choices=store.choices(),
        versions=versions(),
        code=code_digest(),
        blas=blas(),
        files={name: digest for name, (_, digest) in files.items()},
    )
    (draft / PROVENANCE).write_text(provenance.model_dump_json(indent=2) + "\n", encoding="utf-8")
    files[PROVENANCE] = (draft / PROVENANCE, sha256(draft / PROVENANCE))
    # What the terminal says, also after a short run, and after one with nothing to do.
    (draft / SUMMARY).write_text(json.dumps(store.summary()), encoding="utf-8")
    main_first = dict.fromkeys([*(job.key for job in plan.main), *plan.jobs])
    publish(plan.folder, files, plan.final.fingerprint, main_first)
    plan.folder.keep_only({*plan.jobs, (plan.final.step, draft.name)})
    plan.folder.digests.save()
