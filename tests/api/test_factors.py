import numpy as np
import pandas as pd
import pytest

import eigenflow as ef
from factor_models import items, ratings, rows_from, three_factors
from support import with_gaps


def test_frames_keep_their_names_and_are_not_modified():
    frame = pd.DataFrame(with_gaps(three_factors(), 0.05), columns=list("abcdefghijkl"))
    before = frame.copy()
    fit = ef.factor_analysis(frame)
    assert (fit.count, list(fit.variables)) == (3, list(frame))
    assert np.array_equal(fit.project(frame.iloc[:, ::-1].assign(extra="text")), fit.scores)
    assert frame.equals(before)


def test_a_covariance_matrix_gives_what_its_rows_give():
    values = three_factors() * np.arange(1, 13)
    of_rows, of_matrix = ef.factor_analysis(values), ef.factor_analysis(np.cov(values.T), n=400)
    assert of_matrix.pattern == pytest.approx(of_rows.pattern, abs=1e-7)
    assert of_matrix.scales[0].alpha == pytest.approx(of_rows.scales[0].alpha)
    assert of_matrix.scores is None
    assert ef.parallel_analysis(np.cov(values.T), n=400).n_factors == 3


@pytest.mark.parametrize("function", [ef.factor_analysis, ef.polychoric])
def test_results_print_with_names_as_text(function):
    result = function(items(ratings(three_factors())).rename({"q1": "<b>\x1b"}))
    assert "<b>\\x1b" in repr(result)
    assert "&lt;b&gt;" in result._repr_html_()


def test_parallel_analysis_prints_its_counts():
    assert "3 factors" in repr(ef.parallel_analysis(three_factors()))


def changed(value, rows=slice(None)):
    values = three_factors()
    values[rows, 4] = value
    return values


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (three_factors(), {"n_factors": 8}, "largest possible count is 7"),
        (three_factors(), {"n_factors": 2.5}, "n_factors"),
        (three_factors(), {"n_factors": True}, "n_factors"),
        (three_factors(), {"rotation": "oblimn"}, "'oblimin'"),
        (three_factors(), {"n": 400}, "square"),
        (three_factors()[:, :2], {}, "at least 3"),
        (three_factors(10), {}, "more rows than variables"),
        (rows_from(np.eye(6)), {}, "no common factor"),
        (changed(np.inf, 7), {}, "'x4' holds inf"),
        (changed(3), {}, "does not vary.*'x4'"),
        (changed(np.nan), {}, "does not vary.*'x4'"),
        (changed(three_factors()[:, 0]), {"method": "ml"}, "'x0' and 'x4'"),
        (np.eye(4), {}, "sample size as n"),
        (np.eye(4) + np.eye(4, k=1) / 2, {"n": 50}, "symmetric"),
        (np.eye(4), {"n": 50, "correlation": "spearman"}, "no rows"),
    ],
)
def test_wrong_input_is_explained(values, options, message):
    with pytest.raises(ef.InputError, match=message):
        ef.factor_analysis(values, **options)


def test_a_fit_to_a_matrix_scores_no_rows():
    X = three_factors(200)

    with pytest.raises(ef.InputError, match="knows no means"):
        ef.factor_analysis(np.corrcoef(X.T), 3, n=200).project(X)
