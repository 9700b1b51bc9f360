"""Score each row on the factors."""

from eigenflow.config import Settings
from eigenflow.stats.factors.solution import FactorSolution
from eigenflow.steps.shared import numbered, read_study, write_row_table
from eigenflow.store.store import Store


def run(settings: Settings, store: Store) -> None:
    solution, study = store.find(FactorSolution), read_study(store)
    if solution and study.has_rows:
        scores = solution.scorer.scores_of(study.recipe.numeric(study.table))
        write_row_table(
            store,
            "factors/scores",
            study.ids,
            lambda own: numbered(own, "F").fill_nan(None),
            scores,
        )
