"""A picture of a simulated floor: where each robot drove, and how it spent its time."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon

from paddock_core.geometry import Point
from paddock_core.site.tour import Milestone
from paddock_sim.tour.fleet import FloorFleet
from paddock_sim.tour.score import FloorScore, LoggedEvent

_SPANS = {
    "waiting": "#e69f00",
    "on the way": "#cfd8dc",
    "serving": "#009e73",
    "charging": "#0072b2",
}
_MARKS = {Milestone.FELL_BACK: ("v", "fallback"), Milestone.BACKED_OFF: ("o", "backs off")}
_LABEL_BOX = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}


def draw_floor(
    file: Path,
    fleet: FloorFleet,
    tracks: Sequence[Sequence[Point]],
    events: Sequence[LoggedEvent],
    score: FloorScore,
) -> None:
    rows_in = min(0.9 + 0.3 * len(tracks), 9.0)
    figure = Figure((10, 7 + rows_in), dpi=110, layout="constrained")
    plan, timeline = figure.subplots(2, height_ratios=(6.5, rows_in))
    figure.suptitle(
        f"{fleet.floor.name}: {score.stops} stops, {score.contacts} contacts, "
        f"a mean wait of {score.mean_wait_s:.1f} s",
        parse_math=False,
    )
    _draw_map(plan, fleet)
    for number, (robot, track) in enumerate(zip(fleet.robots, tracks, strict=True)):
        colour = colormaps["tab10"](number % 10)
        plan.plot(*zip(*track, strict=True), color=colour, linewidth=0.7, alpha=0.7)
        body = fleet.settings.vehicle.corners(fleet.world.pose(number))
        plan.add_patch(Polygon(body, facecolor=colour, edgecolor="black", alpha=0.6, zorder=3))
        middle = (body[0][0] + body[2][0]) / 2, (body[0][1] + body[2][1]) / 2
        plan.text(*middle, robot.serial, ha="center", va="center", fontsize=7, zorder=6)
        own = [logged for logged in events if logged.serial == robot.serial]
        _draw_row(timeline, number, own, fleet)
    for time_s, number in fleet.world.contacts:
        timeline.plot(time_s / 60, number, "X", color="red", markersize=10)
    timeline.set_yticks(range(len(tracks)), [robot.serial for robot in fleet.robots])
    timeline.set(
        xlim=(0, fleet.world.time_s / 60), ylim=(len(tracks) - 0.5, -0.5), xlabel="minutes"
    )
    marks = [Line2D([], [], color="black", ls="", marker=m, label=t) for m, t in _MARKS.values()]
    figure.legend(
        handles=[
            *(Patch(color=colour, label=name) for name, colour in _SPANS.items()),
            *(*marks, Line2D([], [], color="red", ls="", marker="X", label="contact")),
        ],
        loc="outside lower center",
        ncols=7,
        frameon=False,
    )
    figure.savefig(file)


def _draw_map(axes: Axes, fleet: FloorFleet) -> None:
    floor = fleet.floor
    axes.set(aspect="equal", xlabel="m", ylabel="m", facecolor="#b0b0b0")
    for outline, *holes in floor.areas:
        axes.add_patch(Polygon(outline, color="white", zorder=0))
        for hole in holes:
            axes.add_patch(Polygon(hole, color="#b0b0b0", zorder=0))
    for places, marker, kind in ((floor.stops, "s", ""), (floor.chargers, "P", "charger ")):
        for place in places:
            axes.plot(*place.point, marker, color="black", zorder=5)
            axes.annotate(
                *(kind + place.name, place.point, (0, 9)),
                textcoords="offset points",
                ha="center",
                parse_math=False,
                bbox=_LABEL_BOX,
                zorder=5,
            )


def _draw_row(axes: Axes, row: int, events: Sequence[LoggedEvent], fleet: FloorFleet) -> None:
    changes = [(0.0, "waiting")]
    for logged in events:
        milestone, time_s = logged.event.milestone, logged.time_s
        if milestone in _MARKS:
            axes.plot(time_s / 60, row, _MARKS[milestone][0], color="black", markersize=4)
        elif milestone is Milestone.SET_OFF:
            changes += [(time_s - logged.event.after_s, "waiting"), (time_s, "on the way")]
        elif milestone is Milestone.SERVED:
            changes += [(time_s - fleet.settings.tour.dwell_s, "serving"), (time_s, "waiting")]
        else:
            changes.append((time_s, "charging" if milestone is Milestone.CHARGING else "waiting"))
    ends_s = [time_s for time_s, _ in changes[1:]] + [fleet.world.time_s]
    spans = [(a / 60, max(b - a, 0) / 60) for (a, _), b in zip(changes, ends_s, strict=True)]
    axes.broken_barh(spans, (row - 0.35, 0.7), facecolors=[_SPANS[kind] for _, kind in changes])
