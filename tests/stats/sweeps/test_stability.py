from itertools import product

import numpy as np
import pytest

from eigenflow.stats.sweeps.stability import Agreement, Axes, agreement
from eigenflow.stats.sweeps.verdict import axis_sentences


def test_order_and_signs_of_axes_variables_and_missing_rows_do_not_matter():
    rng = np.random.default_rng(0)
    loadings, scores = rng.normal(size=(6, 3)), rng.normal(size=(50, 3))
    noisy = scores + rng.normal(size=scores.shape)
    noisy[:10] = np.nan
    variant = Axes("fedcba", -loadings[::-1, [2, 0]], -noisy[:, [2, 0]])

    found = agreement(Axes("abcdef", loadings, scores), variant)

    assert found.congruence == pytest.approx([1, 0, 1])
    expected = [np.corrcoef(scores[10:, at], noisy[10:, at])[0, 1] for at in (0, 2)]
    assert found.score_correlation[[0, 2]] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("breaks", "ending"),
    [
        (lambda a, b: False, "holds in all 9 variants (congruence 0.99 or more)."),
        (lambda a, b: a > 1, "in 6 of 9 variants, because of a = 2 or 3."),
        (lambda a, b: a == 1 and b == 3, "in 1 of 9 variants, because of a = 1 and b = 3."),
        (lambda a, b: a == 1 or (a, b) == (2, 2), "in 4 of 9 variants, mostly with a = 1."),
        (lambda a, b: True, "in every variant, and so depends on the main analysis's own a or b."),
    ],
)
def test_the_verdict_blames_the_setting_that_was_built_to_matter(breaks, ending):
    compared = [
        (
            {"a": str(a), "b": str(b)},
            Agreement(np.array([0.5 if breaks(a, b) else 0.996]), None, ()),
        )
        for a, b in product([1, 2, 3], repeat=2)
    ]
    (sentence,) = axis_sentences("F", compared)
    assert sentence.endswith(ending)
