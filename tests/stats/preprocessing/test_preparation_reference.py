import numpy as np
import polars as pl
import pytest

from eigenflow.stats.components.pca import fit_pca
from eigenflow.stats.preprocessing.preparation import Wanted, prepare_rows
from eigenflow.tables.table import DenseTable
from support import reference_data, reference_values, same_signs

pytestmark = pytest.mark.shared


def analysed(frame, **wanted):
    levels = {c.name: sorted(c.unique()) for c in frame if c.dtype == pl.String}
    coded = frame.with_columns(pl.col(n).cast(pl.Enum(v)).to_physical() for n, v in levels.items())
    table = DenseTable(coded.cast(pl.Float64).to_numpy(), frame.columns)
    recipe = prepare_rows(table, levels, str, Wanted(**wanted)).recipe
    filled = recipe.filled(table)
    return filled, fit_pca(filled, center=recipe.center, scale=recipe.scale)


def test_filled_values_equal_those_of_missmda():
    expected = reference_values("airquality")["impute_pca"]
    frame = pl.read_csv(reference_data("airquality")).select(expected["completed"]["cols"])
    rows = [int(row) - 1 for row in expected["completed"]["rows"]]

    filled, fit = analysed(frame, impute_components=2)

    error = (filled.to_array()[rows] - expected["completed"]["values"]) / fit.scale
    assert np.abs(error).max() < 1e-8
    assert fit.eigenvalues == pytest.approx(expected["pca"]["eigenvalues"], rel=1e-8)


@pytest.mark.parametrize(("name", "method"), [("wine_loire", "famd"), ("tea", "mca")])
def test_categories_give_the_eigenvalues_and_rows_of_factominer(name, method):
    expected = reference_values(name)[method]
    frame = pl.read_csv(reference_data(name)).select(expected["columns"])

    filled, fit = analysed(frame)

    assert fit.eigenvalues == pytest.approx(expected["eigenvalues"], rel=1e-10)
    coordinates = np.array(expected["ind"]["coord"]["values"])
    scores = fit.scores_of(filled)[:10, :5] * np.sqrt(fit.n / (fit.n - 1))
    assert same_signs(scores, coordinates) == pytest.approx(coordinates, abs=1e-9)
