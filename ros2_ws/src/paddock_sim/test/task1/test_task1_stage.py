import json
from collections import Counter
from itertools import combinations

import pytest
from training.sightings import sightings

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.arena.layout_file import Layout
from paddock_core.arena.layout_rules import checked_arena
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import StampedPose
from paddock_core.vision import Frame
from paddock_sim.task1.arenas import Kind, generate_arena, has_row, kind_of, room_before
from paddock_sim.task1.stage import Task1Stage
from paddock_sim.vehicle.camera import lens_of
from paddock_sim.vehicle.geometric import GeometricDetector

ARENA = Arena(tuple(Obstacle(number, number + 5, 9, Face.S) for number in range(1, 13)))


def test_given_symbols_are_kept_and_the_seed_picks_distinct_others():
    stages = [
        Task1Stage(changed(Settings(), {"sim.seed": seed}), Layout(ARENA, {3: 17}))
        for seed in range(20)
    ]
    assert all(len({*stage.symbols.values()}) == 12 and stage.symbols[3] == 17 for stage in stages)
    assert len({stage.symbols[1] for stage in stages}) > 5


def test_a_wrong_face_shows_a_bullseye_where_the_tablet_says_the_symbol_is():
    stage = Task1Stage(changed(Settings(), {"faults.wrong_face": 1}), Layout(ARENA, {1: 17}))
    cards = {card.face: card.symbol for card in stage.blocks[0].cards}
    assert (stage.arena, cards[Face.S], cards[stage.true.obstacle(1).face]) == (ARENA, BULLSEYE, 17)
    with pytest.raises(InputError, match="no obstacle has that id"):
        Task1Stage(changed(Settings(), {"faults.wrong_face": 13}), Layout(ARENA, {}))


def test_generated_arenas_are_legal_and_the_crowded_ones_have_neighbours():
    touching = dict.fromkeys(Kind, 0)
    for seed in range(200):
        arena = generate_arena(seed)
        assert arena == generate_arena(seed) == checked_arena(arena.obstacles, Settings().vehicle)
        assert 5 <= len(arena.obstacles) <= 8
        gaps = (max(abs(a.x - b.x), abs(a.y - b.y)) for a, b in combinations(arena.obstacles, 2))
        touching[kind_of(seed)] += min(gaps) == 1 and not has_row(seed)
    assert touching[Kind.OPEN] == 0
    assert min(touching[Kind.CROWDED], touching[Kind.HIDDEN]) > 15


def test_a_fourth_of_each_kind_of_arena_has_blocks_side_by_side_that_face_the_same_way():
    with_row = [seed for seed in range(160) if has_row(seed)]
    assert Counter(map(kind_of, with_row)) == dict.fromkeys(Kind, 10)
    for seed in with_row:
        *_, one, other = generate_arena(seed).obstacles
        beside = other.face_pose(other.face).relative_to(one.face_pose(one.face))
        assert (beside.x, abs(beside.y), beside.yaw) == pytest.approx((0, 0.1, 0))
        assert room_before((one.x, one.y, one.face)) >= 5


@pytest.mark.parametrize("turn_deg", [0, 25])
def test_the_geometric_detector_reports_what_the_renderer_shows_whole(turn_deg):
    perfect = {"sim.miss_rate": 0, "sim.misread_rate": 0}
    settings = changed(Settings(), perfect | {"truth.block_turn_deg": turn_deg})
    blocks = Task1Stage(settings, Layout(generate_arena(1), {})).blocks
    detector, reported = GeometricDetector(settings, blocks), 0
    for step in range(200):
        pose = Pose(0.1 * (step % 20), 0.2 * (step // 20), step)
        detector.truth.add(StampedPose(step, pose))
        shown = sightings(blocks, lens_of(settings), 0.1, pose.advance(0.18))
        for card in detector.detect(Frame(step, None), None):
            twin = max(shown, key=lambda seen: seen.box.overlap(card.box))
            assert (twin.symbol, twin.visible) == (card.symbol, pytest.approx(1, abs=0.1))
            reported += 1
    assert reported > 100


def test_a_runs_copy_of_an_edited_arena_keeps_the_files_own_start(tmp_path):
    own = {"obstacles": [[1, 5, 9, "S"]], "robot_x": 18, "robot_y": 1, "robot_dir": 6}
    (file := tmp_path / "arena.json").write_text(json.dumps(own))
    stage = Task1Stage.load(file, Settings(), print)
    file.write_text(json.dumps(stage.with_arena(stage.arena).document))
    assert Task1Stage.load(file, Settings(), print).start == stage.start
    assert stage.start.x > 1.8
