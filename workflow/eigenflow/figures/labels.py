"""Placing names beside points, so that none covers another or leaves the panel."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from eigenflow.arrays import Array, Mask
from eigenflow.figures.palette import GREY
from eigenflow.figures.plate import points_per_unit
from eigenflow.figures.style import SMALL
from eigenflow.figures.text import POINTS, shortened, width_of

WIDTH, ALL_WIDTHS = 1.5, 25  # inches, of one label and of all together
RING = 1.06  # the radius at which labels stand around the unit circle
# The places that are tried: these many points away, in each of 24 directions.
_REACH, _ANGLE = (
    each.ravel()
    for each in np.meshgrid([3.5, 7, 12, 18, 26, 36, 48, 62, 80], np.arange(24) * np.pi / 12)
)
_DIRECTION = np.column_stack([np.cos(_ANGLE), np.sin(_ANGLE)])
_ALONG = np.linspace(0.1, 0.95, 14)[:, None]
_ALIGN = {-1: "right", 0: "center", 1: "left"}  # by the side of its point that a label is on
NEEDS_LEADER = 5  # points


def place_labels(
    axes: Axes,
    points: Array,
    names: Sequence[str],
    avoided: Array,
) -> str:
    """Label (names, 2) points, the first ones best, and say in a sentence if some found no room.

    A label may cover the `avoided` points, but moves a little to spare them.
    """
    scale, corner = points_per_unit(axes), axes.viewLim.p0
    anchors, room = (points - corner) * scale, axes.viewLim.size * scale
    crowd = (avoided[:: len(avoided) // 600 + 1] - corner) * scale
    outward = np.arctan2(*(points * scale).T[::-1])
    boxes, leaders, kept_clear = np.empty((0, 4)), [], anchors
    width = min(WIDTH, ALL_WIDTHS / max(len(names), 1), 0.45 * room[0] / POINTS)
    for at, label in enumerate(shortened(names, width)):
        half = np.array([width_of(label) * POINTS + 2, SMALL + 1.5]) / 2
        touches = anchors[at] + _REACH[:, None] * _DIRECTION
        sides = np.clip(2 * _DIRECTION, -1, 1).round()
        centres = touches + sides * half
        free = (np.abs(centres - room / 2) + half <= room / 2).all(axis=1)
        free &= ~_overlap(centres, half, boxes[:, :2], boxes[:, 2:]).any(axis=1)
        free &= ~_overlap(centres, half, kept_clear, 2.0).any(axis=1)
        if not len(tried := np.flatnonzero(free)):
            continue
        paths = anchors[at] + _ALONG * (touches[tried] - anchors[at])[:, None]
        covered = _overlap(centres[tried], half + 1, crowd, 0.0).sum(axis=1)
        cost = (
            _REACH[tried]
            + 3 * (1 - np.cos(_ANGLE[tried] - outward[at]))
            + 6 * np.sqrt(covered)
            + 20 * _crosses(paths, np.delete(anchors, at, axis=0), 2.0)
            + 60 * _crosses(paths, boxes[:, :2], boxes[:, 2:])
        )
        best = tried[cost.argmin()]
        boxes = np.vstack([boxes, [*centres[best], *half]])
        if _REACH[best] > NEEDS_LEADER:
            leaders.append([points[at], touches[best] / scale + corner])
            kept_clear = np.vstack([kept_clear, paths[cost.argmin()]])
        # Anchored at the side of its point, a label stays beside it in a narrower font.
        side = int(sides[best, 0])
        x, y = (centres[best] - [side * (half[0] - 1), 0]) / scale + corner
        text = axes.text(x, y, label, size=SMALL, ha=_ALIGN[side], va="center", zorder=5)
        if covered[cost.argmin()]:
            text.set_bbox({"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5})
    _draw_leaders(axes, leaders)
    unplaced = len(names) - len(boxes)
    return f"There was no room for {unplaced} of the labels." if unplaced else ""


def fan_out(tips: Array, step: float) -> Array:
    """Places around the unit circle for the labels of arrows, at least `step` apart in height."""
    directions = tips / np.maximum(np.hypot(*tips.T), 1e-300)[:, None]
    heights, left = RING * directions[:, 1], directions[:, 0] < 0
    for side in (left, ~left):
        own = np.flatnonzero(side)[np.argsort(heights[side], kind="stable")]
        ladder = step * np.arange(len(own))
        # Midway between pushing a crowd up and pushing it down, it spreads both ways.
        slack, top = heights[own] - ladder, max(RING + step, step * len(own) / 2)
        even = np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]
        heights[own] = np.clip(even / 2, -top, top - step * (len(own) - 1)) + ladder
    tallest = max(np.abs(heights).max() + step / 4, RING + step / 4)
    across = RING * np.sqrt(1 - np.square(heights / tallest))
    return np.column_stack([np.where(left, -across, across), heights])


def write_fan(
    axes: Axes, tips: Array, places: Array, labels: Sequence[str], colours: Sequence[str]
) -> None:
    for (x, y), label, colour in zip(places, labels, colours, strict=True):
        side = 1 if x > 0 else -1
        axes.text(x + 0.015 * side, y, label, size=SMALL, ha=_ALIGN[side], va="center", c=colour)
    # Solid lines would make the arrows look longer.
    _draw_leaders(axes, list(np.stack([tips, places], axis=1)), ":")


def _draw_leaders(axes: Axes, leaders: Sequence[ArrayLike], style: str = "-") -> None:
    lines = LineCollection(leaders, colors=GREY, linewidths=0.5, linestyles=style, zorder=2.5)
    axes.add_collection(lines, autolim=False)


def _crosses(paths: Array, centres: Array, halves: Array | float) -> Mask:
    """(paths,) whether any of the points along a path lies in one of the boxes."""
    inside = _overlap(paths.reshape(-1, 2), 0.0, centres, halves)
    return np.asarray(inside.reshape(len(paths), -1).any(axis=1))


def _overlap(
    centres: Array, halves: Array | float, others: Array, other_halves: Array | float
) -> Mask:
    """(centres, others) whether two boxes meet, each given by its centre and half its size."""
    reach = np.broadcast_to(np.add(halves, other_halves), others.shape)
    x, y = (np.abs(centres[:, at, None] - others[:, at]) < reach[:, at] for at in (0, 1))
    return np.asarray(x & y)
