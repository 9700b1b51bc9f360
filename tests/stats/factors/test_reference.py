"""Every factor-analysis value that R gives on the reference tables."""

from functools import cache

import numpy as np
import polars as pl
import pytest

import eigenflow as ef
from eigenflow.stats.factors.correlations import correlate
from eigenflow.stats.factors.reliability import measure_scale
from eigenflow.stats.factors.retention import map_values
from eigenflow.stats.matching import match_columns
from eigenflow.tables.inputs import as_table
from support import reference_data, reference_values, same_signs

pytestmark = pytest.mark.shared

COUNTS = {
    "iris": [1],
    "wine": [3],
    "breast_cancer": [5],
    "USArrests": [1],
    "decathlon": [4],
    "bfi": [5],
    "Harman74.cor": [4, 5, 6],
    "airquality": [1],
}
MODELS = [(name, count) for name, counts in COUNTS.items() for count in counts]
values = cache(reference_values)


@cache
def table(name, complete=True):
    frame = pl.read_csv(reference_data(name), infer_schema_length=None)
    frame = frame.select(values(name)["input"]["active"])
    return frame.drop_nulls() if complete else frame


def fitted(name, count, **options):
    n = values(name)["input"]["n_used"] if name.endswith(".cor") else None
    return ef.factor_analysis(table(name), count, n=n, **options)


def array(value):
    return np.array(value["values"] if "values" in value else list(value.values()), dtype=float)


def close(found, expected, tolerance):
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


def aligned(found, expected):
    """The matrix that takes the columns of `found` to the order and signs of `expected`."""
    match = match_columns(expected, found)
    return np.eye(found.shape[1])[:, match.columns] * match.signs


def check_fit(fit, expected, tolerance, chisq_tolerance):
    expected = expected.copy()
    textbook = np.sqrt(max(expected["chisq"] - expected["dof"], 0) / expected["dof"] / (fit.n - 1))
    expected["rmsea"] = expected.pop("rmsea_textbook", textbook)
    for key, value in expected.items():
        close(
            getattr(fit.fit, key), value, chisq_tolerance if key in ("chisq", "bic") else tolerance
        )


@pytest.mark.parametrize("name", COUNTS)
def test_adequacy_and_map(name):
    fit, expected, in_r = (
        fitted(name, 1),
        values(name)["adequacy"],
        values(name)["retention"]["map"],
    )
    close(fit.adequacy.kmo, expected["kmo"], 1e-9)
    close(fit.adequacy.kmo_per_variable, array(expected["kmo_per_variable"]), 1e-9)
    close(fit.adequacy.smc, array(expected["smc"]), 1e-9)
    assert fit.adequacy.bartlett_chisq == pytest.approx(expected["bartlett"]["chisq"], rel=1e-9)
    assert fit.adequacy.bartlett_dof == expected["bartlett"]["dof"]
    close(fit.adequacy.bartlett_p, expected["bartlett"]["p"], 1e-9)
    partials = map_values(fit.correlations.matrix)[: len(in_r["values"]) + 1]
    close(partials, [in_r["value_at_zero"], *in_r["values"]], 1e-8)
    assert partials[1:].argmin() + 1 == in_r["suggested"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("name", "count"), MODELS)
def test_maximum_likelihood(name, count, seed):
    fit = fitted(name, count, method="ml", rotation="none", seed=seed)
    expected = values(name)["fa"][f"k{count}"]["ml"]
    loadings = array(expected["loadings"])
    close(fit.fit.objective, expected["objective"], 1e-8)
    close(fit.uniquenesses, array(expected["uniquenesses"]), 1e-5)
    close(fit.pattern @ aligned(fit.pattern, loadings), loadings, 1e-5)
    close(fit.fit.chisq, expected["chisq"], 1e-4)
    close(fit.fit.p, expected["p"], 1e-5)
    assert fit.heywood == expected["heywood_variables"]
    if expected["heywood"]:  # psych's chi-square then differs from factanal's, which is ours.
        check_fit(
            fit,
            {"chisq": expected["chisq"], "dof": expected["dof"], "rmsr": expected["fit"]["rmsr"]},
            1e-5,
            1e-4,
        )
    else:
        check_fit(fit, expected["fit"], 1e-5, 1e-4)


@pytest.mark.parametrize(("name", "count"), MODELS)
def test_minres(name, count):
    fit = fitted(name, count, method="minres", rotation="none")
    expected = values(name)["fa"][f"k{count}"]["minres"]
    loadings, tolerance = array(expected["loadings"]), 5e-3 if expected["heywood"] else 5e-4
    assert fit.heywood == expected["heywood_variables"]
    close(fit.uniquenesses, array(expected["uniquenesses"]), tolerance)
    close(fit.pattern @ aligned(fit.pattern, loadings), loadings, tolerance)
    if not expected["heywood"]:
        close(np.square(fit.residuals).sum() / 2, expected["residual_ss"], 1e-8)
        check_fit(fit, expected["fit"], 1e-4, 1e-2)


@pytest.mark.parametrize(("name", "count"), MODELS)
def test_principal_axis(name, count):
    fit = fitted(name, count, method="principal_axis", rotation="none")
    expected = values(name)["fa"][f"k{count}"]["pa"]
    assert fit.extraction.converged == expected["converged"]
    if expected["converged"]:
        assert fit.heywood == expected["heywood_variables"]
    if expected["converged"] and not expected["heywood"]:
        loadings = array(expected["loadings"])
        close(fit.uniquenesses, array(expected["uniquenesses"]), 1e-6)
        close(fit.pattern @ aligned(fit.pattern, loadings), loadings, 1e-6)
        close(np.square(fit.residuals).sum() / 2, expected["residual_ss"], 1e-8)
        check_fit(fit, expected["fit"], 1e-5, 1e-4)


def rotation_options(key):
    rotation, _, form = key.partition("_")
    if rotation == "promax":
        return {"rotation": key.removesuffix("_psych")}
    return {"rotation": rotation.replace("unrotated", "none"), "normalize": form == "kaiser"}


@pytest.mark.parametrize(("name", "count"), MODELS)
def test_rotations_and_scores(name, count):
    in_r = values(name)["fa"][f"k{count}"]
    rotations = {"unrotated": {"pattern": in_r["ml"]["loadings"]}, **in_r.get("rotations", {})}
    for key, expected in rotations.items():
        fit, pattern = fitted(name, count, **rotation_options(key)), array(expected["pattern"])
        turn = aligned(fit.pattern, pattern)
        close(fit.pattern @ turn, pattern, 1e-5)
        phi = array(expected["phi"]) if "phi" in expected else np.eye(count)
        close(turn.T @ fit.factor_correlations @ turn, phi, 1e-5)
        if "criterion" in expected:
            close(fit.rotation.criterion, expected["criterion"], 1e-6)
        for method, scored in in_r["scores"].get(key, {}).items():
            fit = fitted(name, count, scores=method, **rotation_options(key))
            close(fit.scorer.weights @ turn, array(scored["weights"]), 1e-4)
            if "scores" in scored:
                close(fit.scores[:10] @ turn, array(scored["scores"]), 1e-4)


@pytest.mark.parametrize("name", ["bfi", "Harman74.cor"])
def test_reliability(name):
    correlations = fitted(name, 1).correlations
    for expected in values(name)["reliability"].values():
        items = np.array([correlations.variables.index(item) for item in expected["items"]])
        keys = np.where(np.isin(expected["items"], expected["reversed"]), -1.0, 1.0)
        scale = measure_scale(correlations, items, keys, expected["omega_factors"])
        close(scale.alpha, expected["alpha_raw"], 1e-10)
        close(scale.alpha_standardized, expected["alpha_std"], 1e-10)
        close(scale.alpha_if_dropped, array(expected["alpha_raw_if_dropped"]), 1e-10)
        close(scale.omega, expected["omega_total"], 1e-5)
        close(scale.omega_model, expected["omega_total_model"], 1e-5)


@pytest.mark.parametrize("name", ["bfi", "airquality"])
def test_pairwise(name):
    found = correlate(as_table(table(name, complete=False)), "pearson", 0)
    expected = values(name)["pairwise"]
    close(found.matrix, array(expected["correlation"]), 1e-10)
    close(found.pair_counts, array(expected["n"]), 0)
    close(np.linalg.eigvalsh(found.matrix)[::-1], expected["eigenvalues"], 1e-10)


@pytest.mark.parametrize("rows", ["complete", "pairwise"])
def test_polychoric(rows):
    items, expected = table("bfi", rows == "complete"), values("bfi")["ordinal"][rows]
    found = ef.polychoric(items)
    close(found.thresholds, array(expected["thresholds"]), 1e-10)
    close(found.correlation, array(expected["lavaan"]), 1e-6)
    close(found.correlation, array(expected["psych"]), 1e-4)
    close(np.linalg.eigvalsh(found.correlation)[::-1], expected["eigenvalues"], 1e-6)
    fit = ef.factor_analysis(items, 5, "principal_axis", "none", correlation="polychoric")
    loadings = array(expected["pa"]["loadings"])
    close(fit.uniquenesses, array(expected["pa"]["uniquenesses"]), 1e-5)
    close(same_signs(fit.pattern, loadings), loadings, 1e-5)


@pytest.mark.parametrize("complete", [True, False])
def test_bfi_gives_the_five_known_scales(complete):
    fit = ef.factor_analysis(table("bfi", complete), 5)
    assert round(fit.adequacy.kmo, 2) == 0.85
    known = {tuple(scale["items"]): scale for scale in values("bfi")["reliability"].values()}
    assert {scale.items for scale in fit.scales} == set(known)
    for scale in fit.scales:
        keyed = set(known[scale.items]["reversed"])
        assert set(scale.reversed) in (keyed, set(scale.items) - keyed)
