"""Write the report, the workbook and the headline numbers."""

from eigenflow.config import Settings
from eigenflow.report import contents
from eigenflow.report.page import render_page
from eigenflow.report.results import Results
from eigenflow.report.workbook import workbook
from eigenflow.steps.shared import Scores, read_study
from eigenflow.store.layout import REPORT, SUMMARY, WORKBOOK
from eigenflow.store.store import Store
from eigenflow.store.summary import summary_json


def run(settings: Settings, store: Store) -> None:
    study, stored = read_study(store), store.find(Scores)
    scores = None if stored is None else stored.values
    results = Results(
        settings, store, study.dataset.source, study.recipe, study.ids, study.annotations, scores
    )
    page = render_page(
        contents.title(results), contents.answers(results), contents.sections(results)
    )
    store.public_file(REPORT).write_bytes(page.encode())
    book = workbook(contents.summary_tables(results), settings.output.tables)
    store.public_file(WORKBOOK).write_bytes(book)
    store.public_file(SUMMARY).write_bytes(summary_json(results.summary))
