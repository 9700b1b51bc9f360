"""The model that scores new rows, and the folder that holds it.

The folder mirrors these dataclasses field by field, nested ones included. So a change to any of
them is a new format: raise FORMAT, and keep reading the earlier ones.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from eigenflow.errors import InputError
from eigenflow.findings import named, quoted
from eigenflow.stats.components.distances import OutlierModel
from eigenflow.stats.components.pca import PCAFit
from eigenflow.stats.factors.scores import FactorScorer
from eigenflow.store.digests import sha256
from eigenflow.store.layout import MODEL_FILE
from eigenflow.store.records import read_record, write_record
from eigenflow.tables.recipe import Recipe

FORMAT = 1
CHECKSUMS = "checksums.json"


@dataclass(frozen=True)
class Reading:
    """The settings under `data` that say how a file is read, as the user gave them but for `id`."""

    variables_in: str
    id: str | None
    missing_codes: tuple[str, ...]
    sheet: str
    delimiter: str
    decimal: str
    encoding: str
    header_row: str | int | None


@dataclass(frozen=True, eq=False)
class Model:
    format: int
    reading: Reading
    recipe: Recipe  # reads only the columns that it needs, and can always fill a gap
    pca: PCAFit  # with the components that were written
    outliers: OutlierModel  # with the limits for new rows
    factors: FactorScorer | None
    numbered_columns: int  # the fitted file's width if it had no names for its columns, or 0


def write_model(path: Path, model: Model) -> None:
    """Write `model` to MODEL_FILE at `path`, alone in its folder."""
    write_record(path, model)
    checksums = {file.name: sha256(file) for file in sorted(path.parent.iterdir())}
    path.with_name(CHECKSUMS).write_text(json.dumps(checksums, indent=1) + "\n", encoding="utf-8")


def read_model(folder: Path) -> Model:
    """Read the model of an output folder, or a copy of its model folder."""
    own = folder / Path(MODEL_FILE).name
    path = folder / MODEL_FILE if (folder / MODEL_FILE).parent.is_dir() else own
    if path == own and not own.is_file():
        raise InputError(
            f"There is no model in {quoted(folder)}.",
            remedy="Name the output folder of a run that reached the factors step. A run on a "
            "correlation or covariance matrix stores no model, as it knows no means.",
        )
    try:
        _require_known_format(json.loads(path.read_bytes())["format"], path)
        checksums = json.loads(path.with_name(CHECKSUMS).read_bytes())
        files = [path.with_name(name) for name in sorted({path.name, *checksums})]
        changed = [f.name for f in files if not f.is_file() or sha256(f) != checksums[f.name]]
        if changed:
            raise _damaged(path, f"{named(changed)} changed or went missing")
        return read_record(path, Model)
    except InputError:
        raise
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise _damaged(path, f"{path.name} or {CHECKSUMS} cannot be read") from error


def _require_known_format(found: int, path: Path) -> None:
    if found > FORMAT:
        raise InputError(
            f"The model has format {found}, which is newer than the format {FORMAT} that this "
            "version of eigenflow reads.",
            place=str(path),
            remedy="Upgrade eigenflow, or run the analysis again with this version.",
        )


def _damaged(path: Path, how: str) -> InputError:
    return InputError(
        f"The model is damaged: {how}.",
        place=str(path.parent),
        remedy="Copy the whole folder again, or delete it and run the analysis again.",
    )
