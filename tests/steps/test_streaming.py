import gzip

import numpy as np
import polars as pl
import pytest
from matplotlib.image import imread
from polars.testing import assert_frame_equal

from eigenflow.errors import InputError
from eigenflow.readers.dataset import Dataset
from eigenflow.steps.shared import Scores
from eigenflow.tables.paging import is_paged
from streaming import LITTLE, assert_same_results, cut_small, survey
from studies import contents, run
from support import run_steps

CHAIN = ("interpretation", "outliers", "pca_bootstrap", "compare", "factor_scores")
ASIDE = {"supplementary": ["age", "weight"]}


def both(folder, monkeypatch, path, *targets, **sections):
    expected = run_steps(folder / "memory", path, *targets, **sections)
    cut_small(monkeypatch)
    found = run_steps(folder / "stream", path, *targets, compute=LITTLE, **sections)
    assert is_paged(found.read(Dataset).values)
    assert not is_paged(expected.read(Dataset).values)
    return found, expected


@pytest.mark.parametrize(
    ("gaps", "sections"),
    [
        (0, {"data_settings": ASIDE, "preprocess": {"transform": "log", "scale": "robust"}}),
        (0.05, {"data_settings": {"weights": "weight", "supplementary": ["age"]}}),
        (0.03, {"data_settings": ASIDE, "preprocess": {"missing": "drop"}}),
        (
            0,
            {
                "data_settings": {
                    "variables": ["v*", "group"],
                    "exclude_rows": "participant_number_7",
                }
            },
        ),
    ],
    ids=["transformed", "gaps and weights", "dropped rows", "categories"],
)
def test_every_table_and_finding_is_that_of_the_run_in_memory(
    tmp_path, monkeypatch, gaps, sections
):
    frame = survey(gaps=gaps)
    row = 400 + frame[400:].with_row_index().drop_nulls()["index"][0]
    frame[row, "v3"] = 900.0  # It bends the model, which is then fitted again without it.
    frame.write_parquet(tmp_path / "data.parquet")
    monkeypatch.setattr("eigenflow.steps.interpretation.ALL_ROWS", 500)
    monkeypatch.setattr("eigenflow.steps.interpretation.LEADING_ROWS", 20)

    found, expected = both(tmp_path, monkeypatch, tmp_path / "data.parquet", *CHAIN, **sections)

    assert is_paged(found.read(Scores).values)
    assert "gross_outliers" in [finding.code for finding in found.findings()]
    assert_same_results(found, expected)


def test_a_whole_run_publishes_what_it_would_in_memory(tmp_path, monkeypatch):
    survey(gaps=0.02).write_csv(tmp_path / "data.csv")
    changes = {"data.supplementary": ["age", "weight"], "bootstrap.resamples": 0}
    monkeypatch.setattr("eigenflow.figures.cloud.MOST_DOTS", 100)
    run(tmp_path / "data.csv", tmp_path / "memory", changes)
    cut_small(monkeypatch)

    run(tmp_path / "data.csv", tmp_path / "stream", changes | {"compute.memory": 20_000})

    assert contents(tmp_path / "stream").keys() == contents(tmp_path / "memory").keys()
    assert not list(tmp_path.rglob("scratch"))
    for name in ("pca/scores.csv", "pca/outliers.csv", "factors/scores.csv"):
        assert_frame_equal(*(pl.read_csv(tmp_path / own / name) for own in ("stream", "memory")))
    for name in ("scores", "biplot", "outliers", "reconstruction"):
        ours, theirs = (
            imread(tmp_path / own / f"figures/{name}.png") for own in ("stream", "memory")
        )
        assert (ours != theirs).mean() < 1e-3


def test_a_wide_table_is_streamed_too(tmp_path, monkeypatch):
    values = np.random.default_rng(0).normal(size=(120, 900))
    pl.DataFrame(values).write_parquet(tmp_path / "data.parquet")

    assert_same_results(*both(tmp_path, monkeypatch, tmp_path / "data.parquet", "compare"))


@pytest.mark.parametrize(
    ("last", "stored"), [(pl.Int16, np.float32), (pl.Int32, np.float64)], ids=["short", "long"]
)
def test_short_numbers_take_half_the_disk_and_give_the_same_results(
    tmp_path, monkeypatch, last, stored
):
    frame = survey(gaps=0.02).with_columns(pl.selectors.float().cast(pl.Float32))
    frame = frame.with_columns(v7=(pl.col("v7") * 100).cast(last))
    frame[5, "v2"] = -99
    frame.write_parquet(tmp_path / "data.parquet")
    data = {"weights": "weight", "supplementary": ["age"], "missing_codes": [-99]}

    found, expected = both(
        tmp_path, monkeypatch, tmp_path / "data.parquet", "outliers", data_settings=data
    )

    assert found.read(Dataset).values.dtype == stored
    np.testing.assert_array_equal(found.read(Dataset).values, expected.read(Dataset).values)
    assert_same_results(found, expected)


def messy_text():
    frame = survey(gaps=0.02).with_columns(pl.col("id").replace("participant_number_650", "Zoë\nB"))
    body = frame.write_csv(separator=";", decimal_comma=True, null_value="NA")
    return f"Exported table\n\n{body}\n"


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("data.csv", lambda text: text.encode("utf-8-sig")),
        ("data.csv", lambda text: text.encode("cp1252")),
        ("data.csv", lambda text: text.replace("\n", "\r").encode("utf-16")),
        ("data.csv.gz", lambda text: gzip.compress(text.encode())),
    ],
)
def test_text_is_read_as_it_is_in_memory(tmp_path, monkeypatch, name, encode):
    (tmp_path / name).write_bytes(encode(messy_text()))

    without = {"exclude_rows": [f"participant_number_{row}" for row in range(660, 690)]}
    found, expected = both(tmp_path, monkeypatch, tmp_path / name, "load", data_settings=without)

    ours, theirs = found.read(Dataset), expected.read(Dataset)
    np.testing.assert_array_equal(ours.values, theirs.values)
    assert ours.ids.equals(theirs.ids)
    assert ours.ids[650] == "Zoë\nB"
    assert "missing_markers" in [finding.code for finding in found.findings()]
    assert ours.annotations.equals(theirs.annotations)
    assert (found.summary(), found.choices()) == (expected.summary(), expected.choices())


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_parts_that_fit_one_by_one_but_not_together(tmp_path, monkeypatch, suffix):
    frame = survey().select("^v.*$")
    for at, part in enumerate(frame.iter_slices(20)):
        getattr(part, f"write_{suffix}")(tmp_path / f"part{at}.{suffix}")

    found, _ = both(tmp_path, monkeypatch, tmp_path / f"part*.{suffix}", "load")

    np.testing.assert_array_equal(found.read(Dataset).values, frame.to_numpy())


def test_an_error_deep_in_a_streamed_file_names_its_line(tmp_path, monkeypatch):
    frame = survey().cast({"v2": pl.String})
    frame[600, "v2"] = "oops"
    cut_small(monkeypatch)

    with pytest.raises(InputError, match="oops") as caught:
        run_steps(tmp_path, frame, "load", compute=LITTLE)

    assert caught.value.place == "data.csv, line 602"
    assert not list(tmp_path.rglob("scratch"))


def test_a_column_that_is_set_aside_is_stored_nowhere(tmp_path, monkeypatch):
    cut_small(monkeypatch)
    frame = survey().with_columns(salary=pl.lit(12345.678))

    run_steps(tmp_path, frame, "load", compute=LITTLE, data_settings={"exclude_columns": "salary"})

    stored = b"".join(path.read_bytes() for path in (tmp_path / "work").rglob("*.*"))
    assert np.float64(frame[0, "v0"]).tobytes() in stored
    assert np.float64(12345.678).tobytes() not in stored


def test_variables_in_rows_cannot_be_streamed(tmp_path):
    with pytest.raises(InputError, match=r"compute\.memory|would take more"):
        run_steps(
            tmp_path, survey(), "load", compute=LITTLE, data_settings={"variables_in": "rows"}
        )
