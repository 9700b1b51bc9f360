import json
import shutil
from dataclasses import replace

import polars as pl
import pytest

from eigenflow.errors import InputError
from eigenflow.running.verify import verify
from eigenflow.store.differences import difference
from eigenflow.store.digests import sha256
from eigenflow.store.model import write_model
from studies import command, contents, questionnaire, read_json, run, write_study


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verify")
    questionnaire().select("id", site="group").write_csv(folder / "sheet.csv")
    run(write_study(folder), folder / "results", {"data.annotations": folder / "sheet.csv"}, "pca")
    return folder


@pytest.fixture
def results(original, tmp_path):
    """The study as someone else receives it: moved, and without its hidden folder."""
    skip = shutil.ignore_patterns(".eigenflow")
    return shutil.copytree(original, tmp_path / "sent", ignore=skip) / "results"


def states(verification):
    return {
        verdict.file: verdict for verdict in verification.verdicts if verdict.state != "identical"
    }


def forge(results, name, factor, **record):
    """Rescale a table's numbers and record its new hash, as another machine or a forger would."""
    table = pl.read_csv(results / name)
    table.with_columns(pl.selectors.float() * factor).write_csv(results / name)
    provenance = read_json(results / "provenance.json")
    provenance["files"][name] = sha256(results / name)
    for key, part in record.items():
        provenance[key] |= part
    (results / "provenance.json").write_text(json.dumps(provenance))


def test_a_whole_study_is_identical_and_left_as_it_was(tmp_path):
    run(write_study(tmp_path), tmp_path / "out", {"sweep.factors.rotation": ["varimax"]})
    before = contents(tmp_path, hidden=True)
    done = command("verify", tmp_path / "out")
    assert done.returncode == 0, done.stdout + done.stderr
    *files, last = done.stdout.splitlines()
    assert {line.split()[0] for line in files} == {"identical"}
    assert len(files) == len(contents(tmp_path / "out")) - 1
    assert last.startswith("Verified")
    assert contents(tmp_path, hidden=True) == before


@pytest.mark.parametrize("pointer", ["renamed.csv", "."])
def test_data_is_found_where_it_is_now(results, tmp_path, pointer):
    new = tmp_path / "elsewhere"
    new.mkdir()
    (results.parent / "data.csv").rename(new / ("data.csv" if pointer == "." else pointer))
    (results.parent / "sheet.csv").rename(new / "sheet.csv")
    with pytest.raises(InputError, match="--data"):
        verify(results)
    assert states(verify(results, new / pointer)) == {}


def test_an_edited_result_is_named_and_fails_the_command(results):
    (results / "pca" / "scores.csv").write_text("id,PC1\n")
    (results / "pca" / "loadings.csv").unlink()
    done = command("verify", results)
    assert done.returncode == 1
    assert "different  pca/scores.csv  (edited" in done.stdout
    assert "different  pca/loadings.csv  (deleted" in done.stdout
    assert "identical  pca/eigenvalues.csv" in done.stdout


def test_changed_data_explains_a_difference(results):
    write_study(results.parent, seed=1)
    verification = verify(results)
    assert "the data" in states(verification)["pca/scores.csv"].detail
    assert "'data.csv'" in verification.changes[0]


def test_rounding_is_equal_and_a_version_explains_more(results):
    forge(results, "pca/scores.csv", 1 + 1e-12)
    forge(results, "pca/loadings.csv", 1.001, versions={"numpy": "1.0"})
    verification = verify(results)
    found = states(verification)
    assert {name: verdict.state for name, verdict in found.items()} == {
        "pca/scores.csv": "equal",
        "pca/loadings.csv": "different",
    }
    assert "software" in found["pca/loadings.csv"].detail
    assert "numpy was 1.0" in verification.changes[0]


def test_a_model_that_differs_by_rounding_is_equal_with_its_checksums(tmp_path, monkeypatch):
    def rounded_otherwise(path, model):
        write_model(path, replace(model, pca=replace(model.pca, mean=model.pca.mean + 1e-12)))

    with monkeypatch.context() as patch:
        patch.setattr("eigenflow.steps.model.write_model", rounded_otherwise)
        run(write_study(tmp_path), tmp_path / "out", {"bootstrap.resamples": 0}, "factors")
    found = {name: each.state for name, each in states(verify(tmp_path / "out")).items()}
    assert found == {"model/checksums.json": "equal", "model/model.pca.mean.npy": "equal"}


def test_a_forged_hash_does_not_help(results):
    forge(results, "pca/eigenvalues.csv", 1.001)
    (verdict,) = verify(results).different
    assert (verdict.file, "edited" in verdict.detail) == ("pca/eigenvalues.csv", True)


@pytest.mark.parametrize(("text", "said"), [('{"format": 2}', "Upgrade"), ("{", "damaged")])
def test_an_unreadable_record_is_refused(results, text, said):
    (results / "provenance.json").write_text(text)
    with pytest.raises(InputError, match=said):
        verify(results)


def test_a_missing_font_is_no_difference_in_the_results(tmp_path):
    for name, codes in {"here": [], "there": ["letters_without_font"], "other": ["gaps"]}.items():
        (tmp_path / f"{name}.json").write_text(
            json.dumps({"findings": [{"code": c} for c in codes]})
        )

    assert difference(tmp_path / "here.json", tmp_path / "there.json") == 0
    assert difference(tmp_path / "here.json", tmp_path / "other.json") > 1
