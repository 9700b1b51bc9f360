import sys

import numpy as np
import psutil
import pytest

from eigenflow import progress
from eigenflow.scratch import spilling_to
from eigenflow.tables import paging
from eigenflow.tables.moments import column_moments
from eigenflow.tables.paging import Spool, is_paged, kept_rows, rows_of
from eigenflow.tables.table import DenseTable
from streaming import cut_small, paged

VALUES = np.random.default_rng(0).normal(size=(900, 7))


@pytest.fixture(autouse=True)
def scratch(tmp_path):
    with spilling_to(tmp_path / "scratch"):
        yield tmp_path / "scratch"


@pytest.mark.parametrize(
    "view", [lambda a: a, lambda a: a[:, 2], lambda a: a[5:, 1:4], np.transpose]
)
@pytest.mark.parametrize(
    "rows", [slice(None), slice(2, None, 3), slice(0, 0), np.array([6, 0, 6, 3]), np.array([], int)]
)
def test_rows_on_disk_are_those_in_memory(monkeypatch, view, rows):
    cut_small(monkeypatch)

    np.testing.assert_array_equal(rows_of(view(paged(VALUES)), rows), view(VALUES)[rows])


def test_a_long_result_goes_to_disk_and_leaves_with_its_last_use(monkeypatch, scratch):
    cut_small(monkeypatch)
    kept = VALUES[:, 0] > 0

    found = kept_rows(paged(VALUES), kept)

    assert is_paged(found)
    np.testing.assert_array_equal(found, VALUES[kept])
    del found
    assert not list(scratch.iterdir())


def test_a_pass_shows_how_far_it_has_come(monkeypatch):
    cut_small(monkeypatch)

    seen = DenseTable(paged(VALUES)).reduce(
        lambda block: [(progress.under_way[-1], progress.under_way[-1].done)], list.__add__
    )

    assert seen[0][1] < seen[-1][1] < seen[-1][0].done == seen[-1][0].rows == len(VALUES)
    assert not progress.under_way


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux gives pages back at once.")
def test_passes_and_samples_leave_the_file_out_of_resident_memory():
    spool = Spool((300_000, 50), np.float64, on_disk=True)
    for start in range(0, 300_000, 10_000):
        spool[start : start + 10_000] = np.full((10_000, 50), start)
    table, before = DenseTable(spool.finished()), psutil.Process().memory_info().shared

    mean, _ = column_moments(table).mean, table.sample(2_000, 0).to_array()

    assert mean == pytest.approx(145_000)
    assert psutil.Process().memory_info().shared - before < 3 * paging.PIECE_BYTES
