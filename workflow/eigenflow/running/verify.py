"""`eigenflow verify`: run a stored study again, elsewhere, and compare it file by file."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from eigenflow.config_file import load_settings
from eigenflow.errors import CheckError, InputError
from eigenflow.findings import joined, named, quoted
from eigenflow.running.launch import run_workflow
from eigenflow.sources import source_files
from eigenflow.store.differences import difference
from eigenflow.store.digests import sha256
from eigenflow.store.layout import PROVENANCE, SETTINGS
from eigenflow.store.model import CHECKSUMS
from eigenflow.store.provenance import Provenance, Source, read_provenance

TOLERANCE = 1e-6  # What the factor model's optimisers settle to; PCA tables come far closer.


@dataclass(frozen=True)
class Verdict:
    file: str
    state: str  # identical, equal, redrawn or different
    detail: str = ""


@dataclass(frozen=True)
class Verification:
    verdicts: list[Verdict]
    changes: list[str]  # in the data and the software, since the run

    @property
    def different(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.state == "different"]


def verify(results: Path, data: Path | None = None, cores: int | None = None) -> Verification:
    """Nothing in `results` is changed, and no remembered hash is trusted."""
    results = results.resolve()
    stored = read_provenance(results)
    if not (results / SETTINGS).is_file():
        raise CheckError(f"{SETTINGS} is missing, so the run cannot be repeated.", str(results))
    located = {source.file: _locate(source, stored, results, data) for source in stored.data}
    changed = [
        Path(each.file).name for each in stored.data if sha256(located[each.file]) != each.sha256
    ]
    causes = (
        {"the data": f"The data differ from those of the run: {named(changed)}."} if changed else {}
    )
    if sha256(results / SETTINGS) != stored.files.get(SETTINGS):
        causes["the settings"] = f"{SETTINGS} was edited after the run."
    with tempfile.TemporaryDirectory(prefix="eigenflow-") as scratch:
        again = _mirror(Path(scratch).resolve(), results, located)
        try:
            settings = load_settings(again / SETTINGS, {"compute.scheduler": None}, again)
            (again / SETTINGS).unlink()
            run_workflow(settings, stored.until, cores)
        except InputError as error:
            reasons = " ".join(causes.values())
            raise CheckError(f"The run cannot be repeated: {error.cause}", remedy=reasons) from None
        fresh = read_provenance(again)
        if software := _software_changes(stored, fresh):
            causes["the software"] = f"The software differs: {joined(software)}."
        because = (
            f"explained by {' or '.join(causes)}"
            if causes
            else f"data and software are the same, so it and {PROVENANCE} may be edited"
        )
        verdicts = [
            _judge(name, results, stored, again, fresh, because)
            for name in sorted(stored.files.keys() | fresh.files.keys())
        ]
    if causes.keys() & {"the data", "the settings"}:  # Then a picture differs in more than looks.
        verdicts = [
            Verdict(own.file, "different", because) if own.state == "redrawn" else own
            for own in verdicts
        ]
    return Verification(verdicts, list(causes.values()))


def _locate(source: Source, stored: Provenance, results: Path, data: Path | None) -> Path:
    recorded = results / source.file
    candidates = [recorded]
    if data is not None:
        given = [] if data.is_dir() else source_files(data, "--data")
        main = [each for each in stored.data if each.setting == "data.path"]
        if main == [source] and len(given) == 1:
            return given[0].resolve()
        folder = given[0].parent if given else data
        as_before = os.path.relpath(recorded, (results / main[0].file).parent)
        elsewhere = [folder / as_before, folder / recorded.name]
        candidates = elsewhere if source in main else [*elsewhere, recorded]
    for candidate in candidates:
        if candidate.is_file():
            return candidate.resolve()
    expected = os.path.normpath(candidates[0])
    raise InputError(
        f"The run read {quoted(recorded.name)}, which is not at {quoted(expected)}.",
        place=source.setting,
        remedy="Say where the data are now with --data: the file, or the folder that holds it.",
    )


def _mirror(scratch: Path, results: Path, located: dict[str, Path]) -> Path:
    """Lay out links to the data so that every relative path in the settings holds as it did."""
    names = {PurePosixPath(os.path.normpath(name)): file for name, file in located.items()}
    if any(name.is_absolute() for name in names):
        raise InputError("This record names an absolute path, so eigenflow did not write it.")
    depth = max((name.parts.count("..") for name in names), default=0)
    again = scratch.joinpath(*["_again"] * (depth + 1))
    again.mkdir(parents=True)
    shutil.copyfile(results / SETTINGS, again / SETTINGS)
    for name, file in names.items():
        (again / name).parent.mkdir(parents=True, exist_ok=True)
        (again / name).symlink_to(file)
    return again


def _software_changes(stored: Provenance, fresh: Provenance) -> list[str]:
    then, now = (
        each.versions | {"BLAS": " ".join(each.blas.values()), "eigenflow's code": each.code[:8]}
        for each in (stored, fresh)
    )
    return [
        f"{name} was {then[name]} and is {now[name]}"
        for name in then
        if name in now and then[name] != now[name]
    ]


def _judge(
    name: str, results: Path, stored: Provenance, again: Path, fresh: Provenance, because: str
) -> Verdict:
    if name not in stored.files:
        return Verdict(name, "different", f"only the new run made it; {because}")
    if not (results / name).is_file():
        return Verdict(name, "different", "deleted after the run")
    if sha256(results / name) != stored.files[name]:
        return Verdict(name, "different", "edited after the run")
    if name == SETTINGS or stored.files[name] == fresh.files.get(name):
        return Verdict(name, "identical")
    if name not in fresh.files:
        return Verdict(name, "different", f"the new run did not make it; {because}")
    if Path(name).name == CHECKSUMS:
        return Verdict(name, "equal", "holds only hashes, of files that are compared themselves")
    found = difference(again / name, results / name)
    if found is None:
        return Verdict(name, "redrawn", "matches its recorded hash, but comes out otherwise here")
    if found <= TOLERANCE:
        return Verdict(name, "equal", f"within {found:.0e}; the tolerance is {TOLERANCE:.0e}")
    amount = f"by {found:.0e}" if found < 1e100 else "in its rows, columns or text"
    return Verdict(name, "different", f"{amount}; {because}")
