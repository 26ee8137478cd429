"""What all pictures share: their colours, a map's axes, the driven path and the legend."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from paddock_core.arena.task2 import Bounds
from paddock_core.errors import os_errors_as
from paddock_core.geometry import Pose
from paddock_core.settings.vehicle import Vehicle

# Blue and orange stay apart for colour-blind readers.
BLUE, ORANGE, GREEN, PINK, YELLOW = "#0072b2", "#e69f00", "#009e73", "#cc2f8a", "#f0e442"
INK, GREY, RED = "#22262b", "#8a9099", "#c0392b"
PALE, GRID = "#c3c8cf", "#e3e6ea"


def style(axes: Axes) -> None:
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9, labelcolor=GREY)
    axes.grid(color=GRID)


def set_title(axes: Axes, text: str) -> None:
    axes.set_title(text, loc="left", fontsize=12, color=INK, parse_math=False)


@contextmanager
def map_axes(file: Path | BinaryIO, title: str, dpi: int) -> Iterator[Axes]:
    """Axes in metres, which are then written as a PNG. Each label enters the legend once."""
    figure = Figure(figsize=(8, 8.9), dpi=dpi, layout="constrained")
    axes = figure.add_subplot(xlabel="x (m)", ylabel="y (m)", axisbelow=True)
    axes.set_aspect("equal", "datalim")
    set_title(axes, title)
    style(axes)
    yield axes
    handles, labels = axes.get_legend_handles_labels()
    marks = dict(zip(labels, handles, strict=True))
    if marks and figure.get_constrained_layout():
        figure.legend(marks.values(), marks, loc="outside lower center", ncols=5, frameon=False)
    elif marks:
        figure.legend(marks.values(), marks, loc="lower center", ncols=4, frameon=False, fontsize=9)
    if axes.has_data():
        axes.autoscale_view()
    with os_errors_as(f"{file}: cannot be written"):
        figure.savefig(file, format="png")


def extent_of(axes: Axes) -> Bounds:
    """The edges of the whole picture, in the units of axes that have been drawn."""
    west, south, east, north = axes.figure.bbox.transformed(axes.transData.inverted()).extents
    return float(west), float(south), float(east), float(north)


def draw_driven(axes: Axes, poses: Sequence[Pose], vehicle: Vehicle | None) -> None:
    """With no `vehicle`, as on a map too large to show one, a dot marks the end."""
    points = np.array([pose.point for pose in poses])
    axes.plot(*points.T, color=INK, lw=1, zorder=4.5, label="driven")
    if vehicle:
        body, label = vehicle.corners(poses[-1]), "the car at the end"
        axes.add_patch(Polygon(body, fill=False, ec=INK, ls="--", zorder=4, label=label))
    else:
        axes.plot(*points[-1], "o", color=INK, zorder=4.5, label="the vehicle at the end")
