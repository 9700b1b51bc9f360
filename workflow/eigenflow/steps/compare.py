"""Check the delivered PCA against scikit-learn's. A disagreement fails the run."""

from eigenflow.config import Settings
from eigenflow.errors import CheckError
from eigenflow.findings import Finding, counted
from eigenflow.stats.components.agreement import Comparison
from eigenflow.stats.components.comparison import compare_pca, compare_pca_of_matrix
from eigenflow.stats.components.pca import PCAFit
from eigenflow.steps.shared import Scores, read_study
from eigenflow.store.store import Store


def run(settings: Settings, store: Store) -> None:
    study, fit = read_study(store), store.read(PCAFit)
    if study.matrix is not None:
        comparison = compare_pca_of_matrix(study.matrix, fit)
    else:
        prepared = study.recipe.prepared(study.table)
        comparison = compare_pca(prepared, fit, store.read(Scores).values, settings.seed)
    if comparison.failed:
        raise _disagreement(comparison, fit)
    store.write(comparison)
    differences = {name: each.found for name, each in comparison.differences.items()}
    summary = {"agrees": True, "scope": comparison.scope, "peer": comparison.peer}
    store.write_summary({"comparison": summary | differences})
    if comparison.scope == "subsample":
        store.write_findings([_subsample_finding(comparison, fit)])


def _disagreement(comparison: Comparison, fit: PCAFit) -> CheckError:
    details = "; ".join(
        f"{name.replace('_', ' ')} by {each.found:.1e} at PC{each.component + 1} "
        f"(allowed: {each.allowed:.1e})"
        for name, each in comparison.failed.items()
    )
    return CheckError(
        f"The PCA disagrees with scikit-learn's {comparison.peer}: {details}.",
        place=f"the compare step, after the solver {fit.solver}",
        remedy="No result was published. This is a fault in eigenflow or in the BLAS library: "
        "please report it.",
    )


def _subsample_finding(comparison: Comparison, fit: PCAFit) -> Finding:
    rows, columns = comparison.shape
    message = (
        f"The table is large, so eigenflow and scikit-learn were compared on a sample of "
        f"{counted(rows, 'row')} and {counted(columns, 'variable')}, and the delivered axes were "
        f"checked on all {fit.n:,} rows by the residual ‖Cv − λv‖."
    )
    return Finding("compared_on_subsample", "note", message)
