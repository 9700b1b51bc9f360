import io
import re
import zipfile

import fastexcel
import polars as pl
from polars.testing import assert_frame_equal

from eigenflow.report.workbook import MOST_CELLS, workbook
from reports import AWKWARD, write_report
from support import bundled


def sheets(book):
    reader = fastexcel.read_excel(book)
    return {name: reader.load_sheet(name).to_polars() for name in reader.sheet_names}


def test_text_is_a_string_cell_whatever_it_looks_like():
    texts = [*AWKWARD, "007", "SEPT2", "{=SUM(A1)}", "https://example.org", "TRUE"]
    frame = pl.DataFrame({"=A1": texts, "value": [0.5] * len(texts)})

    book = workbook({"pca/loadings": frame}, "csv")

    assert_frame_equal(sheets(book)["pca loadings"], frame)
    xml = zipfile.ZipFile(io.BytesIO(book)).read("xl/worksheets/sheet2.xml").decode()
    assert re.findall(r'<c r="A\d+"[^>]* t="(\w+)"', xml) == ["s"] * (len(texts) + 1)
    assert "<f" not in xml
    assert "hyperlink" not in xml


def test_a_table_that_is_too_large_is_named_with_its_file():
    long = pl.DataFrame({"x": range(MOST_CELLS + 1)})

    found = sheets(workbook({"pca/cos2": long}, "parquet"))

    assert list(found) == ["contents"]
    assert found["contents"]["sheet"][0].endswith("see pca/cos2.parquet")


def test_a_run_gives_its_summary_tables_and_none_with_a_row_for_every_observation(tmp_path):
    store = write_report(tmp_path, bundled("wine"))

    found = sheets(store.read_file("tables.xlsx"))

    for name in ("pca/eigenvalues", "pca/loadings", "factors/pattern"):
        assert_frame_equal(
            found[name.replace("/", " ")], store.scan_table(name).collect(), rel_tol=1e-15
        )
    assert not {"pca scores", "pca outliers", "factors scores"} & set(found)
    flagged = store.scan_table("pca/outliers").collect().filter("flagged")["id"]
    assert sorted(found["pca furthest_outliers"]["id"]) == sorted(flagged)
    assert found["findings"]["message"].to_list() == [each.message for each in store.findings()]
