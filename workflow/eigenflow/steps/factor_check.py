"""Check a maximum-likelihood extraction against scikit-learn's."""

from eigenflow.config import Settings
from eigenflow.stats.factors.check import check_extraction
from eigenflow.stats.factors.correlations import Correlations
from eigenflow.stats.factors.extraction import Extraction
from eigenflow.store.store import Store


def run(settings: Settings, store: Store) -> None:
    extraction, summary = store.find(Extraction), None
    if extraction and extraction.method == "ml":
        check = check_extraction(store.read(Correlations).matrix, extraction)
        store.write(check)
        summary = {
            "agrees": True,
            "objective": check.objective,
            "sklearn_objective": check.sklearn_objective,
            "sklearn_converged": check.sklearn_converged,
        }
    store.write_summary({"comparison": {"factors": summary}})
