"""A whole run's report in headless Chromium, on a table whose every name is awkward."""

import shutil

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

from reports import AWKWARD
from studies import questionnaire, run

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
GROUP, NUMBER, TITLE = "<b>group</b> @x", "$dose$", "</title><i>{{ 1 }}</i>"
LEVELS = [*AWKWARD, "a name that goes on " * 4 + "and on", *(f"level {at}" for at in range(20))]
ROWS = 4 * len(LEVELS)
IDS = [f"{AWKWARD[row % len(AWKWARD)]} {row}" for row in range(ROWS)]

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="There is no chromium on the PATH.")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    table = questionnaire(ROWS).drop("group").with_columns(id=pl.Series(IDS))
    table.columns = ["id", *AWKWARD]
    annotations = {
        GROUP: [None, *(LEVELS * 4)[1:]],
        NUMBER: [None, *(at % 7 for at in range(1, ROWS))],
    }
    table.hstack(pl.DataFrame(annotations)).write_csv(folder / "data.csv")
    changes = {"title": TITLE, "data": {"supplementary": [NUMBER]}, "figures": {"color_by": GROUP}}
    return run(folder / "data.csv", folder / "out", changes).folder


@pytest.fixture(scope="module")
def browser(results):
    # Playwright's event loop would keep Snakemake from starting, so the run comes first.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def visit(browser, results):
    """Open the report. Whatever the test then does must cause no error and no request."""
    page, trouble, address = browser.new_page(), [], (results / "report.html").as_uri()
    page.set_default_timeout(20_000)
    page.on("console", lambda said: said.type in ("error", "warning") and trouble.append(said.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url != address and trouble.append(sent.url))

    def opened(width=1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(address)
        drawn(page)
        return page

    yield opened
    page.close()
    assert trouble == []


def drawn(page):
    page.wait_for_selector("#explorer-plot[aria-busy=false]")


def choose(page, name, **option):
    page.select_option(f"#explorer-{name}", **option)
    drawn(page)


def points(page):
    """Each plotted row's coordinates, and its place in the window."""
    page.locator("#explorer-plot").scroll_into_view_if_needed()
    found = page.evaluate(
        """() => {
        const view = Bokeh.index.roots.find((each) => each.frame), plot = view.model;
        const box = view.canvas_view.el.getBoundingClientRect(), frame = view.frame;
        return plot.renderers.flatMap(({ data_source: { data } }) => data.row.map((row, at) => [
            row, data.x[at], data.y[at],
            box.x + frame.x_scale.compute(data.x[at]), box.y + frame.y_scale.compute(data.y[at]),
        ])); }"""
    )
    return pl.DataFrame(found, ["row", "x", "y", "left", "top"], orient="row").sort("row")


def test_the_answers_fit_the_first_screen_and_names_appear_as_typed(visit):
    page = visit()

    box = page.locator("#overview").bounding_box()
    assert box["y"] + box["height"] < 800
    assert page.title() == page.inner_text("h1") == TITLE
    for name in AWKWARD:
        assert name in page.inner_text("#overview")
        assert name in page.locator("#factors th").all_inner_texts()
    links = page.eval_on_selector_all("a", "links => links.map((link) => link.hash)")
    assert all(page.locator(link).count() == 1 for link in links)
    assert "default-src 'none'" in page.get_attribute("meta[http-equiv]", "content")


def test_every_figure_is_shown_with_a_caption_and_alt_text(visit, results):
    figures = visit().eval_on_selector_all(
        ".picture",
        """(all) => all.map(({ children: [image, caption] }) =>
            [image.naturalWidth, image.alt.length, caption.lastChild.textContent.trim().length])""",
    )

    assert len(figures) == len(list(results.glob("figures/*.svg"))) > 0
    assert all(all(sizes) for sizes in figures)


def test_the_explorer_plots_the_chosen_axes_and_names_a_hovered_row(visit, results):
    page, scores = visit(), pl.read_csv(results / "pca/scores.csv")
    assert page.locator(".bk-label").all_inner_texts() == [*sorted(LEVELS), "no value"]

    choose(page, "x", index=2)
    choose(page, "y", index=0)

    shown = points(page)
    assert shown["x"].to_list() == pytest.approx(scores["PC3"].to_list(), rel=1e-4)
    assert shown["y"].to_list() == pytest.approx(scores["PC1"].to_list(), rel=1e-4)
    assert shown["left"].std() / shown["x"].std() == pytest.approx(
        shown["top"].std() / shown["y"].std(), rel=0.02
    )
    for colouring, row, value in [(GROUP, 27, LEVELS[0]), (NUMBER, 1, 1), (NUMBER, 0, "no value")]:
        choose(page, "colour", label=colouring)
        page.mouse.move(*points(page).select("left", "top").row(row))
        labels = page.locator(".hovered")
        labels.first.wait_for()
        assert f"{IDS[row]}\n{colouring}: {value}" in labels.all_inner_texts()


def test_nothing_sticks_out_on_a_phone_or_on_paper(visit):
    page = visit(width=360)
    right_edges = "(all) => Math.max(...all.map((each) => each.getBoundingClientRect().right))"

    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.eval_on_selector_all("img, select, .bk-label", right_edges) <= 360
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 670, "height": 800})  # A4, inside the margins
    assert page.eval_on_selector_all("img, table", right_edges) <= 670
    assert page.locator("#explorer").is_hidden()
