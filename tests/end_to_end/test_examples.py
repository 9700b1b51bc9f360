"""The three studies: each tutorial's commands, and the conclusions that it draws."""

import re
import runpy
import shlex
import shutil

import polars as pl
import pytest
from typer.testing import CliRunner

from eigenflow.cli import app
from reports import Page
from studies import read_json
from support import ROOT

EXAMPLES = ROOT / "examples"


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Run a tutorial's commands as they are written, and return its text and its results."""
    monkeypatch.chdir(tmp_path)

    def followed(study):
        text = (ROOT / "docs" / "tutorials" / f"{study}.md").read_text(encoding="utf-8")
        assert (EXAMPLES / study / "config.yaml").read_text(encoding="utf-8") in text
        shutil.copytree(EXAMPLES / study, tmp_path / "examples" / study)
        for command in re.findall(r"^eigenflow (.*)", text, re.MULTILINE):
            result = CliRunner().invoke(app, shlex.split(command))
            assert result.exit_code == 0, result.output
        return text, tmp_path / "results" / study

    return followed


def first_screen(results):
    return Page((results / "report.html").read_bytes()).parts["overview"]


@pytest.mark.parametrize("study", ["questionnaire", "rnaseq", "laboratory"])
def test_the_script_makes_the_data(study, tmp_path):
    runpy.run_path(EXAMPLES / "make_data.py")[study](tmp_path)

    made = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert made == {path.name: path.read_bytes() for path in (EXAMPLES / study).glob("*.?sv")}


def test_the_questionnaire_has_five_reliable_scales_by_any_method(follow):
    text, results = follow("questionnaire")

    summary = read_json(results / "summary.json")
    assert set(summary["retention"]["factors"].values()) == {summary["factors"]["count"]} == {5}
    scales = pl.read_csv(results / "factors/reliability.csv")
    planted = {", ".join(f"Q{item}" for item in range(first, 26, 5)) for first in range(1, 6)}
    assert set(scales["items"]) == planted
    assert set(", ".join(scales["reversed"]).split(", ")) == {
        "Q3",
        "Q7",
        "Q11",
        "Q14",
        "Q20",
        "Q22",
    }
    for row in scales.select("factor", "items", "reversed", "alpha").rows():
        assert "| {} | {} | {} | {:.2f} |".format(*row) in text
    assert [summary["sweep"][key] for key in ("variants", "failed", "stable")] == [12, 0, True]
    assert "No item changes factor." in first_screen(results)
    assert "No warnings." in first_screen(results)
    page = Page((results / "report.html").read_bytes())
    assert sum(row[0][0] in ("pearson", "polychoric") for row in page.rows) == 12
    assert page.parts["sweep"].strip().endswith(summary["sweep"]["verdict"][-1])


def test_the_batch_drives_the_counts_more_than_the_treatment_and_one_sample_is_odd(follow):
    text, results = follow("rnaseq")

    for folder in (results, results.with_name("rnaseq-clean")):
        followed = pl.read_csv(folder / "pca/associations.csv").filter(pl.col("r2") > 0.99)
        assert followed.select("component", "annotation").rows() == [
            ("PC1", "batch"),
            ("PC2", "treatment"),
        ]
    for name, share in pl.read_csv(results / "pca/eigenvalues.csv")["component", "proportion"][
        :2
    ].rows():
        assert f"| {name} | {share:.1%} |" in text
    (odd,) = pl.read_csv(results / "pca/outliers.csv").filter("flagged").rows(named=True)
    assert odd["id"] == "S17"
    assert odd["t2"] < odd["t2_limit"]
    assert odd["q"] > 3 * odd["q_limit"]
    upper = pl.read_csv(results / "pca/eigenvalue_intervals.csv")["upper"]
    assert upper.max() == upper[0]  # PC3 is S17's alone, and a resample may lack it.
    scores = pl.read_csv(results / "pca/scores.csv")
    assert scores["id"][scores["PC3"].abs().arg_max()] == "S17"
    assert re.search(
        r"2 components .*PC1 .*'batch'.*PC2 .*'treatment'.*'S17'", first_screen(results), re.DOTALL
    )


def test_the_laboratory_model_names_the_measurement_that_is_off(follow):
    text, results = follow("laboratory")

    assert "2 components are retained, with 94.4% of the variance." in first_screen(results)
    assert "No observation is flagged." in first_screen(results)
    screened = pl.read_csv(results.with_name("screened.csv"))
    (odd,) = (
        screened.filter("flagged")
        .select("id", "t2", "t2_limit", "q", "q_limit", "top_variable")
        .rows()
    )
    assert (len(screened), odd[0], odd[-1]) == (10, "B-127", "Viskosität")
    assert "| {} | {:.2f} | {:.2f} | {:.2f} | {:.2f} | true | {} |".format(*odd) in text
    german = {"separator": ";", "decimal_comma": True, "encoding": "cp1252", "skip_lines": 2}
    good, new = (
        pl.read_csv(EXAMPLES / "laboratory" / f"{name}.csv", **german)
        for name in ("gute_chargen", "neue_woche")
    )
    batch = new.filter(Charge="B-127")
    assert all(each.min() < batch[each.name].item() < each.max() for each in good[:, 3:])
