import csv
import os
import time
from dataclasses import dataclass

import numpy as np
import polars as pl

from eigenflow.arrays import Array
from eigenflow.store import digests
from eigenflow.store.digests import Digests
from eigenflow.store.export import export_table
from eigenflow.store.store import Store


@dataclass(frozen=True)
class Part:
    values: Array
    pair: tuple[str, float]


@dataclass(frozen=True)
class Whole:
    parts: dict[str, Part]
    ids: pl.Series
    absent: Part | None


def test_a_record_reads_back_and_no_name_reaches_a_path(tmp_path):
    part = Part(np.array([[0.1, np.nan]]), ("温度", 1e-300))
    Store(tmp_path).write(Whole({"../z": part}, pl.Series("id", ["007"]), None))
    read = Store(tmp_path / "later", [tmp_path]).read(Whole)
    np.testing.assert_array_equal(read.parts["../z"].values, part.values)
    assert (read.parts["../z"].pair, read.ids.to_list(), read.absent) == (part.pair, ["007"], None)
    assert not any("z" in path.name for path in tmp_path.iterdir())


def test_numbers_read_back_exactly_and_formulas_stay_text(tmp_path):
    names = ["=1+1", "@x", "-a", "+49 30", "-5", "007", 'a,"b"']
    numbers = np.random.default_rng(0).normal(size=7) * np.logspace(-300, 300, 7)
    frame = pl.DataFrame({"id": names, "=x": numbers})

    guarded = export_table(frame, tmp_path / "t.csv", "csv")
    header, *rows = csv.reader((tmp_path / "t.csv").read_text().splitlines())
    assert header == ["id", "'=x"]
    assert [row[0] for row in rows] == ["'=1+1", "'@x", "'-a", "'+49 30", *names[4:]]
    assert [float(row[1]) for row in rows] == numbers.tolist()
    assert guarded == ["=x", *names[:4]]

    assert export_table(frame, tmp_path / "t.parquet", "parquet") == []
    assert pl.read_parquet(tmp_path / "t.parquet").equals(frame)


def test_a_large_file_is_hashed_again_only_after_a_change(tmp_path, monkeypatch):
    file, hashed, sha256 = tmp_path / "data", [], digests.sha256
    monkeypatch.setattr(digests, "sha256", lambda path: hashed.append(path) or sha256(path))
    file.write_bytes(b"1" * 2_000_000)
    time.sleep(0.1)
    first = Digests(tmp_path / "memory")
    before = first.of(file)
    first.save()
    assert (Digests(tmp_path / "memory").of(file), len(hashed)) == (before, 1)

    status = file.stat()
    with file.open("r+b") as opened:
        opened.write(b"2")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert Digests(tmp_path / "memory").of(file) == sha256(file) != before
