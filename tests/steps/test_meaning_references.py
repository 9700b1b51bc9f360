"""FactoMineR's values and the awkward tables with annotations."""

import json

import numpy as np
import polars as pl
import pytest
import yaml

from eigenflow.stats.components.pca import PCAFit
from support import SHARED, reference_data, reference_values, run_steps

pytestmark = pytest.mark.shared


class Comparison:
    def __init__(self, folder, name, key, **data_settings):
        self.expected = reference_values(name)[key]
        self.store = run_steps(
            folder,
            reference_data(name),
            "interpretation",
            data_settings={"id": "id", **data_settings},
            preprocess={"missing": "drop"},
        )
        self.fit = self.store.read(PCAFit)
        self.stretch = np.sqrt(self.fit.n / (self.fit.n - 1))
        scores, coordinates = self.pair("ind.coord", self.table("scores"))
        self.signs = np.sign((scores * coordinates).sum(axis=0))
        assert self.fit.eigenvalues == pytest.approx(self.expected["eigenvalues"], abs=1e-8)
        self.check("ind.coord", "scores", self.signs * self.stretch)
        self.check("ind.cos2", "row_cos2")
        self.check("ind.contrib", "row_contributions")

    def table(self, name):
        return self.store.scan_table(f"pca/{name}").collect()

    def pair(self, key, table):
        part, field = key.split(".")
        expected = self.expected[part][field]
        rows = {row[0]: row[1 : 1 + len(expected["cols"])] for row in table.iter_rows()}
        return np.array([rows[name] for name in expected["rows"]]), np.array(expected["values"])

    def check(self, key, table, factor=1):
        found, expected = self.pair(key, self.table(table) if isinstance(table, str) else table)
        assert found * factor == pytest.approx(expected, abs=1e-8), key

    def check_pca(self):
        self.check("var.cor", "correlations", self.signs)
        self.check("var.cos2", "cos2")
        self.check("var.contrib", "contributions")
        if "quanti_sup" in self.expected:
            self.check("quanti_sup.coord", "supplementary_correlations", self.signs)
            self.check("quanti_sup.cos2", "supplementary_cos2")
        if "quali_sup" in self.expected:
            prefix = "supplementary_category_"
            self.check("quali_sup.coord", f"{prefix}coordinates", self.signs * self.stretch)
            self.check("quali_sup.cos2", f"{prefix}cos2")
            self.check("quali_sup.v_test", f"{prefix}v_tests", self.signs)
            r2 = self.table("associations").pivot("component", index="annotation", values="r2")
            self.check("quali_sup.eta2", r2)


def roles(name, without=None):
    given = reference_values(name)["input"]
    supplementary = given["numeric_sup"] + given["category_sup"]
    return {
        "variables": given["active"],
        "supplementary": [column for column in supplementary if column != without],
        "categorical": given["category_sup"],
    }


@pytest.mark.parametrize(
    "name",
    ["iris", "wine", "breast_cancer", "USArrests", "decathlon", "bfi", "airquality", "wine_loire"],
)
def test_a_pca_reads_as_in_factominer(tmp_path, name):
    Comparison(tmp_path, name, "factominer_pca", **roles(name)).check_pca()


def test_a_weighted_pca_reads_as_in_factominer(tmp_path):
    settings = {**roles("decathlon", without="Rank"), "weights": "Rank"}
    Comparison(tmp_path, "decathlon", "factominer_pca_weighted", **settings).check_pca()


def test_a_mixed_table_reads_as_in_famd(tmp_path):
    columns = reference_values("wine_loire")["famd"]["columns"]
    famd = Comparison(tmp_path, "wine_loire", "famd", variables=columns)
    famd.check("var.coord", "column_r2")
    famd.check("var.contrib", "column_contributions")
    famd.check("quanti_var.coord", "correlations", famd.signs)
    famd.check("quanti_var.cos2", "cos2")
    famd.check("quanti_var.contrib", "contributions")
    famd.check("quali_var.coord", "category_coordinates", famd.signs * famd.stretch)
    famd.check("quali_var.cos2", "category_cos2")
    famd.check("quali_var.contrib", "contributions")
    famd.check("quali_var.v_test", "category_v_tests", famd.signs)


def test_categories_read_as_in_mca(tmp_path):
    mca = Comparison(tmp_path, "tea", "mca")
    # FactoMineR's MCA draws a level at its rows' mean over the root of the eigenvalue.
    dilation = mca.stretch / np.sqrt(mca.fit.eigenvalues[:5])
    mca.check("var.coord", "category_coordinates", mca.signs * dilation)
    mca.check("var.cos2", "category_cos2")
    mca.check("var.contrib", "contributions")
    mca.check("var.v_test", "category_v_tests", mca.signs)
    mca.check("var.eta2", "column_r2")


@pytest.mark.parametrize(
    "name", ["batch_code", "label_in_middle", "leading_zero_ids", "tied_eigenvalues", "few_rows"]
)
def test_awkward_tables(tmp_path, name):
    folder = SHARED / "cases" / name
    expected = json.loads((folder / "expected.json").read_bytes())
    data = yaml.safe_load((folder / "config.yaml").read_bytes())["data"]
    if "annotations" in data:
        data["annotations"] = folder / data["annotations"]
    steps = ("interpretation", "outliers", "pca_bootstrap")

    store = run_steps(tmp_path, folder / data.pop("path"), *steps, data_settings=data)

    assert store.read(PCAFit).eigenvalues == pytest.approx(expected["eigenvalues"], rel=1e-8)
    for text in expected.get("finding_has", []):
        assert any(text in finding.message for finding in store.findings())
    if wanted := expected.get("association"):
        row = (
            store.scan_table("pca/associations")
            .collect()
            .filter(
                pl.col("annotation") == wanted["annotation"],
                pl.col("component") == wanted["component"],
            )
        )
        assert row["r2"].item() == pytest.approx(wanted["r2"], abs=1e-8)
