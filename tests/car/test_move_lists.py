"""Move lists, by an audit of their words and by the simulated car that is sent them."""

import cmath
import json
import math
import re
import subprocess

import numpy as np
import pytest
from move_audit import audit
from move_rig import MoveCar

import paddock
from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.layout_file import Layout, load_arena
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_perception.detector.loading import load_configured
from paddock_planning.moves.planner import MovePlanner
from paddock_sim.task1.arenas import generate_arena
from paddock_sim.task1.stage import Task1Stage

ROWS = [(1, 5, 9, "S"), (2, 15, 14, "W"), (3, 16, 3, "N"), (4, 4, 17, "E")]


def arena_of(rows):
    return Arena(tuple(Obstacle(number, x, y, Face(face)) for number, x, y, face in rows))


def rows_of(arena):
    return [(o.id, o.x, o.y, o.face.value) for o in arena.obstacles]


def planned(arena, start=START, skipped=frozenset(), **changes):
    settings = changed(Settings(), {f"moves.{key}": value for key, value in changes.items()})
    return MovePlanner(settings).plan(arena, start, skipped)


def visited(found, arena, commands=None):
    """What the audit saw photographed, once it has found no fault and the same stops."""
    start = complex(*found.start.point), cmath.exp(1j * found.start.yaw)
    faults, seen, stops = audit(commands or found.commands, found.radius_m, rows_of(arena), start)
    assert faults == []
    assert [place for place, _ in stops] == pytest.approx(
        [complex(*stop.pose.point) for stop in found.stops]
    )
    assert seen == [stop.obstacle for stop in found.stops if stop.obstacle is not None]
    return sorted(seen)


@pytest.fixture(scope="module")
def detector():
    return load_configured(Settings().perception)


@pytest.mark.parametrize(
    ("commands", "fault"),
    [
        ("FW35 SNAP1_C FIN", None),
        ("FW70 FIN", "FW70 touches 1"),
        ("BW30 FIN", "BW30 leaves the arena"),
        ("FW10 SNAP1_C FIN", "m away"),
        ("FW35 SNAP1_R FIN", "of the way across"),
        ("FW35 FL25 SNAP1_R FIN", "not all in the frame"),
        ("FW35 SNAP1_C", "does not end with FIN"),
    ],
)
def test_the_audit_finds_each_kind_of_fault(commands, fault):
    faults = audit(commands.split(), 0.3, [(1, 2, 10, "S")])[0]
    assert any(fault in found for found in faults) if fault else faults == []


def test_the_audit_finds_a_hidden_card():
    faults = audit(["FW25", "SNAP1_C", "FIN"], 0.3, [(1, 2, 10, "S"), (2, 2, 8, "S")])[0]
    assert faults == ["SNAP1_C: 2 hides it"]


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 64))]
)
def test_a_generated_arena_gets_a_sound_list_that_answers_for_every_obstacle(seed):
    arena = generate_arena(seed)
    found = planned(arena)
    lost = [each.obstacle for each in found.unreachable]
    assert sorted(visited(found, arena) + lost) == [o.id for o in arena.obstacles]


@pytest.mark.parametrize("seed", range(6))
def test_a_list_may_start_at_any_pose(seed):
    random, arena = np.random.default_rng(seed), arena_of(ROWS[:2])
    start = Pose(random.uniform(0.9, 1.8), random.uniform(0.15, 1.0), random.uniform(-7, 7))
    assert visited(planned(arena, start), arena) == [1, 2]


def test_a_card_that_shows_only_through_a_thin_gap_is_visited():
    arena = arena_of([(1, 15, 15, "S"), (2, 15, 13, "E")])
    found = planned(arena)
    assert visited(found, arena) == [1, 2]
    assert any("obstacle 1 is tight" in warning for warning in found.warnings)


def test_a_card_straight_ahead_takes_one_move_and_one_in_view_takes_none():
    arena = arena_of([(7, 2, 15, "S")])
    assert re.fullmatch(r"FW\d+ SNAP7_C FIN", " ".join(planned(arena).commands))
    assert planned(arena, Pose(0.25, 1.05, math.pi / 2)).commands == ("SNAP7_C", "FIN")


def test_dearer_stops_make_a_shorter_list():
    cheap, dear = (planned(arena_of(ROWS), stop_s=stop_s) for stop_s in (0.1, 10))
    assert len(dear.commands) < len(cheap.commands)


def test_a_skipped_obstacle_is_avoided_but_not_visited():
    arena = arena_of([(1, 2, 15, "S"), (2, 2, 6, "S")])
    found = planned(arena, skipped=frozenset({2}))
    assert (visited(found, arena), found.unreachable) == ([1], ())
    assert planned(arena, skipped=frozenset({1, 2})).commands == ("FIN",)


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([(1, 19, 10, "E")], "the car has no room to stand in front of face E"),
        ([(1, 10, 10, "N"), (2, 10, 11, "N")], "another obstacle hides face N"),
        (
            [(1, 12, 19, "E"), (2, 12, 17, "W"), *((x, x, 16, "S") for x in range(12, 20, 2))],
            "no free moves lead to a view of face E",
        ),
    ],
)
def test_an_obstacle_that_cannot_be_reached_is_named_with_the_reason(rows, reason):
    found = planned(arena_of(rows), skipped=frozenset(row[0] for row in rows[1:]))
    assert [(lost.obstacle, lost.reason) for lost in found.unreachable] == [(1, reason)]


def test_a_start_inside_a_block_is_refused():
    with pytest.raises(InputError, match="at its start the car touches obstacle 1"):
        planned(arena_of(ROWS), Pose(0.55, 0.9, 0.0))


def test_a_car_that_is_far_too_large_for_the_arena_is_refused():
    settings = changed(Settings(), {"vehicle.length_m": 5, "vehicle.tail_m": 4.9})
    with pytest.raises(InputError, match=r"at its start the car is 4\.70 m outside the arena"):
        MovePlanner(settings).plan(arena_of(ROWS), START)


@pytest.mark.parametrize(
    ("changes", "move"),
    [
        ({"digits": 2}, r"[FB][WLR]\d\d"),
        ({"digits": 3, "radius_m": 0.45}, r"[FB][WLR]\d\d\d"),
        ({"most_cm": 29, "most_deg": 19}, r"[FB](W[12]?\d|[LR]1?\d)"),
        ({"step_deg": 90, "step_cm": 10, "most_cm": 90}, r"[FB](W[1-9]0|[LR](90|180|270|360))"),
    ],
)
def test_every_move_is_one_that_the_firmware_takes(changes, move):
    found = planned(arena_of(ROWS), **changes)
    assert visited(found, arena_of(ROWS)) == [1, 2, 3, 4]
    assert all(re.fullmatch(rf"{move}|SNAP.*|FIN", word) for word in found.commands)


def test_turns_with_no_number_are_each_one_step():
    names = {"forward_left": "FL00", "forward_right": "FR00"}
    names |= {"backward_left": "BL00", "backward_right": "BR00"}
    found = planned(arena_of(ROWS), bare_turns=True, step_deg=90, digits=2, **names)
    as_degrees = [re.sub(r"(?<=[LR])00", "90", word) for word in found.commands]
    assert {len(word) for word in found.commands if word[0] in "FB" and word != "FIN"} == {4}
    assert visited(found, arena_of(ROWS), as_degrees) == [1, 2, 3, 4]


def test_the_command_prints_only_the_list_that_the_api_gives_and_draws_it(tmp_path):
    file, plot = tmp_path / "arena.json", tmp_path / "moves.png"
    obstacles = [{"id": n, "x": x, "y": y, "face": face} for n, x, y, face in ROWS]
    start = {"robot_x": 10, "robot_y": 1, "robot_dir": 2}
    file.write_text(json.dumps({"obstacles": obstacles} | start), "utf-8")
    answer = paddock.plan(file, moves=True, plot=plot)
    faults, seen, stops = audit(answer["commands"], answer["radius_m"], ROWS, (0.975 + 0.15j, 1))
    assert (faults, seen, answer["moves"]) == ([], answer["order"], len(stops) - 1)
    middles = [10 * (place + 0.075 * heading) for place, heading in stops]
    cells = np.clip([(int(at.real), int(at.imag)) for at in middles], 0, 19).tolist()
    assert [[place["x"], place["y"]] for place in answer["path"]] == cells
    assert answer["path"][0] == {"x": 10, "y": 1, "d": 2, "s": -1}
    assert plot.read_bytes().startswith(b"\x89PNG")
    done = subprocess.run(["paddock", "plan", file, "--moves"], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (0, answer["commands"])


def driven(layout, seed, detector):
    car = MoveCar(Task1Stage(changed(Settings(), {"sim.seed": seed}), layout), detector)
    return car.drive(planned(layout.arena).commands), car.ranges_m


def test_a_list_that_is_driven_word_by_word_is_clean(detector):
    verdict, ranges_m = driven(Layout(arena_of(ROWS), {}), 1, detector)
    assert (verdict.blemishes, verdict.cards_read) == ([], 4)
    assert all(0.15 <= range_m <= 0.40 for range_m in ranges_m)


@pytest.mark.slow
def test_a_view_late_in_a_long_list_allows_for_the_heading_that_has_drifted(detector):
    rows = [(1, 7, 13, "N"), (2, 9, 5, "E"), (3, 19, 14, "S"), (4, 13, 1, "E")]
    rows += [(5, 1, 13, "S"), (6, 12, 18, "W"), (7, 10, 14, "E"), (8, 14, 15, "W")]
    verdict, ranges_m = driven(Layout(arena_of(rows), {}), 7087, detector)
    assert (verdict.blemishes, verdict.cards_read) == ([], 8)
    assert all(0.15 <= range_m <= 0.40 for range_m in ranges_m)


@pytest.mark.reference
def test_every_teams_layout_is_visited_whole_and_driven_clean(reference_data, detector):
    files = sorted((reference_data / "arenas").glob("*.json"))
    assert files
    for seed, file in enumerate(files):
        layout = load_arena(file, Settings().vehicle)
        ids = [obstacle.id for obstacle in layout.arena.obstacles]
        assert visited(planned(layout.arena), layout.arena) == ids, file.name
        verdict, _ = driven(layout, seed, detector)
        assert (verdict.blemishes, verdict.cards_read) == ([], len(ids)), file.name
