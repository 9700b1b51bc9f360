"""A sweep's result in plain words."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from eigenflow.findings import counted, joined, named, quoted
from eigenflow.stats.sweeps.stability import HOLDS, Agreement, Blame, blame

Shown = Mapping[str, str]  # a variant's value for each swept key


def axis_sentences(prefix: str, compared: Sequence[tuple[Shown, Agreement]]) -> list[str]:
    """Which of the axes PC1, PC2, ... or F1, F2, ... hold everywhere, and what changes the rest."""
    if not compared:
        return []
    keys = list(compared[0][0])
    values = [list(dict.fromkeys(shown[key] for shown, _ in compared)) for key in keys]
    grid = np.array(
        [
            [each.index(shown[key]) for key, each in zip(keys, values, strict=True)]
            for shown, _ in compared
        ]
    )
    congruence = np.array([found.congruence for _, found in compared])
    broken = congruence < HOLDS
    alike: dict[tuple[int, Blame], list[str]] = {}
    for axis, column in enumerate(broken.T):
        alike.setdefault((int(column.sum()), blame(column, grid)), []).append(f"{prefix}{axis + 1}")
    few = {1: "the one variant", 2: "both variants"}
    everywhere = few.get(len(compared), f"all {len(compared):,} variants")
    sentences = []
    for (count, causes), axes in sorted(alike.items(), key=lambda entry: entry[0][0]):
        one, subject = len(axes) == 1, joined(axes)
        if not count:
            lowest = np.floor(congruence[:, ~broken.any(axis=0)].min() * 100 + 1e-9) / 100
            verb = "holds" if one else "hold"
            bound = "1.00" if lowest >= 1 else f"{lowest:.2f} or more"
            sentences.append(f"{subject} {verb} in {everywhere} (congruence {bound}).")
            continue
        changes = "changes or is missing" if one else "change or are missing"
        if not causes.settings:
            sentences.append(
                f"{subject} {changes} in {_share(count, len(compared))}, and so "
                f"{'depends' if one else 'depend'} on the main analysis's own {_either(keys)}."
            )
            continue
        cause = joined(_cause(keys[at], harmful, values[at]) for at, harmful in causes.settings)
        because = "because of" if causes.exact else "mostly with"
        sentences.append(
            f"{subject} {changes} in {_share(count, len(compared))}, {because} {cause}."
        )
    return sentences


def moved_sentences(agreements: Sequence[Agreement]) -> list[str]:
    """Which items change factor, among the variants that have factors."""
    fitted = [found for found in agreements if found.congruence.any()]
    moved = Counter(name for found in fitted for name in found.moved)
    if not moved:
        return ["No item changes factor."] if fitted else []
    often = (f"{quoted(name)} (in {count:,})" for name, count in moved.most_common())
    verb = "changes" if len(moved) == 1 else "change"
    return [f"{counted(len(moved), 'item')} {verb} factor in some variants: {joined(often, 8)}."]


def count_sentences(noun: str, main: int, counts: Sequence[int]) -> list[str]:
    if set(counts) <= {main}:
        return []
    low, high = min(counts), max(counts)
    span = counted(high, noun) if low == high else f"from {low} to {counted(high, noun)}"
    return [f"The variants keep {span}, and the main analysis {main}."]


def failure_sentences(failed: Sequence[str], total: int) -> list[str]:
    if not failed:
        return []
    return [
        f"{len(failed):,} of {counted(total, 'variant')} could not be fitted and "
        f"{'is' if len(failed) == 1 else 'are'} left out of this verdict: {named(failed, 3)}."
    ]


def _share(count: int, total: int) -> str:
    return "every variant" if count == total else f"{count:,} of {total:,} variants"


def _cause(key: str, harmful: Sequence[int], values: Sequence[str]) -> str:
    if len(harmful) == len(values):
        return key
    return f"{key} = {_either([values[at] for at in harmful])}"


def _either(items: Sequence[str]) -> str:
    return joined(items, word="or")
