import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from eigenflow.cli import app
from eigenflow.config_file import load_settings
from eigenflow.readers.limits import Memory
from eigenflow.readers.loading import load
from reading import IDS, VALUES


@pytest.mark.parametrize(
    "name", ["null", "no", "a: b # c", "[x]*", 'it\'s "5"', "two\nlines 温度😀"]
)
def test_the_config_gives_the_same_dataset_as_the_bare_table(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "my: data #1.csv"
    columns = {f"{name}1": IDS, name: ["a", "b"] * 7, f"{name}2": VALUES[:, 0], "y": VALUES[:, 1]}
    pl.DataFrame(columns).write_csv(path)

    assert CliRunner().invoke(app, ["init", path.name]).exit_code == 0

    settings = load_settings(tmp_path / "config.yaml")
    assert (settings.data.id, settings.data.supplementary) == (f"{name}1", (name,))
    ours, bare = (load(own.data, Memory.of()).dataset for own in (settings, load_settings(path)))
    assert (ours.variables, ours.excluded) == (bare.variables, bare.excluded)
    assert ours.annotations.equals(bare.annotations)
    np.testing.assert_array_equal(ours.values, bare.values)


def test_settings_are_carried_over_and_a_config_is_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame(VALUES).write_csv("data.csv")
    changes = ["data.variables_in=rows", "factors.count=2", "factors.method=ml", "seed=4"]
    CliRunner().invoke(app, ["init", "data.csv", *(f"--set={change}" for change in changes)])
    first = (tmp_path / "config.yaml").read_bytes()

    settings = load_settings(tmp_path / "config.yaml")
    assert (settings.data.variables_in, settings.factors.count) == ("rows", 2)
    assert (settings.factors.method, settings.seed) == ("ml", 4)
    assert CliRunner().invoke(app, ["init", "data.csv"]).exit_code == 2
    assert (tmp_path / "config.yaml").read_bytes() == first
