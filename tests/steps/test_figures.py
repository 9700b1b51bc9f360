import polars as pl
import pytest

from eigenflow.errors import InputError
from eigenflow.figures.gallery import Gallery
from eigenflow.steps.figures import colour_column
from eigenflow.store.columns import columns_in
from support import planted, run_steps

COLUMNS = pl.DataFrame(
    {
        "constant": ["a"] * 60,
        "code": [f"c{row}" for row in range(60)],
        "age": [float(row) for row in range(60)],
        "town": [f"t{row % 20}" for row in range(60)],
        "arm": ["a", "b", None] * 20,
        "sex": ["f", "m"] * 30,
    }
)


@pytest.fixture
def columns(tmp_path):
    COLUMNS.write_parquet(tmp_path / "columns.parquet")
    return columns_in(tmp_path / "columns.parquet")


@pytest.mark.parametrize(
    ("count", "expected"), [(0, None), (2, None), (3, "age"), (4, "town"), (6, "arm")]
)
def test_auto_prefers_few_groups_to_many_and_groups_to_numbers(columns, count, expected):
    assert colour_column(dict(list(columns.items())[:count]), "auto") == expected


def test_a_name_or_null_is_taken_as_it_is(columns):
    assert [colour_column(columns, wanted) for wanted in ("age", None)] == ["age", None]


def test_a_wrong_name_is_refused_with_the_options(columns):
    with pytest.raises(InputError, match=r"(?s)'Arm'.*figures\.color_by.*'arm' and 'sex'"):
        colour_column(columns, "Arm")


def test_the_step_writes_both_formats_and_says_what_it_chose(tmp_path):
    unassigned = "\u0378"  # No font has a letter that Unicode lacks.
    table = pl.DataFrame(planted(60, 2), ["x", f"y{unassigned}"], orient="row")

    store = run_steps(tmp_path, table.hstack(COLUMNS.select("town", "sex")), "figures")

    gallery = store.read(Gallery).figures
    assert [drawn.name for drawn in gallery[:3]] == ["scree", "scores", "biplot"]
    for drawn in gallery:
        assert store.read_file(f"figures/{drawn.name}.png").startswith(b"\x89PNG")
        assert store.read_file(f"figures/{drawn.name}.svg").endswith(b"</svg>\n")
        assert drawn.caption.endswith(".")
        assert drawn.alt.endswith(".")
    assert store.choices()["figures.color_by"] == "sex"
    findings = {finding.code: finding.message for finding in store.findings()}
    assert "'sex'" in findings["coloured_by"]
    assert unassigned in findings["letters_without_font"]
    assert f"y{unassigned}" in store.read_file("figures/biplot.svg").decode()
