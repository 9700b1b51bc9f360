"""Read the user's table and give each column its role."""

from eigenflow.config import Settings
from eigenflow.readers.limits import Memory
from eigenflow.readers.loading import load
from eigenflow.store.store import Store


def run(settings: Settings, store: Store) -> None:
    loaded = load(settings.data, Memory.of(settings.compute.memory))
    dataset = loaded.dataset
    store.write(dataset)
    described = {
        "rows": dataset.n or len(dataset.ids),
        "supplementary": dataset.annotations.columns,
        "excluded": dataset.excluded,
    }
    store.write_summary({"data": described})
    store.write_findings(loaded.findings)
    store.write_choices(loaded.choices)
