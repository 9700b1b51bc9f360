import pytest

from eigenflow.config_file import load_settings, parse_assignments, settings_yaml
from eigenflow.errors import InputError


@pytest.fixture
def load(tmp_path):
    def load(text, *assignments):
        (tmp_path / "config.yaml").write_text(text, encoding="utf-8")
        return load_settings(tmp_path / "config.yaml", parse_assignments(assignments))

    return load


def test_values_keep_the_meaning_that_their_setting_gives_them(load):
    settings = load(
        "title: 2024\noutliers: {alpha: 1e-6}\npca: {retain: 0.9}\npreprocess: {center: no}\n"
        "data: {path: a.csv, exclude_rows: [007, 1.10], exclude_columns: NO, id: null}"
    )
    assert (settings.title, settings.outliers.alpha, settings.pca.retain) == ("2024", 1e-6, 0.9)
    assert settings.preprocess.center is False
    assert settings.data.exclude_rows == ("007", "1.10")
    assert (settings.data.exclude_columns, settings.data.id) == (("NO",), None)


def test_assignments_override_the_file_and_leave_its_other_keys(load):
    settings = load(
        "data: {path: a.csv}\nfactors: {count: 2, rotation: none}\npca:",
        *("factors.count=3", "data.variables=[a, 'b c']", "data.delimiter=|", "data.decimal=,"),
        "sweep.pca.retain=[1, 2]",
    )
    assert (settings.factors.count, settings.factors.rotation) == (3, "none")
    assert settings.data.variables == ("a", "b c")
    assert (settings.data.delimiter, settings.data.decimal) == ("|", ",")
    assert list(settings.sweep) == ["pca.retain"]


def test_paths_are_relative_to_the_config(load, tmp_path):
    settings = load("data: {path: in/a.csv}\nsweep: {data.path: [../b.csv]}")
    assert settings.data.path == tmp_path / "in" / "a.csv"
    assert settings.sweep["data.path"] == [tmp_path.parent / "b.csv"]


def test_a_typed_path_is_found_where_it_exists_and_never_guessed(load, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    (tmp_path / "here" / "b.csv").touch()
    assert load("", "data.path=b.csv").data.path == tmp_path / "here" / "b.csv"
    (tmp_path / "b.csv").touch()
    with pytest.raises(InputError, match="both"):
        load("", "data.path=b.csv")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("factors: {rotaton: none}", ["factors.rotaton", "factors.rotation"]),
        ("rotation: none", ["factors.rotation"]),
        ("factor: {count: 2}", ["'factor'", "factors"]),
        ("factors: {rotation: varimix}", ["factors.rotation", "varimix", "varimax"]),
        ("pca: {retain: 1.5}", ["pca.retain", "1.5", "between 0 and 1"]),
        ("pca: {components: true}", ["pca.components", "all"]),
        ("seed: -1", ["seed", "from 0"]),
        ("pca: 3", ["'pca' is a section"]),
        ("pca: {retain: 2}\npca: {components: 3}", ["'pca'", "twice", "line 3"]),
        ("pca:\n\tretain: 2", ["line 3"]),
        ("title: !!python/object/apply:os.getcwd []", ["line 2"]),
        ("title: " + "[" * 5000, ["nested"]),
        ("title: &a [*a]", ["nested"]),
        ("title: " + "x" * 2_000_001, ["2,000,000"]),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_mistake_is_named(load, text, said):
    with pytest.raises(InputError) as caught:
        load(f"data: {{path: a.csv}}\n{text}")
    assert [part for part in said if part not in str(caught.value)] == []


def test_a_config_without_data_names_the_missing_key(load):
    with pytest.raises(InputError, match=r"data\.path is missing"):
        load("title: x")


def test_written_settings_read_back_the_same_from_another_folder(load, tmp_path):
    settings = load(
        "title: 'null'\ncompute: {memory: 1GB}\nsweep: {data.path: [b.csv], seed: [1, 2]}\n"
        'data: {path: a.csv, exclude_rows: [007, "~"], delimiter: "\\t", variables: ["温度: *"]}'
    )
    (tmp_path / "out").mkdir()
    text = settings_yaml(settings, tmp_path / "out")
    (tmp_path / "out" / "settings.yaml").write_text(text, encoding="utf-8")
    assert str(tmp_path) not in text
    assert load_settings(tmp_path / "out" / "settings.yaml") == settings


def test_a_step_sees_only_the_settings_that_it_declares(load):
    seen = load("data: {path: a.csv}\nfactors: {count: 0}").only(["seed", "factors.wanted"])
    assert (seen.seed, seen.factors.wanted) == (0, False)
    for hidden in ("factors.count", "title", "pca"):
        with pytest.raises(AttributeError):
            seen.value(hidden)
