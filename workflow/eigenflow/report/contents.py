"""The order of the report: its first screen, its sections, and the workbook's tables."""

from collections.abc import Callable, Iterable
from dataclasses import asdict

import polars as pl

from eigenflow.report.blocks import Answer, Block, Section
from eigenflow.report.results import Results
from eigenflow.report.sections import (
    checks,
    components,
    data,
    explorer,
    factors,
    meaning,
    methods,
    outliers,
    sweep,
)

ANSWERS = (
    data.answer,
    components.answer,
    factors.answer,
    outliers.answer,
    sweep.answer,
    checks.answer,
    data.attention,
)
# A section's key, its title, its blocks, and the gallery's sections whose other figures end it.
SECTIONS: tuple[tuple[str, str, Callable[[Results], Iterable[Block]], tuple[str, ...]], ...] = (
    ("findings", "Warnings and notes", data.finding_blocks, ()),
    ("data", "Data", data.blocks, ()),
    ("components", "How many components", components.blocks, ("components",)),
    ("meaning", "What the components mean", meaning.blocks, ("variables", "annotations")),
    ("scores", "Scores", explorer.blocks, ("scores",)),
    ("outliers", "Outliers", outliers.blocks, ("outliers",)),
    ("reconstruction", "Reconstruction", components.reconstruction_blocks, ("reconstruction",)),
    ("factors", "Factor analysis", factors.blocks, ("factors",)),
    ("sweep", "Other settings", sweep.blocks, ()),
    ("checks", "Checks", checks.blocks, ("comparison",)),
    ("methods", "Methods", methods.blocks, ()),
)
FLAGGED_IN_WORKBOOK = 1_000


def title(results: Results) -> str:
    return results.settings.title or f"Analysis of {results.source}"


def answers(results: Results) -> list[Answer]:
    return [found for answer in ANSWERS if (found := answer(results))]


def sections(results: Results) -> list[Section]:
    """Those that have something to show."""
    found = []
    for key, heading, blocks, drawn in SECTIONS:
        content = list(blocks(results))
        names = (each.name for each in results.gallery if each.section in drawn)
        content += [picture for picture in results.pictures(*names) if picture not in content]
        if content:
            found.append(Section(key, heading, content))
    return found


def summary_tables(results: Results) -> dict[str, pl.DataFrame]:
    """The findings, the worst outliers, and each table that has not a row for every observation."""
    store, tables = results.store, {}
    if results.findings:
        tables["findings"] = pl.DataFrame(map(asdict, results.findings))
    for name in store.table_names():
        scan = store.scan_table(name)
        if name == "pca/outliers":
            tables["pca/furthest_outliers"] = outliers.furthest(results, FLAGGED_IN_WORKBOOK)
        elif scan.collect_schema().names()[0] != "id":
            tables[name] = scan.collect()
    return tables
