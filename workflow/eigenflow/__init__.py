"""eigenflow: from a table to a checked PCA, a factor analysis and a reproducible report."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eigenflow.api.diagnostics import bootstrap_pca as bootstrap_pca
    from eigenflow.api.diagnostics import count_components as count_components
    from eigenflow.api.diagnostics import interpret as interpret
    from eigenflow.api.diagnostics import outliers as outliers
    from eigenflow.api.factors import factor_analysis as factor_analysis
    from eigenflow.api.factors import parallel_analysis as parallel_analysis
    from eigenflow.api.factors import polychoric as polychoric
    from eigenflow.api.pca import pca as pca
    from eigenflow.api.plot import plot as plot
    from eigenflow.api.run import run as run
    from eigenflow.errors import InputError as InputError

__version__ = "0.1.0"

SNAKEFILE = str(Path(__file__).with_name("Snakefile"))

# Each name is imported on first use, so that the command and the workflow start at once.
_HOMES = {
    "InputError": "errors",
    "bootstrap_pca": "api.diagnostics",
    "count_components": "api.diagnostics",
    "factor_analysis": "api.factors",
    "interpret": "api.diagnostics",
    "outliers": "api.diagnostics",
    "parallel_analysis": "api.factors",
    "pca": "api.pca",
    "plot": "api.plot",
    "polychoric": "api.factors",
    "run": "api.run",
}

__all__ = ["SNAKEFILE", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'eigenflow' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"eigenflow.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
