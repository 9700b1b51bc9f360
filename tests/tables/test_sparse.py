import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import eigenflow as ef
from eigenflow.errors import InputError
from eigenflow.stats.components.distances import Subspace
from eigenflow.tables import sparse as sparse_tables
from eigenflow.tables.inputs import as_table
from eigenflow.tables.moments import column_moments
from eigenflow.threads import using_cores
from support import counts, lapack_pca, planted, same_signs

ROWS, COLUMNS = 300, 40
CODES = np.arange(ROWS) % 4 - 1


def awkward():
    """With an empty row, an empty column, and a full column far from zero."""
    values = counts(ROWS, COLUMNS)
    values[:, 3], values[7] = 0, 0
    values[:, 5] = 1e9 + np.arange(ROWS) % 7
    return values


PRIMITIVES = {
    "cells": lambda table, center: table.read(np.array([2, 7, 9])).values,
    "times": lambda table, center: table.times(planted(COLUMNS, 3), center),
    "transposed_times": lambda table, center: table.transposed_times(planted(ROWS, 3) + 5),
    "normal_times": lambda table, center: table.normal_times(planted(COLUMNS, 3), center),
    "row_squares": lambda table, center: table.row_squares(center, np.arange(1.0, COLUMNS + 1)),
    "zeros": lambda table, center: table.count_in_rows(lambda v: v <= 0, np.arange(2, 20)),
    "twos": lambda table, center: table.count_in_rows(lambda v: v == 2, np.arange(2, 20)),
    "extremes": lambda table, center: np.array(table.extremes()),
    "group_sums": lambda table, center: table.group_sums([(CODES, 3), (CODES % 2, 2)], center),
    "mean": lambda table, center: column_moments(table).mean,
    "sd": lambda table, center: column_moments(table).sd,
    "subset": lambda table, center: column_moments(table.take(np.arange(5, 90))).sd,
}


@pytest.mark.parametrize("name", PRIMITIVES)
@pytest.mark.parametrize("way", ["plain", "weighted", "standardised"])
def test_each_primitive_equals_the_dense_one(name, way, monkeypatch):
    monkeypatch.setattr(sparse_tables, "CHUNK_CELLS", 100)
    values, weights = awkward(), np.linspace(1, 3, ROWS) if way == "weighted" else None
    tables = [as_table(given, weights=weights) for given in (sparse.csr_array(values), values)]
    center = values.mean(axis=0)
    if way == "standardised":
        tables = [table.standardised(center, np.linspace(1, 2, COLUMNS)) for table in tables]
        center = np.full(COLUMNS, 0.25)

    with using_cores(2):
        found, expected = (PRIMITIVES[name](table, center) for table in tables)

    assert found == pytest.approx(expected, rel=1e-11, abs=1e-10)


def test_a_row_at_the_centre_keeps_the_digits_of_its_length():
    values = counts(50, 30)
    center = values[0] + 1e-9

    squares = as_table(sparse.csr_array(values)).row_squares(center, np.ones(30))

    assert squares == pytest.approx(np.square(values - center).sum(axis=1), rel=1e-10, abs=0)


def test_q_is_computed_afresh_where_the_difference_cancels():
    values = np.kron(np.eye(20), np.outer([1.0, 2, 3], [1, 2, 2]))
    values[:3, :3] += 1e-7 * planted(3, 3)
    axes = np.kron(np.eye(20), [[1], [2], [2]])[:, :4] / 3
    subspace = Subspace(np.zeros(60), np.ones(60), axes, np.ones(4), np.ones(60))

    found = subspace.distances_of(as_table(sparse.csr_array(values)))[:, 1]

    expected = np.square(values - values @ axes @ axes.T).sum(axis=1)
    assert found == pytest.approx(expected, rel=1e-6, abs=1e-28)


def with_duplicates(values):
    """Each stored value as two halves, with the columns of a row in no order."""
    rows = sparse.csr_array(values[:, ::-1])
    parts = (
        rows.data.repeat(2) / 2,
        (values.shape[1] - 1 - rows.indices).repeat(2),
        2 * rows.indptr,
    )
    return sparse.csr_matrix(parts, values.shape)


FORMATS = {
    "csr": sparse.csr_array,
    "csc matrix of float32": lambda values: sparse.csc_matrix(values, dtype=np.float32),
    "coo of integers": lambda values: sparse.coo_array(values, dtype=np.int16),
    "duplicates": with_duplicates,
}


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("shape", [(40, 10), (900, 500), (200, 1_200)])
def test_pca_of_any_sparse_format_equals_lapack_and_leaves_it_alone(kind, shape):
    values = counts(*shape)
    given = FORMATS[kind](values)
    before = given.data.copy()
    eigenvalues, _, scores = lapack_pca(values)

    fit = ef.pca(given, n_components=4)

    assert fit.explained_variance == pytest.approx(eigenvalues[:4], rel=1e-8)
    assert np.abs(same_signs(fit.scores, scores[:, :4]) - scores[:, :4]).max() < 1e-6
    assert np.abs(fit.project(given) - fit.scores).max() < 1e-9
    assert np.array_equal(given.data, before)


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_extreme_units_and_offsets_cost_no_accuracy(unit):
    values = counts(900, 500)
    values = values[:, values.any(axis=0)]
    values[:, 0] += 1e8
    expected = lapack_pca(values, scale=True)[0]

    fit = ef.pca(sparse.csr_array(values * unit), standardize=True, n_components=3)

    assert fit.solver == "krylov"
    assert fit.explained_variance == pytest.approx(expected[:3], rel=1e-8)


def huge():
    """20 GB if it were dense."""
    corner = sparse.csr_array(counts(500, 300))
    return sparse.csr_array(sparse.block_diag([corner, sparse.eye_array(99_500, 24_700)]))


def test_a_huge_table_and_its_diagnostics_stay_sparse():
    table = huge()

    tracemalloc.start()
    fit = ef.pca(table, n_components=2)
    described = ef.interpret(fit, table, {"group": np.arange(100_000) % 2 == 0})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < 150e6
    assert (table @ fit.eigenvectors).var(axis=0, ddof=1) == pytest.approx(fit.explained_variance)
    assert described.supplementary_categories.counts.tolist() == [50_000, 50_000]


def test_work_that_would_make_it_dense_is_refused():
    gapped = counts(30, 8)
    gapped[4, 2] = np.nan

    with pytest.raises(InputError, match="finding all components would make it dense"):
        ef.pca(huge())
    with pytest.raises(InputError, match="filling its gaps would make it dense"):
        ef.pca(sparse.csr_array(gapped))
    with pytest.raises(InputError, match="No column varies"):
        ef.pca(sparse.csr_array((30, 8)))


def test_repeated_cells_add_up_past_their_type():
    places = [0] * 300 + [1], [0] * 300 + [1]
    matrix = sparse.coo_array((np.ones(301, np.uint8), places))

    assert as_table(matrix).to_array().tolist() == [[300, 0], [0, 1]]
    assert matrix.nnz == 301
