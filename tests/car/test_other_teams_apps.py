"""Public teams' Android apps lay out, start and stop a simulated run.

Each stand-in sends what its app's source sends, with or without a line's end as that does.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from paddock_core.arena.layout import Face
from paddock_core.mission import Outcome
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.spec import stage_of
from paddock_ros import topics
from paddock_sim.fast import Car

ROOT = Path(__file__).parents[2]
MANUAL = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/car/your-app.md").read_text("utf-8"), re.S)
TAP_S = 0.7


def name_of(app):
    return type(app).__name__


def spelt(obstacle, words):
    return words.split()[[*Face].index(obstacle.face)]


class Group12:
    """CZ3004-Group-12/mdp-android-app at 1023b73."""

    aliases = yaml.safe_load(MANUAL[0])["/**"]["ros__parameters"]["tablet"]["aliases"]
    stop = "STOP"

    def start(self, obstacles):
        entries = [f"/({o.id:02},{o.x:02},{o.y:02},{spelt(o, '0 -90 180 90')})" for o in obstacles]
        return ["START/EXPLORE/(R,01,01,0)" + "".join(entries)]

    def result(self, read, ids):
        said = {kind: values for kind, *values in (m.split("/") for m in read[1:].split("&"))}
        if "TARGET" in said:
            (cell, _), (symbol,) = said["ROBOT"], said["TARGET"]
            return ids[*map(int, cell.split("-"))], symbol
        return None


class Lee:
    """joash-lee/MDP-Android at a4db361. Its obstacles have no ids."""

    aliases = """
        ST {each}({x cell},{y cell},{face 0 1 2 3}){end} -> ALG
        ES| -> START
        STATUS:{text} <- STATUS
        CAM {x cell}_{y cell}_{symbol}\\ <- TARGET
    """
    stop = "STOP|"

    def result(self, read, ids):
        if read.startswith("CAM"):
            x, y, symbol = read.split(" ")[1].split("_")
            return ids[int(x), int(y)], symbol
        return None

    def start(self, obstacles):
        return ["ST " + "".join(f"({o.x},{o.y},{spelt(o, '0 1 2 3')});" for o in obstacles), "ES|"]


class Briefing:
    """nalydch00/SC2079_Android at ed1a036, with the buttons that its README gives."""

    aliases = "s -> STOP\nf -> FW:100\nr -> BW:100\nROBOT,1,1,N -> ignore"
    stop = "s\n"

    def start(self, obstacles):
        added = [f"ADD,B{o.id},({o.x},{o.y})\nFACE,B{o.id},{o.face.value}\n" for o in obstacles]
        return ["ROBOT,1,1,N\n", *added, "START\n"]

    def result(self, read, _):
        found = re.search(r"(?m)^TARGET,(\d+),(\d+)$", read)
        return found and (int(found[1]), found[2])


class Pante:
    """Pante/SC2079 at d261ca6. It has no stop, and ends only the line that places an obstacle."""

    aliases = """
        OBSTACLE,{id},{any},-1 -> SUB
        OBSTACLE,{id},{x cm},{y cm},{face} -> ADD
        ROBOT,0,0,NORTH -> ignore
        CLEAR -> ALG|
        BEGIN -> START
        STATUS:{text} <- STATUS
        TARGET,{id},{symbol}\\ <- TARGET
    """
    stop = None

    def start(self, obstacles):
        lines = [
            "CLEAR",
            "ROBOT,0,0,NORTH",
            "OBSTACLE,11,190,190,NORTH\n",
            "OBSTACLE,11,200,200,-1",
        ]
        for o in obstacles:
            placed = f"OBSTACLE,{o.id},{o.x * 10},{o.y * 10},"
            lines += [placed + "NORTH\n", placed + spelt(o, "NORTH EAST SOUTH WEST")]
        return [*lines, "BEGIN"]

    def result(self, read, _):
        if "STATUS" in read:
            assert read.split(":")[1]
        fields = read.split(",")
        return (int(fields[1]), fields[2]) if "TARGET" in read else None


class Group21:
    """HiIAmTzeKean/SC2079-MDP-Group-21 at 570e759. It has no stop."""

    aliases = """
        image-rec;{id};{symbol} <- TARGET
        location;{x cell};{y cell};{face 0 2 4 6} <- ROBOT
        info;{text} <- STATUS
        status;finished <- DONE
    """
    stop = None

    def start(self, obstacles):
        entries = [
            {"x": o.x, "y": o.y, "id": o.id, "d": int(spelt(o, "0 2 4 6"))} for o in obstacles
        ]
        value = {"robot_x": 1, "robot_y": 1, "robot_dir": 0, "mode": "0", "obstacles": entries}
        return [
            f'{{"cat":"obstacles", "value": {json.dumps(value, separators=(",", ":"))}}}',
            '{"cat":"control", "value": "start"}',
        ]

    def result(self, read, _):
        kind, *values = read.split(";")
        return (int(values[0]), values[1].strip()) if kind == "image-rec" else None


@dataclass
class Person:
    """Taps the app's buttons in turn. The app takes each read for one message."""

    taps: list
    until: object
    time_s = 0.0
    complaint = ""

    def __post_init__(self):
        self.reads, self.finished, self._due_s = [], False, 3.0

    def hear(self, data, now_s):
        assert now_s < 90
        self.reads += [data.decode()] if data else []
        if self.taps or not self.until():
            self._leaves_s = now_s + TAP_S
        self.finished = now_s >= self._leaves_s
        if not self.taps or now_s < self._due_s:
            return b""
        self._due_s = now_s + TAP_S
        return self.taps.pop(0).encode()


def drive(app, then=(), runs=1):
    changes = {"sim.arena": str(ROOT / "sim/arenas/demo.json"), "tablet.aliases": app.aliases}
    car = Car(stage_of(changed(Settings(), {**changes, "sim.geometric": True})))
    results, arenas = [], []
    car.bus.subscribe(topics.RESULT, results.append)
    car.bus.subscribe(topics.ARENA, arenas.append)
    person = Person([*app.start(car.stage.arena.obstacles), *then], lambda: len(results) == runs)
    car.play(person)
    assert arenas[-1] == car.stage.arena
    return car, person, results


@pytest.mark.parametrize("app", [Group12(), Lee(), Briefing(), Pante(), Group21()], ids=name_of)
def test_an_app_lays_out_and_starts_a_run(app):
    car, person, (result,) = drive(app)
    assert result.outcome is Outcome.COMPLETE
    assert not [read for read in person.reads if "refused" in read]
    ids = {(obstacle.x, obstacle.y): obstacle.id for obstacle in car.stage.arena.obstacles}
    shown = dict(filter(None, (app.result(read, ids) for read in person.reads)))
    assert shown == {obstacle: str(symbol) for obstacle, symbol in car.stage.symbols.items()}


@pytest.mark.parametrize("app", [Group12(), Lee(), Briefing()], ids=name_of)
def test_an_app_stops_a_run(app):
    car, _, (result,) = drive(app, ["", "", app.stop])
    assert result.outcome is Outcome.ESTOP
    assert 1 < result.time_s < 3 * TAP_S
    assert car.world.speed_mps == 0


def test_the_manuals_app_starts_again_after_its_stop():
    app = Group12()
    arena = stage_of(changed(Settings(), {"sim.arena": str(ROOT / "sim/arenas/demo.json")})).arena
    _, _, (_, second) = drive(app, [app.stop, "", *app.start(arena.obstacles)], runs=2)
    assert second.time_s > 3
    assert second.outcome is not Outcome.ESTOP
