import numpy as np
import pytest
from scipy import stats
from sklearn import datasets

from eigenflow.errors import InputError
from eigenflow.stats.components.pca import fit_pca
from eigenflow.stats.preprocessing.preparation import Wanted, prepare_matrix, prepare_rows
from eigenflow.tables.table import DenseTable
from eigenflow.tables.transforms import TRANSFORMS
from support import planted, with_gaps

NAN = np.nan


class Prepared:
    """Columns are named c0, c1, ... and rows r0, r1, ..."""

    def __init__(self, values, levels=None, weights=None, **wanted):
        values = np.array(values, dtype=float)
        values.flags.writeable = False
        table = DenseTable(values, [f"c{at}" for at in range(values.shape[1])], weights)
        self.found = prepare_rows(table, levels or {}, "r{}".format, Wanted(**wanted))
        self.recipe = self.found.recipe
        self.table = table if self.found.rows is None else table.take(self.found.rows)
        self.observed = self.recipe.observed(self.table).to_array()
        self.messages = {finding.code: finding.message for finding in self.found.findings}

    def eigenvalues(self):
        return fit_pca(self.recipe.prepared(self.table)).eigenvalues


def positive(rows=30, columns=6):
    return np.exp(planted(rows, columns) / 4)


def counts(depth):
    rng = np.random.default_rng(0)
    return rng.poisson(np.outer(depth, rng.lognormal(4, 1.5, 80)))


def test_a_clean_table_passes_without_a_copy_or_a_finding():
    prepared = Prepared(planted(30, 4))

    assert prepared.recipe.filled(prepared.table) is prepared.table
    assert prepared.messages == {}


def test_flat_columns_go_before_rows_are_dropped_and_again_after():
    values = [
        [1, NAN, 0.3, 5, 2],
        [2, NAN, 0.1 + 0.2, 5, 7],
        [4, NAN, NAN, 5, 1],
        [NAN, NAN, 0.3, 6, 3],
        [NAN, NAN, 0.3, NAN, NAN],
    ]

    prepared = Prepared(values, drop_incomplete=True)

    assert prepared.found.rows.tolist() == [0, 1, 2]
    assert prepared.found.excluded == {
        "c1": "empty",
        "c2": "constant",
        "c3": "constant in the rows that are used",
    }
    assert "'r4'" in prepared.messages["empty_rows"]
    assert "1 of 5 rows" in prepared.messages["incomplete_rows"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([[1, NAN], [1, NAN]], "'c1'.*'c0'"),
        ([[1, 2]], "at least 2 rows"),
        ([[1, NAN], [2, NAN], [NAN, 1], [NAN, 2]], "leaves 0 rows"),
    ],
)
def test_a_table_with_nothing_left_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        Prepared(values, drop_incomplete=True)


@pytest.mark.parametrize(
    ("name", "expected", "scaling"),
    [
        ("log", np.log, "unit"),
        ("log1p", lambda x: np.log(1 + x), "unit"),
        ("sqrt", lambda x: x**0.5, "unit"),
        ("log_cpm", lambda x: np.log2(1 + 1e6 * x / x.sum(axis=1, keepdims=True)), "none"),
        ("clr", lambda x: np.log(x / stats.gmean(x, axis=1, keepdims=True)), "none"),
        ("snv", lambda x: stats.zscore(x, axis=1, ddof=1), "none"),
    ],
)
def test_transforms_follow_their_formulas_and_keep_gaps(name, expected, scaling):
    values = positive()
    values[0, 0] = NAN

    prepared = Prepared(values, transform=name)

    assert prepared.observed[1:] == pytest.approx(expected(values[1:]), abs=1e-12)
    assert (np.isnan(prepared.observed) == np.isnan(values)).all()
    assert prepared.recipe.scaling == scaling


@pytest.mark.parametrize("name", ["log_cpm", "clr", "snv"])
def test_a_gap_in_a_large_part_does_not_shift_the_rest_of_its_row(name):
    rng = np.random.default_rng(0)
    whole = np.outer(rng.uniform(1, 2, 200), [900, 50, 30, 10, 5]) * rng.normal(1, 0.01, (200, 5))
    values = whole.copy()
    values[0, 0] = NAN

    found = Prepared(values, transform=name).observed[0, 1:]

    assert found == pytest.approx(Prepared(whole, transform=name).observed[0, 1:], abs=0.06)


@pytest.mark.parametrize("name", ["clr", "snv"])
@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_a_transform_that_centres_rows_costs_exactly_one_component(name, unit):
    assert len(Prepared((positive() + 100) * unit, transform=name).eigenvalues()) == 5


@pytest.mark.parametrize(
    ("name", "value"), [("log", 0), ("log1p", -1), ("sqrt", -0.5), ("log_cpm", -2), ("clr", 0)]
)
def test_a_value_outside_the_domain_is_named(name, value):
    values = positive()
    values[2], values[:, 0], values[7, 3] = NAN, 1, value

    with pytest.raises(InputError, match=f"'c3' holds {value}.\nWhere: row 'r7'"):
        Prepared(values, transform=name)


@pytest.mark.parametrize(("name", "value"), [("log_cpm", 0), ("snv", 0.1)])
def test_a_row_that_cannot_be_normalised_is_named(name, value):
    values = positive()
    values[7] = value

    with pytest.raises(InputError, match="row 'r7'"):
        Prepared(values, transform=name)


def test_most_variable_judges_after_the_transform_and_totals_still_count_every_column():
    values = counts(np.linspace(1, 3, 12))
    expected = np.log2(1 + 1e6 * values / values.sum(axis=1, keepdims=True))
    top = np.sort(np.argsort(expected.var(axis=0))[-5:])

    prepared = Prepared(values, transform="log_cpm", most_variable=5)

    assert prepared.observed == pytest.approx(expected[:, top])
    assert len(prepared.found.excluded) == 75


def test_a_gap_in_a_column_that_is_not_kept_costs_no_row():
    values = planted(20, 3) * [1, 1e-3, 1]
    values[4, 1] = values[9, 2] = NAN

    prepared = Prepared(values, most_variable=2, drop_incomplete=True)

    assert prepared.found.rows.tolist() == [row for row in range(20) if row != 9]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("unit", lambda x: x.std(axis=0, ddof=1)),
        ("pareto", lambda x: x.std(axis=0, ddof=1) ** 0.5),
        ("range", lambda x: np.ptp(x, axis=0)),
        ("robust", lambda x: stats.median_abs_deviation(x, scale="normal")),
    ],
)
def test_scalings_follow_their_formulas(name, expected):
    values = positive()

    assert Prepared(values, scaling=name).recipe.scale == pytest.approx(expected(values))


def test_a_robust_spread_takes_weights_as_repeats_and_skips_gaps():
    values, weights = with_gaps(positive(), 0.1), np.arange(30) % 3 + 1
    repeated = values.repeat(weights, axis=0)

    scale = Prepared(values, weights=weights * 1.0, scaling="robust").recipe.scale

    expected = stats.median_abs_deviation(repeated, scale="normal", nan_policy="omit")
    assert scale == pytest.approx(expected)


def test_a_robust_spread_of_zero_falls_back_to_the_standard_deviation():
    values = positive()
    values[:20, 1] = 0

    prepared = Prepared(values, scaling="robust")

    assert prepared.recipe.scale[1] == pytest.approx(values[:, 1].std(ddof=1))
    assert "'c1'" in prepared.messages["robust_spread_zero"]


def test_a_swamping_column_is_named_but_iris_passes():
    wine = datasets.load_wine().data

    assert "'c12'" in Prepared(wine, scaling="none").messages["swamping_column"]
    assert Prepared(wine).messages == {}
    assert Prepared(datasets.load_iris().data, scaling="none").messages == {}


def test_row_totals_are_blamed_only_for_counts_that_they_drive():
    uneven = counts(np.linspace(1, 4, 12))
    ratings = np.clip(np.round(3 + planted(100, 1) / 2 + planted(100, 20, 0) / 2), 1, 5)

    assert "log_cpm" in Prepared(uneven).messages["row_totals"]
    assert "row_totals" not in Prepared(uneven, transform="log_cpm").messages
    assert "row_totals" not in Prepared(counts(np.ones(12))).messages
    assert "row_totals" not in Prepared(ratings).messages


def test_an_mca_of_two_columns_has_the_eigenvalues_of_their_cross_table():
    rng = np.random.default_rng(0)
    first = rng.integers(3, size=200)
    second = (first + (rng.random(200) < 0.4) * rng.integers(3, size=200)) % 3
    cross = stats.contingency.crosstab(first, second).count
    roots = np.linalg.svd(cross / np.sqrt(np.outer(cross.sum(1), cross.sum(0))))[1][1:]

    prepared = Prepared(np.c_[first, second], {"c0": "abc", "c1": "xyz"})

    assert prepared.recipe.method == "MCA"
    assert prepared.eigenvalues() == pytest.approx(np.r_[1 + roots, 1 - roots[::-1]] / 2)


@pytest.mark.parametrize("weights", [None, np.arange(1.0, 41)])
def test_in_a_famd_two_levels_count_as_one_standardised_number(weights):
    values = planted(40, 4)
    values[:, 1] = 2 * (values[:, 1] > 0)

    prepared = Prepared(values, {"c1": ("no", "unused", "yes")}, weights)

    assert prepared.recipe.variables == ("c0", "c2", "c3", "c1=no", "c1=yes")
    assert prepared.eigenvalues() == pytest.approx(Prepared(values, None, weights).eigenvalues())


def test_a_gap_in_a_category_becomes_shares_that_favour_the_true_level():
    whole = planted(300, 12, rank=1)
    whole[:, 0] = whole[:, np.abs(whole).sum(axis=0).argmax()] > 0
    values = with_gaps(whole, 0.2)
    gaps = np.isnan(values[:, 0])

    prepared = Prepared(values, {"c0": "ab"})

    shares = prepared.recipe.filled(prepared.table).to_array()[
        :, prepared.recipe.categories[0].span
    ]
    assert shares.sum(axis=1) == pytest.approx(1)
    assert (shares[gaps].argmax(axis=1) == whole[gaps, 0]).mean() > 0.85
    assert len(prepared.eigenvalues()) == 12


def test_five_hundred_levels_with_gaps_keep_their_rank():
    values = np.c_[planted(1500, 4), np.arange(1500) % 500]
    values[:500] = with_gaps(values[:500], 0.1)

    prepared = Prepared(values, {"c4": list(map(str, range(500)))})

    assert len(prepared.eigenvalues()) == 4 + 499


def test_categories_need_centring():
    with pytest.raises(InputError, match=r"preprocess\.center"):
        Prepared([[0, 1], [1, 3], [1, 2]], {"c0": "ab"}, center=False)


def test_a_covariance_matrix_is_selected_and_scaled_as_its_table_is():
    values = planted(30, 5) * [1, 0, 5, 0.01, 2]
    wanted = {"most_variable": 3, "scaling": "pareto"}

    found = prepare_matrix(np.cov(values.T), ["c0", "c1", "c2", "c3", "c4"], True, Wanted(**wanted))

    from_rows = Prepared(values, **wanted)
    assert found.excluded == from_rows.found.excluded
    assert found.recipe.scale == pytest.approx(from_rows.recipe.scale)


@pytest.mark.parametrize(
    ("wanted", "key"),
    [
        (Wanted(transform="log"), "transform"),
        (Wanted(scaling="robust"), "scale"),
        (Wanted(center=False), "center"),
        (Wanted(most_variable=1), "most_variable"),
        (Wanted(drop_incomplete=True), "missing"),
    ],
)
def test_a_matrix_refuses_settings_that_need_rows(wanted, key):
    with pytest.raises(InputError, match=f"preprocess.{key}"):
        prepare_matrix(np.eye(2), "ab", False, wanted)


@pytest.mark.parametrize("seed", range(150))
def test_any_small_table_is_refused_clearly_or_comes_out_finite_and_centred(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.choice([2, 3, 5, 12, 40]), rng.choice([1, 2, 3, 9, 100])
    values = rng.poisson(rng.choice([0.3, 3, 100], columns), (rows, columns)) + rng.integers(2)
    values = values * 1.0
    levels = {f"c{at}": "abc" for at in range(min(rng.integers(-2, 4), columns))}
    values[:, : len(levels)] %= 3
    values[:, len(levels) :] *= rng.choice([1, 1, 1e-200, 1e200])
    wanted = {
        "transform": str(rng.choice(["none"] * 4 + list(TRANSFORMS))),
        "scaling": str(rng.choice(["unit", "range", "robust"])),
        "drop_incomplete": rng.random() < 0.2,
        "most_variable": [None, None, 2][rng.integers(3)],
    }
    weights = rng.uniform(0.1, 9, rows) if rng.random() < 0.3 else None
    values = with_gaps(values, rng.choice([0, 0.1, 0.6]), seed)
    try:
        prepared = Prepared(values, levels, weights, **wanted)
    except InputError:
        return

    result = prepared.recipe.prepared(prepared.table).to_array()

    assert np.isfinite(result).all()
    assert np.average(result, 0, prepared.table.weights) == pytest.approx(0, abs=1e-9)
    assert result.std(axis=0).min() > 0.01
    assert not np.isnan(prepared.observed).all(axis=1).any()
