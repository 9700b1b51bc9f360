import numpy as np
import polars as pl
import pytest
import xlsxwriter

import eigenflow as ef
from eigenflow.config_file import load_settings
from eigenflow.errors import InputError
from eigenflow.running.session import Session
from eigenflow.running.variants import expand_sweep
from eigenflow.steps import load
from reports import Page
from studies import command, contents, questionnaire, read_json, run, write_study

QUICK = {"bootstrap.resamples": 0}


def swept(data, out, sweep, changes=None):
    outcome = run(data, out, QUICK | {"sweep": sweep} | (changes or {}), "factors")
    return outcome, pl.read_csv(out / "sweep" / "summary.csv")


def test_variants_share_work_and_follow_the_list(tmp_path):
    data, out = write_study(tmp_path, rows=400), tmp_path / "out"
    rotations = ["varimax", "promax", "geomin", "oblimin"]
    outcome, table = swept(data, out, {"factors.rotation": rotations})
    runs = [outcome.ran.count(step) for step in ("load", "decompose", "extraction", "factors")]
    assert runs == [1, 1, 1, 4]
    assert table["factors.rotation"].to_list() == rotations
    assert table["folder"][0] == "sweep/rotation=varimax"
    assert read_json(out / table["folder"][1] / "summary.json")["factors"]["rotation"] == "promax"
    assert table["factor_congruence"][3] == pytest.approx(1)
    assert table["factor_score_r"].min() > 0.98
    assert outcome.summary["sweep"]["stable"]
    assert "F1 and F2 hold in all 4 variants" in " ".join(outcome.summary["sweep"]["verdict"])

    outcome, table = swept(data, out, {"factors.rotation": ["varimax", "quartimax"]})
    assert outcome.ran == ("factors", "sweep", "export", "publish")
    assert table["factors.rotation"].to_list() == ["varimax", "quartimax"]
    assert not (out / "sweep" / "rotation=promax").exists()
    run(data, out, QUICK, "factors")
    assert not (out / "sweep").exists()


def test_a_variant_that_cannot_be_fitted_is_a_row_with_its_reason(tmp_path):
    data = write_study(tmp_path)
    outcome, table = swept(data, tmp_path / "out", {"factors.count": [9, 2, 0]})
    assert "factors.count" in table["status"][0]
    assert table["status"][1:].to_list() == ["ok", "ok"]
    assert table["factors"].to_list() == [None, 2, 0]
    assert "1 of 3 variants could not be fitted" in outcome.summary["sweep"]["verdict"][0]
    outcome, _ = swept(data, tmp_path / "out", {"factors.count": [9]})
    assert outcome.findings[-1].message.startswith("No variant of the sweep could be fitted")


def test_numbered_rows_of_another_sheet_are_not_paired(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "waves.xlsx") as book:
        for seed, name in enumerate(["may", "june"]):
            questionnaire(seed=seed).drop("id").write_excel(book, name)
    sweep = {"data.sheet": ["may", "june"]}
    _, table = swept(tmp_path / "waves.xlsx", tmp_path / "out", sweep, {"data.sheet": "may"})
    assert table["component_score_r"].to_list() == [pytest.approx(1), None]


def test_the_verdict_names_the_setting_that_changes_a_component(tmp_path):
    # In its own units q6 swamps the rest, so only standardising finds the first block's axis.
    questionnaire(400).with_columns(pl.col("q6") * 1000).write_csv(tmp_path / "data.csv")
    sweep = {"preprocess.scale": ["unit", "none"], "seed": [1, 2]}
    outcome, _ = swept(tmp_path / "data.csv", tmp_path / "out", sweep, {"pca.retain": 2})
    verdict = outcome.summary["sweep"]["verdict"]
    (changed,) = [sentence for sentence in verdict if "because" in sentence]
    assert "PC2" in changed
    assert changed.endswith("in 2 of 4 variants, because of preprocess.scale = none.")
    assert any(sentence.startswith("F1 and F2 hold") for sentence in verdict)
    assert not outcome.summary["sweep"]["stable"]


def test_another_table_shows_the_item_that_changes_factor(tmp_path):
    loadings = np.kron(np.diag([0.85, 0.75, 0.6]), np.ones((4, 1)))
    data = write_study(tmp_path / "wave1", rows=2000, loadings=loadings)
    loadings[7] = [0, 0, 0.7]
    other = write_study(tmp_path / "wave2", rows=2000, seed=1, loadings=loadings)
    outcome, table = swept(data, tmp_path / "out", {"data.path": [data, other]})
    assert table["data.path"].to_list() == ["wave1/data.csv", "wave2/data.csv"]
    assert table["items_moved"][1] == "q8"
    verdict = " ".join(outcome.summary["sweep"]["verdict"])
    assert "F1 holds in both" in verdict
    assert (
        "F2 and F3 change or are missing in 1 of 2 variants, because of data.path = wave2"
        in verdict
    )

    solutions = [ef.factor_analysis(pl.read_csv(p).drop("id", "group"), 3) for p in (data, other)]
    first, second = (solution.pattern[:, 0] for solution in solutions)
    tucker = first @ second / np.sqrt((first @ first) * (second @ second))
    assert table["congruence_F1"][1] == pytest.approx(tucker, abs=1e-6)


@pytest.mark.parametrize(
    ("sweep", "said"),
    [
        ({"seed": list(range(40)), "factors.count": list(range(26))}, "1,040"),
        ({"factors.rotaton": ["none"]}, "factors.rotation"),
        ({"factors.rotation": ["varimix"]}, "varimix"),
        ({"title": ["a", "b"]}, "cannot be swept"),
        ({"factors": {"count": [1, 2]}}, "dotted key, such as factors.count"),
        ({"seed": []}, "no value"),
    ],
)
def test_a_wrong_sweep_is_refused_before_any_job(tmp_path, sweep, said):
    with pytest.raises(InputError, match=said):
        run(write_study(tmp_path), tmp_path / "out", {"sweep": sweep})
    assert not (tmp_path / "out").exists()


def test_swept_files_are_named_alike_after_the_study_is_renamed(tmp_path):
    for study in (tmp_path / "study", tmp_path / "renamed"):
        paths = (study / "data.csv", tmp_path / "pilot" / "data.csv")
        settings = load_settings(paths[0], {"sweep.data.path": paths})
        shown = [each.shown["data.path"] for each in expand_sweep(settings, study / "results")]
        assert shown == ["data.csv", "../pilot/data.csv"]


def test_swept_values_are_recorded_alike_however_they_are_given(tmp_path):
    data = write_study(tmp_path)
    for seeds in (["1", "2"], [1, 2, 2], list(np.arange(1, 3))):
        settings = load_settings(data, {"sweep.seed": seeds}, tmp_path / "out")
        assert "sweep:\n  seed:\n  - 1\n  - 2\nc" in Session(settings).plan.settings_text


def test_a_whole_sweep_replaces_the_configs_and_one_key_adds_to_it(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("data: {path: data.csv}\nsweep: {seed: [1, 2]}")
    assert load_settings(config, {"sweep": {}}).sweep == {}
    assert list(load_settings(config, {"sweep.pca.retain": [1]}).sweep) == ["seed", "pca.retain"]


def test_variants_do_not_keep_a_failure_whose_cause_is_gone(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise InputError("There is too little memory.")

    data, sweep = write_study(tmp_path), {"factors.rotation": ["varimax"]}
    with monkeypatch.context() as patch:
        patch.setattr(load, "run", refuse)
        with pytest.raises(InputError, match="memory"):
            swept(data, tmp_path / "out", sweep)
    assert swept(data, tmp_path / "out", sweep)[1]["status"].to_list() == ["ok"]


def test_folder_names_are_safe_and_distinct_on_any_file_system(tmp_path):
    columns = [["../z"], ["A"], ["a"], ["{y}"], ["温度"], ["湿度"], ["x" * 300]]
    settings = load_settings(tmp_path / "data.csv", {"sweep.data.exclude_columns": columns})
    names = [variant.name for variant in expand_sweep(settings, tmp_path)]
    assert len({name.lower() for name in names}) == len(columns)
    for name in names:
        assert name.isascii()
        assert len(name) < 120
        assert not any(part in name for part in ("/", "..", "{", '"', " "))


@pytest.mark.parametrize("from_nothing", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_sweep_gives_the_same_files_through_a_cluster_executor(tmp_path, from_nothing):
    data, submit = write_study(tmp_path), tmp_path / "submit"
    submit.write_text(
        f'#!/bin/sh\necho "$1" >> {tmp_path}/submitted\nsh "$1" >/dev/null 2>&1 &\necho $!\n'
    )
    submit.chmod(0o755)
    changes = QUICK | {"sweep.factors.rotation": ["varimax", "oblimin"]}
    if not from_nothing:
        run(data, tmp_path / "cluster", QUICK, "factors")  # Each submitted job costs seconds.
    done = command(
        *("run", data, "--out", tmp_path / "cluster", "--until", "factors"),
        *(word for key, value in changes.items() for word in ("--set", f"{key}={value}")),
        *("--", "--executor", "cluster-generic", "--cluster-generic-submit-cmd", submit),
        *("--jobs", 4, "--seconds-between-status-checks", 1),
    )
    assert done.returncode == 0, done.stderr
    assert len((tmp_path / "submitted").read_text().splitlines()) >= (11 if from_nothing else 3)
    run(data, tmp_path / "local", changes, "factors")
    assert contents(tmp_path / "cluster") == contents(tmp_path / "local")


MODULE = """
import eigenflow

module study:
    snakefile: eigenflow.SNAKEFILE
    config: {"data": {"path": config["table"]}, "output": {"folder": "study"}, "until": "pca"}

use rule * from study as study_*

rule count:
    default_target: True
    input: rules.study_all.input
    output: "count.txt"
    shell: "wc -l < study/pca/scores.csv > {output}"
"""


def test_another_workflow_uses_ours_as_a_module(tmp_path):
    def snakemake(table):
        arguments = ["--cores", 1, "--force-use-threads", "--config", f"table={table}"]
        return command(*arguments, program="snakemake", cwd=tmp_path)

    (tmp_path / "Snakefile").write_text(MODULE)
    for rows in (50, 60):
        write_study(tmp_path, rows=rows)
        done = snakemake("data.csv")
        assert done.returncode == 0, done.stderr
        assert int((tmp_path / "count.txt").read_text()) == rows + 1
    (tmp_path / "flat.csv").write_text("volts,amps\n" + "3.3,1\n" * 9)
    done = snakemake("flat.csv")
    assert done.returncode != 0
    assert "volts" in done.stderr


@pytest.mark.slow
def test_the_report_marks_a_variant_that_lacks_a_component(tmp_path):
    run(
        write_study(tmp_path),
        tmp_path / "out",
        QUICK | {"pca.retain": 2, "sweep.pca.retain": [1, 2]},
    )

    page = Page((tmp_path / "out" / "report.html").read_bytes())

    assert page.parts["sweep"].count("1 missing") == 1
