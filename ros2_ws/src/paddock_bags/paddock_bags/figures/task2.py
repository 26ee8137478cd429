"""Draws a Task 2 run with matplotlib: the course as the car measured it, and its paths."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

from paddock_bags.explain.task2 import SprintLog
from paddock_bags.figures.task1 import BLUE, GREY, INK, save_png
from paddock_core.arena import task2
from paddock_core.geometry import Pose
from paddock_core.settings.vehicle import Vehicle


def draw_sprint(
    file: Path, log: SprintLog, driven: Sequence[Pose], vehicle: Vehicle, title: str
) -> None:
    figure = Figure(figsize=(8, 8.9), dpi=130, layout="constrained")
    axes, seen = figure.add_subplot(), log.measured
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", "datalim")
    axes.set_title(title, loc="left", fontsize=12, color=INK, parse_math=False)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9, labelcolor=GREY)
    axes.grid(color="#e3e6ea")
    axes.set_axisbelow(True)

    def block(bounds: task2.Bounds, colour: str, label: str) -> None:
        west, south, east, north = bounds
        axes.add_patch(
            Rectangle((west, south), east - west, north - south, color=colour, label=label)
        )

    for wall in task2.CARPARK_WALLS:
        block(wall, GREY, "carpark")
    obstacles = (seen.x1, seen.near1_m, task2.DEPTH_M), (seen.x2, seen.near2_m, seen.length_m)
    for number, (x, near_m, length_m) in enumerate(obstacles, 1):
        if near_m is not None:
            block(task2.obstacle_bounds(x, near_m, length_m or task2.DEPTH_M), INK, "as measured")
            arrow = log.arrows[number].side.value if number in log.arrows else "not read"
            text = arrow if length_m else f"{arrow}, length unknown"
            axes.text(x, near_m - 0.03, text, ha="center", va="top", color=INK, size=9)
    for route in log.routes:
        points = np.array([step.pose.point for step in route.waypoints(0.02)])
        axes.plot(*points.T, color=BLUE, lw=3, label="planned")
    if driven:
        axes.plot(*np.array([pose.point for pose in driven]).T, color=INK, lw=1, label="driven")
        body = vehicle.corners(driven[-1])
        axes.add_patch(Polygon(body, fill=False, ec=INK, ls="--", label="the car at the end"))
    handles, labels = axes.get_legend_handles_labels()
    marks = dict(zip(labels, handles, strict=True))
    figure.legend(marks.values(), marks.keys(), loc="outside lower center", ncols=5, frameon=False)
    save_png(figure, file)
