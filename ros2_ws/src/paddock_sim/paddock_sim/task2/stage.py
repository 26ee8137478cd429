"""Sets a Task 2 course up, with the car in its carpark."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from paddock_core.arena.start import start_warning, task2_start
from paddock_core.arena.task2 import ARROW_SYMBOLS
from paddock_core.blocks import Block
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.stage import Note, Stage
from paddock_ros import topics
from paddock_ros.channels import Topic
from paddock_sim.task2.course import Course, generate_course, load_course, standard_courses


@dataclass(frozen=True, kw_only=True)
class Task2Stage(Stage):
    file_name = "course.json"
    watched = (topics.TASK2_STATE,)

    course: Course

    @classmethod
    def of(cls, course: Course, settings: Settings) -> Self:
        return cls(settings=settings, name=course.describe(), course=course)

    @classmethod
    def load(cls, file: Path, settings: Settings, note: Note) -> Self:
        return cls.of(load_course(file, note), settings)

    @classmethod
    def generate(cls, settings: Settings) -> Self:
        return cls.of(generate_course(settings.sim.seed), settings)

    @classmethod
    def standard(cls, settings: Settings) -> list[Self]:
        seeded = enumerate(standard_courses(), settings.sim.seed)
        return [cls.of(course, changed(settings, {"sim.seed": seed})) for seed, course in seeded]

    @property
    def start(self) -> Pose:
        return task2_start(self.settings)

    @property
    def blocks(self) -> list[Block]:
        return self.course.blocks(self.settings.faults.covered_arrow)

    @property
    def symbols(self) -> dict[int, int]:
        return {number: ARROW_SYMBOLS[side] for number, side in enumerate(self.course.arrows, 1)}

    @property
    def document(self) -> object:
        return self.course.as_document()

    @property
    def warning(self) -> str:
        return start_warning(self.settings, "task2")

    def sweep_keys(self, heard: Mapping[Topic[Any], Sequence[Any]]) -> dict[str, object]:
        return {"course": self.document}
