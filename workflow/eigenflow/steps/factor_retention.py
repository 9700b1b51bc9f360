"""Count the factors by each criterion."""

from eigenflow.config import Settings
from eigenflow.stats.factors.correlations import Correlations
from eigenflow.stats.factors.retention import retain_factors
from eigenflow.store.store import Store


def run(settings: Settings, store: Store) -> None:
    counts = {}
    if correlations := store.find(Correlations):
        retention = retain_factors(correlations, settings.seed)
        store.write(retention)
        counts = retention.counts
    store.write_summary({"retention": {"factors": counts}})
