import json
import shutil
from itertools import count
from pathlib import Path

import pytest

from eigenflow.errors import InputError
from eigenflow.store.digests import sha256
from eigenflow.store.folder import OutputFolder
from eigenflow.store.publishing import is_published, publish
from studies import contents

OLD = {"pca/a.csv": "1", "factors/b.csv": "1", "report.html": "1", "summary.json": "same"}
NEW = {"pca/a.csv": "2", "pca/c.csv": "2", "report.html": "2", "summary.json": "same"}


def put(root, texts):
    files = {}
    for name, text in texts.items():
        source = root.parent / f"source-{text}"
        source.write_text(text)
        files[name] = (source, sha256(source))
    publish(OutputFolder(root), files, str(texts), [])


def held(root):
    return {name: (root / name).read_text() for name in contents(root)}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "out" / ".eigenflow").mkdir(parents=True)
    put(tmp_path / "out", OLD)
    return tmp_path / "out"


def test_outdated_results_go_and_the_users_files_stay(root):
    (root / "pca" / "mine.txt").write_text("mine")
    put(root, NEW)
    assert held(root) == NEW | {"pca/mine.txt": "mine"}
    assert not (root / "factors").exists()


@pytest.mark.parametrize("name", ["pca/a.csv", "factors/b.csv", "pca/c.csv"])
def test_an_edited_or_foreign_file_stops_everything(root, name):
    (root / name).write_text("mine")
    with pytest.raises(InputError, match=name):
        put(root, NEW)
    assert held(root) == OLD | {name: "mine"}


def test_a_manifest_cannot_delete_outside_its_folder(root):
    (root.parent / "other").write_text("mine")
    manifest = root / ".eigenflow" / "manifest.json"
    manifest.write_text(json.dumps({"files": {"../other": [sha256(root.parent / "other")]}}))
    put(root, {"x": "1"})
    assert (root.parent / "other").exists()


@pytest.mark.parametrize("then", [NEW, OLD])
def test_a_stop_at_any_write_never_passes_for_complete_and_is_mended(root, monkeypatch, then):
    for moment in count():
        copy = shutil.copytree(root, root.parent / f"copy{moment}")
        writes = count()

        def failing(operation, writes=writes, moment=moment):
            def attempt(*arguments, **options):
                if next(writes) >= moment:
                    raise OSError(28, "No space left on device")
                return operation(*arguments, **options)

            return attempt

        with monkeypatch.context() as patch:
            for owner, name in [(Path, "replace"), (Path, "unlink"), (shutil, "copy2")]:
                patch.setattr(owner, name, failing(getattr(owner, name)))
            try:
                put(copy, NEW)
                break
            except OSError:
                pass
        if {"summary.json", "report.html"} & held(copy).keys():
            assert held(copy) | {"summary.json": "same"} in (OLD, NEW)
        for texts in (OLD, NEW):
            assert held(copy) == texts or not is_published(OutputFolder(copy), str(texts))
        put(copy, then)
        assert held(copy) == then
    assert moment > 10
