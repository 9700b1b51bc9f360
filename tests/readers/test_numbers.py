import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenflow.readers import delimited, text_bytes
from reading import HEADER, loaded, refusal, rows, said, written


def column(tmp_path, *cells):
    return written(tmp_path, "id;x;y\n" + "".join(f"r{i};{x};7\n" for i, x in enumerate(cells)))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "1.010", "1.234.567,25"], [1.5, 1010, 1234567.25]),
        (["1.5", "1,010", "1,234,567.25"], [1.5, 1010, 1234567.25]),
        (["1.010", "0.250"], [1.01, 0.25]),
        (["1 010,5", "2\u00a0000", "3\u202f000", "4'000"], [1010.5, 2000, 3000, 4000]),
        (["−2.5", " 3 ", "+4", "1E-3", ".5"], [-2.5, 3, 4, 0.001, 0.5]),
        (["12,5%", "7 %"], [12.5, 7]),
        (["12", "05", "31", "44"], [12, 5, 31, 44]),
    ],
)
def test_numbers_as_people_write_them(tmp_path, cells, expected):
    assert loaded(column(tmp_path, *cells)).dataset.values[:, 0].tolist() == expected


@pytest.mark.parametrize(("mark", "expected"), [(".", 1.01), (",", 1010)])
def test_an_unsettled_mark_is_never_guessed(tmp_path, mark, expected):
    path = column(tmp_path, "987", "1.010", "2.500")

    assert all(part in refusal(path) for part in ("'1.010'", "line 3", "'x'", "data.decimal"))
    assert loaded(path, decimal=mark).dataset.values[1, 0] == expected


def test_markers_are_counted_and_not_detected_is_a_warning(tmp_path):
    markers = ["NA", "n/a", "N.A.", "NaN", "NULL", ".", "?", "-", "***", "#N/A", "#DIV/0!", "n.b."]
    result = loaded(column(tmp_path, "1.5", *markers, "n.d.", "-99.0", "2"), missing_codes=[-99])

    assert np.isnan(result.dataset.values[:, 0]).tolist() == [False, *[True] * 14, False]
    assert said(result, "missing_markers").startswith("14 cells")
    assert "'n.d.' in 'x'" in said(result, "not_detected")


@pytest.mark.parametrize("cell", ["spilled", "<0.05", "inf", "-Infinity", "1e999", "2,5", "10²"])
def test_a_stray_cell_stops_the_run_until_it_is_declared_a_gap(tmp_path, cell):
    path = column(tmp_path, "1.5", "2.5", cell, "4")

    assert all(part in refusal(path) for part in ("'x'", "line 4", f"'{cell}'"))
    assert np.isnan(loaded(path, missing_codes=[cell]).dataset.values[2, 0])
    assert loaded(path, exclude_rows=["r2"]).dataset.values[:, 0].tolist() == [1.5, 2.5, 4]
    assert loaded(path, exclude_columns=["x"]).dataset.variables == ("y",)


def test_measurements_with_units_do_not_pass_for_text(tmp_path):
    assert "'0.5 cm'" in refusal(column(tmp_path, *(f"{at}.5 cm" for at in range(20))))


@pytest.mark.parametrize("negative", ["({})", "({}.25)", "( {}.5 )", "{}-", "{}.25-", "(${}.50)"])
@pytest.mark.parametrize("count", [3, 12, 20])
def test_negatives_as_accountants_write_them_stop_the_run(tmp_path, negative, count):
    cells = [*map(str, range(20 - count)), *(negative.format(at + 1) for at in range(count))]
    path = column(tmp_path, *cells)

    assert all(part in refusal(path) for part in ("'x'", f"line {22 - count}", cells[-count]))
    assert count < 10 or "minus sign in front" in refusal(path)
    assert loaded(path, exclude_columns=["x"]).dataset.variables == ("y",)


def test_a_few_numbers_in_brackets_that_repeat_are_groups(tmp_path):
    dataset = loaded(column(tmp_path, *["(1)", "(2)", "(3)"] * 7)).dataset

    assert dataset.annotations["x"].to_list() == ["(1)", "(2)", "(3)"] * 7


@pytest.mark.parametrize("written", ["~{}.5", "≈ {}.5", "[{}.5]", "-${}.50", "{}.5 ± 0.1"])
def test_measurements_among_symbols_are_set_aside_with_a_warning(tmp_path, written):
    result = loaded(column(tmp_path, *map(written.format, range(20))))

    assert result.dataset.excluded == {"x": "numbers mixed with text"}
    assert [own.level for own in result.findings if own.code == "columns_set_aside"] == ["warning"]


def first_column(tmp_path, cells):
    return written(tmp_path, "x;y\n" + "".join(f"{x};{i % 7}\n" for i, x in enumerate(cells)))


@pytest.mark.parametrize(
    "forms", [["{}.5 g"], ["({}.5)"], ["({})", "({})", "{}"], ["{}.5-", "{}.5-", "{}.5"]]
)
def test_measurements_in_the_first_column_do_not_pass_for_ids(tmp_path, forms):
    cells = [forms[at % len(forms)].format(at + 1) for at in range(20)]
    path = first_column(tmp_path, cells)

    assert all(part in refusal(path) for part in ("'x'", f"'{cells[0]}'", "data.id"))
    assert loaded(path, id="x").dataset.ids.to_list() == cells


@pytest.mark.parametrize(
    ("form", "count"), [("{}A", 20), ("{} h", 20), ("({})", 20), ("0.{} mM", 8)]
)
def test_labels_that_start_with_a_number_are_ids(tmp_path, form, count):
    cells = [form.format(at + 1) for at in range(count)]

    assert loaded(first_column(tmp_path, cells)).dataset.ids.to_list() == cells


class TestFarDown:
    """What stands beyond the head and the first batch is treated like what stands in them."""

    LINES = 4_000

    @pytest.fixture(autouse=True)
    def small_batches(self, monkeypatch):
        monkeypatch.setattr(delimited, "BATCH_BYTES", 1)
        monkeypatch.setattr(text_bytes, "BATCH_BYTES", 1)

    def file(self, tmp_path, usual, rare):
        return column(tmp_path, *[usual] * (self.LINES - 2), rare, *[usual] * 100)

    @pytest.mark.parametrize(
        ("usual", "rare", "expected"),
        [("3", "2,5", 2.5), ("3", "2.5", 2.5), ("2,5", "1.010", 1010), ("", "2,5", 2.5)],
    )
    def test_a_number(self, tmp_path, usual, rare, expected):
        assert loaded(self.file(tmp_path, usual, rare)).dataset.values[-101, 0] == expected

    @pytest.mark.parametrize(
        ("usual", "rare"),
        [("2.5", "spilled"), ("2.5", "inf"), ("3", "1.010"), ("2,5", "2.5"), ("2.5", "1;2")],
    )
    def test_a_fault(self, tmp_path, usual, rare):
        assert f"line {self.LINES}\n" in refusal(self.file(tmp_path, usual, rare))

    def test_a_short_row(self, tmp_path):
        body = rows(values=np.full((3_000, 3), 1.5)).replace("S2000,1.5,", "S2000,")

        assert "line 2002" in refusal(written(tmp_path, HEADER + body))

    def test_lines_are_counted_past_breaks_within_fields(self, tmp_path):
        body = rows(label='"a\nb{}"', values=np.full((2_000, 3), 1.5)) + "z,1,spilled,3\n"

        assert "line 4002" in refusal(written(tmp_path, HEADER + body))

    def test_the_whole_column_decides_its_kind(self, tmp_path):
        words_late = column(tmp_path, *["1"] * 1_500, *["b"] * 2_000)
        assert loaded(words_late).dataset.annotations.columns == ["x"]
        numbers_late = column(tmp_path, *["b"] * 1_500, *["1"] * 2_000)
        assert "'b'" in refusal(numbers_late)

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    def test_a_first_accent(self, tmp_path, encoding):
        body = rows(values=np.full((40_000, 3), 1.5)) + "Mühle µ,1,2,3\n"
        dataset = loaded(written(tmp_path, (HEADER + body).encode(encoding))).dataset

        assert dataset.ids[-1] == "Mühle µ"


@given(
    seed=st.integers(0, 10**6),
    shape=st.tuples(st.integers(4, 40), st.integers(2, 7)),
    delimiter=st.sampled_from(",;\t| "),
    mark=st.sampled_from(".,"),
    thousands=st.booleans(),
    marker=st.sampled_from(["NA", "n/a", "#N/A", "-", "?"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Results of run 7\n\n", "# exported\n"]),
)
def test_any_table_in_any_dialect_reads_back(
    tmp_path_factory,
    seed,
    shape,
    delimiter,
    mark,
    thousands,
    marker,
    quoting,
    newline,
    encoding,
    title,
):
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=shape) * 10.0 ** rng.integers(0, 6, shape[1])).round(2)
    values[2:][rng.random((shape[0] - 2, shape[1])) < 0.1] = np.nan
    names = [f"{rng.choice(['Größe', 'a b', 'x,y', 'q;r', 'µ'])}{at}" for at in range(shape[1])]
    ids = [f"{at:04}" for at in rng.permutation(shape[0])]
    marks = str.maketrans(".,", ".," if mark == "." else ",.")
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerow(["tube", *names])
    for label, row in zip(ids, values, strict=True):
        cells = [format(value, ",.2f" if thousands else ".2f").translate(marks) for value in row]
        writer.writerow([label, *(marker if cell == "nan" else cell for cell in cells)])
    content = (title + text.getvalue()).replace("\n", newline).encode(encoding)

    dataset = loaded(written(tmp_path_factory.mktemp("dialect"), content)).dataset

    assert (list(dataset.variables), dataset.ids.to_list()) == (names, ids)
    np.testing.assert_array_equal(dataset.values, values)


@pytest.mark.parametrize(("delimiter", "mark"), [("\t", "."), (";", ",")])
def test_whole_columns_that_may_be_thousands_are_not_guessed(tmp_path, delimiter, mark):
    text = "x y\n1.010 25.300\n2.500 17.125\n7.250 11.000\n"
    text = text.replace(" ", delimiter).replace(".", mark)

    assert "data.decimal" in refusal(written(tmp_path, text))
    assert loaded(written(tmp_path, text), decimal=mark).dataset.values[0].tolist() == [1.01, 25.3]


def test_an_undeclared_missing_code_is_a_warning(tmp_path):
    path = column(tmp_path, *[1, 2, 3, 4, 5] * 3, -99, 99)

    assert "data.missing_codes: [-99, 99]" in said(loaded(path), "looks_like_missing_code")
    assert not said(loaded(column(tmp_path, *range(60, 100))), "looks_like_missing_code")


def test_measurements_among_more_words_are_set_aside_with_a_warning(tmp_path):
    result = loaded(column(tmp_path, *["Undetermined"] * 6, 30.1, 30.7, 31.2, 29.9))

    assert [(f.level, "'x'" in f.message) for f in result.findings] == [("warning", True)]


def test_markers_among_words_are_counted(tmp_path):
    result = loaded(column(tmp_path, *"ababab", "NA", "NA"))

    assert "'NA' (2)" in said(result, "missing_markers")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_accents_are_read_wherever_the_blocks_end(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(text_bytes, "BLOCK_BYTES", 4)
    labels = [f"{'x' * at}ä€{'y' * 9}" for at in range(4)]
    text = "id,a,b\n" + "".join(f"{label},{at},1\n" for at, label in enumerate(labels))

    assert loaded(written(tmp_path, text.encode(encoding))).dataset.ids.to_list() == labels
