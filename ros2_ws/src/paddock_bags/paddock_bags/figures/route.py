"""Draws a route or a floor with matplotlib: the map's courses and places, and the peers."""

import numpy as np
from matplotlib.axes import Axes

from paddock_bags.explain.route import RouteExplanation
from paddock_bags.figures.canvas import BLUE, GREEN, INK, ORANGE, PALE, set_title
from paddock_bags.terminal import printable
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.site.site_map_file import parse_site_map

_MOST_NAMES = 60


def draw(axes: Axes, run: RouteExplanation, _: Settings) -> None:
    try:
        courses = parse_site_map(run.map_text.encode()).courses if run.map_text else {}
    except InputError:
        courses = {}
        set_title(axes, f"{axes.get_title('left')}\nThe recorded map cannot be read.")
    for course in courses.values():
        own = run.state is not None and course.name == run.state.course
        colour, label = (BLUE, "its course") if own else (PALE, "course")
        axes.plot(*np.array(course.line.points).T, color=colour, lw=3, label=label, zorder=2 + own)
    for place in run.layout.places[:_MOST_NAMES]:
        axes.plot(*place.point, "s", color=GREEN, label="stop or charger", zorder=4)
        name = printable(place.resource.rpartition("/")[2])[:30]
        tag = axes.annotate(name, place.point, (5, 5), textcoords="offset points")
        tag.set(size=8, color=INK, parse_math=False)
    for peer in run.floor.peers[:_MOST_NAMES] if run.floor else ():
        if not peer.lost:
            axes.plot(*peer.pose.point, "o", color=ORANGE, label="peer, at the end", zorder=4.2)
