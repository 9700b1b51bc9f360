import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import datasets, decomposition
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import eigenflow as ef
from eigenflow.estimators import PCA, FactorAnalysis
from support import planted, with_gaps

ESTIMATORS = [PCA(), PCA(2, standardize=True), FactorAnalysis(), FactorAnalysis(1)]


@pytest.mark.filterwarnings("ignore:No factor was extracted")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_own_checks_pass(estimator):
    estimator_checks.check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize(("estimator", "prefix"), [(PCA, "PC"), (FactorAnalysis, "F")])
def test_frames_keep_their_names(estimator, prefix, output):
    frame = datasets.load_wine(as_frame=True).data
    model = estimator(2).set_output(transform=output)

    for scores in (model.fit_transform(frame), model.transform(frame)):
        assert list(scores.columns) == [f"{prefix}1", f"{prefix}2"]
    assert list(model.result_.variables) == list(frame.columns)
    with pytest.raises(ValueError, match="feature names"):
        model.transform(pd.DataFrame(frame, columns=frame.columns[::-1]))


def test_the_numbers_are_those_of_the_functions():
    values = with_gaps(datasets.load_wine().data, 0.05)

    assert PCA(3).fit(values).transform(values) == pytest.approx(ef.pca(values).scores[:, :3])
    assert (FactorAnalysis(3).fit_transform(values) == ef.factor_analysis(values, 3).scores).all()


@pytest.mark.parametrize("count", [1, 3, 6])
def test_pca_scores_and_rebuilds_rows_as_scikit_learn_does(count):
    values = planted(100, 6)
    ours, theirs = PCA(count).fit(values[:70]), decomposition.PCA(count).fit(values[:70])

    assert ours.score_samples(values[70:]) == pytest.approx(theirs.score_samples(values[70:]))
    assert ours.inverse_transform(ours.transform(values)) == pytest.approx(
        theirs.inverse_transform(theirs.transform(values))
    )


def test_a_row_with_gaps_is_scored_by_the_density_of_its_observed_cells():
    values = planted(200, 8, rank=2) * np.arange(1, 9)
    model, rows = FactorAnalysis(2).fit(values), with_gaps(values[:9], 0.2)
    common = model.components_.T @ model.factor_correlations_ @ model.components_
    covariance = (common + np.diag(model.uniquenesses_)) * np.outer(model.scale_, model.scale_)

    expected = [
        stats.multivariate_normal(model.mean_[seen], covariance[seen][:, seen]).logpdf(row[seen])
        for row, seen in zip(rows, ~np.isnan(rows), strict=True)
    ]
    assert model.score_samples(rows) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("estimator", "key"), [(PCA, "n_components"), (FactorAnalysis, "n_factors")]
)
def test_a_grid_search_finds_the_planted_dimension(estimator, key):
    search = GridSearchCV(estimator(), {key: [1, 2, 3, 4, 5]}, cv=3).fit(planted(300, 15))

    assert search.best_params_ == {key: 3}


@pytest.mark.parametrize("reduction", [PCA(3, standardize=True), FactorAnalysis(3)], ids=repr)
def test_a_pipeline_classifies_rows_with_gaps(reduction):
    values, classes = datasets.load_wine(return_X_y=True)
    pipeline = make_pipeline(reduction, LogisticRegression())

    assert cross_val_score(pipeline, with_gaps(values, 0.1), classes, cv=3).mean() > 0.85


def test_more_factors_than_are_identified_give_a_warning_and_the_most_that_are():
    with pytest.warns(UserWarning, match="no more factors than 3"):
        assert FactorAnalysis(5).fit(planted(200, 6)).n_factors_ == 3


def test_a_constant_column_takes_no_part_in_the_factors():
    X = planted(200, 6, rank=2)
    padded = np.insert(X, 2, 7.0, axis=1)

    found, expected = FactorAnalysis(2).fit(padded), FactorAnalysis(2).fit(X)

    np.testing.assert_allclose(found.components_, np.insert(expected.components_, 2, 0, axis=1))
    np.testing.assert_allclose(found.transform(padded), expected.transform(X), atol=1e-8)
    assert found.score(padded) == pytest.approx(expected.score(X))
