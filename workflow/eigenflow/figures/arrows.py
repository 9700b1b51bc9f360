"""Variables as arrows from the origin."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from eigenflow.arrays import Array, Indices
from eigenflow.figures.palette import PALE

MOST_OF_MANY = 18
SHORTEST = 0.3  # as a share of the longest


def leading_arrows(tips: Array, most: int) -> Indices:
    """Choose from (variables, 2), the longest first. Constant variables are NaN, and get none.

    Of many, the longest would lie on top of each other, so each direction gets one at most.
    """
    lengths = np.hypot(*tips.T)
    order = np.argsort(-lengths, kind="stable")[: np.isfinite(lengths).sum()]
    if len(tips) <= most or not len(order):
        return order
    order = order[lengths[order] >= SHORTEST * lengths[order[0]]]
    turns, room = np.arctan2(*tips[order].T) / (2 * np.pi), min(most, MOST_OF_MANY)
    for directions in (2 * room, room):
        firsts = np.unique(np.round(turns * directions) % directions, return_index=True)[1]
        if len(firsts) <= room:
            break
    return np.asarray(order[np.sort(firsts)])


def arrows_sentence(shown: int, total: int, most: int, noun: str = "variables") -> str:
    if total <= most:
        return ""
    return f"Of {total:,} {noun}, {shown} are drawn as arrows: the longest in each direction."


def draw_arrows(axes: Axes, tips: Array, colour: str) -> Array:
    """Draw arrows from the origin, and return points along them for labels to avoid."""
    if len(tips):
        unit, origin = axes.viewLim.width, np.zeros(len(tips))
        axes.quiver(
            origin, origin, *(tips / unit).T, color=colour, scale=1, scale_units="width",
            units="inches", width=0.009, headwidth=6, headlength=8, headaxislength=7, zorder=3,
        )  # fmt: skip
    return np.asarray(np.linspace(0, 1, 20)[:, None, None] * tips).reshape(-1, 2)


def draw_origin(axes: Axes, corners: Array) -> None:
    (left, bottom), (right, top) = corners
    lines = [[(left, 0), (right, 0)], [(0, bottom), (0, top)]]
    axes.add_collection(LineCollection(lines, colors=PALE, linewidths=0.6, zorder=0), autolim=False)
