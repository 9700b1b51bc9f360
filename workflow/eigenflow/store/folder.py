"""An output folder's hidden part: the lock, and each step's work under its fingerprint."""

import json
import os
from collections.abc import Collection
from pathlib import Path

from filelock import FileLock, Timeout

from eigenflow.errors import CheckError, ExplainedError, InputError
from eigenflow.findings import quoted
from eigenflow.store.atomic import remove
from eigenflow.store.digests import Digests
from eigenflow.store.layout import FAILURE, HIDDEN


class OutputFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.hidden = self.root / HIDDEN
        self.digests = Digests(self.hidden / "digests.json")
        self._lock = FileLock(self.hidden / "lock", blocking=False, thread_local=False)

    def lock(self) -> None:
        """Claim the folder. The system frees the lock when the process ends, however it ends."""
        try:
            self.hidden.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except Timeout:
            raise InputError(
                f"Another run is writing to {quoted(self.root)}.",
                remedy="Wait for it to finish, or choose another folder with --out.",
            ) from None
        except (FileExistsError, NotADirectoryError, PermissionError) as error:
            raise InputError(
                f"{quoted(self.root)} cannot be used as the output folder: {error.strerror}.",
                remedy="Choose another folder with --out.",
            ) from None

    def unlock(self) -> None:
        self._lock.release()

    def work(self, step: str, fingerprint: str) -> Path:
        return self.hidden / "work" / step / fingerprint

    def log(self, step: str, fingerprint: str) -> Path:
        return self.hidden / "logs" / step / fingerprint

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def for_rules(self, path: Path) -> str:
        """Name a path for Snakemake, which would take a brace in it for a wildcard."""
        relative = Path(os.path.relpath(path)).as_posix()
        if {"{", "}"} & set(os.path.relpath(self.hidden)):
            raise InputError(
                f"Snakemake cannot name files in {quoted(self.root)}, because of the brace.",
                place="output.folder",
                remedy="Choose another folder, or use `eigenflow run`, which can.",
            )
        return relative

    def keep_only(self, jobs: Collection[tuple[str, str]]) -> None:
        """Drop the work and the logs of all other (step, fingerprint) pairs, and any drafts."""
        for path in [*self.hidden.glob("work/*/*"), *self.hidden.glob("logs/*/*")]:
            if (path.parent.name, path.name) not in jobs:
                remove(path)
        for path in list(self.hidden.glob(".draft-*")):
            remove(path)


def write_failure(work: Path, error: ExplainedError) -> None:
    content = {"status": error.status, "parts": [error.cause, error.place, error.remedy]}
    (work / FAILURE).write_text(json.dumps(content), encoding="utf-8")


def read_failure(work: Path) -> ExplainedError | None:
    if not (work / FAILURE).exists():
        return None
    content = json.loads((work / FAILURE).read_bytes())
    return (InputError if content["status"] == InputError.status else CheckError)(*content["parts"])
