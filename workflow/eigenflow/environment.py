"""What results depend on besides data and settings: our code, the libraries, and BLAS."""

import hashlib
import platform
import re
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from eigenflow import __version__

PACKAGE = Path(__file__).parent


@cache
def versions() -> dict[str, str]:
    """Of eigenflow, Python, and each of our dependencies that is installed."""
    found = {"eigenflow": __version__, "python": platform.python_version()}
    for requirement in metadata.requires("eigenflow") or ():
        name = re.split(r"[^\w.-]", requirement)[0]
        with suppress(metadata.PackageNotFoundError):
            found.setdefault(name, metadata.version(name))
    return found


@cache
def code_digest(without: tuple[str, ...] = ()) -> str:
    """Hash the package's files, leaving out the subpackages that a step cannot import."""
    kept = [entry for entry in _file_digests() if entry[0].partition("/")[0] not in without]
    return hashlib.sha256(repr(kept).encode()).hexdigest()


def blas() -> dict[str, str]:
    """NumPy's BLAS, with the processor family that it chose its kernels for."""
    import numpy as np
    from threadpoolctl import threadpool_info

    build = np.show_config("dicts")["Build Dependencies"]["blas"]
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    return {
        "name": build["name"],
        "version": str(build.get("version")),
        "architecture": " ".join([platform.machine(), *sorted(kernels)]),
    }


@cache
def _file_digests() -> list[tuple[str, str]]:
    return [
        (path.relative_to(PACKAGE).as_posix(), hashlib.sha256(path.read_bytes()).hexdigest())
        for path in sorted(PACKAGE.rglob("*"))
        if path.suffix != ".pyc" and not path.name.startswith(".") and path.is_file()
    ]
