"""The rules that the competition's two tasks share."""

from collections.abc import Collection

from paddock_core.arena.start import outside_m
from paddock_core.arena.task2 import Bounds
from paddock_missions.score import Evidence
from paddock_missions.stage import Stage


def breaches(
    stage: Stage, run: Evidence, zone: tuple[str, Bounds], limit_s: float, read: Collection[int]
) -> list[str]:
    """What disqualifies a run that must start in the named `zone`, and reports `read`."""
    found, (name, bounds) = [], zone
    if run.track and (over_m := outside_m(run.track[0], stage.settings.vehicle, bounds)):
        found.append(f"the car started {over_m * 100:.1f} cm outside the {name}")
    if run.time_s > limit_s:
        found.append(f"it took over {limit_s:g} s")
    unshown = [obstacle for obstacle in read if obstacle not in run.photographed]
    return found + [f"there is no photograph of obstacle {obstacle}" for obstacle in unshown]
