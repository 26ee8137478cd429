"""Checklist A.5 on the `fast` backend."""

import math
import random
from dataclasses import replace

import pytest

from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.bullseye import ways
from paddock_missions.score import Evidence
from paddock_missions.spec import Node
from paddock_ros import topics
from paddock_sim.bullseye.score import score
from paddock_sim.bullseye.stage import BullseyeStage, Placement, generate_placement
from paddock_sim.fast import Car

FACES = "front", "right", "back", "left"


def stage_with(changes=None, **placement):
    settings = changed(
        Settings(), {"sim.task": "bullseye", "sim.geometric": True, **(changes or {})}
    )
    return BullseyeStage(settings, Placement(**placement) if placement else None)


@pytest.mark.parametrize(("face", "ahead_m"), list(zip(FACES, (1.5, 0.3, 1.1, 0.7), strict=True)))
def test_the_symbol_is_found_on_each_face_and_reported_with_that_face(face, ahead_m):
    car, targets = Car(stage_with(face=face, ahead_m=ahead_m, symbol=20)), []
    car.bus.subscribe(topics.TARGET, targets.append)
    verdict = car.run()
    assert (verdict.blemishes, verdict.reason) == ([], "found id 20 (A)")
    assert [target.face.value for target in targets] == ["SENW"[FACES.index(face)]]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 5))
def test_the_shipped_detector_finds_it_in_the_rough_world(seed):
    stage = stage_with({"sim.geometric": False, "sim.world": "rough", "sim.seed": seed})
    assert Car(stage).run().blemishes == []


def test_four_seeds_in_a_row_have_every_face():
    assert {generate_placement(seed).face for seed in range(7, 11)} == set(FACES)


@pytest.mark.parametrize(
    ("changes", "placement"),
    [
        pytest.param({}, {"turn_deg": 45}, id="cornerwise"),
        pytest.param({}, {"bullseyes": "front", "face": "left"}, id="blank faces"),
        pytest.param({}, {"ahead_m": 2.2, "face": "front"}, id="only an echo at first"),
        pytest.param({"truth.left_radius_m": 0.4, "truth.right_radius_m": 0.4}, {}, id="weak lock"),
        pytest.param({"sim.misread_rate": 0.15}, {}, id="misreads"),
    ],
)
def test_an_awkward_block_or_car_is_clean_too(changes, placement):
    assert Car(stage_with(changes, **{"face": "back", **placement})).run().blemishes == []


@pytest.mark.parametrize(
    ("placement", "reason"),
    [
        ({"left_m": 5.0}, "no block: no card is in sight"),
        ({"ahead_m": 0.6, "bullseyes": "none"}, "no card: something is 0.60 m ahead"),
    ],
)
def test_with_no_card_in_sight_the_car_stays_and_says_so(placement, reason):
    verdict = (car := Car(stage_with(**placement))).run()
    assert (verdict.outcome, verdict.reason[: len(reason)]) == ("failed", reason)
    assert car.log.track[-1] == car.log.track[0]


def test_a_block_with_no_symbol_is_given_up_after_one_round():
    verdict = Car(stage_with(face="none")).run()
    assert (verdict.outcome, verdict.contacts, verdict.wrong) == ("failed", 0, 0)
    assert verdict.reason == "no symbol: all four faces show a bullseye"


def test_a_symbol_on_another_block_in_the_background_is_not_taken():
    stage = stage_with(face="left", ahead_m=0.4, symbol=20)
    (other,) = stage_with(face="front", ahead_m=1.4, left_m=0.4, symbol=30).blocks
    stage.blocks = [*stage.blocks, replace(other, name="another")]
    assert Car(stage).run().blemishes == []


def test_the_scorer_wants_the_right_id_its_photograph_and_a_car_that_came_near():
    stage = stage_with(symbol=20, ahead_m=1.5)
    near = Pose(*stage.blocks[0].middle.point).advance(-0.6)
    good = Evidence(
        outcome=Outcome.COMPLETE, time_s=9, track=[near], reports=[(1, 20)], photographed={1}
    )
    assert score(stage, good).blemishes == []
    faults = {"reports": [(1, 21)]}, {"reports": []}, {"photographed": ()}, {"track": [stage.start]}
    for fault in faults:
        assert len(score(stage, replace(good, **fault)).blemishes) == 1


def test_the_approach_and_the_aiming_turn_end_pointing_at_the_block():
    rng, vehicle = random.Random(1), Settings().vehicle
    for _ in range(200):
        car = Pose(rng.uniform(-2, 2), rng.uniform(-2, 2), rng.uniform(-3, 3))
        block = car.compose(Pose(yaw=rng.uniform(-0.5, 0.5))).to_parent(rng.uniform(0.55, 2))
        assert ways.towards(car, block, math.inf, vehicle).end.point == pytest.approx(block)
        turn = ways.aim(car, block, vehicle)
        assert ways.aim(turn.end if turn else car, block, vehicle) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ahead: 1", "'ahead' is not known; the keys are ahead_m"),
        ("face: top", "face is 'top'; use one of front, right"),
        ("ahead_m: 100", "ahead_m is 100, outside its range of 0.05 to 10"),
        ("symbol: 20.5", "not a whole number"),
        ("", "expected such as"),
    ],
)
def test_a_bad_placement_names_its_file_and_key(tmp_path, text, cause):
    (file := tmp_path / "block.yaml").write_text(text)
    with pytest.raises(InputError, match=f"block.yaml.*{cause}"):
        BullseyeStage.load(file, Settings(), print)


@pytest.mark.parametrize(
    "text",
    [
        '{\r\n\t"ahead_m": 12e-1,\r\n\t"face": "left",\r\n\t"symbol": null\r\n}',
        '{"Ahead_m": "1.2", "FACE": " Left"}',
        "ahead_m: 1.2  # metres\nface: LEFT",
    ],
)
def test_a_placement_is_read_as_people_type_it(tmp_path, text):
    (file := tmp_path / "block.json").write_text(text, "utf-8-sig")
    assert BullseyeStage.load(file, Settings(), print).placement == Placement(
        ahead_m=1.2, face="left"
    )


@pytest.mark.parametrize(
    ("node", "reason"),
    [(Node.PLANNER, "the planner did not answer"), (Node.PERCEPTION, "perception has been silent")],
)
def test_a_dead_node_ends_the_run_and_is_named(node, reason):
    car, alive = Car(stage_with({"task1.planner_timeout_s": 1.0}, face="back")), [node]
    car.bus.subscribe(
        topics.MOTION_RESULT, lambda _: alive and car.bus.kill(car.parts[alive.pop()])
    )
    verdict = car.run()
    assert (verdict.outcome, reason in verdict.reason, verdict.contacts) == ("failed", True, 0)
