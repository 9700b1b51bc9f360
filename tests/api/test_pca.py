import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import datasets

import eigenflow as ef
from eigenflow.errors import InputError
from eigenflow.threads import using_cores
from support import lapack_pca, planted, reference_data, reference_values, same_signs

IRIS = datasets.load_iris().data


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def mixed_frame(values):
    return pd.DataFrame(values).astype({0: "int32", 1: "float32", 2: "Int64"})


LAYOUTS = {
    "float32": lambda values: values.astype(np.float32),
    "integers": lambda values: values.astype(np.int16),
    "big-endian": lambda values: values.astype(">f8"),
    "Fortran order": np.asfortranarray,
    "strided": lambda values: np.repeat(values, 2, axis=1)[:, ::2],
    "reversed": lambda values: values[::-1].copy()[::-1],
    "read-only": read_only,
    "lists": np.ndarray.tolist,
    "pandas": pd.DataFrame,
    "pandas of mixed types": mixed_frame,
    "polars": lambda values: pl.from_numpy(values, orient="row"),
}


def test_iris_gives_the_known_variances():
    fit = ef.pca(IRIS)

    expected = [4.22824171, 0.24267075, 0.0782095, 0.02383509]
    assert fit.explained_variance == pytest.approx(expected, abs=5e-9)
    assert fit.total_variance == pytest.approx(4.57295704697987, rel=1e-13)
    assert fit.explained_variance[:2].sum() == pytest.approx(4.4709124539635, rel=1e-13)
    lost = (IRIS - fit.reconstruct(2)).var(axis=0, ddof=1).sum()
    assert lost == pytest.approx(0.10204459301637, rel=1e-12)
    assert fit.reconstruct() == pytest.approx(IRIS, rel=1e-12)


def test_without_centring_it_is_a_truncated_svd():
    fit = ef.pca(np.transpose([[3, -4, 7, 1, -4, -3], [7, -6, 8, -1, -1, 7]]), center=False)

    expected = [7.57023468, -7.19152763, 10.4085844, -0.37870705, -2.83834972, 4.61866347]
    assert fit.scores[:, 0] == pytest.approx(expected, abs=5e-8)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(60, 5), (9_000, 30), (300, 700)])
def test_every_layout_gives_the_same_result_and_is_left_alone(layout, shape):
    values = np.round(planted(*shape) * 100)
    given = LAYOUTS[layout](values.copy())
    eigenvalues, _, scores = lapack_pca(values, scale=True)

    fit = ef.pca(given, standardize=True, n_components=3)

    assert fit.explained_variance == pytest.approx(eigenvalues[:3], rel=1e-12)
    assert np.abs(same_signs(fit.scores, scores[:, :3]) - scores[:, :3]).max() < 1e-9
    assert np.abs(fit.project(given) - fit.scores).max() < 1e-9
    assert np.array_equal(np.asarray(given, dtype=float), values)


@pytest.mark.parametrize("layout", ["float32", "Fortran order", "pandas of mixed types", "polars"])
def test_a_large_table_is_not_copied(layout):
    values = np.round(planted(100_000, 40) * 100)
    given = LAYOUTS[layout](values)

    with using_cores(2):
        tracemalloc.start()
        fit = ef.pca(given, standardize=True, n_components=2)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()

    assert peak - fit.scores.nbytes < values.nbytes / 4


def test_signs_survive_a_change_of_row_and_column_order():
    frame = pl.DataFrame({"b": [1.0, 2, 4, 7], "a": [9.0, 5, 6, 1]})

    fit, turned = (ef.pca(each, standardize=True) for each in (frame, frame["a", "b"].reverse()))

    assert (fit.eigenvectors[1] > 0).all()  # Both entries tie, and 'a' sorts first.
    assert turned.scores[::-1] == pytest.approx(fit.scores)


def test_a_spread_that_is_only_rounding_counts_as_constant():
    noise = np.where(np.arange(150) % 2, 0.1 + 0.2, 0.3)

    fit = ef.pca(np.column_stack([IRIS, noise]), standardize=True)

    assert fit.explained_variance == pytest.approx(lapack_pca(IRIS, scale=True)[0])
    assert [finding.code for finding in fit.findings] == ["constant_columns"]


def test_the_rank_of_float32_input_allows_for_its_rounding():
    values = np.column_stack([IRIS, IRIS.sum(axis=1)]).astype(np.float32)

    assert ef.pca(values).n_components == 4
    assert ef.pca(pd.DataFrame(values).astype({0: float})).n_components == 4


def test_tied_eigenvalues_are_a_finding():
    fit = ef.pca([[1, 0], [-1, 0], [0, 1], [0, -1]])

    assert fit.findings[0].message.startswith("PC1 and PC2 have the same eigenvalue")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([1, 2, 3], "rows and columns"),
        ([[1, 2]], "at least 2 rows"),
        ([[1, 2], [1, 2]], "No column varies"),
        ([[1, 2], [np.inf, 3], [2, 2]], "'x0' holds inf"),
        ([[1j, 2], [2, 3]], "real numbers"),
        ([[1, None], ["x", 3]], "real numbers"),
        ([[1, 2], [3]], "rows and columns"),
        (IRIS * 1e200, "too large"),
        (IRIS * 1e-200, "too small"),
        (pl.DataFrame({"a": [1, 2], "b": ["x", "y"]}), "do not hold numbers: 'b'"),
        (pd.DataFrame([[1, 2], [3, 5]], columns=["a", "a"]), "named 'a'"),
    ],
)
def test_bad_input_is_explained(given, message):
    with pytest.raises(InputError, match=message):
        ef.pca(given)


@pytest.mark.shared
@pytest.mark.parametrize("kind", ["covariance", "correlation"])
@pytest.mark.parametrize(
    "name", ["iris", "wine", "breast_cancer", "USArrests", "decathlon", "bfi", "wine_loire"]
)
def test_it_equals_prcomp(name, kind):
    expected = reference_values(name)["pca"][kind]
    axes, scores = (np.array(expected[key]["values"]) for key in ("eigenvectors", "scores"))
    frame = pl.read_csv(reference_data(name), infer_schema_length=None)

    fit = ef.pca(frame[expected["eigenvectors"]["rows"]].drop_nulls(), kind == "correlation")

    assert fit.explained_variance == pytest.approx(expected["eigenvalues"], rel=1e-9, abs=0)
    assert same_signs(fit.eigenvectors[:, : axes.shape[1]], axes) == pytest.approx(axes, abs=1e-8)
    error = same_signs(fit.scores[:10, : scores.shape[1]], scores) - scores
    assert (np.abs(error) < 1e-8 * np.sqrt(fit.explained_variance[: scores.shape[1]])).all()
