import pytest

from eigenflow.findings import percent
from eigenflow.report.references import REFERENCES, cited_in
from eigenflow.report.wording import fixed, number, span


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0.0%"), (1e-5, "<0.1%"), (0.9246, "92.5%"), (0.99996, ">99.9%"), (1 - 1e-15, "100.0%")],
)
def test_rounding_never_turns_a_part_into_all_or_nothing(share, text):
    assert percent(share) == text


@pytest.mark.parametrize(
    ("value", "text"),
    [(4.22824, "4.228"), (999.99, "1000"), (-41920.3, "−41,920"), (2e-200, "2.000e−200")],
)
def test_numbers_keep_four_digits_in_any_unit(value, text):
    assert number(value) == text


def test_what_rounds_to_zero_has_no_sign_and_what_is_unknown_has_no_digits():
    assert [fixed(-0.001), fixed(None), fixed(float("nan"))] == ["0.00", "–", "–"]


def test_spans_read_well_for_one_two_and_many():
    assert [span("F", count) for count in (1, 2, 40)] == ["F1", "F1 and F2", "F1 to F40"]


def test_each_citation_lists_its_own_work():
    for cited, listed in REFERENCES.items():
        author, year = cited.split(" ")[0].rstrip(","), cited[-4:]
        assert cited_in(f"as shown ({cited})") == [listed]
        assert listed.startswith(author)
        assert f"({year})" in listed
