"""provenance.json: what a folder of results was made from, and a hash of each file in it."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from eigenflow.errors import InputError
from eigenflow.findings import quoted
from eigenflow.store.layout import PROVENANCE

FORMAT = 1


class Source(BaseModel):
    setting: str  # data.path, data.annotations, or sweep for a file that only variants read
    file: str  # relative to the output folder
    sha256: str


class _Versioned(BaseModel):
    format: int


class Provenance(_Versioned):
    until: str
    data: list[Source]
    choices: dict[str, Any]  # what each `auto` came to, by dotted key
    versions: dict[str, str]
    code: str  # a hash of the package's files
    blas: dict[str, str]
    files: dict[str, str]  # each other published file's SHA-256


def read_provenance(folder: Path) -> Provenance:
    path = folder / PROVENANCE
    if not path.is_file():
        raise InputError(
            f"{quoted(folder)} holds no finished run: it has no {PROVENANCE}.",
            remedy="Name the output folder of a run, or run it again to finish it.",
        )
    try:
        if (found := _Versioned.model_validate_json(path.read_bytes()).format) > FORMAT:
            raise InputError(
                f"This record has format {found}, and this eigenflow reads up to format {FORMAT}.",
                place=str(path),
                remedy="Upgrade eigenflow.",
            )
        return Provenance.model_validate_json(path.read_bytes())
    except ValidationError:
        raise InputError("This record is damaged, or is not eigenflow's.", str(path)) from None
