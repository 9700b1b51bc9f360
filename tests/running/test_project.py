import json
import shutil

import numpy as np
import polars as pl
import pytest
import yaml
from polars.testing import assert_frame_equal

from eigenflow.errors import InputError
from eigenflow.running.project import project_file
from eigenflow.store.model import FORMAT
from studies import command, contents, questionnaire, read_json, run
from support import ROOT, SHARED, run_steps, same_signs

STORED = ROOT / "tests" / "fixtures" / "model_format_1"


def fitted(folder, data, **settings):
    """Return the store, and the folder that holds `model`."""
    store = run_steps(folder, data, "factor_scores", "model", **settings)
    return store, folder / "work" / "model" / "files"


def projected(folder, frame, results=STORED, changes=None):
    frame.write_csv(folder / "new.csv")
    return project_file(results, folder / "new.csv", folder / "out.csv", changes)


@pytest.fixture
def new():
    return pl.read_csv(STORED / "new.csv")


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STORED, tmp_path / "results")


def gappy(frame):
    rng = np.random.default_rng(0)
    return frame.with_columns(
        pl.when(pl.Series(rng.random(frame.height) > 0.08)).then(pl.col(name))
        for name in frame.columns[1:]
    )


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"preprocess": {"transform": "clr", "most_variable": 4, "impute_components": 0}},
        {"preprocess": {"center": False}, "pca": {"components": 1, "retain": 1}},
        {"preprocess": {"scale": "robust"}, "factors": {"correlation": "spearman"}},
        {"data_settings": {"variables": ["group", "q*"], "weights": "w"}},
        {"data_settings": {"variables": ["group", "kind"]}},
    ],
    ids=["plain", "clr", "uncentred", "ranks", "famd", "mca"],
)
def test_projecting_the_fitted_table_gives_the_stored_results(tmp_path, settings, gaps):
    frame = questionnaire().with_columns(kind=(pl.col("q1") > 10).cast(str) + "!", qflat=1)
    frame = (gappy(frame) if gaps else frame).with_columns(w=pl.int_range(1, 121) % 7 + 0.5)
    store, results = fitted(tmp_path, frame, **settings)

    found = project_file(results, tmp_path / "data.csv", tmp_path / "out.csv").table

    for name in {"pca/scores", "factors/scores", "pca/outliers"} & set(store.table_names()):
        stored = (
            store.scan_table(name)
            .collect()
            .select(pl.exclude("^.*limit$", "flagged", "top_variable"))
        )
        rows = found.join(stored, on="id", how="semi", maintain_order="left")
        assert_frame_equal(rows.select(stored.columns), stored, rel_tol=0, abs_tol=1e-11)
    assert found.select("^PC.*$").width == store.summary()["pca"]["written"]


def test_a_stored_model_of_format_1_gives_what_it_gave_then(tmp_path):
    project_file(STORED, STORED / "new.csv", tmp_path / "out.csv")

    expected = pl.read_csv(STORED / "expected.csv")
    assert_frame_equal(pl.read_csv(tmp_path / "out.csv"), expected, rel_tol=1e-10, abs_tol=1e-12)


def layout(value, folder):
    """The fields of a stored model, with each value reduced to its kind."""
    if isinstance(value, list):
        return [layout(item, folder) for item in value[:1]]
    if not isinstance(value, dict):
        return {int: float}.get(type(value), type(value))
    if list(value) == ["file"]:
        array = np.load(folder / value["file"])
        return array.dtype.kind, array.ndim
    return {key: layout(item, folder) for key, item in value.items()}


def test_the_fields_that_are_written_are_those_of_the_stored_format(tmp_path):
    """If this fails, a dataclass has changed the format: see store/model.py."""
    settings = yaml.safe_load((STORED / "config.yaml").read_bytes())
    data = settings.pop("data")
    _, results = fitted(tmp_path, STORED / data.pop("path"), data_settings=data, **settings)

    written, stored = (
        layout(read_json(folder / "model.json"), folder)
        for folder in (results / "model", STORED / "model")
    )
    assert read_json(STORED / "model" / "model.json")["format"] == FORMAT
    assert written == stored


def test_a_model_holds_no_path_no_row_and_no_unused_level(tmp_path):
    frame = questionnaire().with_columns(
        group=pl.when(id="r0").then(pl.lit("secret")).otherwise("group")
    )
    data = {"variables": ["q*", "group"], "exclude_rows": ["r0"]}

    folder = fitted(tmp_path, frame, data_settings=data)[1] / "model"

    assert {path.suffix for path in folder.iterdir()} == {".json", ".npy"}
    assert all(max(np.load(path).shape) <= 8 for path in folder.glob("*.npy"))
    text = (folder / "model.json").read_text()
    assert not any(word in text for word in (tmp_path.name, "data.csv", "secret", "r0", "r1"))


def test_each_row_is_scored_alone_and_by_column_name(tmp_path, new):
    whole = projected(tmp_path, new).table

    shuffled = new[-1].select("id", pl.lit(7).alias("extra"), *reversed(new.columns[1:]))

    assert_frame_equal(projected(tmp_path, shuffled).table, whole[-1], abs_tol=1e-12)


def test_gaps_unseen_levels_empty_rows_and_odd_rows_are_named(tmp_path, new):
    found = projected(tmp_path, new)

    messages = {finding.code: finding.message for finding in found.findings}
    rows = {row["id"]: row for row in found.table.iter_rows(named=True)}
    assert "'gap' and 'unseen'" in messages["gaps_filled"]
    assert any("'z'" in message for message in messages.values())
    assert "'empty'" in messages["empty_rows"]
    assert set(rows["empty"].values()) == {"empty", None}
    assert "'odd'" in messages["outliers"]
    assert "'q5'" in messages["outliers"]
    assert rows["odd"]["top_variable"] == "q5"


def test_a_missing_column_and_a_value_outside_the_domain_are_named(tmp_path, new):
    with pytest.raises(InputError, match="'q3'"):
        projected(tmp_path, new.drop("q3"))
    with pytest.raises(InputError, match=r"'q2' holds -1.\nWhere: row 'odd'"):
        projected(tmp_path, new.with_columns(q2=pl.when(id="odd").then(-1).otherwise("q2")))
    assert not (tmp_path / "out.csv").exists()


def test_stored_missing_codes_apply_and_only_reading_settings_can_be_changed(tmp_path, new):
    expected = projected(tmp_path, new).table
    numbers = pl.selectors.numeric()

    assert_frame_equal(
        projected(tmp_path, new.with_columns(numbers.fill_null(-99))).table, expected
    )
    recoded, changes = new.with_columns(numbers.fill_null(-7)), {"data.missing_codes": ["-7"]}
    assert_frame_equal(projected(tmp_path, recoded, changes=changes).table, expected)
    with pytest.raises(InputError, match=r"'pca\.retain' cannot be changed"):
        projected(tmp_path, new, changes={"pca.retain": 1})


def test_an_id_that_a_spreadsheet_would_run_is_guarded_in_csv_only(tmp_path, new):
    projected(tmp_path, new.with_columns(pl.col("id").replace("odd", "=1+1")))
    project_file(STORED, tmp_path / "new.csv", tmp_path / "out.parquet")

    assert "'=1+1" in pl.read_csv(tmp_path / "out.csv")["id"]
    assert "=1+1" in pl.read_parquet(tmp_path / "out.parquet")["id"]


@pytest.mark.parametrize(
    "name", ["new.csv", "link.csv", "data.csv", "scores.csv", "bad.parquet", "model/model.json"]
)
def test_only_an_earlier_projection_is_ever_replaced(copy, name):
    (copy / "link.csv").symlink_to(copy / "new.csv")
    (copy / "scores.csv").write_text("id,PC1\na,1\n")
    (copy / "bad.parquet").write_text("notes")
    before = contents(copy)

    with pytest.raises(InputError, match="Choose another name"):
        project_file(copy, copy / "new.csv", copy / name)

    assert contents(copy) == before


def test_a_newer_format_is_refused_as_such(copy):
    (copy / "model" / "model.json").write_text(json.dumps({"format": FORMAT + 1}))

    with pytest.raises(InputError, match=f"format {FORMAT + 1}, which is newer"):
        project_file(copy, copy / "new.csv", copy / "out.csv")


@pytest.mark.parametrize("name", ["model.json", "checksums.json", "model.pca.mean.npy"])
@pytest.mark.parametrize("harm", ["missing", "cut", "emptied"])
def test_a_damaged_model_is_refused(copy, name, harm):
    path = copy / "model" / name
    path.write_bytes(path.read_bytes()[:-8] if harm == "cut" else b"[]")
    if harm == "missing":
        path.unlink()

    with pytest.raises(InputError, match="The model is damaged"):
        project_file(copy, copy / "new.csv", copy / "out.csv")


def test_the_command_takes_a_bare_model_folder_and_explains_a_missing_one(tmp_path):
    arguments = STORED / "new.csv", "--out", tmp_path / "made" / "out.csv"

    done, refused = (command("project", own, *arguments) for own in (STORED / "model", tmp_path))

    assert (done.returncode, refused.returncode) == (0, 2)
    assert "Scored 6 rows" in done.stdout
    assert "There is no model" in refused.stderr


@pytest.mark.shared
def test_a_reordered_batch_gets_the_exact_scores(tmp_path):
    case = SHARED / "cases" / "project_reordered"
    expected = read_json(case / "expected.json")["project"]
    run(case / "config.yaml", tmp_path / "results", until="factors")

    found = project_file(tmp_path / "results", case / expected["file"], tmp_path / "out.csv")

    scores = same_signs(found.table[:3, ["PC1", "PC2"]].to_numpy(), expected["scores"])
    assert scores == pytest.approx(np.array(expected["scores"]), abs=1e-8)


def test_new_rows_keep_the_labels_that_were_detected_in_the_fitted_table(tmp_path):
    frame = questionnaire().drop("id").with_row_index("run", 1)
    _, results = fitted(tmp_path, frame[:100])
    frame[100:102].write_csv(tmp_path / "new.csv")

    found = project_file(results, tmp_path / "new.csv", tmp_path / "out.csv").table

    assert found["id"].to_list() == ["101", "102"]


def test_columns_without_names_must_be_as_many_as_were_fitted(tmp_path):
    values = np.random.default_rng(0).normal(size=(40, 6))
    for name, width in {"fitted": 5, "wider": 6}.items():
        np.save(tmp_path / name, values[:, :width])
    data = {"exclude_columns": ["V5"]}
    store, results = fitted(tmp_path, tmp_path / "fitted.npy", data_settings=data)

    same = project_file(results, tmp_path / "fitted.npy", tmp_path / "out.csv").table

    np.testing.assert_allclose(same["PC1"], store.scan_table("pca/scores").collect()["PC1"])
    with pytest.raises(InputError, match="6 columns without names, but the fitted one had 5"):
        project_file(results, tmp_path / "wider.npy", tmp_path / "out.csv")
