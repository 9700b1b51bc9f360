"""Settle the count and the method, and extract the unrotated factors."""

from eigenflow.config import Settings
from eigenflow.errors import InputError
from eigenflow.stats.factors.correlations import Correlations, NoFactorAnalysis
from eigenflow.stats.factors.extraction import extract
from eigenflow.stats.factors.retention import FactorRetention
from eigenflow.store.store import Store


def run(settings: Settings, store: Store) -> None:
    count, method = settings.factors.count, settings.factors.method
    correlations = store.find(Correlations)
    if count == "auto":
        retention = store.find(FactorRetention)
        count = retention.count if retention else 0
        store.write_choices({"factors.count": count})
        if retention:
            store.write_findings([retention.finding()])
            if not count:
                store.write(NoFactorAnalysis(retention.reason))
    if not count:
        return
    if correlations is None:
        raise InputError(
            store.read(NoFactorAnalysis).reason,
            place="factors.count",
            remedy="The largest possible count is 0, which skips the factor analysis.",
        )
    extraction = extract(correlations, count, method, settings.seed)
    store.write(extraction)
    store.write_findings(extraction.findings)
    if method == "auto":
        store.write_choices({"factors.method": extraction.method})
