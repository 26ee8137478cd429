"""The check of motors, encoders, steering and gyro, on a car whose wheels are in the air.

The board reports only the mean of its encoders, and nothing measures the steering, so a person says
what the wheels did. A speed loop whose encoder counts against its motor, or not at all, drives its
wheel flat out: the wheel that races is the one with the bad encoder.
"""

import math
from collections.abc import Iterator
from typing import Protocol

from paddock_cli.doctor.board import IN_THE_FIRMWARE, PRESS_RESET, link_fault
from paddock_cli.doctor.finding import Finding, Verdict, fail, ok, skipped
from paddock_core.settings import Settings
from paddock_core.signals import Velocity
from paddock_serial.probe import Readings, Trial

PARTS = ("motors", "encoders", "steering", "gyro")
AGAIN = "again"
_SIDES = ("left", "right")
_SPIN_SHARE, _CRAWL_SHARE = 0.2, 0.08  # of the top speed
_SPIN_S, _GYRO_S = 2.5, 10.0
_SPEED_TOLERANCE = 0.25
_TURN_RAD, _DRIFT_RAD = math.radians(30), math.radians(5)


class Bench(Protocol):
    """The car and the person beside it. Between trials the motors stand."""

    def run(self, trial: Trial) -> Readings: ...

    def ask(self, question: str, answers: tuple[str, ...]) -> str:
        """One of the answers. With none, it waits until the person is ready."""
        ...


class _CutShortError(Exception):
    """Its argument is the finding of the link's fault."""


def check_wheels_up(bench: Bench, settings: Settings) -> Iterator[Finding]:
    """Nothing moves until the person says that the wheels are free, nor after a fault."""
    question = "Is the car on a stand, with every wheel free to turn? The wheels will spin."
    if bench.ask(question, ("yes", "no")) != "yes":
        advice = "Put it on a stand, and check again."
        yield fail("motors", "not checked, as the car is not on a stand", advice)
        yield from skipped(PARTS[1:], "the car is not on a stand")
        return
    left = list(PARTS)
    try:
        for finding in _Procedure(bench, settings).findings():
            left = [part for part in left if part != finding.check]
            yield finding
    except _CutShortError as cut:
        yield cut.args[0]
    yield from skipped(tuple(left), "the fault above comes first")


class _Procedure:
    def __init__(self, bench: Bench, settings: Settings) -> None:
        self._bench, self._settings, self._vehicle = bench, settings, settings.vehicle
        self._speed_mps = _SPIN_SHARE * settings.vehicle.top_speed_mps

    def findings(self) -> Iterator[Finding]:
        # The limit ends a race early, in case the car is on the ground after all.
        spin = Trial(Velocity(self._speed_mps), _SPIN_S, self._speed_mps * _SPIN_S)
        ways = {}
        for side in _SIDES:
            question = f"Which way did the top of the {side} rear wheel move?"
            self._bench.ask(f"Watch the {side} rear wheel.", ())
            readings, ways[side] = self._watch(spin, question, ("forward", "backward", "still"))
        drive = [*_judge_motors(ways), *self._check_encoders(ways, spin, readings)]
        yield from drive
        if all(finding.verdict is Verdict.OK for finding in drive):
            yield self._check_steering()
            yield self._check_gyro(readings.turn_rad)

    def _check_encoders(
        self, ways: dict[str, str], spin: Trial, readings: Readings
    ) -> list[Finding]:
        share, racing = readings.speed_mps / self._speed_mps, "neither"
        turning = [side for side in _SIDES if ways[side] != "still"]
        if turning and abs(share - len(turning) / 2) > _SPEED_TOLERANCE:
            question = "Which rear wheel went faster and faster?"
            answers = (*_SIDES, "both", "neither")
            if (racing := self._bench.ask(question, (*answers, AGAIN))) == AGAIN:
                readings, racing = self._watch(spin, question, answers)
        return _judge_encoders(ways, racing, readings.speed_mps, self._speed_mps)

    def _check_steering(self) -> Finding:
        question = "To which of the car's own sides do the front wheels point?"
        self._bench.ask("Watch the front wheels. They steer now, and again after your answer.", ())
        time_s = 2 * self._vehicle.steer_time_s + 0.7
        seen = [
            self._watch(Trial(self._at_lock(side), time_s), question, (*_SIDES, "straight"))[1]
            for side in _SIDES
        ]
        return _judge_steering(*seen)

    def _check_gyro(self, drift_rad: float) -> Finding:
        # The board holds its heading while it brakes, so the wheels have to creep.
        self._bench.ask(
            "Hold the car level, with your fingers clear of the wheels. When they start to creep, "
            "turn its nose to its left, until they stop.",
            (),
        )
        trial = Trial(self._at_lock("left"), _GYRO_S, most_turn_rad=_TURN_RAD)
        return _judge_gyro(self._run(trial).turn_rad, drift_rad)

    def _at_lock(self, side: str) -> Velocity:
        speed_mps = _CRAWL_SHARE * self._vehicle.top_speed_mps
        sign = 1 if side == "left" else -1
        return Velocity(speed_mps, sign * speed_mps * self._vehicle.max_curvature)

    def _watch(self, trial: Trial, question: str, answers: tuple[str, ...]) -> tuple[Readings, str]:
        while True:
            readings = self._run(trial)
            if (answer := self._bench.ask(question, (*answers, AGAIN))) != AGAIN:
                return readings, answer

    def _run(self, trial: Trial) -> Readings:
        readings = self._bench.run(trial)
        if fault := link_fault(readings, self._settings):
            raise _CutShortError(fault)
        return readings


def _judge_motors(ways: dict[str, str]) -> list[Finding]:
    faults = []
    for side, way in ways.items():
        if way == "backward":
            advice = f"Change the sign of board.{side}_motor_sign {IN_THE_FIRMWARE}"
            faults.append(fail("motors", f"the {side} motor turns backward", advice))
        elif way == "still":
            advice = (
                f"Check the battery, and that its cable is in the socket of board.{side}_motor."
            )
            faults.append(fail("motors", f"the {side} motor does not turn", advice))
    return faults or [ok("motors", "both turn forward")]


def _judge_encoders(
    ways: dict[str, str], racing: str, measured_mps: float, target_mps: float
) -> list[Finding]:
    turning = [side for side in _SIDES if ways[side] != "still"]
    raced = [side for side in turning if racing in (side, "both")]
    # Each wheel that holds its speed gives half the target; the rest is from those that raced.
    rest = measured_mps / target_mps - (len(turning) - len(raced)) / 2
    counts = f"{measured_mps:.2f} m/s for a target of {target_mps:.2f} m/s"
    if rest > _SPEED_TOLERANCE or (rest < -_SPEED_TOLERANCE and not raced):
        advice = "Make sure that the wheels are free and the battery is charged, and check again."
        return [fail("encoders", f"they count {counts}, which does not fit the answers", advice)]
    faults = []
    for side in turning:
        if side in raced and rest > -_SPEED_TOLERANCE:
            advice = "Check its cable and its power."
            faults.append(fail("encoders", f"the {side} encoder does not count", advice))
        elif (side in raced) == (ways[side] == "forward"):
            advice = f"Change the sign of board.{side}_encoder_sign {IN_THE_FIRMWARE}"
            faults.append(fail("encoders", f"the {side} encoder counts backward", advice))
    if faults or len(turning) < len(_SIDES):
        return faults
    return [ok("encoders", "both count the way that their wheels turn" if raced else counts)]


def _judge_steering(at_left: str, at_right: str) -> Finding:
    if (at_left, at_right) == _SIDES:
        return ok("steering", "left is left, and right is right")
    if (at_right, at_left) == _SIDES:
        advice = f"Exchange the values of board.servo_left and board.servo_right {IN_THE_FIRMWARE}"
        return fail("steering", "the steering is reversed", advice)
    return fail(
        "steering",
        f"the front wheels point {at_left} for left, and {at_right} for right",
        "Check that the servo's cable is on board.servo_pin, and that its arm can move.",
    )


def _judge_gyro(turn_rad: float, drift_rad: float) -> Finding:
    if abs(drift_rad) > _DRIFT_RAD:
        return fail(
            "gyro",
            f"the heading moved by {abs(math.degrees(drift_rad)):.0f}° while the car stood",
            f"{PRESS_RESET}, and keep the car still for the first second.",
        )
    if turn_rad >= _TURN_RAD:
        return ok("gyro", "a turn to the left counts as left")
    if turn_rad <= -_TURN_RAD:
        advice = f"Change the sign of board.gyro_sign {IN_THE_FIRMWARE}"
        return fail("gyro", "the gyro is reversed: a turn to the left counts as right", advice)
    return fail(
        "gyro",
        f"the gyro saw no turn: {abs(math.degrees(turn_rad)):.0f}° in {_GYRO_S:g} s",
        "Check again, and turn the car further. If it still sees none, the gyro is faulty.",
    )
