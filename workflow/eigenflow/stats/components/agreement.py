"""The result of checking a PCA. It stands apart so that reading it needs no scikit-learn."""

from dataclasses import dataclass

from eigenflow.arrays import Array


@dataclass(frozen=True)
class Difference:
    """The relative difference that came nearest to its limit, or went furthest past it."""

    found: float
    allowed: float
    component: int  # from 0


@dataclass(frozen=True, eq=False)
class Comparison:
    peer: str  # scikit-learn's class
    scope: str  # "full" or "subsample"
    shape: tuple[int, int]  # of the table that both were fitted to
    # eigenvalues, axes and scores; with a subsample also the checks on all rows
    differences: dict[str, Difference]
    our_scores: Array | None  # (some rows, leading components) None for a matrix
    peer_scores: Array | None  # the same, with signs and tied axes turned to match

    @property
    def failed(self) -> dict[str, Difference]:
        return {name: each for name, each in self.differences.items() if each.found > each.allowed}
