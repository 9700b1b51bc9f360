"""The hard inputs, and R's PCA of the reference tables, through the whole workflow."""

import numpy as np
import polars as pl
import pytest

from eigenflow.errors import InputError
from studies import command, read_json, run
from support import SHARED, reference_data, reference_values, same_signs

pytestmark = pytest.mark.shared
CASES = sorted(path.parent.name for path in SHARED.glob("cases/*/expected.json"))


def table(out, name):
    return pl.read_csv(out / f"{name}.csv", schema_overrides={"id": pl.String})


def test_the_cases_are_there():
    assert CASES


@pytest.mark.parametrize("name", CASES)
def test_case(name, tmp_path):
    case, out = SHARED / "cases" / name, tmp_path / "out"
    expected = read_json(case / "expected.json")
    if expected.pop("exit") == 2:
        with pytest.raises(InputError) as caught:
            run(case / "config.yaml", out)
        assert [part for part in expected["message_has"] if part not in str(caught.value)] == []
        return
    run(case / "config.yaml", out)
    summary = read_json(out / "summary.json")
    for key, value in expected.items():
        if key in ("variables", "rows_used"):
            assert summary["data"][key] == value
        elif key in ("excluded", "supplementary"):
            assert set(value) <= set(summary["data"][key])
        elif key == "ids":
            assert table(out, "pca/scores")["id"][:3].to_list() == value
        elif key == "eigenvalues":
            np.testing.assert_allclose(table(out, "pca/eigenvalues")["eigenvalue"], value, 1e-8)
        elif key == "finding_has":
            said = " ".join(finding["message"] for finding in summary["findings"])
            assert [part for part in value if part not in said] == []
        elif key == "association":
            row = {label: value[label] for label in ("annotation", "component")}
            found = table(out, "pca/associations").filter(**row)["r2"].item()
            assert found == pytest.approx(value["r2"], abs=1e-8)
        elif key == "project":
            done = command("project", out, case / value["file"], "--out", tmp_path / "new.csv")
            assert done.returncode == 0, done.stderr
            found = table(tmp_path, "new")[:3, ["PC1", "PC2"]].to_numpy()
            scores = value["scores"]
            np.testing.assert_allclose(same_signs(found, scores), scores, rtol=0, atol=1e-8)
        else:
            assert key == "report_lacks"
            page = (out / "report.html").read_text(encoding="utf-8")
            assert [part for part in value if part in page] == []


@pytest.mark.parametrize("name", ["iris", "wine", "USArrests", "breast_cancer"])
@pytest.mark.parametrize(("scale", "key"), [("auto", "correlation"), ("none", "covariance")])
def test_the_workflow_gives_rs_pca(name, scale, key, tmp_path):
    run(
        reference_data(name),
        tmp_path,
        {"preprocess.scale": scale, "pca.components": "all"},
        "compare",
    )
    expected = reference_values(name)["pca"][key]
    eigenvalues = table(tmp_path, "pca/eigenvalues")
    np.testing.assert_allclose(eigenvalues["eigenvalue"], expected["eigenvalues"], 1e-9)
    np.testing.assert_allclose(eigenvalues["proportion"], expected["proportion"], 1e-9)
    spread = np.sqrt(expected["eigenvalues"])
    for part, unit in (("eigenvectors", np.ones_like(spread)), ("scores", spread)):
        values = np.array(expected[part]["values"])
        found = table(tmp_path, f"pca/{part}")[: len(values), 1 : values.shape[1] + 1].to_numpy()
        assert np.abs((same_signs(found, values) - values) / unit[: values.shape[1]]).max() < 1e-8
