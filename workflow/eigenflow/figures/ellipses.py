"""Ellipses that show where each group's rows lie."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array

from eigenflow.arrays import Array
from eigenflow.figures.cloud import Paint
from eigenflow.tables.paging import rows_of

MOST_ELLIPSES, FEWEST_ROWS, MOST_ROWS = 12, 5, 100_000
RADIUS = np.sqrt(-2 * np.log(0.05))  # It holds 95% of a normal cloud in two dimensions.


class Ellipses:
    def __init__(self, points: Array, weights: Array | None, paint: Paint) -> None:
        self._paint = paint
        # By group: its mean, and a matrix whose cross-product is its covariance times RADIUS².
        self._shapes: dict[int, tuple[Array, Array]] = {}
        for code in range(paint.groups if paint.groups <= MOST_ELLIPSES else 0):
            own = np.flatnonzero(paint.codes == code)
            if len(own := own[:: len(own) // MOST_ROWS + 1]) >= FEWEST_ROWS:
                shares = np.ones(len(own)) if weights is None else weights[own]
                cloud = rows_of(points, own)
                centre = np.average(cloud, axis=0, weights=shares)
                scales = RADIUS * np.sqrt(shares / shares.mean() / (len(own) - 1))
                root = np.linalg.qr((cloud - centre) * scales[:, None]).R
                self._shapes[code] = centre, root

    @property
    def bounds(self) -> list[Array]:
        """(2, components) for each: the least and the most that it reaches."""
        return [
            centre + np.outer([-1, 1], np.hypot.reduce(root, axis=0))
            for centre, root in self._shapes.values()
        ]

    def draw(self, axes: Axes, pair: list[int]) -> None:
        angles = np.linspace(0, 2 * np.pi, 61)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        outlines = [
            centre[pair] + circle @ np.linalg.qr(root[:, pair]).R
            for centre, root in self._shapes.values()
        ]
        colours = to_rgba_array([self._paint.symbols[code].colour for code in self._shapes])
        darker = (0.75 * colours[:, :3]).tolist()  # so that they show on a dense cloud
        lines = LineCollection(outlines, colors=darker, linewidths=0.8, zorder=3)
        axes.add_collection(lines, autolim=False)

    def sentence(self) -> str:
        if not self._shapes:
            return ""
        small = f" Groups of fewer than {FEWEST_ROWS} rows have none."
        return (
            "An ellipse would hold about 95% of its group's rows if they were normal; it is not a "
            f"confidence region of the mean.{small * (len(self._shapes) < self._paint.groups)}"
        )
