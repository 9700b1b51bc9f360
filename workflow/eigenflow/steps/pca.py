"""Deliver the components: their axes, the rows' scores, and what reconstruction loses."""

import numpy as np
import polars as pl

from eigenflow.config import Settings
from eigenflow.findings import axis_names
from eigenflow.stats.components.fitted import variance_left
from eigenflow.stats.components.pca import PCAFit, tied_eigenvalue_findings
from eigenflow.stats.components.retention import Retention
from eigenflow.steps.decompose import decompose
from eigenflow.steps.shared import Scores, labelled, numbered, read_study, write_row_table
from eigenflow.store.store import Store


def run(settings: Settings, store: Store) -> None:
    study, fit = read_study(store), store.read(PCAFit)
    retained, asked = store.read(Retention).count, settings.pca.components
    wanted = len(fit.variables) if asked == "all" else max(asked, retained)
    if wanted > fit.n_components and variance_left(fit, fit.n_components):
        fit = decompose(study, None if asked == "all" else wanted, settings.seed)
    written = min(wanted, fit.n_components)
    # Plots show two components wherever the rank allows, however few are written.
    fit = fit.leading(max(written, 2))
    store.write(fit)
    if study.has_rows:
        scores = fit.scores_of(study.recipe.filled(study.table))
        store.write(Scores(scores))
        write_row_table(
            store, "pca/scores", study.ids, lambda own: numbered(own, "PC"), scores[:, :written]
        )
    for name, axes in {"eigenvectors": fit.eigenvectors, "loadings": fit.loadings}.items():
        store.write_table(
            f"pca/{name}", labelled("variable", fit.variables, axes[:, :written], "PC")
        )
    store.write_table("pca/eigenvalues", _eigenvalue_table(fit))
    store.write_table("pca/reconstruction", _reconstruction_table(fit, retained))
    store.write_findings(tied_eigenvalue_findings(fit))
    summary = {
        "solver": fit.solver,
        "retained": retained,
        "written": written,
        "total_variance": fit.total_variance,
        "retained_variance": float(fit.eigenvalues[:retained].sum()),
        "lost_variance": float(fit.eigenvalues[retained:].sum() + fit.unresolved_variance),
    }
    store.write_summary({"pca": summary})


def _eigenvalue_table(fit: PCAFit) -> pl.DataFrame:
    proportion = fit.eigenvalues / fit.total_variance
    return pl.DataFrame(
        {
            "component": axis_names("PC", len(proportion)),
            "singular_value": np.sqrt(fit.eigenvalues) * np.sqrt(fit.n - 1),
            "eigenvalue": fit.eigenvalues,
            "proportion": proportion,
            "cumulative": np.minimum(proportion.cumsum(), 1),
        }
    )


def _reconstruction_table(fit: PCAFit, count: int) -> pl.DataFrame:
    retained = fit.retained_variances(count)
    return pl.DataFrame(
        {
            "variable": list(fit.variables),
            "variance": fit.variances,
            "retained": retained,
            "lost": fit.variances - retained,
        }
    )
