"""A car whose mission's process has died does not drive on."""

import json
from pathlib import Path

import pytest

from paddock_core.motion import MotionStatus
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.spec import stage_of
from paddock_ros import topics
from paddock_sim.fast import Car


class Killer:
    """In the tablet's place: starts a run, kills the mission on the move, and waits."""

    time_s, finished = 0.0, False

    def __init__(self, car, lines):
        self._car, self._lines, self.killed_s = car, lines, None
        self.moved_s, self.results = [], []
        car.bus.subscribe(topics.CMD_VEL, self._on_command)
        car.bus.subscribe(topics.MOTION_RESULT, self.results.append)

    def _on_command(self, velocity):
        if velocity.speed_mps:
            self.moved_s.append(self._car.bus.now_s)

    def hear(self, _, now_s):
        if self.moved_s and self.killed_s is None:
            self.killed_s = now_s
            self._car.bus.kill(self._car.mission)
        self.finished = now_s > (self.killed_s or 20) + 4
        return self._lines.pop() if self._lines and now_s > 2 else b""


@pytest.mark.parametrize(
    ("task", "arena", "lines"),
    [
        ("task1", [[16, 18, "S", 1]], b"ALG:16,18,S,1;\nSTART\n"),
        ("task2", None, b"START\n"),
    ],
)
def test_the_car_halts_on_its_path_when_its_mission_is_killed(tmp_path, task, arena, lines):
    file = Path(__file__).parents[4] / "sim/courses/demo.json"
    if arena:
        (file := tmp_path / "arena.json").write_text(json.dumps(arena))
    changes = {"sim.task": task, "sim.arena": str(file), "sim.geometric": True}
    settings = changed(Settings(), changes)
    car = Car(stage_of(settings))
    car.play(killer := Killer(car, [lines]))
    assert [result.status for result in killer.results] == [MotionStatus.CANCELLED]
    assert killer.moved_s[-1] - killer.killed_s < 2
