"""Sets a Task 2 course up, with the car in its carpark."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Self

from paddock_core.arena.start import start_warning, task2_start
from paddock_core.arena.task2 import ARROW_SYMBOLS
from paddock_core.errors import InputError, naming
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.text_file import read_text
from paddock_missions.stage import Heard, Note
from paddock_ros import topics
from paddock_sim.placing import DisplacedStage, displacements
from paddock_sim.task2.course import (
    CARPARK_WALLS,
    Task2Course,
    displaced,
    generate_course,
    parse_course,
    standard_courses,
)


class Task2Stage(DisplacedStage):
    watched = (topics.TASK2_STATE,)
    file_name = "course.json"

    def __init__(self, settings: Settings, course: Task2Course | None = None) -> None:
        super().__init__(settings)
        self.course = course = course or generate_course(settings.sim.seed)
        self.name, self.document = course.describe(), course.as_document()
        self.start, self.warning = task2_start(settings), start_warning(settings, "task2")
        blocks = displaced(course.blocks(settings.faults.covered_arrow), displacements(settings, 2))
        if not settings.world.carpark_bullseyes:
            blocks = [replace(b, cards=()) if b.name in CARPARK_WALLS else b for b in blocks]
        self.blocks = blocks
        self.symbols = {number: ARROW_SYMBOLS[side] for number, side in enumerate(course.arrows, 1)}

    @classmethod
    def load(cls, file: Path, settings: Settings, note: Note) -> Self:
        with naming(file):
            course = parse_course(read_text(file), lambda text: note(f"{file}: {text}"))
        return cls(settings, course)

    @classmethod
    def standard(cls, settings: Settings) -> list[Self]:
        seeded = enumerate(standard_courses(), settings.sim.seed)
        return [cls(changed(settings, {"sim.seed": seed}), course) for seed, course in seeded]

    def with_value(self, key: str, value: str) -> Self:
        """With one length of the course's file changed, or `arrow1` or `arrow2`."""
        values = self.course.as_document()
        del values["arrows"]
        values["arrow1"], values["arrow2"] = (side.value for side in self.course.arrows)
        if key not in values:
            raise InputError(f"a course has only the keys {' and '.join(values)}")
        values[key] = value
        values["arrows"] = [values.pop("arrow1"), values.pop("arrow2")]
        course = parse_course(json.dumps(values))
        return type(self)(changed(self.settings, {"sim.arena": ""}), course)

    def sweep_keys(self, heard: Heard) -> dict[str, object]:
        return {"course": self.document}
