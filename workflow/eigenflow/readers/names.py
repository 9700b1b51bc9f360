"""Columns' names: which ones a list in the settings stands for, and which ones suggest ids."""

import difflib
import re
from collections.abc import Iterable, Sequence
from fnmatch import translate

from eigenflow.errors import InputError
from eigenflow.findings import named, quoted

_ID_NAME = re.compile(
    r"(.* )?(id|identifier|uuid|barcode)|id [a-z]{2,}|[psu]id|nr|lfd nr|nummer|row ?names?|name"
    r"|index level 0|unnamed 0|seqn|vpn?|ppn|teilnehmer|versuchsperson|sujet|échantillon|muestra"
    r"|(sample|subject|subj|participant|respondent|response|patient|case|record|specimen|probe"
    r"|proben|proband|vp|user|gene|feature|row|obs) ?(id|no|nr|num|number|nummer|name|code|symbol)"
    r"|sample|subject|participant|respondent|patient|specimen|probe|proband|gene|variable"
)
_REMARKS_NAME = re.compile(
    r"(.* )?(comments?|remarks?|notes|kommentare?|(be|an)merkung(en)?|commentaires?|comentarios?)"
    r"|q[0-9].* text"  # Qualtrics' boxes beside 'Other'
)
_PERSONAL_NAME = re.compile(
    r"(.* )?((first|last|full|given|family|maiden|middle|patient|participant|respondent) ?name"
    r"|surname|(vor|nach|familien)name|prénom|((tele|cell ?)?phone|mobile|tel|fax|telefon|handy)"
    r"( ?(no|nr|number|nummer))?|address|adresse|anschrift|street|stra(ß|ss)e|dob|date of birth"
    r"|birth ?(date|day)|geburts(datum|tag)|ssn)"
)
_LIMIT_NAME = re.compile(r"(?i)l?lo[dq]|[mi]?dl|detection limit|(nachweis|bestimmungs)grenze")


def words_of(name: str) -> str:
    """Give 'sample id' for Sample_ID, sampleId and sample.id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def is_id_name(name: str) -> bool:
    return name in ("No.", "#") or bool(_ID_NAME.fullmatch(words_of(name)))


def is_date_name(name: str) -> bool:
    return bool(re.search(r"\b(date|\w*datum|fecha|timestamp)\b|^day$", words_of(name)))


def is_remarks_name(name: str) -> bool:
    return bool(_REMARKS_NAME.fullmatch(words_of(name)))


def is_personal_name(name: str) -> bool:
    """Whether a column so named says who a person is, or how to reach them."""
    return bool(_PERSONAL_NAME.fullmatch(words_of(name)))


def is_limit_label(label: str, neighbour: str) -> bool:
    """Whether a row so labelled holds detection limits. Beside 'JK', 'DL' is a person."""
    initials = label == "DL" and re.fullmatch("[A-Z]{2,3}", neighbour)
    return bool(_LIMIT_NAME.fullmatch(label) and not initials)


def in_one_series(label: str, other: str) -> bool:
    """Whether two labels differ in their numbers alone, as S9 and S10 do."""
    first, second = (re.sub("[0-9]+", "0", own) for own in (label, other))
    return first == second and "0" in first


def matching(patterns: Iterable[str], names: Sequence[str], key: str | None = None) -> list[str]:
    """Expand names, ranges such as A1:O5, and globs. A name as it stands comes first.

    With the `key` of their setting, a pattern that matches nothing is an error.
    """
    position = {name: at for at, name in enumerate(names)}
    found: list[str] = []
    for pattern in patterns:
        matches = (
            ([pattern] if pattern in position else [])
            or _range(pattern, names, position)
            or list(filter(re.compile(translate(pattern)).match, names))
        )
        if key and not matches:
            raise unknown_name(pattern, names, key)
        found += matches
    return list(dict.fromkeys(found))


def unmatched(patterns: Iterable[str], names: Sequence[str]) -> list[str]:
    known = set(names)
    return [one for one in patterns if one not in known and not matching([one], names)]


def unknown_name(name: str, names: Sequence[str], key: str, noun: str = "column") -> InputError:
    near = difflib.get_close_matches(name, names, n=1)
    return InputError(
        f"No {noun} matches {quoted(name)}.",
        place=key,
        remedy=f"Did you mean {quoted(near[0])}?" if near else f"The file has {named(names)}.",
    )


def _range(pattern: str, names: Sequence[str], position: dict[str, int]) -> list[str]:
    for at in (at for at, character in enumerate(pattern) if character == ":"):
        ends = [position.get(end.strip(), -1) for end in (pattern[:at], pattern[at + 1 :])]
        if min(ends) >= 0:
            return list(names[min(ends) : max(ends) + 1])
    return []
