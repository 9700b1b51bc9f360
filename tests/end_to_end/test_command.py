import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import eigenflow as ef
from eigenflow.errors import CheckError
from eigenflow.stats.components.pca import PCAFit
from studies import command, contents, read_json, run, write_study
from support import ROOT

CONFIG = ROOT / "config.yaml"


@pytest.fixture(scope="module")
def iris(tmp_path_factory):
    out = tmp_path_factory.mktemp("iris") / "a {b} [c]"
    done = command("run", CONFIG, "--out", out, "--cores", 2)
    assert (done.returncode, done.stderr) == (0, "")
    return out


def test_the_iris_study_gives_the_known_figures(iris):
    eigenvalues = pl.read_csv(iris / "pca" / "eigenvalues.csv", glob=False)
    known = np.array([4.22824171, 0.24267075, 0.0782095, 0.02383509])
    np.testing.assert_allclose(eigenvalues["eigenvalue"], known, atol=5e-9, rtol=0)
    np.testing.assert_allclose(eigenvalues["cumulative"], known.cumsum() / known.sum(), rtol=1e-8)
    summary = read_json(iris / "summary.json")
    variances = [summary["pca"][f"{part}_variance"] for part in ("total", "retained", "lost")]
    assert variances == pytest.approx([4.57295704697987, 4.4709124539635, 0.10204459301637], 1e-12)
    assert (summary["comparison"]["agrees"], summary["comparison"]["scope"]) == (True, "full")
    assert summary["factors"]["heywood"] == ["petal_length"]


def test_a_second_run_has_nothing_to_do(iris):
    before = contents(iris)
    assert "Nothing to do" in command("run", CONFIG, "--out", iris).stdout
    assert contents(iris) == before


def test_snakemake_and_python_give_the_same_bytes_from_elsewhere_on_one_core(iris, tmp_path):
    other = iris.with_name("snakemake")
    arguments = ["-s", ROOT / "Snakefile", "--cores", 1, "--config", f"output={{folder: {other}}}"]
    done = command(*arguments, program="snakemake", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert contents(other) == contents(iris)

    outcome = ef.run(iris / "settings.yaml", iris.with_name("python"), cores=1)
    assert contents(outcome.folder) == contents(iris)
    assert outcome.summary["pca"] == read_json(iris / "summary.json")["pca"]


def test_no_file_holds_a_path_of_this_machine(iris):
    # Relative paths lead from the results to the data, and so may name the checkout.
    own = str(iris.parent).encode()
    assert [name for name in contents(iris, hidden=True) if own in (iris / name).read_bytes()] == []


def test_a_configfile_takes_nothing_from_the_iris_study(tmp_path):
    write_study(tmp_path / "study")
    (tmp_path / "study" / "own.yaml").write_text("data: {path: data.csv}\noutliers: {alpha: 1e-3}")
    done = command(
        *("-s", ROOT / "Snakefile", "--configfile", "study/own.yaml"),
        *("--config", "until=pca", "pca={components: 3}"),
        program="snakemake",
        cwd=tmp_path,
    )
    assert done.returncode == 0, done.stderr
    assert (
        read_json(tmp_path / "results" / "provenance.json")["choices"]["preprocess.scale"] == "unit"
    )
    assert pl.read_csv(tmp_path / "results" / "pca" / "scores.csv").width == 4
    assert not (tmp_path / "results" / "summary.json").exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["absent.csv"], "absent.csv"),
        (["absent.yaml"], "absent.yaml"),
        (["data.csv", "--set", "pca.retian=2"], "pca.retain"),
        (["data.csv", "--until", "end"], "figures"),
        (["data.csv", "flat.csv"], "flat.csv"),
        (["data.csv", "--out", "flat.csv"], "flat.csv"),
        (["data.csv", "--", "--config", "seed=1"], "--set"),
        (["flat.csv"], "volts"),
    ],
)
def test_wrong_input_ends_with_status_2_and_a_few_lines(tmp_path, arguments, said):
    write_study(tmp_path)
    (tmp_path / "flat.csv").write_text("volts,amps\n" + "3.3,1\n" * 9)
    done = command("run", *arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert said in done.stderr
    assert len(done.stderr.splitlines()) <= 4


def test_snakemake_too_ends_with_status_2(tmp_path):
    (tmp_path / "flat.csv").write_text("volts,amps\n" + "3.3,1\n" * 9)
    (tmp_path / "flat.yaml").write_text("data: {path: flat.csv}")
    done = command(
        "-s", ef.SNAKEFILE, "--configfile", "flat.yaml", program="snakemake", cwd=tmp_path
    )
    assert done.returncode == 2
    assert "volts" in done.stderr
    assert "Traceback" not in done.stderr


def test_python_gets_the_error_itself(tmp_path):
    with pytest.raises(ef.InputError, match=r"factors\.count"):
        ef.run(write_study(tmp_path), tmp_path / "out", {"factors.count": 5}, until="factors")


def test_a_disagreement_fails_the_run_and_publishes_nothing(tmp_path, monkeypatch):
    right = PCAFit.scores_of
    monkeypatch.setattr(PCAFit, "scores_of", lambda fit, table: right(fit, table) * 1.001)
    with pytest.raises(CheckError, match="scores") as caught:
        run(write_study(tmp_path), tmp_path / "out")
    assert caught.value.status == 1
    assert contents(tmp_path / "out") == {}


def test_importing_and_fitting_loads_no_heavy_library():
    code = (
        "import sys, eigenflow as ef; ef.pca([[1, 2], [2, 1], [4, 4]]); ef.factor_analysis;"
        "print({'snakemake', 'matplotlib', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_run_that_snakemake_cuts_short_says_so(tmp_path):
    done = command("run", write_study(tmp_path), "--out", tmp_path / "out", "--", "--until", "load")

    assert "nothing was published" in done.stdout
    assert not (tmp_path / "out" / "provenance.json").exists()
