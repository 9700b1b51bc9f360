from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from eigenflow.tables.moments import column_moments
from eigenflow.tables.table import DenseTable
from eigenflow.threads import cores, in_parallel, using_cores
from support import planted, with_gaps


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("shape", [(1, 3), (25_001, 13), (7, 60_000)])
def test_passes_see_each_row_once_and_in_order(shape, threads):
    values = planted(*shape)
    table = DenseTable(values)

    with using_cores(threads):
        firsts = table.reduce(lambda block: block.values[:, 0], np.append)
        stacked = table.map(lambda block: block.values[:, :2])

    assert np.array_equal(firsts, values[:, 0])
    assert np.array_equal(stacked, values[:, :2])


def test_products_equal_those_of_the_whole_matrix():
    values, thin, weights = planted(20_000, 12), planted(12, 3), np.linspace(0.5, 1.5, 20_000)
    table, center = DenseTable(values, weights=weights), values[0]
    scores = (values - center) @ thin

    assert np.allclose(table.times(thin, center), scores)
    assert np.allclose(table.transposed_times(scores), values.T @ scores)
    assert np.allclose(table.normal_times(thin, center), (values - center).T * weights @ scores)


def test_a_sample_is_seeded_and_rescales_its_weights():
    table = DenseTable(np.arange(100.0)[:, None], weights=np.arange(1.0, 101))

    sample = table.sample(10, seed=4)

    rows = sample.to_array()[:, 0]
    assert np.array_equal(rows, table.sample_rows(10, seed=4))
    assert sample.weights == pytest.approx((rows + 1) / (rows + 1).mean())


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e9, 1), (0, 1e200), (0, 1e-200)])
def test_moments_skip_gaps_at_any_offset_and_in_any_unit(offset, unit):
    shifted = with_gaps(planted(30_000, 8), 0.2) + offset
    plain = shifted - offset

    moments = column_moments(DenseTable(shifted * unit))

    assert np.array_equal(moments.count, (~np.isnan(plain)).sum(axis=0))
    assert moments.sd / unit == pytest.approx(np.nanstd(plain, axis=0, ddof=1), rel=1e-12)
    mean = (moments.mean / unit - offset) + moments.mean_rest / unit
    assert mean == pytest.approx(np.nanmean(plain, axis=0), abs=1e-12)


def test_weighted_cross_products_give_the_weighted_correlations():
    values, weights = planted(30_000, 6), np.linspace(1, 9, 30_000)
    covariance = np.cov(values.T, aweights=weights)
    spread = np.sqrt(np.diag(covariance))

    moments = column_moments(DenseTable(values, weights=weights), cross=True)

    assert moments.correlation() == pytest.approx(covariance / np.outer(spread, spread), abs=1e-12)


def blas_threads(_=None):
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_the_limit_on_blas_holds_in_whichever_thread_runs_a_job():
    def job():
        with using_cores(2):
            return blas_threads()

    before = blas_threads()

    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        assert [pool.submit(job).result() for pool in (first, second, first)] == [{1}] * 3

    assert blas_threads() == before


def test_the_last_of_two_overlapping_jobs_lifts_the_limit_on_blas():
    before, early = blas_threads(), using_cores(2)

    with ThreadPoolExecutor(1) as other:
        other.submit(early.__enter__).result()
        with using_cores(2):
            other.submit(early.__exit__, None, None, None).result()
            assert blas_threads() == {1}
        assert blas_threads() == before


def test_workers_get_one_blas_thread_and_the_limit_is_lifted_afterwards():
    before = blas_threads(), cores()

    with using_cores(2):
        assert in_parallel(blas_threads, range(2)) == [{1}, {1}]

    assert (blas_threads(), cores()) == before
