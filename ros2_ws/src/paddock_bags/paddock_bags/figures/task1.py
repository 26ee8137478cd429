"""Draws the arena, its obstacles, and planned legs with matplotlib."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

from paddock_bags.explain.task1 import Task1Explanation
from paddock_bags.figures.canvas import (
    BLUE,
    GREEN,
    GREY,
    GRID,
    INK,
    ORANGE,
    PALE,
    PINK,
    RED,
    YELLOW,
)
from paddock_core.arena import cards
from paddock_core.arena.layout import CELL_M, CELLS, SIDE_M, Arena, Obstacle
from paddock_core.arena.plan import Leg
from paddock_core.arena.start import task1_zone
from paddock_core.camera_mount import CameraMount
from paddock_core.geometry import Pose
from paddock_core.settings import Settings

_MARGIN_M = 0.12
_STEP_M = 0.01
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center_baseline", "fontweight": "bold"}


def draw(axes: Axes, run: Task1Explanation, settings: Settings) -> None:
    missed, arena = run.missed, ArenaFigure(axes, run.arena, settings)
    symbols = {obstacle: target.symbol for obstacle, target in run.targets.items()}
    arena.draw_obstacles(run.unreachable.keys() & missed, symbols, missed)
    arena.draw_legs(run.legs)
    tried = {leg.view.obstacle for leg in run.legs} | symbols.keys()
    left = [leg for leg in run.plan.legs if leg.view.obstacle not in tried]
    arena.draw_legs(left, len(run.legs) + 1, driven=False)


class ArenaFigure:
    def __init__(self, axes: Axes, arena: Arena, settings: Settings) -> None:
        self._axes, self._arena, self._vehicle = axes, arena, settings.vehicle
        self._mount = CameraMount.of(settings)
        # Every arena is as large, so it has a fixed place, and a grid of its own.
        cast(Figure, axes.figure).set_layout_engine(None)
        axes.set(position=(0.08, 0.13, 0.89, 0.8), adjustable="box")
        axes.grid(False)
        axes.margins(0.01)
        axes.update_datalim([(-_MARGIN_M,) * 2, (SIDE_M + _MARGIN_M,) * 2])
        self._draw_ground(settings)

    def draw_obstacles(
        self,
        unreachable: Collection[int],
        targets: Mapping[int, int] = {},
        missed: Collection[int] = (),
    ) -> None:
        """`targets` gives the reported symbol by obstacle id."""
        for obstacle in self._arena.obstacles:
            lost = obstacle.id in unreachable
            block = Rectangle(obstacle.bounds[:2], CELL_M, CELL_M, zorder=5, linewidth=0)
            block.set(color=GREY if lost else INK, label="unreachable" if lost else "obstacle")
            self._axes.add_patch(block)
            self._axes.text(*obstacle.centre, str(obstacle.id), color="white", zorder=7, **_CENTRED)
            face = obstacle.face_pose(obstacle.face)
            ends = np.array([face.to_parent(0, side * CELL_M / 2) for side in (-1, 1)])
            self._axes.plot(
                *ends.T, color=PINK, lw=4.5, solid_capstyle="butt", zorder=6, label="its face"
            )
            if obstacle.id in targets:
                symbol = targets[obstacle.id]
                self._draw_tag(obstacle, f"{cards.NAMES.get(symbol, '?')} · id {symbol}")
            elif obstacle.id in missed:
                self._draw_tag(obstacle, "missed", RED)

    def _draw_sight_lines(self, legs: Sequence[Leg]) -> None:
        """They tell which view belongs to which obstacle, as both carry numbers."""
        blocks = {obstacle.id: obstacle for obstacle in self._arena.obstacles}
        for view in (leg.view for leg in legs if leg.view.obstacle in blocks):
            face = blocks[view.obstacle].face_pose(view.face)
            ends = np.array([self._mount.in_plan(view.pose).point, face.point])
            self._axes.plot(*ends.T, color=GREEN, lw=1, ls=":", zorder=1, label="line of sight")

    def draw_legs(self, legs: Sequence[Leg], first_number: int = 1, driven: bool = True) -> None:
        """Legs that were not `driven` are pale."""
        if driven:
            self._draw_sight_lines(legs)
        numbers: dict[tuple[float, float], list[str]] = {}
        for number, leg in enumerate(legs, first_number):
            for piece in leg.path.pieces():
                points = np.array([step.pose.point for step in piece.waypoints(_STEP_M)])
                forward = piece.arcs[0].gear > 0
                colour = (BLUE if forward else ORANGE) if driven else PALE
                gear = "planned, forward" if forward else "planned, reverse"
                label = gear if driven else "planned, not driven"
                self._axes.plot(*points.T, color=colour, lw=3, zorder=2 + driven, label=label)
                if piece.length_m > 0.12:
                    self._draw_arrow(points, colour)
            place = round(leg.view.pose.x, 2), round(leg.view.pose.y, 2)
            if place not in numbers:
                self._draw_view(leg.view.pose, GREEN if driven else GREY)
            numbers.setdefault(place, []).append(str(number))
        for place, names in numbers.items():
            badge = {"boxstyle": "circle,pad=0.25", "fc": GREEN if driven else GREY, "ec": "w"}
            name = names[0] if len(names) == 1 else f"{names[0]}–{names[-1]}"
            self._axes.text(*place, name, color="w", size=8, bbox=badge, zorder=8, **_CENTRED)

    def _draw_ground(self, settings: Settings) -> None:
        lines = np.linspace(0, SIDE_M, CELLS + 1)
        widths = [0.5 if index % 5 else 1.2 for index in range(CELLS + 1)]
        self._axes.hlines(lines, 0, SIDE_M, color=GRID, linewidths=widths, zorder=0)
        self._axes.vlines(lines, 0, SIDE_M, color=GRID, linewidths=widths, zorder=0)
        self._axes.set(xticks=lines[::5], yticks=lines[::5])
        self._axes.add_patch(Rectangle((0, 0), SIDE_M, SIDE_M, fill=False, ec=GREY, lw=1.2))
        west, south, east, north = task1_zone(settings)
        size = east - west, north - south
        self._axes.add_patch(
            Rectangle((west, south), *size, fc=YELLOW, alpha=0.3, label="start box")
        )

    def _draw_view(self, pose: Pose, colour: str) -> None:
        body = Polygon(self._vehicle.corners(pose), fc=colour, ec=colour, alpha=0.14, zorder=1)
        if colour == GREEN:
            body.set_label("the car at a view, in order")
        self._axes.add_patch(body)
        camera = self._mount.in_plan(pose)
        lens = [camera.to_parent(-0.03), camera.to_parent(0, 0.02), camera.to_parent(0, -0.02)]
        self._axes.add_patch(Polygon(lens, fc=colour, zorder=1))

    def _draw_arrow(self, points: Any, colour: str) -> None:
        middle = len(points) // 2
        head = {"arrowstyle": "-|>", "color": colour, "mutation_scale": 18, "lw": 0}
        self._axes.annotate("", points[middle + 2], points[middle - 1], arrowprops=head, zorder=3)

    def _draw_tag(self, obstacle: Obstacle, text: str, colour: str = INK) -> None:
        """Above or below the block: off its face, and where the other blocks leave most room."""
        x, y = obstacle.centre

        def room_m(side: int) -> float:
            if math.sin(obstacle.face.normal_rad) * side > 0.5:
                return 0.03
            others = [other.centre for other in self._arena.obstacles if other is not obstacle]
            return min((math.dist((x, y + side * CELL_M), at) for at in others), default=SIDE_M)

        place = x, y + max((1, -1), key=room_m) * 0.092
        tag = {"boxstyle": "round,pad=0.25", "fc": "white", "ec": colour, "lw": 0.8}
        self._axes.text(*place, text, color=colour, size=8, bbox=tag, zorder=9, **_CENTRED)
