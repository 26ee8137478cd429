"""Draws a Task 2 run with matplotlib: the course as the car measured it, and its routes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from paddock_bags.explain.task2 import Task2Explanation
from paddock_bags.figures.canvas import BLUE, GREY, INK
from paddock_core.arena import task2
from paddock_core.settings import Settings


def draw(axes: Axes, run: Task2Explanation, _: Settings) -> None:
    seen = run.state.measured if run.state else task2.Measured()

    def block(bounds: task2.Bounds, colour: str, label: str) -> None:
        west, south, east, north = bounds
        size = east - west, north - south
        axes.add_patch(Rectangle((west, south), *size, color=colour, label=label))

    for wall in task2.CARPARK_WALLS:
        block(wall, GREY, "carpark")
    obstacles = (seen.x1, seen.near1_m, task2.DEPTH_M), (seen.x2, seen.near2_m, seen.length_m)
    for number, (x, near_m, length_m) in enumerate(obstacles, 1):
        if near_m is not None:
            block(task2.obstacle_bounds(x, near_m, length_m or task2.DEPTH_M), INK, "as measured")
            arrow = run.arrows[number].side.value if number in run.arrows else "not read"
            text = arrow if length_m else f"{arrow}, length unknown"
            axes.text(x, near_m - 0.03, text, ha="center", va="top", color=INK, size=9, zorder=5)
    for route in run.routes:
        points = np.array([step.pose.point for step in route.waypoints(0.02)])
        axes.plot(*points.T, color=BLUE, lw=3, zorder=4.2, label="planned")
