from itertools import permutations

import numpy as np
import pytest

from eigenflow.stats.matching import congruence, match_columns


def test_order_and_signs_are_undone():
    target = np.random.default_rng(0).normal(size=(12, 4))
    found = target[:, [2, 0, 3, 1]] * [1, -1, -1, 1]
    match = match_columns(target, found)
    assert np.array_equal(found[:, match.columns] * match.signs, target)


@pytest.mark.parametrize("seed", range(5))
def test_no_pairing_is_better_whichever_side_is_wider(seed):
    narrow, wide = np.split(np.random.default_rng(seed).normal(size=(6, 7)), [3], axis=1)
    size = np.abs(congruence(narrow, wide))
    best = max(size[range(3), order].sum() for order in permutations(range(4), 3))
    assert match_columns(narrow, wide).congruence.sum() == pytest.approx(best)
    assert match_columns(wide, narrow).congruence.sum() == pytest.approx(best)
