"""Draws a route or a floor with matplotlib: the map's courses and places, and the driven path."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from paddock_bags.explain.route import RouteLog
from paddock_bags.figures.task1 import BLUE, GREEN, GREY, INK, ORANGE, save_png
from paddock_bags.terminal import printable
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.site.site_map_file import parse_site_map

_MOST_NAMES = 60


def draw_route(file: Path, log: RouteLog, driven: Sequence[Pose], title: str) -> None:
    figure = Figure(figsize=(8, 8.9), dpi=130, layout="constrained")
    axes = figure.add_subplot()
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", "datalim")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9, labelcolor=GREY)
    axes.grid(color="#e3e6ea")
    axes.set_axisbelow(True)

    def name(x: float, y: float, text: str) -> None:
        place = {"xytext": (5, 5), "textcoords": "offset points"}
        axes.annotate(printable(text)[:30], (x, y), size=8, color=INK, parse_math=False, **place)  # type: ignore[arg-type]

    try:
        courses = parse_site_map(log.map_text.encode()).courses if log.map_text else {}
    except InputError:
        courses, title = {}, f"{title}\nThe recorded map cannot be read."
    for course in courses.values():
        own = log.state is not None and course.name == log.state.course
        colour, label = (BLUE, "its course") if own else ("#c3c8cf", "course")
        axes.plot(*np.array(course.line.points).T, color=colour, lw=3, label=label, zorder=2 + own)
    for place in log.layout.places[:_MOST_NAMES]:
        axes.plot(*place.point, "s", color=GREEN, label="stop or charger", zorder=4)
        name(*place.point, place.resource.rpartition("/")[2])
    for peer in log.floor.peers[:_MOST_NAMES] if log.floor else ():
        if not peer.lost:
            axes.plot(*peer.pose.point, "o", color=ORANGE, label="peer, at the end", zorder=5)
    if driven:
        points = np.array([pose.point for pose in driven])
        axes.plot(*points.T, color=INK, lw=1, label="driven", zorder=6)
        axes.plot(*points[-1], "o", color=INK, label="the vehicle at the end", zorder=6)
    axes.set_title(title, loc="left", fontsize=12, color=INK, parse_math=False)
    handles, labels = axes.get_legend_handles_labels()
    if marks := dict(zip(labels, handles, strict=True)):
        figure.legend(
            marks.values(), marks.keys(), loc="outside lower center", ncols=5, frameon=False
        )
    save_png(figure, file)
