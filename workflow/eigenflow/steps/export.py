"""Write every result table in the format that the user asked for."""

import shutil

from eigenflow.config import Settings
from eigenflow.store.export import export_table, guarded_text_findings
from eigenflow.store.store import Store


def run(settings: Settings, store: Store) -> None:
    table_format, guarded = settings.output.tables, []
    for name in store.table_names():
        path = store.public_file(f"{name}.{table_format}")
        if table_format == "parquet":
            shutil.copyfile(store.table_file(name), path)
        else:
            guarded += export_table(store.scan_table(name), path, table_format)
    store.write_findings(guarded_text_findings(guarded))
