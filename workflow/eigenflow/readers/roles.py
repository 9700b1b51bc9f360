"""Each column's role: analysed, supplementary, or set aside."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.findings import Finding, counted, joined, named, quoted
from eigenflow.readers.columns import Columns
from eigenflow.readers.ids import row_counters
from eigenflow.readers.limits import MOST_LEVELS
from eigenflow.readers.names import (
    is_date_name,
    is_id_name,
    is_personal_name,
    is_remarks_name,
    matching,
)
from eigenflow.readers.texts import MOST_COUNTED, Text, described
from eigenflow.readers.worded_amounts import MOST_DOSES, refuse_worded_amounts

LISTED = "listed in data.exclude_columns"
UNLISTED = "not in data.variables"
UNNAMED = "has no name"
MIXED = "numbers mixed with text"
# HTSeq and STAR list these among the genes.
_UNASSIGNED = frozenset(
    {"__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"}
    | {"N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"}
)


@dataclass(frozen=True, eq=False)
class Roles:
    variables: list[str]
    supplementary: list[str]
    excluded: dict[str, str]  # column -> why
    categories: dict[str, Text]  # those of the analysed and supplementary columns that are text


@dataclass(frozen=True)
class _Wishes:
    """The settings' lists, with their globs and ranges expanded."""

    variables: list[str] | None  # None for auto
    excluded: set[str]
    supplementary: set[str]
    categorical: set[str]
    # A column that is named outright, and not just caught by a glob, is taken as it is.
    vouched: set[str]

    @classmethod
    def of(cls, data: DataSettings, names: list[str]) -> Self:
        excluded, supplementary, categorical = (
            set(matching(getattr(data, key), names, f"data.{key}"))
            for key in ("exclude_columns", "supplementary", "categorical")
        )
        listed = () if data.variables == "auto" else data.variables
        variables = None if data.variables == "auto" else matching(listed, names, "data.variables")
        vouched = {*data.supplementary, *categorical, *listed}
        return cls(variables, excluded, supplementary, categorical, vouched)

    @cached_property
    def asked(self) -> set[str]:
        return set(self.variables or ())

    def may_analyse(self, name: str) -> bool:
        return (self.variables is None or name in self.asked) and name not in self.supplementary


def assign_roles(
    table: Columns, sheet: Columns | None, label: str | None, data: DataSettings
) -> Roles:
    """Give roles to the columns of the table and of its sample sheet, but for ids and weights."""
    _refuse_two_roles(data, label)
    owner = {name: own for own in (table, sheet) if own is not None for name in own.names}
    wishes = _Wishes.of(data, list(owner))
    empty = table.empty_columns() | (sheet.empty_columns() if sheet else set())
    counters = row_counters(table) if data.variables_in == "columns" else []

    reasons: dict[str, str | None] = {}
    for name, own in owner.items():
        if name in (label, data.weights) or (name in empty and name in own.unnamed):
            continue
        amounts = own is table and name in own.position and name not in wishes.categorical
        unlisted = amounts and not (wishes.may_analyse(name) or name in wishes.supplementary)
        rules = {
            LISTED: name in wishes.excluded,
            "empty": name in empty,
            "counts the rows": name in counters and name not in wishes.vouched,
            UNNAMED: name in own.unnamed and name not in wishes.vouched,
            "counts unassigned reads": name in _UNASSIGNED and name not in wishes.vouched,
            UNLISTED: unlisted,
        }
        reasons[name] = next((reason for reason, holds in rules.items() if holds), None)

    columns = {
        name: owner[name].text(name)
        for name, reason in reasons.items()
        if not reason and (name in owner[name].texts or name in wishes.categorical)
    }
    texts = described(columns, data.missing_codes)
    for name, text in texts.items():
        analysable = wishes.may_analyse(name) and name not in wishes.categorical
        if analysable and owner[name] is table and text.count > MOST_DOSES:
            refuse_worded_amounts(table, name)
        reasons[name] = _why_not_groups(name, text, wishes)

    excluded = {name: reason for name, reason in reasons.items() if reason}
    categories = {name: text for name, text in texts.items() if name not in excluded}
    dates = {name for name, text in categories.items() if text.dates} - wishes.categorical
    usable = reasons.keys() - excluded.keys() - wishes.supplementary - dates
    variables = [name for name in wishes.variables or table.names if name in usable]
    if wishes.variables is None:
        variables = [name for name in variables if name not in categories] or variables
    if not variables:
        why = joined(f"{quoted(name)} ({reason})" for name, reason in excluded.items())
        raise InputError(
            "No column is left to analyse." + (f" Set aside: {why}." if why else ""),
            place=table.source,
            remedy="Check data.variables, and data.delimiter and data.header_row if the columns "
            "are not those that you expect.",
        )
    taken = {*variables, *excluded}
    return Roles(variables, [name for name in reasons if name not in taken], excluded, categories)


def exclusion_findings(excluded: dict[str, str]) -> list[Finding]:
    """Name the columns that were set aside without the user's asking."""
    by_reason = defaultdict(list)
    for name, reason in excluded.items():
        if reason not in (LISTED, UNLISTED):
            by_reason[reason].append(name)
    return [
        Finding(
            "columns_set_aside",
            "warning" if reason in (UNNAMED, MIXED) else "note",
            f"{counted(len(names), 'column was', 'columns were')} set aside ({reason}): "
            f"{named(names)}.",
        )
        for reason, names in by_reason.items()
    ]


def _refuse_two_roles(data: DataSettings, label: str | None) -> None:
    """A glob may cover a column that has another role, but a name may not."""
    others = {
        "data.supplementary": data.supplementary,
        "data.weights": (data.weights,),
        "data.id": (label,),
    }
    for key, names in others.items():
        if data.variables != "auto" and (both := [own for own in data.variables if own in names]):
            raise InputError(
                f"Both data.variables and {key} name {named(both)}.",
                remedy="Give each column one role.",
            )


def _why_not_groups(name: str, text: Text, wishes: _Wishes) -> str | None:
    if not text.count:
        return "empty"
    if name not in wishes.vouched:
        # With only such values as 'yes' and 'no', a column called 'phone' is a trait.
        if is_personal_name(name) and max(map(len, text.levels)) > 3:
            return "personal details"
        if text.grouped and not (text.measured or is_remarks_name(name)):
            return None
        kinds = {
            "dates or times": text.dates or is_date_name(name),
            "labels, not groups": is_id_name(name),
            MIXED: text.measured,
        }
        return next((kind for kind, holds in kinds.items() if holds), "free text, not groups")
    if text.dates and name in wishes.asked and name not in wishes.categorical:
        raise InputError(
            f"Column {quoted(name)} holds dates or times, which are not analysed.",
            place="data.variables",
            remedy="Leave it out, or turn it into a number such as days since the start.",
        )
    if text.count > MOST_LEVELS:
        raise InputError(
            f"Column {quoted(name)} has {'over ' * (text.count > MOST_COUNTED)}"
            f"{min(text.count, MOST_COUNTED):,} categories, and the limit is "
            f"{MOST_LEVELS:,}.",
            remedy="Merge its rare categories, or list it in data.exclude_columns.",
        )
    return None
