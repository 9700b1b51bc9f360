import numpy as np
import pytest
from scipy import stats

from eigenflow.stats.components.associations import (
    Annotation,
    associate,
    benjamini_hochberg,
    confounded_pairs,
    confounding_findings,
)
from support import planted


def groups(name, codes):
    codes = np.asarray(codes, dtype=float)
    return Annotation(name, codes, tuple(map(str, range(int(np.nanmax(codes)) + 1))))


@pytest.mark.parametrize("levels", [3, 40])
def test_groups_get_a_one_way_anova_of_their_known_rows(levels):
    columns = planted(200, 2)
    codes = np.where(np.arange(200) < 10, np.nan, np.arange(200) % levels)
    parts = [columns[codes == level] for level in range(levels)]
    anova = stats.f_oneway(*parts)

    found = associate(groups("g", codes), columns)

    assert found.p == pytest.approx(anova.pvalue)
    assert found.r2 / (1 - found.r2) == pytest.approx(
        anova.statistic * (levels - 1) / (190 - levels)
    )
    assert found.means == pytest.approx(np.array([part.mean(axis=0) for part in parts]))


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e200, 0), (1e-200, 0), (1, 1e9)])
def test_a_number_gets_pearsons_test_in_any_units(unit, offset):
    number, *columns = planted(40, 3).T
    pearson = stats.pearsonr(number, columns, axis=1)

    found = associate(Annotation("x", number * unit + offset), np.transpose(columns))

    assert found.correlations[0] == pytest.approx(pearson.statistic)
    assert found.p == pytest.approx(pearson.pvalue, rel=1e-5)


@pytest.mark.parametrize(
    "annotation",
    [
        Annotation("constant", np.full(6, 0.1)),
        Annotation("zeros", np.zeros(6)),
        Annotation("empty", np.full(6, np.nan)),
        Annotation("no levels", np.full(6, np.nan), ()),
        groups("one level", np.zeros(6)),
        groups("a level for each row", np.arange(6)),
    ],
    ids=lambda annotation: annotation.name,
)
def test_what_cannot_be_tested_has_no_p(annotation):
    others = [groups("g", np.arange(6) % 2), Annotation("x", np.array([1.0, 2, 4, 3, 2, 1]))]

    assert np.isnan(associate(annotation, planted(6, 2)).p).all()
    assert not confounded_pairs([annotation, *others])


def test_the_adjustment_is_benjamini_and_hochbergs_over_the_tests_that_were_made():
    p = np.random.default_rng(0).random((5, 4)) ** 3
    p[2] = np.nan
    made = ~np.isnan(p)

    adjusted = benjamini_hochberg(p)

    assert adjusted[made] == pytest.approx(stats.false_discovery_control(p[made]))
    assert np.isnan(adjusted[2]).all()


def test_only_the_confounded_pairs_of_a_design_are_found():
    treatment = np.arange(48) // 24
    batch = np.where(np.arange(48) % 12 == 0, 1 - treatment, treatment)
    age = np.random.default_rng(0).normal(size=48) + 3 * (np.arange(48) % 3)
    design = [
        groups("treatment", treatment),
        groups("batch", batch),
        Annotation("age", age),
        groups("site", np.arange(48) % 3),
    ]

    found = {(pair.first, pair.second): pair.strength for pair in confounded_pairs(design)}

    assert set(found) == {("treatment", "batch"), ("age", "site")}
    counts = stats.contingency.crosstab(treatment, batch).count
    assert found["treatment", "batch"] == pytest.approx(stats.contingency.association(counts))


def test_many_confounded_pairs_make_few_findings():
    pairs = confounded_pairs([groups(name, np.arange(6) // 3) for name in "abcde"])

    findings = confounding_findings(pairs)

    assert len(findings) == 6
    assert "5 more" in findings[-1].message
