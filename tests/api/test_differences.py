"""Each row of docs/differences.md, against what R printed for scikit-learn's wine table.

R 4.2 with psych 2.2.9, GPArotation 2022.10 and FactoMineR 2.7. R stops its optimisers early.
"""

import numpy as np
import pytest

import eigenflow as ef
from eigenflow.stats.matching import match_columns
from support import bundled

WINE = bundled("wine").drop("group")
SHOWN = [0, 3, 6, 9]

# R's call: our settings, its loadings of the variables SHOWN, and its scores of the first row.
CALLS = {
    'factanal(x, 3, scores = "regression")': (
        {"rotation": "varimax"},
        [
            [0.0457, 0.77925, -0.05647],
            [-0.29986, -0.32188, 0.85648],
            [0.92758, 0.26536, 0.01597],
            [-0.4126, 0.74761, 0.15711],
        ],
        [0.97629, 1.03139, -0.55178],
    ),
    'factanal(x, 3, rotation = "promax", scores = "Bartlett")': (
        {"rotation": "promax_stats", "scores": "bartlett"},
        [
            [0.03291, 0.78495, -0.18166],
            [0.023, -0.33804, 0.97056],
            [0.97217, 0.09164, 0.06014],
            [-0.35916, 0.82258, 0.01773],
        ],
        [1.20677, 0.97365, -0.87314],
    ),
    "fa(x, 3)": (
        {"method": "minres"},
        [
            [0.09552, 0.78238, -0.07994],
            [-0.1572, -0.28286, 0.77452],
            [0.956, 0.05885, 0.03242],
            [-0.33718, 0.78614, 0.09593],
        ],
        [1.26323, 0.95335, -0.62246],
    ),
    'fa(x, 3, fm = "pa", rotate = "promax", min.err = 1e-12, max.iter = 5000)': (
        {"method": "principal_axis", "rotation": "promax"},
        [
            [-0.08492, 0.82824, -0.12359],
            [-0.13258, -0.3753, 0.7714],
            [0.93747, 0.14088, 0.1238],
            [-0.52687, 0.77938, 0.00714],
        ],
        [1.21236, 1.16227, -0.45812],
    ),
    'fa(x, 3, fm = "ml", scores = "tenBerge")': (
        {"scores": "ten_berge"},
        [
            [0.14964, 0.73222, -0.15935],
            [-0.06925, -0.13082, 0.92837],
            [0.96272, 0.03048, -0.00068],
            [-0.2386, 0.84031, 0.05869],
        ],
        [1.2104, 0.78938, -1.0079],
    ),
    'fa(x, 3, fm = "ml", rotate = "geominQ")': (
        {"rotation": "geomin"},
        [
            [-0.02224, 0.73934, -0.19954],
            [-0.18788, -0.03619, 0.90251],
            [0.93508, 0.12432, 0.01963],
            [-0.46781, 0.83549, -0.00556],
        ],
        [1.14242, 0.97044, -0.93917],
    ),
    'fa(x, 3, fm = "ml", rotate = "quartimax")': (
        {"rotation": "quartimax"},
        [
            [0.21616, 0.73413, -0.16377],
            [-0.31394, -0.13287, 0.90052],
            [0.96278, 0.04436, -0.04633],
            [-0.22427, 0.83628, 0.06481],
        ],
        [1.14905, 0.70022, -0.7147],
    ),
    "principal(x, 3)": (
        {"method": "components", "rotation": "varimax"},
        [
            [0.0305, 0.85674, -0.09686],
            [-0.28965, -0.31915, 0.79108],
            [0.90248, 0.24522, -0.00403],
            [-0.43728, 0.75154, 0.09791],
        ],
        [1.14989, 1.34816, -0.18279],
    ),
}


@pytest.mark.parametrize("call", CALLS)
def test_loadings_and_scores(call):
    options, loadings, scores = CALLS[call]
    fit = ef.factor_analysis(WINE, 3, **options)
    match = match_columns(np.array(loadings), fit.pattern[SHOWN])
    assert fit.pattern[SHOWN][:, match.columns] * match.signs == pytest.approx(
        np.array(loadings), abs=5e-3
    )
    assert fit.scores[0, match.columns] * match.signs == pytest.approx(scores, abs=5e-3)


def test_fit_statistics():
    assert ef.factor_analysis(WINE, 3).fit.chisq == pytest.approx(158.54848, abs=1e-4)  # factanal
    result = ef.factor_analysis(WINE, 3, "minres")
    fit = result.fit
    assert [fit.chisq, fit.bic] == pytest.approx([167.98108, -49.65383], abs=1e-2)
    found = [fit.tli, fit.rmsr, fit.rmsea_lower, fit.rmsea_upper, *result.determinacy]
    assert found == pytest.approx(
        [0.80883, 0.04967, 0.10992, 0.15109, 0.97877, 0.92837, 0.89999], abs=1e-4
    )
    assert np.sqrt(fit.chisq / (fit.dof * 178) - 1 / 177) == pytest.approx(0.12969, abs=1e-5)


def test_prcomp():
    fit = ef.pca(WINE)
    found = np.abs(
        [*np.sqrt(fit.explained_variance[:2]), *fit.eigenvectors[12, :2], *fit.scores[0, :2]]
    )
    assert found == pytest.approx(
        [314.96316, 13.13527, 0.99982, 0.01777, 318.56298, 21.49213], abs=1e-5
    )


def test_factominer():
    fit = ef.pca(WINE, standardize=True)
    coordinates = fit.scores[0, :2] * np.sqrt(178 / 177)
    found = np.abs([*fit.explained_variance[:2], *fit.loadings[0, :2], *coordinates])
    assert found == pytest.approx([4.70585, 2.49697, 0.31309, 0.76426, 3.31675, 1.44346], abs=1e-5)
