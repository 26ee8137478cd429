"""Pictures of a plan and of a recorded run. matplotlib loads only when one is drawn."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from paddock_core.arena import Arena
from paddock_core.geometry import Pose
from paddock_core.plan import Leg, Plan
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
) -> None:
    """Write a PNG. `targets` gives the reported symbol by obstacle id."""
    from paddock_bags.arena_figure import ArenaFigure

    plan = plan or Plan()
    figure = ArenaFigure(title, vehicle)
    figure.draw_obstacles(arena, targets, {lost.obstacle for lost in plan.unreachable})
    figure.draw_legs(plan.legs)
    figure.draw_legs(not_driven, len(plan.legs) + 1, driven=False)
    if driven:
        figure.draw_driven(driven)
    figure.save(file)
