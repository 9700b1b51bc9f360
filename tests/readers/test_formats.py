import datetime
import gzip
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.readers import sheets
from eigenflow.readers.limits import Memory
from eigenflow.readers.loading import load
from eigenflow.stats.components.pca import PCAFit
from reading import (
    HEADER,
    IDS,
    NAMES,
    VALUES,
    assert_is_the_table,
    loaded,
    refusal,
    rows,
    said,
    written,
)
from support import run_steps

FRAME = pl.DataFrame({"id": IDS, **dict(zip(NAMES, VALUES.T, strict=True))})
PANDAS = pd.DataFrame(FRAME.to_dict(as_series=False))


def write_ods(path):
    def cell(value):
        kind = 'string">' if isinstance(value, str) else f'float" office:value="{value}">'
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="{kind}{text}</table:table-cell>'

    body = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in [FRAME.columns, *FRAME.rows()]
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="a">{body}</table:table>')


def workbook(path, **sheet_rows):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, lines in sheet_rows.items():
            sheet = book.add_worksheet(name)
            for at, line in enumerate(lines):
                sheet.write_row(at + 2, 1, line)
    return path


WRITERS = {
    "csv.gz": lambda path: path.write_bytes(gzip.compress(FRAME.write_csv().encode())),
    "TSV": lambda path: FRAME.write_csv(path, separator="\t"),
    "parquet": FRAME.write_parquet,
    "feather": FRAME.write_ipc,
    "xlsx": FRAME.write_excel,
    "ods": write_ods,
    "sav": lambda path: pyreadstat.write_sav(PANDAS, path),
    "zsav": lambda path: pyreadstat.write_sav(PANDAS, path, compress=True),
    "dta": lambda path: pyreadstat.write_dta(PANDAS, path),
    "xpt": lambda path: pyreadstat.write_xport(PANDAS, path),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format_gives_the_same_table(tmp_path, suffix):
    WRITERS[suffix](tmp_path / f"data.{suffix}")
    dataset = loaded(tmp_path / f"data.{suffix}").dataset

    assert_is_the_table(dataset)
    assert dataset.ids.to_list() == IDS


@pytest.mark.parametrize("suffix", ["gz", "parquet", "feather", "xlsx", "ods", "sav", "npy", "csv"])
def test_a_damaged_file_is_refused_by_its_name_alone(tmp_path, suffix):
    message = refusal(written(tmp_path, bytes(range(256)), f"data.{suffix}"))

    assert f"data.{suffix}" in message
    assert str(tmp_path) not in message


def test_an_array_is_read_but_never_unpickled(tmp_path):
    np.save(tmp_path / "data.npy", VALUES)
    np.save(tmp_path / "objects.npy", VALUES.astype(object))

    assert_is_the_table(loaded(tmp_path / "data.npy").dataset, ["V1", "V2", "V3"])
    assert "objects.npy" in refusal(tmp_path / "objects.npy")


def test_typed_columns_get_their_roles(tmp_path):
    FRAME.with_columns(
        id=pl.int_range(14) + 2**60,
        when=pl.datetime(2024, 1, pl.int_range(1, 15)),
        passed=pl.col("clay") > 20,
        batch=(pl.int_range(14) % 2).cast(pl.String).cast(pl.Categorical),
        tags=pl.concat_list("clay"),
        silt=pl.col("silt").cast(pl.Decimal(8, 2)),
    ).write_parquet(tmp_path / "data.parquet")
    result = loaded(tmp_path / "data.parquet")

    assert_is_the_table(result.dataset)
    assert result.dataset.ids[1] == str(2**60 + 1)
    assert result.dataset.annotations.columns == ["passed", "batch"]
    assert list(result.dataset.excluded) == ["when"]
    assert "'tags'" in said(result, "unreadable_columns")


def test_spss_labels_name_groups_and_leave_ratings_numeric(tmp_path):
    answers = {f"q{at}": [1.0, 2, 3, 9, 2, 1] for at in range(3)}
    scale = {1: "no", 2: "maybe", 3: "yes", 9: "refused"}
    pyreadstat.write_sav(
        pd.DataFrame({**answers, "arm": [1.0, 2] * 3}),
        tmp_path / "data.sav",
        variable_value_labels={**dict.fromkeys(answers, scale), "arm": {1: "drug", 2: "placebo"}},
        missing_ranges={name: [9] for name in answers},
    )
    result = loaded(tmp_path / "data.sav")
    dataset = result.dataset

    assert "3 gaps" in said(result, "declared_missing")
    np.testing.assert_array_equal(dataset.values.T, [[1, 2, 3, np.nan, 2, 1]] * 3)
    assert dataset.annotations["arm"].to_list() == ["drug", "placebo"] * 3


def test_a_missing_extra_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)

    assert "pip install 'eigenflow[spss]'" in refusal(written(tmp_path, "x", "data.sav"))


def test_the_sheet_with_the_data_is_found(tmp_path):
    table = [["Soil survey"], [], FRAME.columns, *FRAME.rows()]
    path = workbook(tmp_path / "data.xlsx", notes=[["Read me"]], soil=table, other=table[:6])

    assert_is_the_table(loaded(path).dataset)
    assert loaded(path).choices["data.header_row"] == 5
    assert (
        len(loaded(path, sheet=3).dataset.ids) == len(loaded(path, sheet="other").dataset.ids) == 3
    )
    assert "'soil'" in refusal(path, sheet="soils")


def test_a_sheet_keeps_every_digit_and_reads_text_as_text(tmp_path):
    day = datetime.date(2024, 3, 1)
    lines = [["id", "x", "y", "day"], ["007", 1.234567890123e-20, "1.010", day]]
    lines += [["7", 1.234, "2,5", day], ["8", 1e200, 3.125, day]]
    dataset = loaded(workbook(tmp_path / "data.xlsx", sheet=lines)).dataset

    assert dataset.values.tolist() == [[1.234567890123e-20, 1010], [1.234, 2.5], [1e200, 3.125]]
    assert dataset.ids.to_list() == ["007", "7", "8"]


def test_a_named_encoding_is_used(tmp_path):
    path = written(tmp_path, ("id,глина,ил,песок\n" + rows()).encode("cp1251"))

    assert_is_the_table(loaded(path, encoding="windows-1251").dataset, ["глина", "ил", "песок"])
    assert "data.encoding" in said(loaded(path), "encoding")
    assert "data.encoding" in refusal(path, encoding="utf-8")


def test_parts_are_joined_by_column_name(tmp_path):
    FRAME[:5].write_csv(tmp_path / "part2.csv")
    FRAME[5:, ::-1].write_csv(tmp_path / "part10.csv", separator=";")
    assert_is_the_table(loaded(tmp_path / "part*.csv").dataset)

    FRAME.drop("silt").write_csv(tmp_path / "part11.csv")
    assert "'silt'" in refusal(tmp_path / "part*.csv")


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet", "sav"])
def test_a_table_beyond_the_memory_is_refused(tmp_path, suffix):
    WRITERS.get(suffix, FRAME.write_csv)(tmp_path / f"data.{suffix}")

    with pytest.raises(InputError, match=r"compute\.memory"):
        load(DataSettings(path=tmp_path / f"data.{suffix}"), Memory(200))


def test_a_workbook_beyond_the_limits_is_refused_unread(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEADER.split(","))
        sheet.write(1_000_000, 16_000, 1)
    assert "16,001,016,001 cells" in refusal(tmp_path / "far.xlsx")

    monkeypatch.setattr(sheets, "MOST_WORKBOOK_BYTES", 1_000)
    assert "unpacks" in refusal(tmp_path / "far.xlsx")


def test_a_portable_spss_file_is_read(tmp_path):
    pyreadstat.write_por(PANDAS.rename(columns=str.upper), tmp_path / "data.por")

    np.testing.assert_allclose(loaded(tmp_path / "data.por").dataset.values, VALUES, rtol=1e-14)


def test_reversed_and_reworded_items_stay_ratings(tmp_path):
    scale = {1: "no", 2: "maybe", 3: "yes"}
    labels = {
        **dict.fromkeys(["calm", "tense"], scale),
        "glad": {1: "yes", 2: "maybe", 3: "no"},
        "sad": scale | {8: "Don't know"},
        **{f"bdi{at}": {code: f"answer {at}{code}" for code in scale} for at in range(3)},
        "site": {1: "north", 2: "east", 3: "west"},
    }
    frame = pd.DataFrame(dict.fromkeys(labels, (1.0, 2, 3) * 2) | {"sad": [1.0, 8, 3] * 2})
    pyreadstat.write_sav(frame, tmp_path / "data.sav", variable_value_labels=labels)
    result = loaded(tmp_path / "data.sav")

    assert result.dataset.annotations.columns == ["site"]
    assert "data.missing_codes: [8]" in said(result, "looks_like_missing_code")


def test_a_total_in_single_precision_adds_no_component(tmp_path):
    parts = VALUES.astype(np.float32)
    np.save(tmp_path / "data.npy", np.column_stack([parts, parts.sum(axis=1)]))

    assert len(run_steps(tmp_path, tmp_path / "data.npy", "pca").read(PCAFit).eigenvalues) == 3


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_parts_without_rows_are_skipped_and_named(tmp_path, suffix):
    frame = pl.DataFrame(VALUES, NAMES, orient="row")
    for at, part in enumerate([frame[:0], frame[:8], frame[:0], frame[8:]]):
        getattr(part, f"write_{suffix}")(tmp_path / f"part{at}.{suffix}")

    result = loaded(tmp_path / f"part*.{suffix}")

    assert_is_the_table(result.dataset)
    assert f"'part0.{suffix}' and 'part2.{suffix}'" in said(result, "empty_parts")
    assert suffix == "csv" or result.dataset.origin.rows == (0, 8, 0, 6)
    assert "no rows" in refusal(tmp_path / f"part0*.{suffix}")


def test_a_line_break_within_quotes_is_the_same_from_windows(tmp_path):
    text = 'id,clay,silt,sand,"soil\nkind"\n' + rows(end=',"loam\nwet"')

    dataset = loaded(written(tmp_path, text.replace("\n", "\r\n"))).dataset

    assert dataset.annotations.unique().to_dicts() == [{"soil\nkind": "loam\nwet"}]


def test_a_missing_code_with_decimals_is_found_however_it_is_stored(tmp_path):
    values = VALUES.copy()
    values[3, 1] = -99.9
    frame = pl.DataFrame(values, NAMES, orient="row")
    frame.write_csv(tmp_path / "comma.csv", separator=";", decimal_comma=True)
    frame.cast(pl.Float32).write_parquet(tmp_path / "single.parquet")

    for name, code in [("comma.csv", "-99,9"), ("comma.csv", -99.9), ("single.parquet", -99.9)]:
        found = loaded(tmp_path / name, missing_codes=[code]).dataset.values
        assert np.argwhere(np.isnan(found)).tolist() == [[3, 1]]


def test_a_typed_percentage_among_stored_fractions_is_refused(tmp_path):
    frame = pd.DataFrame(VALUES / 100, columns=NAMES).astype(object)
    frame.loc[4, "silt"] = "85 %"
    frame.to_excel(tmp_path / "data.xlsx", index=False)

    assert "'85 %'" in refusal(tmp_path / "data.xlsx")
