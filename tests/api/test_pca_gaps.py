import numpy as np
import polars as pl
import pytest

import eigenflow as ef
from support import planted, with_gaps


@pytest.mark.parametrize("shape", [(50, 6), (30, 4000), (20_000, 6)])
def test_projecting_the_fitted_rows_gives_their_scores(shape):
    values = planted(*shape)
    values[-20:] = with_gaps(values[-20:], 0.2)

    fit = ef.pca(values, n_components=3)

    assert fit.project(values) == pytest.approx(fit.scores, abs=1e-8)
    assert fit.findings[0].code == "gaps_filled"


def test_a_row_or_a_column_with_no_value_changes_nothing_else():
    values = planted(30, 4)
    padded = np.pad(values, ((1, 0), (0, 1)), constant_values=np.nan)

    fit = ef.pca(padded, standardize=True)

    assert np.isnan(fit.scores[0]).all()
    assert np.isnan(fit.project(padded)[0]).all()
    assert fit.scores[1:] == pytest.approx(ef.pca(values, standardize=True).scores)
    assert [finding.code for finding in fit.findings] == ["empty_rows", "constant_columns"]


def test_gaps_in_new_rows_are_filled_from_a_fit_that_had_none():
    values = planted(600, 20)
    fit = ef.pca(values[:500], n_components=3)
    new = with_gaps(values[500:], 0.3)

    error = fit.project(new) - fit.project(values[500:])

    with_means = fit.project(np.where(np.isnan(new), fit.mean, new)) - fit.project(values[500:])
    assert error.std() < with_means.std() / 3


def test_an_infinite_cell_among_gaps_is_named():
    values = with_gaps(planted(30, 4), 0.1)
    fit = ef.pca(values)
    values[20, 2] = -np.inf

    for call in (ef.pca, fit.project):
        with pytest.raises(ef.InputError, match=r"'x2' holds -inf.\nWhere: row 20"):
            call(values)


def test_a_result_prints_a_summary_in_which_names_stay_text():
    frame = pl.DataFrame({"<script>": [1.0, 2, 6], "\x1b[2Jb": [1.0, 3, 2]})

    fit = ef.pca(frame)

    assert repr(fit).startswith("PCA of 3 rows and 2 variables: 2 components\n")
    assert f"{fit.explained_variance_ratio[0]:.1%}" in repr(fit)
    assert "<script> +1.00, \\x1b[2Jb" in repr(fit)
    assert "&lt;script&gt;" in fit._repr_html_()
    assert "<script>" not in fit._repr_html_()
