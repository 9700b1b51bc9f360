import pytest

from eigenflow.readers import limits
from eigenflow.readers.limits import Memory, container_limits


@pytest.mark.parametrize(
    ("listing", "files", "expected"),
    [
        ("0::/\n", {"memory.max": "2000000000\n"}, [2 * 10**9]),
        ("0::/\n", {"memory.max": "max\n"}, []),
        ("0::/job/step\n", {"job/memory.max": "500\n", "job/step/memory.max": "max\n"}, [500]),
        ("5:cpu:/a\n4:memory:/a\n", {"memory/memory.limit_in_bytes": "700\n"}, [700]),
        (None, {}, []),
    ],
)
def test_the_limits_of_control_groups_are_found(tmp_path, listing, files, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | ({"proc/self/cgroup": listing} if listing else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    assert container_limits(tmp_path) == expected


def test_a_container_has_no_more_than_its_limit(monkeypatch):
    monkeypatch.setattr(limits, "container_limits", lambda: [1_000])

    assert [Memory.of(setting).size for setting in ("auto", 800, 5_000)] == [500, 800, 1_000]
