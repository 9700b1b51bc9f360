import pytest

from reading import loaded, refusal, written

MATRIX = [[1, 0.5, -0.2], [0.5, 1, 0.3], [-0.2, 0.3, 1]]
FULL = ",a,b,c\na,1,.5,-.2\nb,.5,1,.3\nc,-.2,.3,1\n"


@pytest.mark.parametrize(
    "text",
    [
        FULL,
        ",a,b,c\nc,-.2,.3,1\na,1,.5,-.2\nb,.5,1,.3\n",
        ",a,b,c\na,1\nb,.5,1\nc,-.2,.3,1\n",
        ",a,b,c\na,1,.5,-.2\nb,,1,.3\nc,,,1\n",
        "a,b,c\n1,0,0\n.5,1,0\n-.2,.3,1\n",
        "a b c\n1\n.5 1\n-.2 .3 1\n",
        "Variable,1,2,3\na,—,,\nb,.5,—,\nc,−.2,.3,—\n",
        ",M,a,b,c\na,7,1,,\nb,8,.5,1,\nc,9,-.2,.3,1\n",
    ],
)
def test_a_matrix_is_read_in_full_or_from_one_triangle(tmp_path, text):
    dataset = loaded(written(tmp_path, text), kind="correlation", n=50).dataset

    assert (dataset.variables, dataset.matrix.tolist(), dataset.n) == (tuple("abc"), MATRIX, 50)


def test_variables_are_picked_from_a_covariance_matrix(tmp_path):
    path = written(tmp_path, "a,b,c\n4,1,2\n1,9,3\n2,3,16\n")
    dataset = loaded(path, kind="covariance", n=9, variables=["c", "a"]).dataset

    assert dataset.matrix.tolist() == [[16, 2], [2, 4]]


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        (FULL, {"n": None}, "data.n"),
        (FULL, {"n": None, "kind": "observations"}, "data.kind"),
        (FULL, {"weights": "a"}, "data.weights"),
        (FULL.replace("b,.5", "b,.4"), {}, "'a' with 'b' differs"),
        (FULL.replace(".3", ""), {}, "'b' with 'c' is missing"),
        (FULL.replace(".3", "1.3"), {}, "beyond 1"),
        (FULL.replace("a,1", "a,2"), {}, "is not 1"),
        (FULL.replace("b,.5", "b,.5**"), {}, "'.5**'"),
        ("a,b\n1,2\n3,4\n5,6\n", {}, "square"),
    ],
)
def test_a_faulty_matrix_is_refused(tmp_path, text, settings, expected):
    settings = {"kind": "correlation", "n": 50, **settings}

    assert expected in refusal(written(tmp_path, text), **settings)


def test_stars_do_not_cost_a_matrix_its_column(tmp_path):
    path = written(tmp_path, "v,a,b,c\na,1,,\nb,.45**,1,\nc,.30*,.2,1\n")

    assert "'.45**'" in refusal(path, kind="correlation", n=100)
