"""Reports for tests: a quick way to write one, and ways to read it."""

from html.parser import HTMLParser

from eigenflow.config import Settings
from eigenflow.figures.gallery import Gallery
from eigenflow.stages import STEPS
from eigenflow.steps import report
from support import run_steps

AWKWARD = [
    "<script>alert(1)</script>",
    "$$a_b$$",
    "_x @{y} {y}",
    "../z  &amp;",
    "=1+1",
    '<r><t>"长度"</t></r>',
]
_ANALYSES = ("interpretation", "outliers", "pca_bootstrap", "compare", "factor_check")


def write_report(folder, data, data_settings=None, **sections):
    """Run everything but the figures, which are slow, and return a store that sees it all."""
    data_settings = data_settings or {}
    steps = (*_ANALYSES, "factor_scores", "factor_bootstrap")
    sections.setdefault("bootstrap", {"resamples": 20})
    store = run_steps(folder, data, *steps, data_settings=data_settings, **sections)
    store.write(Gallery(()))
    settings = Settings.model_validate({"data": {"path": "data.csv", **data_settings}, **sections})
    report.run(settings.only(STEPS["report"].reads), store)
    return store


class Page(HTMLParser):
    """The text of each part of a report that has an id, and the cells of each table row."""

    def __init__(self, html):
        super().__init__()
        self.parts, self.rows, self._part, self._cell = {}, [], None, None
        self.feed(html.decode())

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        if tag in ("dl", "section", "script", "nav"):
            self._part = attributes.get("id")
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self._cell = attributes["class"]

    def handle_data(self, data):
        if self._part:
            self.parts[self._part] = self.parts.get(self._part, "") + data
        if self._cell:
            self.rows[-1].append((data.strip(), self._cell))
            self._cell = None

    def handle_endtag(self, tag):
        self._cell = None
