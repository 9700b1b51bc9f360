"""The manual matches the code, and what it shows runs as it stands."""

import os
import re
import runpy
import shutil
import subprocess
import sys

import pytest
import yaml

import eigenflow
from eigenflow.config_file import anchored, parse_yaml, validated
from eigenflow.figures.catalogue import NAMES
from eigenflow.store.layout import FIGURES
from studies import BIN
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language, pages=PAGES):
    def marks(page):
        return [pytest.mark.slow] if language != "yaml" and page.name != "README.md" else []

    found = [pytest.param(page, marks=marks(page)) for page in pages if blocks(page, language)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.stem)


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "config.yaml", tmp_path)
    return tmp_path


def succeeds(arguments, folder):
    path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(arguments, cwd=folder, env=os.environ | path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


# Commands that install something, or that need a cluster or the reader's own file, are `console`.
# Those of the tutorials run in end_to_end/test_examples.py.
@pages_with("sh", [page for page in PAGES if page.parent.name != "tutorials"])
def test_the_commands_run(page, clone):
    succeeds(["sh", "-ec", "\n".join(blocks(page, "sh"))], clone)


@pages_with("python")
def test_the_snippets_run(page, clone):
    succeeds([sys.executable, "-W", "error", "-c", "\n".join(blocks(page, "python"))], clone)


@pages_with("yaml")
def test_the_configs_are_valid(page):
    for text in blocks(page, "yaml"):
        content = anchored(parse_yaml(text, page.name), [ROOT])
        validated(content | {"data": {"path": "table.csv", **content.get("data", {})}})


def test_links_lead_somewhere():
    broken = [
        (page.name, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
        if not (page.parent / target).exists()
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page for page in PAGES[1:] if page.relative_to(ROOT).as_posix() not in readme] == []


def test_generated_pages_are_up_to_date():
    for path, content in runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]().items():
        assert path.read_text("utf-8") == content, "Run python docs/generate.py"


def test_every_figure_is_declared():
    assert list(FIGURES) == NAMES


def test_the_citation_has_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == eigenflow.__version__
