import numpy as np
import pytest

from eigenflow.tables.filling import Imputation
from eigenflow.tables.table import Block


def model_and_rows(columns, components, share):
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(columns, components)))[0]
    lengths = rng.uniform(0.5, 0.99, components)
    model = Imputation(rng.normal(size=columns), rng.uniform(1, 9, columns), axes * lengths)
    values = rng.normal(size=(40, columns))
    return model, np.where(rng.random(values.shape) < share, np.nan, values)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("share", [0.01, 0.3, 0.9])
@pytest.mark.parametrize(("columns", "components"), [(5, 0), (5, 1), (30, 7), (60, 20), (4000, 3)])
def test_each_gap_takes_its_own_fitted_value(columns, components, share, order):
    model, values = model_and_rows(columns, components, share)
    values[0, 0] = np.nan
    values = np.array(values, order=order)
    values.flags.writeable = False

    block = model.fill(Block(slice(None), values, None))

    standardised = (block.values - model.center) / model.scale
    fitted = standardised @ model.axes @ model.axes.T
    assert (block.gaps == np.isnan(values)).all()
    assert standardised[block.gaps] == pytest.approx(fitted[block.gaps], abs=1e-12)
    assert (block.values[~block.gaps] == values[~block.gaps]).all()


def test_a_complete_block_is_not_copied():
    model, values = model_and_rows(5, 2, 0)
    block = Block(slice(None), values, None)

    assert model.fill(block) is block
