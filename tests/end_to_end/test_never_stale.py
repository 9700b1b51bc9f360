import os
import shutil
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenflow import environment
from eigenflow.config_file import load_settings
from eigenflow.running.plan import Plan
from eigenflow.store.folder import OutputFolder
from studies import contents, run, write_study

LAST = {"export", "figures", "report", "publish"}


def fingerprints(data, changes=None):
    plan = Plan(load_settings(data, changes), OutputFolder(data.parent / "out"))
    return {job.step: job.fingerprint for job in plan.needed()}


def affected(before, after):
    return {step for step in after if after[step] != before.get(step)}


def test_a_changed_setting_reruns_just_what_follows_from_it(tmp_path):
    data, out = write_study(tmp_path), tmp_path / "out"
    run(data, out)
    written = (out / "pca" / "scores.csv").stat().st_mtime_ns

    assert run(data, out, {"title": "New"}).ran == ("report", "publish")
    assert "New" in (out / "report.html").read_text(encoding="utf-8")
    ran = set(run(data, out, {"title": "New", "factors.rotation": "varimax"}).ran)
    assert "factors" in ran
    assert not ran & {"load", "preprocess", "decompose", "pca", "compare", "extraction"}
    assert (out / "pca" / "scores.csv").stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("change", "first", "spared"),
    [
        ({"pca.retain": 3}, "retention", {"load", "decompose", "factors"}),
        ({"outliers.alpha": 0.05}, "outliers", {"pca", "compare", "factors"}),
        ({"preprocess.scale": "none"}, "preprocess", {"load"}),
        ({"factors.count": 1}, "extraction", {"pca", "correlations", "factor_retention"}),
        ({"output.tables": "parquet"}, "export", {"pca", "factors", "figures"}),
        ({"figures.color_by": None}, "figures", {"pca", "factors", "export"}),
    ],
)
def test_each_setting_reaches_its_own_steps(tmp_path, change, first, spared):
    data = write_study(tmp_path)
    changed = affected(fingerprints(data), fingerprints(data, change))
    assert {first, "publish"} <= changed
    assert not changed & spared


def test_two_settings_that_swap_their_values_are_noticed(tmp_path):
    data = write_study(tmp_path)
    one = fingerprints(data, {"data.exclude_columns": ["q1"], "data.supplementary": ["q2"]})
    other = fingerprints(data, {"data.exclude_columns": ["q2"], "data.supplementary": ["q1"]})
    assert affected(one, other) == set(one)


def test_a_path_counts_by_what_the_file_holds(tmp_path):
    one, same, other = (write_study(tmp_path / name, seed=name == "c") for name in "abc")
    assert affected(fingerprints(one), fingerprints(same)) == set()
    assert affected(fingerprints(one), fingerprints(other)) == set(fingerprints(one))


@pytest.mark.parametrize(
    ("file", "spared"), [("stats/signs.py", set()), ("report/__init__.py", {"pca", "figures"})]
)
def test_a_change_in_an_imported_module_is_noticed(tmp_path, monkeypatch, request, file, spared):
    def forget():
        environment.code_digest.cache_clear()
        environment._file_digests.cache_clear()

    data = write_study(tmp_path)
    before = fingerprints(data)
    copy = shutil.copytree(environment.PACKAGE, tmp_path / "package")
    (copy / file).write_text((copy / file).read_text() + "\n")
    monkeypatch.setattr(environment, "PACKAGE", copy)
    request.addfinalizer(forget)
    forget()
    changed = affected(before, fingerprints(data))
    assert "report" in changed
    assert ("pca" in changed) == (not spared)
    assert not changed & spared


def test_another_library_version_is_noticed(tmp_path, monkeypatch):
    data = write_study(tmp_path)
    before = fingerprints(data)
    monkeypatch.setitem(environment.versions(), "scipy", "0")
    assert affected(before, fingerprints(data)) == set(before)


@pytest.mark.parametrize("older_by", [0, 10**15])
def test_data_edited_with_its_size_kept_and_no_newer_time_is_noticed(tmp_path, older_by):
    data, out = write_study(tmp_path), tmp_path / "out"
    before = run(data, out, {"preprocess.scale": "none"}, "pca").summary["pca"]["total_variance"]
    status = data.stat()
    data.write_text(data.read_text().replace(",9.", ",1.", 1))
    os.utime(data, ns=(status.st_atime_ns, status.st_mtime_ns - older_by))
    assert data.stat().st_size == status.st_size
    after = run(data, out, {"preprocess.scale": "none"}, "pca").summary["pca"]["total_variance"]
    assert after > before + 0.3


def test_data_that_changes_during_the_run_is_not_filed_under_the_old_hash(tmp_path, monkeypatch):
    import eigenflow.steps.load  # noqa: F401

    data, step = write_study(tmp_path), sys.modules["eigenflow.steps.load"]
    load = step.run
    monkeypatch.setattr(step, "run", lambda *both: (write_study(tmp_path, seed=1), load(*both)))
    with pytest.raises(ValueError, match="changed while"):
        run(data, tmp_path / "out", until="load")
    assert not list((tmp_path / "out").glob(".eigenflow/work/load/*"))


@pytest.mark.parametrize("lost", ["pca/scores.csv", ".eigenflow", ".eigenflow/work/load"])
def test_what_is_deleted_is_made_again(tmp_path, lost):
    data, out = write_study(tmp_path), tmp_path / "out"
    run(data, out, until="pca")
    before = contents(out)
    assert not list(out.rglob(".snakemake")), "Snakemake's own records play no part."
    shutil.rmtree(out / lost) if (out / lost).is_dir() else (out / lost).unlink()
    run(data, out, {"pca.components": 3}, "pca")
    run(data, out, until="pca")
    assert contents(out) == before
    (out / "pca" / "scores.csv").unlink()
    assert run(data, out, until="pca").ran == ("publish",)
    assert contents(out) == before


CHANGES = {
    "seed": [0, 1],
    "data.exclude_columns": [[], ["q6"]],
    "preprocess.scale": ["unit", "none"],
    "pca.retain": ["auto", 3],
    "pca.components": [2, "all"],
    "factors.count": ["auto", 0, 1, 9],
    "factors.rotation": ["oblimin", "varimax"],
    "output.tables": ["csv", "parquet"],
    "table": [0, 1],
    "until": ["preprocess", "pca", "factors"],
}


@settings(max_examples=4)
@given(
    st.lists(
        st.fixed_dictionaries({k: st.sampled_from(v) for k, v in CHANGES.items()}),
        min_size=3,
        max_size=4,
    )
)
def test_any_history_leaves_the_same_folder_as_a_run_from_nothing(tmp_path_factory, history):
    folder = tmp_path_factory.mktemp("history")

    def attempt(state, out):
        changes = {"bootstrap.resamples": 20, **state}
        data, until = write_study(folder, seed=changes.pop("table")), changes.pop("until")
        try:
            return run(data, folder / out, changes, until)
        except ValueError:
            return None

    last = history.pop() | {"factors.count": "auto"}
    for state in history:
        attempt(state, "used")
    assert attempt(last, "used")
    assert attempt(last, "fresh")
    assert contents(folder / "used") == contents(folder / "fresh")
    work = [
        {path.name for path in folder.glob(f"{out}/.eigenflow/work/*/*")}
        for out in ("used", "fresh")
    ]
    planned = Plan(
        load_settings(folder / "used" / "settings.yaml"),
        OutputFolder(folder / "used"),
        last["until"],
    )
    assert work[1] <= work[0] <= {fingerprint for _, fingerprint in planned.jobs}
