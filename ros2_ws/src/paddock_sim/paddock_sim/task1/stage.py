"""Sets an arena up for Task 1: its blocks, and which card hangs where."""

import math
from dataclasses import astuple, replace
from pathlib import Path
from typing import Self

import numpy as np

from paddock_core.arena.cards import BULLSEYE, SYMBOLS
from paddock_core.arena.layout import OBSTACLE_HEIGHT_M, Arena, Face, Obstacle
from paddock_core.arena.layout_file import Layout, start_keys
from paddock_core.arena.start import start_warning, task1_start
from paddock_core.blocks import Block, Card
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.stage import Heard, Note
from paddock_missions.task1.layout import read_layout
from paddock_ros import topics
from paddock_sim.placing import DisplacedStage, displacements, placed_on_cells
from paddock_sim.seeds import Purpose, random_stream
from paddock_sim.task1.arenas import generate_arena, has_row, kind_of
from paddock_sim.vehicle.true_car import true_start

_SAME_START = 0.001


class Task1Stage(DisplacedStage):
    """The tablet sends the `arena`. The `true` one differs where a face is given wrongly."""

    watched = (topics.PLAN,)
    file_name = "arena.json"

    def __init__(self, settings: Settings, layout: Layout | None = None, name: str = "") -> None:
        super().__init__(settings)
        seed, self.start = settings.sim.seed, task1_start(settings)
        layout = layout or Layout(generate_arena(seed, settings.vehicle.corners(self.start)), {})
        self.name = name or f"generated ({kind_of(seed)}{', with a row' * has_row(seed)})"
        self.arena: Arena = layout.arena
        self.warning = start_warning(settings, "task1")
        self._given = given = layout.symbols
        rng = random_stream(seed, Purpose.STAGE)
        spare = (int(s) for s in rng.permutation(SYMBOLS) if s not in given.values())
        self.symbols = {o.id: given.get(o.id) or next(spare) for o in self.arena.obstacles}
        self.true = _turned(self.arena, settings.faults.wrong_face, rng)
        on_cells = [_block(o, self.symbols[o.id]) for o in self.true.obstacles]
        car = settings.vehicle.corners(true_start(settings, self.start))
        self.blocks = placed_on_cells(on_cells, displacements(settings, len(on_cells)), car)
        obstacles = [
            {"id": o.id, "x": o.x, "y": o.y, "face": o.face.value}
            | ({"symbol": given[o.id]} if o.id in given else {})
            for o in self.arena.obstacles
        ]
        self._stated = layout.start
        stated = start_keys(layout.start, settings.vehicle) if layout.start else {}
        self.document = {"obstacles": obstacles, **stated}

    @classmethod
    def load(cls, file: Path, settings: Settings, note: Note) -> Self:
        layout, settings = read_layout(file, settings, note)
        return cls(settings, layout, str(file))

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

    def with_arena(self, arena: Arena) -> Self:
        """An obstacle keeps the card that the file gave its id, and a fault waits for its own."""
        changes: dict[str, object] = {"sim.arena": ""}
        if all(o.id != self.settings.faults.wrong_face for o in arena.obstacles):
            changes["faults.wrong_face"] = -1
        layout = Layout(arena, self._given, self._stated)
        return type(self)(changed(self.settings, changes), layout, "edited")

    def sweep_keys(self, heard: Heard) -> dict[str, object]:
        planned_s = next((plan.time_s for plan in heard[topics.PLAN] if plan.legs), 0.0)
        return {"arena": self.name, "planned_s": round(planned_s, 2)}


def _block(obstacle: Obstacle, symbol: int) -> Block:
    cards = tuple(Card(symbol if face is obstacle.face else BULLSEYE, face) for face in Face)
    return Block(obstacle.bounds, OBSTACLE_HEIGHT_M, cards, f"obstacle {obstacle.id}")


def _turned(arena: Arena, obstacle_id: int, rng: np.random.Generator) -> Arena:
    if obstacle_id < 0:
        return arena
    if all(obstacle.id != obstacle_id for obstacle in arena.obstacles):
        raise InputError(f"faults.wrong_face is {obstacle_id}, but no obstacle has that id")
    wrong = arena.obstacle(obstacle_id)
    faces = [face for face in Face if face is not wrong.face]
    right = replace(wrong, face=faces[rng.integers(len(faces))])
    return Arena(tuple(right if obstacle is wrong else obstacle for obstacle in arena.obstacles))
