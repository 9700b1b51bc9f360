import os
import signal
import socket

import cloudpickle
import dask
import dask.array as da
import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from polars.testing import assert_frame_equal

import eigenflow as ef
from eigenflow.errors import InputError
from eigenflow.running.verify import verify
from eigenflow.tables.dask_table import DaskWorkers
from streaming import cut_small, survey
from studies import read_json, run
from support import planted, with_gaps

CHANGES = {
    "data.variables": ["v*", "group"],
    "data.categorical": ["arm"],
    "data.weights": "weight",
    "data.supplementary": ["age"],
    "data.missing_codes": [-99],
    "data.exclude_rows": ["participant_number_7", "participant_number_420"],
    "bootstrap.resamples": 0,
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    local = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set(temporary_directory=str(tmp_path_factory.mktemp("dask"))),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs=local,
        ) as cluster,
        Client(cluster, set_as_default=False) as connection,
    ):
        yield connection


@pytest.fixture
def parts(tmp_path):
    frame = survey(gaps=0.02).with_columns(arm=pl.int_range(pl.len()) % 3)
    frame[5, "v1"], frame[400, "v3"] = -99.0, 900.0
    for at, part in enumerate(frame.iter_slices(150)):
        part.select(part.columns[:: -1 if at else 1]).write_parquet(tmp_path / f"part{at}.parquet")
    return tmp_path / "part*.parquet"


def assassin(marker):
    class KillsItsWorker(WorkerPlugin):
        """The first worker to finish a chunk dies with the summary in its memory."""

        def transition(self, key, start, finish, **_):
            if finish == "memory" and str(key).startswith("_run") and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)

    return KillsItsWorker()


def test_a_run_that_loses_a_worker_gives_the_numbers_of_one_machine(client, parts, tmp_path):
    here, there = tmp_path / "here", tmp_path / "there"
    run(parts, here, CHANGES, until="factors")
    client.register_plugin(assassin(tmp_path / "killed"), name="assassin")
    before = set(client.nthreads())

    run(parts, there, CHANGES | {"compute.scheduler": client.scheduler.address}, until="factors")

    client.unregister_worker_plugin("assassin")
    assert (tmp_path / "killed").exists()
    assert before - set(client.nthreads())
    for path in here.glob("[pf]*/*.csv"):
        found = pl.read_csv(there / path.relative_to(here))
        tolerance = 1e-6 if path.parent.name == "factors" else 1e-9
        assert_frame_equal(found, pl.read_csv(path), rel_tol=tolerance, abs_tol=tolerance)
    assert "factors/scores.csv" in read_json(there / "provenance.json")["files"]
    assert not any(b"127.0.0.1" in path.read_bytes() for path in there.rglob("*") if path.is_file())


@pytest.mark.slow
def test_what_goes_to_the_workers_holds_no_rows(client, tmp_path, monkeypatch):
    cut_small(monkeypatch)
    monkeypatch.setattr("eigenflow.readers.typed.SCANNED_CELLS", 100_000)
    survey(rows=20_000).drop("weight").write_parquet(tmp_path / "data.parquet")
    sizes, tasks = [], DaskWorkers._tasks

    def measured(self, work, height):
        sizes.append(len(cloudpickle.dumps(work)))
        return tasks(self, work, height)

    monkeypatch.setattr(DaskWorkers, "_tasks", measured)
    changes = {"compute.scheduler": client.scheduler.address, "bootstrap.resamples": 0}

    run(tmp_path / "data.parquet", tmp_path / "out", changes, until="factors")

    assert 0 < len(sizes) < 20  # a few passes, however many chunks
    assert max(sizes) < 20_000


def test_pca_takes_a_dask_array_and_leaves_the_scores_lazy(client):
    values = with_gaps(planted(9_000, 12) + 1e6, 0.01)
    values[17] = np.nan
    expected = ef.pca(values, standardize=True, n_components=4)

    with client.as_current(), dask.config.set(scheduler=client):
        fit = ef.pca(da.from_array(values, chunks=(2_000, 5)), standardize=True, n_components=4)
        scores, rebuilt = dask.compute(fit.scores, fit.reconstruct(2))

    assert isinstance(fit.scores, da.Array)
    np.testing.assert_allclose(fit.eigenvalues, expected.eigenvalues, rtol=1e-9)
    np.testing.assert_allclose(scores, expected.scores, atol=1e-8)
    np.testing.assert_allclose(rebuilt, expected.reconstruct(2), rtol=1e-12)
    assert fit.findings == expected.findings


def test_a_filtered_array_of_unknown_length_is_counted_and_left_as_it_is():
    values = planted(9_000, 20)
    values[3_000:6_000, 0] = -1
    array = da.from_array(values, chunks=(3_000, 20))
    kept = array[array[:, 0] > 0]

    fit = ef.pca(kept)

    assert np.isnan(kept.shape[0])
    np.testing.assert_allclose(fit.scores, ef.pca(values[values[:, 0] > 0]).scores, atol=1e-9)


@pytest.fixture
def nobody():
    """The address of a port of our own, at which no scheduler listens."""
    with socket.socket() as own, dask.config.set({"distributed.comm.timeouts.connect": "100ms"}):
        own.bind(("127.0.0.1", 0))
        yield f"tcp://127.0.0.1:{own.getsockname()[1]}"


def test_a_scheduler_that_cannot_be_reached_is_named(parts, tmp_path, nobody):
    with pytest.raises(InputError, match="cannot be reached") as caught:
        run(parts, tmp_path / "out", {"compute.scheduler": nobody})

    assert caught.value.place == "compute.scheduler"


def test_workers_read_only_parquet(tmp_path, nobody):
    survey().write_csv(tmp_path / "data.csv")

    with pytest.raises(InputError, match="only Parquet"):
        run(tmp_path / "data.csv", tmp_path / "out", {"compute.scheduler": nobody})


def test_verify_uses_no_scheduler_that_a_folder_names(parts, tmp_path, nobody):
    run(parts, tmp_path / "out", until="load")
    settings = tmp_path / "out" / "settings.yaml"
    text = settings.read_text()
    assert "scheduler" not in text
    settings.write_text(text.replace("compute:\n", f"compute:\n  scheduler: {nobody}\n"))

    assert [each.file for each in verify(tmp_path / "out").different] == ["settings.yaml"]
