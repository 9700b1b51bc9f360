"""Which files a path in the settings stands for."""

import glob
import re
from pathlib import Path

from eigenflow.errors import InputError
from eigenflow.findings import quoted


def source_files(path: Path, key: str = "data.path") -> list[Path]:
    """Return the file at `path`, or the parts that it matches, with part2 before part10.

    A 10x folder, or the matrix in one, gives its matrix, its barcodes and its features.
    """
    if tenx := _tenx_files(path):
        return tenx
    if path.is_file():
        return [path]
    if path.is_dir():
        raise InputError(
            f"{quoted(path)} is a folder, not a table.",
            place=key,
            remedy=f"Name a file, or its parts with a glob such as {quoted(path / '*.csv')}.",
        )
    # Folders that exist are taken as they are spelled, even with brackets in their names.
    root = next(parent for parent in path.absolute().parents if parent.is_dir())
    pattern = str(path.absolute().relative_to(root))
    matches = [root / name for name in glob.iglob(pattern, root_dir=root)]  # noqa: PTH207
    if parts := [match for match in matches if match.is_file()]:
        return sorted(parts, key=_natural_order)
    raise InputError(
        f"There is no file {quoted(path)}.",
        place=key,
        remedy="Check the path. In a config file it is relative to that file's folder.",
    )


def _tenx_files(path: Path) -> list[Path] | None:
    # Archives put the sample's name before each of the three.
    found = re.fullmatch(r"(.*)matrix\.mtx(\.gz)?", path.name)
    if not (path.is_dir() or (found and path.is_file())):
        return None
    folder, prefix = (path.parent, found[1]) if found else (path, "")

    def first_of(*names: str) -> list[Path]:
        files = (folder / f"{prefix}{name}{end}" for name in names for end in ("", ".gz"))
        return [file for file in files if file.is_file()][:1]

    matrix = [path] if found else first_of("matrix.mtx")
    files = matrix + first_of("barcodes.tsv") + first_of("features.tsv", "genes.tsv")
    if matrix and len(files) < 3 and (len(files) > 1 or not found):
        raise InputError(
            "A 10x matrix needs both barcodes.tsv and features.tsv (or genes.tsv) beside it.",
            place=str(folder),
            remedy="Copy the missing file there; it may be compressed (.gz).",
        )
    return files if len(files) == 3 else None


def _natural_order(path: Path) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)), str(path)
