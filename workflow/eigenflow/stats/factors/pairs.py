"""Name the pairs of variables whose correlation is missing or doubtful."""

from collections.abc import Sequence

import numpy as np

from eigenflow.arrays import Array, Mask
from eigenflow.findings import Finding, joined, named, quoted

FEWEST_ROWS, ENOUGH_ROWS = 10, 100
RARE = 0.25  # as a share of the rows of the best observed pair


def too_rarely_shared(counts: Array) -> Mask:
    """The pairs whose correlation is so noisy that it would hide the factors of the others."""
    return (counts < 3) | _rare(counts, FEWEST_ROWS)


def undefined_pairs(undefined: Mask, names: Sequence[str]) -> str | None:
    """Say which pairs have no correlation, if any."""
    if not (pairs := _listed(undefined, names)):
        return None
    return (
        f"No correlation can be estimated for {pairs}, as too few rows have both or one does not "
        f"vary on them ({_remedy(undefined, names)})."
    )


def rare_pair_findings(counts: Array, names: Sequence[str]) -> tuple[Finding, ...]:
    rare = _rare(counts, ENOUGH_ROWS)
    if not (pairs := _listed(rare, names)):
        return ()
    message = (
        f"As few as {counts.min():.0f} rows lie behind the correlation of {pairs}, which counts as "
        f"much as the others and may distort the factors ({_remedy(rare, names)})."
    )
    return (Finding("rarely_together", "warning", message),)


def empty_cell_findings(corrected: Mask, names: Sequence[str]) -> tuple[Finding, ...]:
    if not (pairs := _listed(corrected, names)):
        return ()
    message = (
        f"Empty cells would make the polychoric correlation ±1 for {pairs}, so half an "
        "answer was spread over them, and the estimate is uncertain."
    )
    return (Finding("empty_cells", "warning", message),)


def _rare(counts: Array, enough: int) -> Mask:
    return counts < min(RARE * float(np.triu(counts, 1).max()), enough)


def _listed(marked: Mask, names: Sequence[str]) -> str:
    pairs = np.argwhere(np.triu(marked, 1)).tolist()
    return joined((f"{quoted(names[a])} with {quoted(names[b])}" for a, b in pairs), 5)


def _remedy(marked: Mask, names: Sequence[str]) -> str:
    """Take the column in the most marked pairs, again and again, until no pair is left."""
    marked = marked & ~np.eye(len(marked), dtype=bool)
    left, culprits = marked.sum(axis=0), []
    while left.max() > 0:
        culprits.append(worst := int(left.argmax()))
        left -= marked[worst]
        left[worst] = 0
    return f"it is enough to add {named(names[at] for at in culprits)} to data.exclude_columns"
