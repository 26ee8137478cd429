"""Sets an arena or a course up on the simulated floor: its blocks, and which card hangs where."""

import math
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np

from paddock_core.arena.cards import BULLSEYE, SYMBOLS
from paddock_core.arena.layout import OBSTACLE_HEIGHT_M, START, Arena, Face
from paddock_core.arena.layout_file import Layout, load_arena
from paddock_core.arena.start import task1_start, task2_start
from paddock_core.arena.task2 import ARROW_SYMBOLS, HOME
from paddock_core.blocks import Block, Card
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_sim.chance import Purpose, chance
from paddock_sim.task2.course import Course, load_course

_SAME_START = 0.001


@dataclass(frozen=True, slots=True)
class Stage:
    """`given` is the layout that the tablet sends. `true` differs where a face is given wrongly."""

    given: Arena
    true: Arena
    symbols: dict[int, int]
    start: Pose = START

    @property
    def blocks(self) -> list[Block]:
        return [
            Block(
                o.bounds,
                OBSTACLE_HEIGHT_M,
                tuple(Card(self.symbols[o.id] if f is o.face else BULLSEYE, f) for f in Face),
            )
            for o in self.true.obstacles
        ]


@dataclass(frozen=True, slots=True)
class SprintStage:
    course: Course
    covered_arrow: int = 0
    start: Pose = HOME

    @property
    def symbols(self) -> dict[int, int]:
        return {number: ARROW_SYMBOLS[side] for number, side in enumerate(self.course.arrows, 1)}

    @property
    def blocks(self) -> list[Block]:
        return self.course.blocks(self.covered_arrow)


def load_either_stage(settings: Settings) -> Stage | SprintStage:
    if settings.sim.task == "task1":
        return load_stage(settings)
    return set_course(load_course(Path(settings.sim.arena)), settings)


def set_course(course: Course, settings: Settings) -> SprintStage:
    return SprintStage(course, settings.faults.covered_arrow, task2_start(settings))


def load_stage(settings: Settings) -> Stage:
    if not settings.sim.arena:
        raise InputError("sim.arena is empty; name an arena file")
    start = task1_start(settings)
    layout = load_arena(Path(settings.sim.arena), settings.vehicle, start)
    # The mission's node knows only the settings, which `paddock sim` fills in from the file.
    if (stated := layout.start) and math.hypot(*astuple(stated.relative_to(start))) > _SAME_START:
        raise InputError(
            f"{settings.sim.arena} states its own start; set task1.start_x_m to {stated.x:.3f}, "
            f"task1.start_y_m to {stated.y:.3f} and task1.start_deg to "
            f"{math.degrees(stated.yaw):.0f}, or use `paddock sim task1`"
        )
    return set_stage(layout, settings)


def set_stage(layout: Layout, settings: Settings) -> Stage:
    rng = chance(settings.sim.seed, Purpose.STAGE)
    spare = (int(s) for s in rng.permutation(SYMBOLS) if s not in layout.symbols.values())
    symbols = {o.id: layout.symbols.get(o.id) or next(spare) for o in layout.arena.obstacles}
    true = _turned(layout.arena, settings.faults.wrong_face, rng)
    return Stage(layout.arena, true, symbols, task1_start(settings))


def _turned(arena: Arena, obstacle_id: int, rng: np.random.Generator) -> Arena:
    if obstacle_id < 0:
        return arena
    if all(obstacle.id != obstacle_id for obstacle in arena.obstacles):
        raise InputError(f"faults.wrong_face is {obstacle_id}, but no obstacle has that id")
    wrong = arena.obstacle(obstacle_id)
    faces = [face for face in Face if face is not wrong.face]
    right = replace(wrong, face=faces[rng.integers(len(faces))])
    return Arena(tuple(right if obstacle is wrong else obstacle for obstacle in arena.obstacles))
