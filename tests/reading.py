"""Loading a file that a test has just written."""

import numpy as np
import pytest

from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.readers.limits import Memory
from eigenflow.readers.loading import load

NAMES = ("clay", "silt", "sand")
HEADER = "id,clay,silt,sand\n"
VALUES = np.random.default_rng(0).normal(20, 5, (14, 3)).round(2)
IDS = [f"S{row}" for row in range(len(VALUES))]


def rows(separator=",", label="S{}", end="", values=VALUES):
    """Lines of data, each with a label unless that is None."""
    return "".join(
        separator.join([*([] if label is None else [label.format(at)]), *map(str, row)])
        + f"{end.format(at)}\n"
        for at, row in enumerate(values)
    )


def written(folder, content, name="data.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def loaded(path, **settings):
    return load(DataSettings(path=path, **settings), Memory.of())


def refusal(path, **settings):
    with pytest.raises(InputError) as error:
        loaded(path, **settings)
    return str(error.value)


def said(result, code):
    """The text of the findings with this code."""
    return " ".join(finding.message for finding in result.findings if finding.code == code)


def assert_is_the_table(dataset, names=NAMES):
    assert dataset.variables == tuple(names)
    np.testing.assert_array_equal(dataset.values, VALUES)
