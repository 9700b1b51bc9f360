"""Putting finished work under its public names, without touching a file that is not ours."""

import json
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from eigenflow.errors import InputError
from eigenflow.findings import named, quoted
from eigenflow.store.atomic import remove, write_atomically
from eigenflow.store.digests import sha256
from eigenflow.store.folder import OutputFolder
from eigenflow.store.layout import MARKERS, PROVENANCE, PUBLIC_FILES, SETTINGS
from eigenflow.store.provenance import read_provenance


@dataclass(frozen=True)
class Manifest:
    """What eigenflow wrote. While it publishes, a file may have its old hash or its new one."""

    files: dict[str, list[str]] = field(default_factory=dict)
    fingerprint: str | None = None  # of the run that is published whole
    jobs: list[list[str]] = field(default_factory=list)  # this run's work, a sweep's last


def read_manifest(folder: OutputFolder) -> Manifest:
    with suppress(OSError, ValueError, TypeError):
        return Manifest(**json.loads((folder.hidden / "manifest.json").read_bytes()))
    # Hidden folders get lost when results are copied, and provenance.json has the hashes too.
    with suppress(InputError):
        files = read_provenance(folder.root).files | {PROVENANCE: sha256(folder.root / PROVENANCE)}
        return Manifest({name: [digest] for name, digest in files.items()})
    return Manifest()


def is_published(folder: OutputFolder, fingerprint: str) -> bool:
    manifest = read_manifest(folder)
    present = all((folder.root / name).exists() for name in manifest.files)
    return present and manifest.fingerprint == fingerprint


def refuse_clashes(folder: OutputFolder, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    """Stop if publishing `names` would overwrite or delete something that cannot be made again."""
    ours = _own_files(folder)
    remedy = "Move or delete what is named, or choose another folder with --out."
    if used := [path for path in inputs if path.resolve() in map(folder.root.joinpath, ours)]:
        raise InputError(
            f"The input {quoted(used[0].name)} is one of the results that this run would replace.",
            str(folder.root),
            "Choose another folder with --out.",
        )
    present = [name for name in ours if os.path.lexists(folder.root / name)]
    if edited := [name for name in present if _digest(folder, name) not in ours[name]]:
        cause = f"Changed since eigenflow wrote it, and so not replaced: {named(edited)}."
        if SETTINGS in edited:
            remedy = f"To run an edited {SETTINGS}, give it another name, or add --out."
        raise InputError(cause, str(folder.root), remedy)
    foreign = {
        part.as_posix()
        for name in set(names) - set(ours)
        for part in (Path(name), *Path(name).parents[:-1])
        if os.path.lexists(path := folder.root / part)
        and (part == Path(name) or path.is_symlink() or not path.is_dir())
    }
    if foreign:
        cause = f"In the way, and not written by eigenflow: {named(sorted(foreign))}."
        raise InputError(cause, str(folder.root), remedy)


def public_files(work: Iterable[Path]) -> dict[str, Path]:
    """The files that these steps made for publishing, by public name."""
    return {
        path.relative_to(root).as_posix(): path
        for root in (folder / PUBLIC_FILES for folder in work)
        for path in sorted(root.rglob("*"))
        if path.is_file()
    }


def publish(
    folder: OutputFolder,
    files: Mapping[str, tuple[Path, str]],
    fingerprint: str,
    jobs: Iterable[tuple[str, str]],
) -> None:
    """Make the folder hold these files, each given with its hash, and no other result."""
    refuse_clashes(folder, files)
    old = _own_files(folder)
    staging = folder.hidden / "staging"
    remove(staging)
    # All that needs disk space happens first, so a full disk leaves the earlier results whole.
    changed = [name for name, (_, digest) in files.items() if _digest(folder, name) != digest]
    arriving = [name for name in changed if name not in MARKERS]
    arriving += [name for name in MARKERS if name in files]
    staging.mkdir()
    for number, name in enumerate(arriving):
        shutil.copy2(files[name][0], staging / str(number))
    new = {name: [digest] for name, (_, digest) in files.items()}
    either = {name: old.get(name, []) + new.get(name, []) for name in old | new}
    _write_manifest(folder, Manifest(either))

    leaving = [name for name in reversed(MARKERS) if name in old]
    for name in [*leaving, *(name for name in old if name not in new)]:
        (folder.root / name).unlink(missing_ok=True)
        for parent in Path(name).parents[:-1]:
            with suppress(OSError):
                (folder.root / parent).rmdir()
    for number, name in enumerate(arriving):
        (folder.root / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / str(number)).replace(folder.root / name)
    staging.rmdir()
    _write_manifest(folder, Manifest(new, fingerprint, [list(job) for job in jobs]))


def _own_files(folder: OutputFolder) -> dict[str, list[str]]:
    # A folder may come from someone else, so its manifest has no say outside it.
    return {
        name: digests
        for name, digests in read_manifest(folder).files.items()
        if (folder.root / name).parent.resolve().is_relative_to(folder.root)
    }


def _digest(folder: OutputFolder, name: str) -> str | None:
    path = folder.root / name
    return folder.digests.of(path) if path.is_file() and not path.is_symlink() else None


def _write_manifest(folder: OutputFolder, manifest: Manifest) -> None:
    write_atomically(folder.hidden / "manifest.json", json.dumps(asdict(manifest)))
