"""Pictures of a plan and of a recorded run. matplotlib loads only when one is drawn."""

from io import BytesIO
from pathlib import Path
from textwrap import shorten
from typing import BinaryIO

from paddock_bags.explain.analysis import Analysis
from paddock_bags.read.locate import locate
from paddock_bags.run_folder import PATH_PLOT
from paddock_core.arena.layout import Arena
from paddock_core.arena.plan import Plan
from paddock_core.arena.task2 import Bounds
from paddock_core.settings import Settings
from paddock_missions.spec import resolve

_DPI, _GIF_DPI = 130, 90


def draw_plan(file: Path, arena: Arena, plan: Plan, settings: Settings, title: str) -> None:
    """A PNG, or for a name that ends in .gif the car as it drives the tour."""
    from paddock_bags.figures.canvas import extent_of, map_axes
    from paddock_bags.figures.task1 import ArenaFigure

    animated, background = file.suffix.lower() == ".gif", BytesIO()
    target, dpi = (background, _GIF_DPI) if animated else (file, _DPI)
    with map_axes(target, title, dpi) as axes:
        figure = ArenaFigure(axes, arena, settings)
        figure.draw_obstacles({lost.obstacle for lost in plan.unreachable})
        figure.draw_legs(plan.legs)
    if animated:
        from paddock_bags.figures.animation import animate_tour

        animate_tour(file, background, extent_of(axes), arena, plan, settings)


def draw_run(run_folder: Path) -> Path:
    """Write `path.png` into a run, from its bag."""
    file = run_folder / PATH_PLOT
    draw_analysis(file, Analysis(locate(run_folder)))
    return file


def draw_analysis(file: Path | BinaryIO, analysis: Analysis) -> Bounds:
    """Returns what the picture covers of the map."""
    from paddock_bags.figures.canvas import draw_driven, extent_of, map_axes

    spec, settings = analysis.spec, analysis.notes.settings or Settings()
    with map_axes(file, _title(analysis), _DPI) as axes:
        if spec and spec.figure:
            resolve(spec.figure)(axes, analysis.mission, settings)
        if track := analysis.drift.track:
            on_site = spec is not None and spec.stage is None
            draw_driven(axes, track, None if on_site else settings.vehicle)
    return extent_of(axes)


def _title(analysis: Analysis) -> str:
    outcome = (analysis.outcome or "no run").capitalize()
    if result := analysis.progress.result:
        outcome += f" after {result.time_s:.1f} s"
    title = analysis.mission.title(outcome)
    if problem := analysis.first_problem:
        printable = "".join(filter(str.isprintable, " ".join(problem.split())))
        title += f"\n{shorten(printable, 85)}"
    return title
