import errno
import os
import shutil
import signal
import subprocess
import sys

import polars as pl
import pytest

from eigenflow.errors import ExplainedError, InputError
from eigenflow.store.folder import OutputFolder
from streaming import survey
from studies import assert_whole_or_unfinished, command, contents, run, write_study

CHANGE = {"preprocess.scale": "none", "bootstrap.resamples": 0}
SETTINGS = [word for key, value in CHANGE.items() for word in ("--set", f"{key}={value}")]

# The command, which signals itself just before its n-th change to the file system.
SELF_STOPPING = """
import atexit, itertools, os, sys
moment, number, count = int(sys.argv.pop(1)), int(sys.argv.pop(1)), itertools.count()
def watch(event, arguments):
    if event in ("os.rename", "os.remove", "os.mkdir") and next(count) == moment:
        os.kill(os.getpid(), number)
sys.addaudithook(watch)
atexit.register(lambda: print(next(count)))
from eigenflow.cli import main
main()
"""

STOPPING_IN_THE_LOAD = """
import os, sys, time
from eigenflow.cli import main
from eigenflow.running import session
number, run = int(sys.argv.pop(1)), session.Session.run
def stop(*arguments):
    os.kill(os.getpid(), number)
    time.sleep(60)
def watched(*arguments):
    from eigenflow.readers import loading
    from eigenflow.tables import paging
    loading.id_column, paging.PIECE_BYTES = stop, 2_000
    run(*arguments)
session.Session.run = watched
main()
"""

DYING_AFTER_A_JOB = """
import os, signal
from eigenflow.cli import main
from eigenflow.running.session import Session
run = Session.run
Session.run = lambda *arguments: (run(*arguments), os.kill(os.getpid(), signal.SIGKILL))
main()
"""


def stopped(data, out, moment, number=signal.SIGKILL):
    words = [moment, int(number), "run", data, "--out", out, "--until", "pca", "--cores", 1]
    arguments = [sys.executable, "-B", "-c", SELF_STOPPING, *map(str, words), *SETTINGS]
    return subprocess.run(arguments, capture_output=True, text=True, timeout=120, check=False)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Data, a finished run, the files after the change, and how many writes that takes."""
    folder = tmp_path_factory.mktemp("study")
    data = write_study(folder)
    run(data, folder / "before", until="factors")
    done = stopped(data, shutil.copytree(folder / "before", folder / "after"), -1)
    return data, folder / "before", contents(folder / "after"), int(done.stdout.split()[-1])


@pytest.fixture
def out(study, tmp_path):
    return shutil.copytree(study[1], study[1].with_name(tmp_path.name))


@pytest.mark.parametrize(
    "twentieth", [pytest.param(at, marks=[pytest.mark.slow] * (at % 2)) for at in range(20)]
)
def test_a_killed_run_is_finished_by_the_same_command(study, out, twentieth):
    data, _, expected, writes = study
    assert stopped(data, out, writes * twentieth // 20).returncode == -signal.SIGKILL
    assert_whole_or_unfinished(out)
    run(data, out, CHANGE, "pca")
    assert contents(out) == expected
    assert not list(out.rglob(".draft-*"))
    assert not list(out.rglob(".snakemake"))


def test_a_job_that_finished_just_before_the_kill_does_not_end_the_next_run(study, out):
    data, _, expected, _ = study
    arguments = [sys.executable, "-B", "-c", DYING_AFTER_A_JOB, "run", data, "--out", out]
    done = subprocess.run([*arguments, *SETTINGS], capture_output=True, timeout=120, check=False)
    assert done.returncode == -signal.SIGKILL
    run(data, out, CHANGE, "pca")
    assert contents(out) == expected


def test_nothing_of_a_killed_run_outlasts_a_run_with_nothing_to_do(study, out):
    data, before, _, writes = study
    stopped(data, out, writes // 4)
    assert run(data, out, until="factors").ran == ()
    assert contents(out, hidden=True) == contents(before, hidden=True)


def test_a_copy_with_other_times_repeats_no_work(study, out):
    for path in (out / ".eigenflow" / "work" / "decompose").rglob("*"):
        os.utime(path, (0, 0))
    assert run(study[0], out, {"output.tables": "parquet"}, "factors").ran == ("export", "publish")
    forced = run(study[0], out, {"output.tables": "parquet"}, "factors", 1, ["-R", "publish"])
    assert forced.ran == ("publish",)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_stops_at_once_and_the_same_command_finishes(study, out, number):
    data, _, expected, writes = study
    done = stopped(data, out, writes // 4, number)
    assert done.returncode == 128 + number
    assert done.stderr.startswith("Interrupted")
    run(data, out, CHANGE, "pca")
    assert contents(out) == expected


@pytest.mark.parametrize(
    ("owner", "name", "error"),
    [
        (pl.LazyFrame, "sink_parquet", OSError(errno.ENOSPC, "No space left on device")),
        (shutil, "copy2", OSError(errno.ENOSPC, "No space left on device")),
        (pl.DataFrame, "write_csv", ZeroDivisionError("a fault")),
    ],
)
def test_a_full_disk_or_a_failed_step_loses_nothing(study, out, monkeypatch, owner, name, error):
    def fail(*arguments, **options):
        raise error

    data, before, expected, _ = study
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, fail)
        with pytest.raises(ExplainedError, match=error.args[-1]) as caught:
            run(data, out, CHANGE, "pca")
    assert caught.value.status == 1
    assert contents(out) == contents(before)
    run(data, out, CHANGE, "pca")
    assert contents(out) == expected


@pytest.mark.parametrize("mistake", [{"factors.count": 5}, {"data.variables": ["q9"]}, {"sed": 1}])
def test_a_mistake_in_the_settings_leaves_earlier_results_untouched(study, out, mistake):
    data, before, _, _ = study
    with pytest.raises(InputError):
        run(data, out, {"seed": 4} | mistake, "factors")
    assert contents(out, hidden=True) == contents(before, hidden=True)


def test_a_second_run_on_the_same_folder_is_told_so(study, out):
    first = OutputFolder(out)
    first.lock()
    done = command("run", study[0], "--out", out)
    first.unlock()
    assert done.returncode == 2
    assert "Another run" in done.stderr


@pytest.mark.parametrize("name", ["report.html", "pca/scores.csv", "figures/scree.png", "model"])
def test_a_file_in_the_way_is_refused_before_any_job(tmp_path, name):
    data = write_study(tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=name):
        run(data, tmp_path)
    assert (tmp_path / name).read_text() == "mine"
    assert not (tmp_path / ".eigenflow" / "work").exists()


def test_results_may_share_the_datas_folder(tmp_path):
    data = write_study(tmp_path)
    (tmp_path / "factors").mkdir()
    (tmp_path / "factors" / "notes.txt").write_text("mine")
    mine = contents(tmp_path)
    run(data, tmp_path, until="factors")
    run(data, tmp_path, until="load")
    assert contents(tmp_path).keys() - {"provenance.json", "settings.yaml"} == mine.keys()
    assert mine.items() <= contents(tmp_path).items()


def test_an_edited_result_or_one_used_as_input_is_not_replaced(study, out):
    with pytest.raises(InputError, match=r"scores\.csv"):
        run(out / "pca" / "scores.csv", out)
    (out / "factors" / "pattern.csv").write_text("my notes")
    with pytest.raises(InputError, match=r"factors/pattern\.csv"):
        run(study[0], out, until="pca")
    assert (out / "factors" / "pattern.csv").read_text() == "my notes"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_streamed_load_leaves_no_text_of_the_file(tmp_path, number):
    survey().with_columns(mail=pl.col("id") + "@example.org").write_csv(tmp_path / "data.csv")
    words = [int(number), "run", "data.csv", "--set", "compute.memory=20KB"]
    arguments = [sys.executable, "-B", "-c", STOPPING_IN_THE_LOAD, *map(str, words)]

    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, timeout=120, check=False)

    assert done.returncode in (128 + number, -number)
    left = [path for path in (tmp_path / "results").rglob("*") if path.is_file()]
    assert not any(b"example.org" in path.read_bytes() for path in left)
    assert any(path.parent.name == "scratch" for path in left) == (number == signal.SIGKILL)
