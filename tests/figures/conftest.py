import pytest

from drawings import analysed, plates
from support import bundled


@pytest.fixture(scope="session")
def iris_plates(tmp_path_factory):
    """The unscaled iris study, with two components retained."""
    settings = {"preprocess": {"scale": "none"}, "pca": {"retain": 2}}
    return plates(analysed(tmp_path_factory.mktemp("iris"), bundled("iris"), **settings))
