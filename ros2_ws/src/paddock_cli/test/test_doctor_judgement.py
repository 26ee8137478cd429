"""What the doctor makes of the real firmware, on a virtual clock."""

import re
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from stand import Stand, Wiring, hear

from paddock_cli.doctor.board import LISTEN, judge_board
from paddock_cli.doctor.finding import Verdict
from paddock_cli.doctor.machine import judge_domain, judge_space
from paddock_cli.doctor.wheels_up import PARTS, check_wheels_up
from paddock_core.blocks import Block
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import DECLARATIONS, changed
from paddock_core.settings.split import SplitSettings
from paddock_serial.protocol import STOP_FRAME, Fault
from paddock_sim.vehicle.faults import FaultyWorld

BOXES = [
    Block(bounds, 0.15)
    for bounds in ((0.48, -0.1, 0.6, 0.1), (0, 0.3, 0.2, 0.4), (0, -0.5, 0.2, -0.4))
]
SIDES = ("left", "right")


class Person:
    """Answers truly, from what the wheels last did, unless `says` has an answer."""

    def __init__(self, stand, says=None):
        self.stand, self.says, self.trials = stand, says or {}, 0

    def run(self, trial):
        self.trials += 1
        return hear(self.stand, trial)

    def ask(self, question, answers):
        stand = self.stand
        assert stand.braking
        for words, replies in self.says.items():
            if words in question and replies:
                return replies.pop(0)
        if "turn its nose to its left" in question:
            stand.hand_deg_s = 90
        if "forward" in answers:
            return by_sign(stand.driven_mps["right" in question], "forward", "still", "backward")
        if "straight" in answers:
            return by_sign(stand.steering, "left", "straight", "right")
        if "neither" in answers:
            left, right = (abs(speed_mps) > 0.4 for speed_mps in stand.driven_mps)
            return ("neither", "left", "right", "both")[left + 2 * right]
        return "yes" if answers else ""

    def findings(self):
        return list(check_wheels_up(self, Settings()))


def by_sign(value, positive, zero, negative):
    return positive if value > 0 else negative if value < 0 else zero


def faults(findings):
    failed = [finding for finding in findings if finding.verdict is Verdict.FAIL]
    assert all(finding.advice for finding in failed)
    return [finding.text for finding in failed]


def about(check, world, **changes):
    settings = changed(Settings(), changes)
    findings = judge_board(hear(world, LISTEN, settings), settings)
    (finding,) = (finding for finding in findings if finding.check == check)
    return finding.verdict, finding.text


def test_a_rightly_wired_car_passes_all_four_parts():
    findings = Person(Stand()).findings()
    assert [(f.check, f.verdict) for f in findings] == [(part, Verdict.OK) for part in PARTS]


@pytest.mark.parametrize("signs", [*product((1, -1), repeat=4)][1:], ids=str)
def test_each_reversed_motor_and_encoder_is_named_and_nothing_more_moves(signs):
    motors, encoders = signs[:2], signs[2:]
    person = Person(Stand(Wiring(motors, encoders)))
    assert faults(person.findings()) == [
        f"the {side} {what} backward"
        for what, pair in (("motor turns", motors), ("encoder counts", encoders))
        for side, sign in zip(SIDES, pair, strict=True)
        if sign < 0
    ]
    assert person.trials == 2


@pytest.mark.parametrize(
    ("wiring", "named"),
    [
        (Wiring(motors=(0, 1)), ["the left motor does not turn"]),
        (Wiring(motors=(0, 0)), [f"the {side} motor does not turn" for side in SIDES]),
        (Wiring(encoders=(1, 0)), ["the right encoder does not count"]),
        (Wiring(encoders=(0, 0)), [f"the {side} encoder does not count" for side in SIDES]),
        (
            Wiring(motors=(1, 0), encoders=(-1, 1)),
            ["the right motor does not turn", "the left encoder counts backward"],
        ),
        (Wiring(servo=-1), ["the steering is reversed"]),
        (Wiring(servo=0), ["the front wheels point straight for left, and straight for right"]),
        (Wiring(gyro=-1), ["the gyro is reversed: a turn to the left counts as right"]),
        (Wiring(gyro=0), ["the gyro saw no turn: 0° in 10 s"]),
    ],
)
def test_a_dead_or_reversed_part_is_named(wiring, named):
    findings = Person(Stand(wiring)).findings()
    assert faults(findings) == named
    assert {finding.check for finding in findings} == set(PARTS)


def test_a_drifting_gyro_does_not_pass_for_a_turn():
    stand = Stand()
    stand.hand_deg_s = 4
    assert "while the car stood" in faults(Person(stand).findings())[0]


@pytest.mark.parametrize(
    ("wiring", "says"),
    [
        (Wiring(encoders=(-1, 1)), {"faster": ["neither"]}),
        (Wiring(), {"Which way": ["still", "forward"], "faster": ["neither"]}),
    ],
)
def test_answers_that_the_encoders_contradict_do_not_pass(wiring, says):
    assert "does not fit the answers" in faults(Person(Stand(wiring), says).findings())[-1]


def test_nothing_moves_unless_the_car_is_on_a_stand():
    person = Person(Stand(), {"on a stand": ["no"]})
    assert (len(faults(person.findings())), person.trials) == (1, 0)


@pytest.mark.parametrize(
    ("wiring", "question"), [(Wiring(), "front wheels point"), (Wiring(encoders=(0, 1)), "faster")]
)
def test_a_trial_is_repeated_on_request(wiring, question):
    once, twice = Person(Stand(wiring)), Person(Stand(wiring), {question: ["again"]})
    assert faults(once.findings()) == faults(twice.findings())
    assert twice.trials == once.trials + 1


@pytest.mark.parametrize(
    ("fault", "named"), [("reboot_at_s", "restarted"), ("cut_uart_at_s", "fell silent")]
)
def test_a_board_that_fails_under_load_ends_the_check(fault, named):
    person = Person(FaultyWorld(changed(Settings(), {f"faults.{fault}": 0.5}), [], Pose()))
    assert faults(person.findings()) == [f"the board {named} during the check"]
    assert person.trials == 1


def test_a_latched_board_is_named_and_stays_latched():
    stand = Stand()
    stand.write(STOP_FRAME)
    for _ in range(2):
        assert about("board", stand) == (Verdict.FAIL, "the board holds an emergency stop")
    assert faults(Person(stand).findings()) == ["the board holds an emergency stop"]
    assert stand.rolled_m == [0, 0]


class Complaining(Stand):
    """Sends a fault once a second, as the board layer does."""

    def __init__(self, fault):
        super().__init__(blocks=BOXES)
        self.fault = fault

    def step(self):
        sent = super().step()
        return sent + (self.fault.value + b"\r\n") * (round(self.time_s * 100) % 100 == 0)


@pytest.mark.parametrize("fault", Fault)
def test_a_fault_that_the_board_reports_fails_one_check(fault):
    findings = list(judge_board(hear(Complaining(fault), LISTEN), Settings()))
    (text,) = faults(findings)
    assert ("measurements" if fault is Fault.ULTRASONIC else fault.describe()) in text
    assert Verdict.WARN not in {finding.verdict for finding in findings}


def test_the_advice_names_settings_that_exist():
    wirings = Wiring((-1, -1), (-1, -1)), Wiring(servo=-1, gyro=-1)
    advice = " ".join(f.advice for wiring in wirings for f in Person(Stand(wiring)).findings())
    names = set(re.findall(r"board\.\w+", advice))
    assert len(names) == 7
    assert names <= DECLARATIONS.keys()


def test_listening_moves_nothing_and_latches_no_fleet_vehicle():
    stand = Stand()
    assert about("board", stand, **{"fleet.broker": "mqtt://127.0.0.1"})[0] is Verdict.OK
    assert (about("board", stand)[0], stand.rolled_m) == (Verdict.OK, [0, 0])


@pytest.mark.parametrize(
    ("share", "verdict", "words"),
    [(0.005, Verdict.WARN, "lines are damaged"), (0.5, Verdict.FAIL, "but no telemetry")],
)
def test_noise_on_the_wire_is_told_from_silence(share, verdict, words):
    found, text = about(
        "board", FaultyWorld(changed(Settings(), {"faults.garbled_bytes": share}), [])
    )
    assert (found, words in text) == (verdict, True)


@pytest.mark.parametrize(
    ("voltage_v", "verdict", "words"),
    [
        (12.0, Verdict.OK, "12.0 V"),
        (10.8, Verdict.WARN, "low"),
        (10.0, Verdict.FAIL, "empty"),
        (0.0, Verdict.WARN, "no voltage"),
    ],
)
def test_battery_is_judged_by_its_settings(voltage_v, verdict, words):
    stand = Stand()
    stand.set_battery(voltage_v)
    found, text = about("battery", stand)
    assert (found, words in text) == (verdict, True)


def test_range_sensors_pass_only_when_they_see_something():
    assert about("ultrasonic", Stand(blocks=BOXES))[1].startswith("0.3")
    assert about("side IR", Stand(blocks=BOXES))[0] is Verdict.OK
    assert about("ultrasonic", Stand())[0] is Verdict.WARN
    verdict, text = about("side IR", Stand(blocks=BOXES[:2]))
    assert (verdict, text.endswith("m on the left, nothing on the right")) == (Verdict.WARN, True)
    assert about("ultrasonic", Stand(), **{"obstacle_stop.scan": True})[0] is Verdict.SKIP


def test_an_ultrasonic_sensor_that_never_measures_fails():
    readings = hear(Stand(), LISTEN)
    readings.lines = [replace(line, front_fresh=False) for line in readings.lines]
    assert "misses its measurements" in faults(judge_board(readings, Settings()))[0]


@pytest.mark.parametrize(
    ("domain", "laptop", "verdict"),
    [
        ("", "", Verdict.OK),
        ("17", "10.42.0.23", Verdict.OK),
        ("17", "10.42.0.323", Verdict.FAIL),
        ("150", "", Verdict.WARN),
        ("233", "", Verdict.FAIL),
        ("team7", "", Verdict.FAIL),
    ],
)
def test_the_domain_and_the_laptops_address_must_be_valid(domain, laptop, verdict):
    assert judge_domain({"ROS_DOMAIN_ID": domain}, SplitSettings(laptop=laptop)).verdict is verdict


def test_a_disk_that_fills_warns_before_it_fails():
    verdicts = [
        judge_space(Path("runs"), megabytes * 10**6).verdict for megabytes in (5000, 500, 5)
    ]
    assert verdicts == [Verdict.OK, Verdict.WARN, Verdict.FAIL]
