import numpy as np
import pytest

from reading import HEADER, IDS, VALUES, assert_is_the_table, loaded, refusal, rows, said, written

TABLE = HEADER + rows()
GERMAN = TABLE.replace(",", ";").replace(".", ",")
QUALTRICS = 'Response ID,"How much, in all?",How fine?,How coarse?\n' + '"{""ImportId"":1}",' * 3
SPACED = "".join(
    f"  S{at:<3}" + "".join(f"{v:9}" for v in row) + "\n" for at, row in enumerate(VALUES)
)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Soil survey\n\n" + TABLE, "lines_above"),
        ("Soil, water, air, and rock\n" + TABLE, "lines_above"),
        ("# written by a program, version 2\n" + TABLE, "lines_above"),
        ("Operator:,Kim\nRuns,12\n\n" + TABLE, "lines_above"),
        ("Setting 1 of the instrument is on\n" * 80 + GERMAN, "lines_above"),
        ("sep=;\n" + GERMAN, "lines_above"),
        (",Fine,,Coarse\n" + TABLE, "lines_above"),
        ("Plot,Fine,Fine,Coarse\n" + TABLE, "lines_above"),
        (HEADER + ",g/kg,g/kg,%\n" + rows(), "extra_header"),
        (HEADER + "unit,ppm,ppm,ppm\n" + rows(), "extra_header"),
        (HEADER + ",-,-,-\n" + rows(), "extra_header"),
        (HEADER + QUALTRICS + "x\n" + rows(), "extra_header"),
        (TABLE + "\nMeasured by lab 3, in May\nn = 14\n", "lines_below"),
        (TABLE + ",,,\nSource: the lab,,,\n", "lines_below"),
        (TABLE + ",,,\n,,,\n\n", None),
        (HEADER + "\n" + rows().replace("S5", "  \n,,,\nS5"), None),
        (HEADER + rows(end=","), None),
        (HEADER.replace("\n", ",\n") + rows(), None),
        (",,,,\n," + HEADER + rows(label=",S{}"), None),
        ('"clay" "silt" "sand"\n' + rows(" ", '"S{}"'), None),
        ("  id   clay   silt   sand\n" + SPACED, None),
        (TABLE.replace(",", ", "), None),
        (TABLE.replace("\n", "\r"), None),
        (TABLE.replace("\n", "\r\n", 5).rstrip(), None),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_the_table_is_found(tmp_path, text, code):
    result = loaded(written(tmp_path, text))

    assert_is_the_table(result.dataset)
    assert result.dataset.ids.to_list() == IDS
    assert [finding.code for finding in result.findings] == ([code] if code else [])


def test_a_table_without_names_keeps_its_first_row(tmp_path):
    result = loaded(written(tmp_path, rows(label=None)))

    assert_is_the_table(result.dataset, ["V1", "V2", "V3"])
    assert "data.header_row: 1" in said(result, "no_header")


@pytest.mark.parametrize(
    ("header", "label"),
    [("400,402,404", None), ("0,1,2", None), ("land,2019,2020,2021", "S{}"), (",7.5,3,5", "S{}")],
)
def test_numbers_can_be_names(tmp_path, header, label):
    dataset = loaded(written(tmp_path, f"{header}\n{rows(label=label)}")).dataset

    assert_is_the_table(dataset, header.split(",")[-3:])


def test_header_row_overrides_the_search(tmp_path):
    path = written(tmp_path, "title\n9,3,5\n" + rows(label=None))

    assert_is_the_table(loaded(path, header_row=2).dataset, ["9", "3", "5"])
    assert len(loaded(path, header_row=None).dataset.ids) == len(VALUES) + 1
    assert "data.header_row" in refusal(path, header_row=99)


def test_one_column_of_decimal_commas_is_not_two(tmp_path):
    dataset = loaded(written(tmp_path, "body mass\n1,5\n2,5\n4,25\n")).dataset

    assert dataset.values.tolist() == [[1.5], [2.5], [4.25]]


@pytest.mark.parametrize("statistic", [np.mean, np.sum])
@pytest.mark.parametrize("label", ["Mittelwert", "Total", "", "everything"])
def test_a_last_row_that_sums_up_is_set_aside(tmp_path, statistic, label):
    foot = rows(label=label, values=statistic(VALUES, axis=0, keepdims=True).round(2))
    result = loaded(written(tmp_path, TABLE + foot))

    assert_is_the_table(result.dataset)
    assert label in said(result, "summary_row")
    assert "line 16" in said(result, "summary_row")


def test_rows_of_spread_go_with_the_mean(tmp_path):
    foot = rows(label="Mean", values=[VALUES.mean(axis=0).round(1)]) + "SD,1,2,3\nMax,1,2,3\n"

    assert_is_the_table(loaded(written(tmp_path, TABLE + foot)).dataset)


@pytest.mark.parametrize("last", ["Max,3,3,3", "Ed,3,3,3", "#13,3,,"])
def test_an_ordinary_last_row_stays(tmp_path, last):
    text = f"name,a,b,c\nAl,1,2,5\nBo,2,5,1\nCy,4,1,3\nDi,5,4,3\n{last}\n"

    assert len(loaded(written(tmp_path, text)).dataset.ids) == 5


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TABLE + "X,1,2\n" + rows(label="T{}"), ["3 fields", "line 16"]),
        (TABLE + "X,1,2,3,4\n" + rows(label="T{}"), ["5 fields", "line 16"]),
        (TABLE + "X,1.5\n", ["2 fields", "line 16"]),
        ("a,b\n1,5,2,25\n3,5,4,75\n2,5,1,5\n", ["4 fields", "line 2"]),
        (TABLE + 'X,1,2,"3\n' + rows(label="T{}"), ["quotation mark", "line 16"]),
        (HEADER + "X,failed,failed,failed\n" + rows(), ["'failed'", "line 2"]),
        ("id,clay,silt,clay\n" + rows(), ["'clay'", "line 1"]),
        (HEADER, ["no rows"]),
        ("\n\n", ["no rows"]),
        ("", ["empty"]),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_broken_table_is_refused_with_its_place(tmp_path, text, expected):
    message = refusal(written(tmp_path, text))

    assert all(part in message for part in ["data.csv", *expected])


@pytest.mark.parametrize(
    ("header", "label"), [("land,2019,2020,2021", "x" * 2), ("strain,0,2,24", "S{}")]
)
def test_numbers_are_names_above_rows_that_rise_as_they_do(tmp_path, header, label):
    values = np.sort((VALUES * 100).astype(int))
    result = loaded(written(tmp_path, f"{header}\n{rows(label=label, values=values)}"))

    np.testing.assert_array_equal(result.dataset.values, values)
    assert "data.header_row: null" in said(result, "numbers_as_names")


def test_numbered_items_are_names(tmp_path):
    answers = np.random.default_rng(0).integers(1, 6, (20, 6))
    path = written(tmp_path, "1,2,3,4,5,6\n" + rows(label=None, values=answers))

    np.testing.assert_array_equal(loaded(path).dataset.values, answers)


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "LOD,0.1,0.2,0.5\n" + rows(),
        "!Sample_title,a,b,c\n!Sample_taxid,1,1,1\n!table_begin\n" + TABLE + "!table_end\n",
        HEADER + rows(label="Total", values=[VALUES.sum(axis=0).round(2)]) + rows(),
        TABLE
        + rows(label="M", values=[VALUES.mean(axis=0).round(2)])
        + rows(label="Varianz", values=[VALUES.var(axis=0, ddof=1).round(2)]),
    ],
    ids=["limits", "GEO", "total first", "mean and variance"],
)
def test_rows_that_are_no_observations_are_left_out(tmp_path, text):
    assert_is_the_table(loaded(written(tmp_path, text)).dataset)


def test_a_real_last_row_at_the_mean_stays(tmp_path):
    design = "heat,speed\n100,500\n300,500\n100,1500\n300,1500\n200,1000\n"
    assert len(loaded(written(tmp_path, design)).dataset.ids) == 5

    numbered = TABLE + rows(label="S14", values=[VALUES.mean(axis=0).round(2)])
    assert len(loaded(written(tmp_path, numbered)).dataset.ids) == 15


def test_a_first_sample_that_failed_is_no_row_of_units(tmp_path):
    assert "'lost'" in refusal(written(tmp_path, HEADER + "S99,lost,low,low\n" + rows()))


def test_one_column_with_a_comma_in_its_name_is_not_guessed_to_be_two(tmp_path):
    path = written(tmp_path, "mass, kg\n1,5\n2,5\n4,25\n")

    assert "data.delimiter" in refusal(path)
    assert loaded(path, delimiter=";").dataset.values.tolist() == [[1.5], [2.5], [4.25]]


@pytest.mark.parametrize(
    "labels",
    [["Mean", "SD", "CV [%]"], ["count", "mean", "std", "min", "25%", "50%", "75%", "max"]],
)
def test_the_rows_after_a_mean_go_with_it_whatever_they_are_called(tmp_path, labels):
    means = ",".join(map(str, VALUES.mean(axis=0).round(2)))
    foot = "".join(f"{own},{means if own.lower() == 'mean' else '1,2,3'}\n" for own in labels)

    result = loaded(written(tmp_path, HEADER + rows() + foot + "LOD,0.1,0.1,0.2\n"))

    assert_is_the_table(result.dataset)
    assert f"{len(labels)} rows" in said(result, "summary_row")
    assert "'LOD'" in said(result, "limit_rows")


def test_observations_after_a_mean_stay(tmp_path):
    means = ",".join(map(str, VALUES.mean(axis=0).round(2)))
    path = written(tmp_path, f"{HEADER}{rows()}Mean,{means}\nS14,1,2,3\n")

    result = loaded(path)

    assert result.dataset.ids[-1] == "S14"
    assert "'Mean'" in said(result, "summary_row_kept")


def test_initials_are_no_detection_limit(tmp_path):
    text = HEADER + rows().replace("S0,", "DL,").replace("S1,", "JK,")

    assert_is_the_table(loaded(written(tmp_path, text)).dataset)


@pytest.mark.parametrize("second", [4, 9])
def test_ditto_marks_do_not_swallow_rows(tmp_path, second):
    lines = rows("\t").splitlines()
    body = "".join(
        f"{line}\t{chr(34) if at in (3, second) else 'ok'}\n" for at, line in enumerate(lines)
    )

    assert "line 5" in refusal(written(tmp_path, f"id\tclay\tsilt\tsand\tnote\n{body}", "data.tsv"))
