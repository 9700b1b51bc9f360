import numpy as np
import polars as pl
import pytest

from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.readers import texts
from eigenflow.readers.loading import load_new_rows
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

COUNT = len(VALUES)
GROUPS = ["b", "a"] * (COUNT // 2)


def table(tmp_path, first=None, **more):
    columns = {
        **({"id": IDS} if first is None else first),
        **dict(zip(NAMES, VALUES.T, strict=True)),
    }
    pl.DataFrame(columns | more).write_csv(tmp_path / "data.csv")
    return tmp_path / "data.csv"


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("SubjectID", [str(900 - 7 * at) for at in range(COUNT)]),
        ("tube", [f"{at * 9:03}" for at in range(COUNT)]),
        ("tag", [str(10**19 + at) for at in range(COUNT)]),
        ("run", [str(at) for at in range(COUNT)]),
        ("state", [f"New {at}" for at in range(COUNT - 1)] + ["NA"]),
    ],
)
def test_ids_are_found_and_stay_text(tmp_path, name, labels):
    result = loaded(table(tmp_path, {name: labels}))

    assert_is_the_table(result.dataset)
    assert result.dataset.ids.to_list() == labels
    assert result.choices["data.id"] == name


@pytest.mark.parametrize(("name", "step"), [("ID", 0.25), ("lipid", 3), ("NO", 2)])
def test_a_measurement_is_no_id(tmp_path, name, step):
    dataset = loaded(table(tmp_path, {name: 5 + step * np.arange(COUNT)})).dataset

    assert dataset.variables == (name, *NAMES)


def test_repeated_ids_are_groups_unless_they_are_named_as_ids(tmp_path):
    path = table(tmp_path, {"subject": np.arange(COUNT) // 2})

    assert loaded(path).dataset.annotations.columns == ["subject"]
    assert "'0', '1'" in refusal(path, id="subject")


def test_private_text_and_columns_without_a_role_are_stored_nowhere(tmp_path):
    path = table(
        tmp_path,
        {"email": [f"secret{at}@example.org" for at in range(COUNT)]},
        interviewer=["secret@example.org"] * COUNT,
        comment=["no"] * (COUNT - 3) + [f"my secret is {at}" for at in range(3)],
        when=[f"1999-01-{at + 10}" for at in range(COUNT)],
        salary=np.full(COUNT, 987654321.0),
    )
    store = run_steps(tmp_path, path, "load", data_settings={"variables": ["c*", "s?[ln]?"]})

    excluded = store.summary()["data"]["excluded"]
    assert list(excluded) == ["email", "interviewer", "comment", "when", "salary"]
    for file in (tmp_path / "work" / "load").iterdir():
        parquet = file.suffix == ".parquet"
        content = str(pl.read_parquet(file).rows()).encode() if parquet else file.read_bytes()
        for secret in (b"secret", b"1999", np.float64(987654321).tobytes(), bytes(tmp_path)):
            assert secret not in content


def test_each_setting_gives_its_role(tmp_path):
    weights = [0, None, *range(2, COUNT)]
    batch = [1.0, 10.0] * (COUNT // 2)
    path = table(
        tmp_path, w=weights, batch=batch, site=GROUPS, none=[None] * COUNT, age=VALUES[:, 0]
    )
    result = loaded(
        path,
        weights="w",
        categorical="batch",
        supplementary="age",
        exclude_columns="silt",
        exclude_rows="S13",
    )
    dataset = result.dataset

    np.testing.assert_array_equal(dataset.values, VALUES[2:-1, ::2])
    assert dataset.weights.tolist() == weights[2:-1]
    assert dataset.annotations.row(1) == ("10", "a", VALUES[3, 0])
    assert list(dataset.excluded) == ["silt", "none"]
    assert "'none'" in said(result, "columns_set_aside")
    assert "'S0' and 'S1'" in said(result, "rows_without_weight")


def test_categories_are_analysed_when_named_or_alone(tmp_path):
    path = table(tmp_path, site=GROUPS, batch=[2, 1] * (COUNT // 2))
    named = loaded(path, variables=["clay:sand", "site", "batch"], categorical="batch").dataset
    alone = loaded(path, exclude_columns="clay:sand", categorical="batch").dataset

    assert named.levels == alone.levels == {"site": ("a", "b"), "batch": ("1", "2")}
    assert named.values[0].tolist() == [*VALUES[0], 1, 1]
    assert alone.values[1].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"variables": ["clai"]}, "Did you mean 'clay'?"),
        ({"id": "ID"}, "data.id"),
        ({"exclude_rows": ["S99"]}, "'S99'"),
        ({"weights": "w"}, "-1 for 'S0'"),
        ({"weights": "when"}, "not weights"),
        ({"variables": ["clay", "when"]}, "dates"),
        ({"variables": ["clay"], "supplementary": ["clay"]}, "one role"),
        ({"exclude_columns": ["*"]}, "No column is left"),
        ({"n": 5}, "data.kind"),
    ],
)
def test_wrong_settings_are_explained(tmp_path, settings, expected):
    path = table(tmp_path, w=np.arange(COUNT) - 1, when=["01.03.2024"] * COUNT)

    assert expected in refusal(path, **settings)


def test_too_many_categories_are_refused(tmp_path):
    path = written(tmp_path, HEADER + rows(values=np.arange(3_003).reshape(-1, 3)))

    assert "1,001 categories" in refusal(path, categorical="clay")


def test_metadata_among_the_variables_is_a_warning_with_the_line_to_use(tmp_path):
    rng = np.random.default_rng(1)
    items = rng.integers(1, 6, (40, 9))
    frame = pl.DataFrame(items).with_columns(
        score=items[:, 2:6].sum(axis=1),
        age=rng.integers(18, 70, 40),
        born=rng.integers(1950, 2000, 40),
    )
    frame.write_csv(tmp_path / "data.csv")

    message = said(loaded(tmp_path / "data.csv"), "looks_like_metadata")
    assert 'data.supplementary: ["born", "score", "age"]' in message
    assert not loaded(tmp_path / "data.csv", supplementary=["born", "score", "age"]).findings


def test_variables_in_rows_leave_their_annotations_behind(tmp_path):
    header = "\t".join(["Geneid", "Chr", "Start", "Length", *IDS])
    groups = "\t".join(["group", "", "", "", *GROUPS])
    genes = [
        "\t".join([n, "1", "500", "70", *map(str, v)]) for n, v in zip(NAMES, VALUES.T, strict=True)
    ]
    path = written(tmp_path, "\n".join([header, groups, *genes]))
    dataset = loaded(path, variables_in="rows").dataset

    assert_is_the_table(dataset)
    assert (dataset.ids.to_list(), dataset.annotations["group"].to_list()) == (IDS, GROUPS)
    assert list(dataset.excluded) == ["Chr", "Start", "Length"]
    fewer = loaded(path, variables_in="rows", exclude_columns=["clay", "S0"], exclude_rows="S1")
    np.testing.assert_array_equal(fewer.dataset.values, VALUES[2:, 1:])


def test_a_sample_sheet_is_joined_by_id_in_any_order(tmp_path):
    lines = [f"{at / 2},{GROUPS[at]},{at % 3},S{at}\n" for at in reversed(range(1, COUNT))]
    sheet = written(tmp_path, "".join(["dose,diet,batch,tube\n", *lines, "1,a,1,S77\n"]), "s.csv")
    result = loaded(table(tmp_path), annotations=sheet, categorical="batch")

    assert_is_the_table(result.dataset)
    assert result.dataset.annotations.rows()[:3] == [(None,) * 3, (0.5, "a", "1"), (1, "b", "2")]
    assert "'S0'" in said(result, "unannotated_rows")
    assert "'S77'" in said(result, "unmatched_annotations")


@pytest.mark.parametrize(
    ("sheet", "expected"), [("id,g\nS1,a\nS2,a\nS1,b\n", "'S1'"), ("id,g\ns1,a\ns2,b\n", "'s1'")]
)
def test_a_sample_sheet_that_cannot_be_joined_is_refused(tmp_path, sheet, expected):
    assert expected in refusal(table(tmp_path), annotations=written(tmp_path, sheet, "s.csv"))


def test_new_rows_are_matched_by_name_and_coded_as_the_model_was(tmp_path):
    text = "junk;site;sand;clay\n1;b;1,5;2\n2;c;NA;4\n<3;a;5;6\n"
    data = DataSettings(path=written(tmp_path, text), id="id")
    result = load_new_rows(data, ["clay", "site", "sand"], {"site": ["a", "b"]})

    expected = [[2, 1, 1.5], [4, np.nan, np.nan], [6, 0, 5]]
    np.testing.assert_array_equal(result.dataset.values, expected)
    assert "'c'" in said(result, "unseen_level")
    with pytest.raises(InputError, match="lacks: 'silt'"):
        load_new_rows(data, NAMES, {})


def test_unused_columns_of_new_rows_may_share_a_name(tmp_path):
    data = DataSettings(path=written(tmp_path, "x,clay,x\n1,2,3\n"))

    assert load_new_rows(data, ["clay"], {}).dataset.values.tolist() == [[2]]


def test_wavelengths_name_the_rows_of_spectra(tmp_path):
    path = table(tmp_path, {"nm": 400.5 + 2 * np.arange(COUNT)})
    dataset = loaded(path, variables_in="rows").dataset

    assert (dataset.variables[:2], dataset.ids.to_list()) == (("400.5", "402.5"), list(NAMES))


def test_ranges_and_padded_codes_are_groups(tmp_path):
    halves = COUNT // 2
    site = ["north", "North"] * halves
    result = loaded(
        table(tmp_path, age=["<40", ">40"] * halves, ward=["01", "12"] * halves, site=site)
    )

    assert result.dataset.annotations.columns == ["age", "ward", "site"]
    assert "'ward'" in said(result, "digits_as_labels")
    assert "'North' and 'north'" in said(result, "look_alike_levels")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("q9", ["no", "none", "ok"] * 4 + ["my secret is one", "my secret is two"]),
        ("q9", [None] * 9 + ["no"] * 4 + ["my secret is one"]),
        ("q9", [None] * 13 + ["secret"]),
        ("Comments", ["no"] * 13 + ["secret"]),
        ("tel", [f"+4917612345{at:02}" for at in range(COUNT)]),
    ],
)
def test_sparse_remarks_and_phone_numbers_are_set_aside(tmp_path, name, cells):
    assert list(loaded(table(tmp_path, **{name: cells})).dataset.excluded) == [name]


def test_a_long_column_is_counted_in_pieces_and_only_so_far(monkeypatch):
    monkeypatch.setattr(texts, "BATCH_CELLS", 1)
    monkeypatch.setattr(texts, "MOST_COUNTED", 1_500)
    groups = pl.Series(["b", "1.0"] * 2_000 + ["1", "n/a", "late"])

    found = texts.described({"code": pl.Series(range(4_003)).cast(pl.String), "arm": groups}, ())

    assert (found["code"].count, found["code"].grouped) == (2_000, False)
    assert (found["arm"].levels, found["arm"].grouped) == (("1", "b", "late"), True)
    assert found["arm"].cells.tail(4).to_list() == ["1", "1", None, "late"]


def test_a_rare_answer_of_several_words_is_still_a_group(tmp_path):
    path = table(tmp_path, sex=[*GROUPS[1:], "prefer not to say"])

    assert loaded(path).dataset.annotations.columns == ["sex"]


def test_a_code_labels_the_rows_rather_than_a_name(tmp_path):
    path = table(tmp_path, {"Name": [f"Kim {letter}" for letter in "abcdefghijklmn"], "id": IDS})

    assert loaded(path).dataset.ids.to_list() == IDS


@pytest.mark.parametrize(
    ("first", "code", "expected"),
    [
        ({"id": [*IDS[:-1], "S3"]}, "repeated_ids", "line 15"),
        ({"Geneid": IDS}, "variables_may_be_rows", "data.variables_in: rows"),
        ({"hours": range(COUNT)}, "counter_as_id", "'hours'"),
        ({"mouse": [1, 2, *range(5, COUNT + 3)]}, "looks_like_metadata", "an id"),
    ],
)
def test_a_doubtful_choice_of_ids_is_pointed_out(tmp_path, first, code, expected):
    assert expected in said(loaded(table(tmp_path, first)), code)


def test_ratings_in_words_beside_numbers_are_a_warning(tmp_path):
    answers = (["never", "often", "always"] * COUNT)[:COUNT]
    path = table(tmp_path, q1=answers, q2=answers[::-1], q3=sorted(answers), site=GROUPS)

    assert said(loaded(path), "ratings_in_words").startswith("'q1', 'q2' and 'q3' hold")


def test_unassigned_reads_are_no_genes(tmp_path):
    path = written(tmp_path, "gene,a,b,c\nx,1,5,2\ny,7,3,9\n__no_feature,900,700,800\n")

    assert loaded(path, variables_in="rows").dataset.variables == ("x", "y")


@pytest.mark.parametrize("name", ["SampleDate", "Day"])
def test_day_numbers_of_a_spreadsheet_are_dates(tmp_path, name):
    days = 45352 + 3 * np.arange(COUNT)
    dataset = loaded(table(tmp_path, **{name: days}, steps_per_day=days)).dataset

    assert dataset.excluded == {name: "dates or times"}
    assert dataset.variables[-1] == "steps_per_day"


def test_the_day_of_a_trial_is_a_number(tmp_path):
    assert loaded(table(tmp_path, day=7 * np.arange(COUNT))).dataset.variables[-1] == "day"


@pytest.mark.parametrize("gap", ["", "NA"])
@pytest.mark.parametrize("in_parts", [False, True])
def test_labels_are_known_however_far_down_a_column_begins(tmp_path, gap, in_parts):
    values = np.random.default_rng(0).normal(size=(1_300, 3)).round(2)
    lines = [
        f"{a},{b},{f'{c},+49171{at:07},0{at}' if at >= 1_100 else ','.join([gap] * 3)}\n"
        for at, (a, b, c) in enumerate(values)
    ]
    for at, part in enumerate([lines[:20], lines[20:]] if in_parts else [lines]):
        written(tmp_path, "a,b,late,tel,zip\n" + "".join(part), f"part{at}.csv")

    dataset = loaded(tmp_path / "part*.csv").dataset

    assert (dataset.variables, list(dataset.excluded)) == (("a", "b", "late"), ["tel", "zip"])
    np.testing.assert_array_equal(dataset.values[1_100:], values[1_100:])


def mice(folder, counter, first, key="Mouse"):
    """A table, and a sheet in another order whose rows are counted."""
    numbers = np.arange(COUNT) + first
    order = np.random.default_rng(0).permutation(COUNT)
    lines = "".join(f"{row + 1},{numbers[at]},{GROUPS[at]}\n" for row, at in enumerate(order))
    sheet = written(folder, f"{counter},{key},diet\n{lines}", "sheet.csv")
    body = "".join(f"{at + 1},{numbers[at]},{a},{b}\n" for at, (a, b, _) in enumerate(VALUES))
    return written(folder, f"{counter},Mouse,clay,silt\n{body}"), sheet


@pytest.mark.parametrize(("counter", "first"), [("No", 1), ("No.", 1), ("", 101)])
def test_a_sheet_is_joined_by_the_named_id_and_not_by_its_row_numbers(tmp_path, counter, first):
    path, sheet = mice(tmp_path, counter, first)

    assert (
        loaded(path, annotations=sheet, id="Mouse").dataset.annotations["diet"].to_list() == GROUPS
    )


def test_a_join_on_row_numbers_is_refused_where_the_tables_speak_against_it(tmp_path):
    path, sheet = mice(tmp_path, "", 101)
    assert "disagree in 'Mouse'" in refusal(path, annotations=sheet)
    path, sheet = mice(tmp_path, "No", 1, key="Animal")
    assert "and 'Animal' hold the ids" in refusal(path, annotations=sheet, id="Mouse")


def test_personal_details_are_set_aside_though_each_person_has_two_rows(tmp_path):
    details = {
        "patient_name": "Kim {}son",
        "contact": "(555) 201-100{}",
        "Handy": "17155100{}",
        "dob": "196{}-03-04",
        "HomeAddress": "{} Elm Street",
    }
    columns = {name: [own.format(at // 2) for at in range(COUNT)] for name, own in details.items()}

    dataset = loaded(table(tmp_path, phone=["yes", "no"] * (COUNT // 2), **columns)).dataset

    assert (list(dataset.excluded), dataset.annotations.columns) == (list(details), ["phone"])
    assert dataset.variables == NAMES


def test_names_and_phones_do_not_label_the_rows_by_themselves(tmp_path):
    names = [f"Kim {letter}" for letter in "abcdefghijklmn"]

    assert loaded(table(tmp_path, {"Code": IDS, "Name": names})).dataset.ids.to_list() == IDS
    for first in ({"Last name": names}, {"Phone": [f"555-201-10{at:02}" for at in range(COUNT)]}):
        assert loaded(table(tmp_path, first)).dataset.ids[0] == "1"


def test_an_item_of_more_words_than_numbers_is_pointed_out(tmp_path):
    path = table(tmp_path, q6=["does not apply"] * 8 + list("123123"))

    assert "'q6'" in said(loaded(path), "numbers_among_words")
    assert "q6" in loaded(path, missing_codes=["does not apply"]).dataset.variables
