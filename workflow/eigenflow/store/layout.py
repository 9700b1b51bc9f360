"""The names inside the output folder."""

from collections.abc import Collection, Iterable

HIDDEN = ".eigenflow"

# Inside a step's work folder.
PUBLIC_TABLES = "tables"
PUBLIC_FILES = "files"
FAILURE = "failure.json"
SCRATCH = "scratch"  # only while the step runs

REPORT = "report.html"
WORKBOOK = "tables.xlsx"
MODEL_FILE = "model/model.json"
PROVENANCE = "provenance.json"
SETTINGS = "settings.yaml"
SUMMARY = "summary.json"
# These say that a folder is complete. They leave first and arrive last, in this order.
MARKERS = (REPORT, PROVENANCE, SUMMARY)

# Each table and figure is declared here, so that a clash shows before any job starts.
TABLES = {
    "pca/eigenvalues": "component, singular_value, eigenvalue, proportion, cumulative",
    "pca/eigenvectors": "variable, PC1, …: the axes, of unit length",
    "pca/loadings": "variable, PC1, …: eigenvector × √eigenvalue",
    "pca/scores": "id, PC1, …: in the input's row order",
    "pca/reconstruction": "variable, variance, retained, lost: of the centred, scaled columns",
    "pca/contributions": "variable, PC1, …: percent of each component",
    "pca/correlations": "variable, PC1, …: correlation with the scores",
    "pca/cos2": "variable, PC1, …: the share of the variable that each component carries",
    "pca/row_contributions": "id, PC1, …: percent of each component",
    "pca/row_cos2": "id, PC1, …: the share of the row that each component carries",
    "pca/outliers": "id, t2, t2_limit, q, q_limit, flagged, top_variable",
    "pca/associations": "annotation, component, r2, p, p_adjusted",
    "pca/confounding": "pairs of annotations that go together",
    "pca/eigenvalue_intervals": "component, eigenvalue, lower, upper",
    "pca/loading_intervals": "variable, component, loading, lower, upper",
    "pca/column_r2": "column, PC1, …: in a FAMD or an MCA, each whole column's R²",
    "pca/column_contributions": "column, PC1, …: the same as percent of each component",
    "pca/category_coordinates": "category, PC1, …: where each analysed level lies",
    "pca/category_cos2": "category, PC1, …",
    "pca/category_v_tests": "category, PC1, …",
    "pca/supplementary_correlations": "variable, PC1, …: numeric annotations",
    "pca/supplementary_cos2": "variable, PC1, …",
    "pca/supplementary_category_coordinates": "category, PC1, …: each group's mean score",
    "pca/supplementary_category_cos2": "category, PC1, …",
    "pca/supplementary_category_v_tests": "category, PC1, …",
    "factors/pattern": "variable, F1, …: the rotated loadings",
    "factors/structure": "variable, F1, …: correlation with the factors",
    "factors/variances": "variable, communality, uniqueness",
    "factors/correlations": "factor, F1, …",
    "factors/scores": "id, F1, …",
    "factors/reliability": "factor, items, reversed, alpha, omega, variance, determinacy",
    "factors/items": "variable, factor, reversed, alpha_if_dropped, kmo, smc",
    "factors/fit": "the fit of the chosen count and of its neighbours",
    "factors/intervals": "kind, variable, factor, estimate, lower, upper",
    "sweep/summary": "a row for each variant; see [sweeps.md](sweeps.md)",
}
FIGURES = (
    *("scree", "scores", "score_pairs", "biplot", "correlation_circle", "contributions"),
    *("loading_curves", "associations", "outliers", "reconstruction", "lost_variance"),
    *("comparison", "factor_retention", "factor_pattern", "path_diagram", "factor_variances"),
    "residual_correlations",
)
FIGURE_FORMATS = ("svg", "png")


def names_of(steps: Collection[str], table_format: str, variants: Iterable[str]) -> list[str]:
    """The files that a run of these steps may publish. A table's folder is named after a step."""
    names = [PROVENANCE, SETTINGS]
    names += [f"{name}.{table_format}" for name in TABLES if name.partition("/")[0] in steps]
    later = {
        "model": [MODEL_FILE],
        "sweep": [f"{variant_folder(name)}/{SUMMARY}" for name in variants],
        "figures": [f"figures/{name}.{kind}" for name in FIGURES for kind in FIGURE_FORMATS],
        "report": [REPORT, WORKBOOK, SUMMARY],
    }
    return names + [name for step in later if step in steps for name in later[step]]


def variant_folder(name: str) -> str:
    return f"sweep/{name}"
