import itertools

import pytest
from floor_rig import CHARGERS, EPOCH_MS, LAYOUT, PLACES, A, B, C, Floor, datagram

from paddock_core.geometry import Pose
from paddock_core.site.floor import FloorLayout, FloorPlace, FloorWish
from paddock_floor.resources import stop_resource
from paddock_ros import topics

HOUR_MS = 3_600_000


@pytest.fixture
def floor():
    return Floor()


def test_a_robot_that_hears_nobody_sets_off_at_once_and_says_so(floor):
    robot = floor.robot("1").want(A)
    assert robot.verdict == ("GO", "frei", "")
    assert (robot.said["mittel"], robot.said["phase"]) == (A, "unterwegs")
    assert robot.arrive().said["phase"] == "besetzt"
    assert (robot.want().said["mittel"], robot.said["phase"], robot.advice) == (None, None, "IDLE")


@pytest.mark.parametrize(("beat_s", "beats"), [(2.0, 10), (0.25, 80)])
def test_a_heartbeat_goes_out_on_every_beat(floor, beat_s, beats):
    robot = floor.robot("1", beat_s=beat_s)
    floor.run(19.9)
    assert len(robot.sent) == robot.said["nr"] == beats
    assert (robot.dropped, robot.status.peers, robot.status.master) == ({}, (), "1")


def test_of_two_claims_in_the_same_millisecond_the_smaller_serial_number_wins(floor):
    large, small = floor.robot("1007").want(A), floor.robot("999").want(A)
    assert large.said["seit"] == small.said["seit"]
    assert large.advice == small.advice == "GO"
    floor.run(1)
    assert (small.advice, large.verdict) == ("GO", ("WAIT", "besetzt", "999"))
    assert large.said["phase"] == "angemeldet"
    assert small.status.master == large.status.master == "999"


def test_of_two_that_drive_to_one_place_the_one_that_stands_there_keeps_it(floor):
    higher, lower = floor.robot("1", (0.7, 0), priority=9).want(A), floor.robot("2").want(A)
    lower.arrive()
    floor.deliver()
    assert (lower.advice, higher.verdict) == ("GO", ("STEP_ASIDE", "besetzt", "2"))
    higher.move(1, 0)
    assert higher.advice == "WAIT"


def test_of_two_that_stand_on_one_place_after_a_partition_the_later_steps_aside(floor):
    floor.radio = False
    earlier = floor.robot("2").want(A).arrive()
    floor.run(1)
    later = floor.robot("1").want(A).arrive()
    floor.run(1)
    floor.radio = True
    floor.run(2)
    assert (earlier.advice, later.advice) == ("GO", "STEP_ASIDE")
    assert (earlier.said["phase"], later.said["phase"]) == ("besetzt", "angemeldet")


@pytest.mark.parametrize("arrived", [False, True])
def test_a_higher_rank_cannot_displace_a_holder(floor, arrived):
    holder, urgent = floor.robot("9").want(A), floor.robot("1", priority=100)
    if arrived:
        holder.arrive()
    floor.deliver()
    urgent.want(A)
    floor.run(20)
    assert (holder.advice, urgent.verdict) == ("GO", ("WAIT", "besetzt", "9"))


def queue_behind_a_holder(floor, **settings):
    holder = floor.robot("5").want(A).arrive()
    first, second = floor.robot("9"), floor.robot("1", **settings)
    for robot in (first, second):
        floor.run(1)
        robot.want(A)
    floor.run(1)
    return holder, first, second


def test_a_robot_keeps_its_last_stop_only_by_standing_near_it(floor):
    holder, first, second = queue_behind_a_holder(floor)
    holder.want(B)
    floor.run(0.1)
    assert (first.verdict, second.verdict) == (("WAIT", "zu-nah", "5"), ("WAIT", "nachrang", "9"))
    seen = [(peer.serial, peer.cause.value, peer.blocker) for peer in holder.status.peers]
    assert seen == [("1", "nachrang", "9"), ("9", "zu-nah", "5")]
    holder.move(0.91, 0)
    floor.deliver()
    assert (first.advice, second.verdict) == ("GO", ("WAIT", "besetzt", "9"))


@pytest.mark.parametrize(
    ("settings", "overtakes"), [({"epoch_ms": EPOCH_MS - HOUR_MS}, False), ({"priority": 1}, True)]
)
def test_priority_buys_rank_and_a_slow_clock_does_not(floor, settings, overtakes):
    holder, first, second = queue_behind_a_holder(floor, **settings)
    holder.move(1.4, 0)
    holder.want()
    floor.deliver()
    assert (first.advice, second.advice) == (("WAIT", "GO") if overtakes else ("GO", "WAIT"))


def test_a_pose_that_trembles_on_the_edge_of_a_clearance_floods_nobody(floor):
    robot = floor.robot("1")
    floor.run(1)
    sent = len(robot.sent)
    for n in range(100):
        robot.move(0.89 + n % 2 * 0.02, 0)
    floor.run(0.1)
    assert (len(robot.sent) - sent, robot.said["ort"]["x"]) == (2, 0.91)


def test_a_driver_halts_for_one_that_stands_near_its_target_but_not_for_a_passer_by(floor):
    driver, other = floor.robot("1").want(A), floor.robot("2").want(B)
    other.move(0.5, 0)
    floor.run(1)
    assert driver.advice == "GO"
    other.want()
    floor.deliver()
    assert driver.verdict == ("WAIT", "zu-nah", "2")


@pytest.mark.parametrize(
    ("ort", "advice"),
    [
        ({"karte": "eg", "x": 1.5, "y": 0, "yaw": 0}, "WAIT"),
        ({"karte": "eg", "x": 1.6, "y": 0, "yaw": 0}, "GO"),
        ({"karte": "og", "x": 50, "y": 0, "yaw": 0}, "WAIT"),
        (None, "WAIT"),
    ],
)
def test_a_claim_is_abandoned_only_if_its_holder_is_known_to_be_far_off(floor, ort, advice):
    robot = floor.robot("1")
    robot.hear(datagram(mittel=A, phase="besetzt", ort=ort))
    assert robot.want(A).advice == advice


@pytest.mark.parametrize(("karte", "advice"), [(" EG", "WAIT"), ("og", "GO")])
def test_distances_count_only_on_the_same_map(floor, karte, advice):
    robot = floor.robot("1")
    robot.hear(datagram(mittel=None, phase=None, ort={"karte": karte, "x": 0, "y": 0, "yaw": 0}))
    assert robot.want(A).advice == advice


def test_a_holder_that_dies_is_gone_after_30_s_and_its_recording_stays_dead(floor):
    holder, waiter = floor.robot("1").want(A).arrive(), floor.robot("2")
    floor.deliver()
    floor.robots.remove(holder)
    waiter.want(A)
    floor.run(29.9)
    assert waiter.advice == "WAIT"
    floor.run(0.1)
    assert waiter.advice == "GO"
    waiter.hear(holder.sent[-1])
    floor.run(1)
    assert (waiter.advice, waiter.status.peers, waiter.dropped) == ("GO", (), {"replay": 1})


def test_a_holder_whose_mission_dies_lets_go(floor):
    holder = floor.robot("1").want(A).arrive()
    holder.take(holder.component.tick(3.1))
    assert (holder.said["mittel"], holder.said["ort"]) == (None, None)
    assert "silent" in holder.log[-1]


def test_when_the_wait_runs_out_the_claim_is_dropped_until_the_next_errand(floor):
    holder, waiter = floor.robot("1").want(A).arrive(), floor.robot("2", wait_s=5)
    floor.run(1)
    waiter.want(A)
    floor.run(4.8)
    assert waiter.advice == "WAIT"
    floor.run(0.3)
    assert (waiter.verdict, waiter.said["mittel"]) == (("FALL_BACK", "besetzt", "1"), None)
    holder.move(5, 5)
    holder.want()
    floor.run(1)
    assert (waiter.advice, waiter.want(A).advice) == ("FALL_BACK", "GO")


@pytest.mark.parametrize(
    "order", [*itertools.permutations(range(2)), *itertools.permutations(range(3))]
)
def test_in_a_ring_only_the_last_to_claim_gives_way_and_at_once(floor, order):
    stops = [A, B, C][: len(order)]
    robots = [floor.robot(str(n)).want(stop).arrive() for n, stop in enumerate(stops)]
    for n in order:
        floor.run(0.5)
        assert "GIVE_WAY" not in [robot.advice for robot in robots]
        robots[n].want(stops[n - 1])
    floor.deliver()
    last = robots[order[-1]]
    for _ in range(2):
        assert [r.advice for r in robots] == ["GIVE_WAY" if r is last else "WAIT" for r in robots]
        floor.run(3)
    last.move(-5, -5)
    for _ in robots:
        floor.run(0.1)
        next(r for r in robots if r.advice == "GO" and not r.wish.standing).arrive()
    assert [robot.answer.resource for robot in robots] == [stops[-1], *stops[:-1]]


def test_a_ring_whose_claims_were_lost_is_seen_within_3_s(floor):
    robots = [floor.robot(str(n)).want(stop).arrive() for n, stop in enumerate([A, B, C])]
    floor.run(0.1)
    for robot, stop in zip(robots, [B, C, A], strict=True):
        robot.want(stop)
    floor.air.clear()
    floor.run(3)
    assert [robot.advice for robot in robots] == ["WAIT", "WAIT", "GIVE_WAY"]


def test_a_chain_that_is_no_ring_makes_nobody_give_way(floor):
    robots = [floor.robot(str(n)).want(stop).arrive() for n, stop in enumerate([A, B, C])]
    floor.run(1)
    robots[0].want(B)
    floor.run(1)
    robots[1].want(C)
    floor.run(3)
    assert [robot.advice for robot in robots] == ["WAIT", "WAIT", "GO"]


def test_names_match_in_a_map_that_was_copied_and_typed_again(floor):
    spellings = [("eg", "Büro Straße"), (" EG ", "bu\u0308ro STRASSE ")]
    robots = []
    for serial, (map_name, point) in enumerate(spellings):
        layout = FloorLayout(map_name, (FloorPlace(f"punkt:{map_name}/{point}", 0, 0),))
        robots.append(floor.robot(str(serial), layout=layout).want(stop_resource(map_name, point)))
    floor.deliver()
    assert [robot.advice for robot in robots] == ["GO", "WAIT"]


def test_names_are_sent_so_that_a_peer_that_only_lowers_its_letters_knows_them(floor):
    resource = stop_resource("Erdgeschoß", "Großraum ")
    robot = floor.robot("1", layout=FloorLayout("Erdgeschoß", (FloorPlace(resource, 0, 0),)))
    said = robot.want(resource).said
    assert (said["mittel"], said["ort"]["karte"]) == ("punkt:erdgeschoß/großraum", "erdgeschoß")


@pytest.mark.parametrize("together", [True, False])
def test_three_robots_share_two_chargers_and_the_third_takes_the_first_to_come_free(
    floor, together
):
    robots = [floor.robot(str(n), (7 - n, 0)) for n in range(3)]
    for robot in robots:
        robot.want(*reversed(CHARGERS))
        if not together:
            floor.deliver()
    floor.run(1)
    answers = [(robot.advice, robot.answer.resource) for robot in robots]
    assert answers[:2] == [("GO", CHARGERS[0]), ("GO", CHARGERS[1])]
    assert answers[2][0] == "WAIT"
    for robot in robots[:2]:
        robot.arrive()
    floor.run(1)
    leaver = next(robot for robot in robots if robot.answer.resource != answers[2][1])
    freed = leaver.answer.resource
    leaver.want(A).move(*PLACES[A])
    floor.run(0.1)
    assert (robots[2].advice, robots[2].answer.resource) == ("GO", freed)


@pytest.mark.parametrize(("clearance_m", "warns"), [(3.79, False), (3.8, True)])
def test_a_clearance_that_reaches_the_next_stop_is_warned_of(floor, clearance_m, warns):
    robot = floor.robot("1", clearance_m=clearance_m)
    floor.run(0.1)
    assert ["FLOTTE_RAEUM_M below 3.80" in line for line in robot.log] == [True] * warns
    assert list(robot.status.alarms) == robot.log


def test_what_no_heartbeat_can_carry_is_refused_once(floor):
    robot = floor.robot("1").want(A)
    for _ in range(2):
        robot.feed(topics.FLOOR_WISH, FloorWish(2, ("x" * 500,)))
    robot.feed(topics.FLOOR_LAYOUT, FloorLayout("e\0g", LAYOUT.places))
    assert [line.split(":")[0] for line in robot.log] == ["Ignored a wish", "Ignored a layout"]
    robot.change(pose=Pose(float("nan"), 0))
    floor.run(0.1)
    assert (robot.said["mittel"], robot.said["ort"]) == (A, None)
