"""Sets an arena up for Task 1: its blocks, and which card hangs where."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from paddock_core.arena.cards import BULLSEYE, SYMBOLS
from paddock_core.arena.layout import OBSTACLE_HEIGHT_M, Arena, Face
from paddock_core.arena.layout_file import Layout
from paddock_core.arena.start import start_warning, task1_start
from paddock_core.blocks import Block, Card
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_missions.stage import Note, Stage
from paddock_missions.task1.layout import read_layout
from paddock_ros import topics
from paddock_ros.channels import Topic
from paddock_sim.chance import Purpose, chance
from paddock_sim.task1.arenas import generate_arena, kind_of

_SAME_START = 0.001


@dataclass(frozen=True, kw_only=True)
class Task1Stage(Stage):
    """The tablet sends the `layout`. The `true` arena differs where a face is given wrongly."""

    file_name = "arena.json"
    watched = (topics.PLAN,)

    layout: Layout
    true: Arena
    cards: dict[int, int]

    @classmethod
    def of(cls, layout: Layout, settings: Settings, origin: str = "") -> Self:
        rng = chance(settings.sim.seed, Purpose.STAGE)
        spare = (int(s) for s in rng.permutation(SYMBOLS) if s not in layout.symbols.values())
        cards = {o.id: layout.symbols.get(o.id) or next(spare) for o in layout.arena.obstacles}
        true = _turned(layout.arena, settings.faults.wrong_face, rng)
        return cls(settings=settings, name=origin, layout=layout, true=true, cards=cards)

    @classmethod
    def load(cls, file: Path, settings: Settings, note: Note) -> Self:
        return cls.of(*read_layout(file, settings, note), str(file))

    @classmethod
    def generate(cls, settings: Settings) -> Self:
        arena = generate_arena(settings.sim.seed, settings.vehicle.corners(task1_start(settings)))
        return cls.of(Layout(arena, {}), settings, f"generated ({kind_of(settings.sim.seed)})")

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        stage = super().from_settings(settings)
        stated = stage.start
        if math.hypot(*astuple(stated.relative_to(task1_start(settings)))) > _SAME_START:
            raise InputError(
                f"{settings.sim.arena} states its own start; set task1.start_x_m to "
                f"{stated.x:.3f}, task1.start_y_m to {stated.y:.3f} and task1.start_deg to "
                f"{math.degrees(stated.yaw):.0f}, or use `paddock sim task1`"
            )
        return stage

    @property
    def start(self) -> Pose:
        return task1_start(self.settings)

    @property
    def blocks(self) -> list[Block]:
        return [
            Block(
                o.bounds,
                OBSTACLE_HEIGHT_M,
                tuple(Card(self.cards[o.id] if f is o.face else BULLSEYE, f) for f in Face),
                f"obstacle {o.id}",
            )
            for o in self.true.obstacles
        ]

    @property
    def symbols(self) -> dict[int, int]:
        return self.cards

    @property
    def arena(self) -> Arena:
        return self.layout.arena

    @property
    def document(self) -> object:
        given = self.layout.symbols
        obstacles = [
            {"id": o.id, "x": o.x, "y": o.y, "face": o.face.value}
            | ({"symbol": given[o.id]} if o.id in given else {})
            for o in self.arena.obstacles
        ]
        return {"obstacles": obstacles}

    @property
    def warning(self) -> str:
        return start_warning(self.settings, "task1")

    def sweep_keys(self, heard: Mapping[Topic[Any], Sequence[Any]]) -> dict[str, object]:
        planned_s = next((plan.time_s for plan in heard[topics.PLAN] if plan.legs), 0.0)
        return {"arena": self.name, "planned_s": round(planned_s, 2)}


def _turned(arena: Arena, obstacle_id: int, rng: np.random.Generator) -> Arena:
    if obstacle_id < 0:
        return arena
    if all(obstacle.id != obstacle_id for obstacle in arena.obstacles):
        raise InputError(f"faults.wrong_face is {obstacle_id}, but no obstacle has that id")
    wrong = arena.obstacle(obstacle_id)
    faces = [face for face in Face if face is not wrong.face]
    right = replace(wrong, face=faces[rng.integers(len(faces))])
    return Arena(tuple(right if obstacle is wrong else obstacle for obstacle in arena.obstacles))
