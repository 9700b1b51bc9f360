import numpy as np
import pytest

import eigenflow as ef
from drawings import dots, saved, svg_texts
from studies import questionnaire, run, write_study
from support import planted

TABLE = questionnaire()
ITEMS = TABLE.drop("id", "group")
VALUES = planted(20, 4)
FIT = ef.pca(VALUES)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A run with a sweep whose variants are not the main analysis."""
    root = tmp_path_factory.mktemp("study")
    changes = {"sweep": {"preprocess.scale": ["none", "pareto"]}}
    return run(write_study(root), root / "results", changes, until="figures").folder


def test_a_folder_gives_the_figures_that_it_holds(folder):
    drawn = ef.plot(folder, only=["scree", "biplot", "factor_pattern"])

    assert len(drawn) == 3
    for name, plate in drawn.items():
        assert saved(plate, "svg") == (folder / "figures" / f"{name}.svg").read_bytes()


def test_results_give_the_figures_of_the_workflow(folder):
    names = ["scree", "scores", "biplot", "contributions", "reconstruction", "path_diagram"]

    drawn = ef.plot(ef.pca(ITEMS, standardize=True), ITEMS, color_by=TABLE["group"], only=names)
    drawn |= ef.plot(ef.factor_analysis(ITEMS), only=names)

    assert list(drawn) == names
    for name, stored in ef.plot(folder, only=names).items():
        assert svg_texts(drawn[name]) == svg_texts(stored)
        assert drawn[name].caption == stored.caption


def test_numbers_get_a_colour_bar():
    plate = ef.plot(FIT, VALUES, color_by=np.arange(20.0), only="scores")["scores"]

    assert plate.axes[1].get_ylim() == (0, 19)


def test_rows_keep_their_pandas_labels_beside_an_empty_row():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(VALUES.copy(), index=[f"s{row}" for row in range(20)])
    frame.iloc[3] = np.nan

    (axes,) = ef.plot(ef.pca(frame), frame, only="scores")["scores"].axes

    assert [text.get_text() for text in axes.texts] == list(frame.index.drop("s3"))
    assert len(dots(axes)[0]) == 19


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((FIT,), {}, "pass its table"),
        ((FIT, VALUES[::-1]), {}, "do not give the scores"),
        ((FIT, VALUES), {"color_by": "group"}, "a value for each row"),
        ((FIT, VALUES), {"color_by": ["a", "b"]}, "has 2 rows"),
        ((FIT, VALUES), {"only": "biplots"}, "'biplot'"),
        ((VALUES,), {}, "Cannot plot"),
        (("no such folder",), {}, "does not hold"),
    ],
)
def test_wrong_arguments_are_explained(arguments, options, words):
    with pytest.raises(ef.InputError, match=words):
        ef.plot(*arguments, **options)
