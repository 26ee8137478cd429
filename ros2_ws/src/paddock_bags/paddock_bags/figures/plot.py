"""Pictures of a plan and of a recorded run. matplotlib loads only when one is drawn."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from textwrap import shorten

from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.timeline import Selection
from paddock_bags.read.locate import locate
from paddock_bags.run_folder import PATH_PLOT
from paddock_core.arena.layout import Arena
from paddock_core.arena.plan import Leg, Plan, Unreachable
from paddock_core.arena.start import task1_zone
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.vehicle import Vehicle


def draw_arena(
    file: Path,
    arena: Arena,
    plan: Plan | None,
    vehicle: Vehicle,
    driven: Sequence[Pose] = (),
    targets: Mapping[int, int] = {},
    title: str = "",
    not_driven: Sequence[Leg] = (),
    missed: Collection[int] = (),
    settings: Settings | None = None,
) -> None:
    """Write a PNG. `targets` gives the reported symbol by obstacle id, and `settings` the zone."""
    from paddock_bags.figures.task1 import ArenaFigure

    plan = plan or Plan()
    figure = ArenaFigure(title, vehicle, task1_zone(settings or Settings()))
    figure.draw_obstacles(arena, targets, {lost.obstacle for lost in plan.unreachable}, missed)
    figure.draw_sight_lines(arena, plan.legs)
    figure.draw_legs(plan.legs)
    figure.draw_legs(not_driven, len(plan.legs) + 1, driven=False)
    if driven:
        figure.draw_driven(driven)
    figure.save(file)


def draw_run(run_folder: Path) -> Path:
    """Write `path.png` into a run, from its bag."""
    file = run_folder / PATH_PLOT
    draw_analysis(file, Analysis(locate(run_folder), Selection()))
    return file


def draw_analysis(file: Path, analysis: Analysis) -> None:
    progress, missed = analysis.progress, analysis.progress.missed
    legs = tuple(driven.leg for driven in analysis.drift.legs)
    tried = {leg.view.obstacle for leg in legs} | set(progress.targets)
    lost = [Unreachable(*item) for item in progress.unreachable.items() if item[0] in missed]
    title = (analysis.outcome or "no run").capitalize()
    if progress.result:
        title += f" after {progress.result.time_s:.1f} s"
    if analysis.route.state:
        title = analysis.route.state.phase.value.capitalize()
    elif not (analysis.sprint.state or analysis.route.heard):
        title += f", {len(progress.targets)} of {len(progress.arena.obstacles)} obstacles confirmed"
    if problem := analysis.first_problem:
        printable = "".join(filter(str.isprintable, " ".join(problem.split())))
        title += f"\n{shorten(printable, 85)}"
    if analysis.route.heard:
        from paddock_bags.figures.route import draw_route

        draw_route(file, analysis.route, analysis.drift.track, title)
        return
    if analysis.sprint.state:
        from paddock_bags.figures.task2 import draw_sprint

        draw_sprint(file, analysis.sprint, analysis.drift.track, analysis.notes.vehicle, title)
        return
    draw_arena(
        file,
        progress.arena,
        Plan(legs, tuple(lost)),
        analysis.notes.vehicle,
        analysis.drift.track,
        {obstacle: target.symbol for obstacle, target in progress.targets.items()},
        title,
        [leg for leg in progress.plan.legs if leg.view.obstacle not in tried],
        missed,
        analysis.notes.settings,
    )
