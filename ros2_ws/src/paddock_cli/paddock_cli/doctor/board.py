"""Judges the link, the battery and the range sensors by what a standing board reports."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import median

from paddock_cli.doctor.finding import Finding, fail, ok, skipped, warn
from paddock_core.settings import Settings
from paddock_core.signals import Velocity
from paddock_serial.flashed import OLD_FIRMWARE
from paddock_serial.probe import Readings, Trial
from paddock_serial.protocol import Fault

# The board repeats a latch every 0.5 s, and a fault every second.
LISTEN = Trial(Velocity(), 1.3)
SENSES = ("battery", "ultrasonic", "side IR")
_LOW_CHARGE, _NO_BATTERY_V = 0.25, 5.0
_BOARD_BAUD = 115200
IN_THE_FIRMWARE = "in your robot.yaml, and flash the board again."
_FLASH = "Flash it as docs/car/board.md says."
_FLASH_AGAIN = "Run `scripts/firmware flash --config FILE`, with the robot.yaml that you launch."
PRESS_RESET = "Press the board's RESET button"


def judge_board(readings: Readings, settings: Settings) -> Iterator[Finding]:
    yield link_fault(readings, settings) or _judge_lines(readings)
    lines = readings.lines
    if not lines:
        yield from skipped(SENSES, "the board is not heard")
        return
    yield _judge_battery(_reading([line.battery_v for line in lines]), settings)
    yield _judge_ultrasonic(readings, settings)
    yield _judge_sides(
        _reading([line.left_m for line in lines]), _reading([line.right_m for line in lines])
    )


def link_fault(readings: Readings, settings: Settings) -> Finding | None:
    port, baud, fault = settings.serial.port, settings.serial.baud, partial(fail, "board")
    if not readings.byte_count:
        advice = f"Join the board's USB port 2 to the Pi, and set serial.port to auto. {_FLASH}"
        return fault(f"the board is silent: {port} is open, but nothing arrives", advice)
    if not readings.lines:
        advice = f"The board may have another firmware. {_FLASH}"
        if baud != _BOARD_BAUD:
            advice = f"Set serial.baud to {_BOARD_BAUD}; it is {baud}."
        return fault(f"{readings.byte_count} bytes arrived on {port}, but no telemetry", advice)
    if complaint := readings.flashed and readings.flashed.complaint(settings):
        return fault(complaint, _FLASH_AGAIN)
    # The ultrasonic sensor has a check of its own.
    if texts := [each.describe() for each in Fault if each in readings.faults - {Fault.ULTRASONIC}]:
        return fault("; ".join(texts), f"{PRESS_RESET}. If the fault stays, see docs/car/board.md.")
    if readings.rebooted or readings.fell_silent:
        text = f"the board {'restarted' if readings.rebooted else 'fell silent'} during the check"
        return fault(text, "Charge the battery. Look for a loose power or USB cable.")
    if readings.switched_off:
        other_level = "high" if settings.board.enable_level == "low" else "low"
        return fault(
            "the enable switch is off",
            "Turn it on, and press the board's RESET button. If it is on already, set "
            f"board.enable_level to {other_level} {IN_THE_FIRMWARE}",
        )
    if readings.latched:
        advice = "When it is safe, press the board's RESET button, or launch and send RESET."
        return fault("the board holds an emergency stop", advice)
    return None


def _judge_lines(readings: Readings) -> Finding:
    if readings.bad_lines:
        return warn(
            "board",
            f"{readings.bad_lines} of {readings.bad_lines + len(readings.lines)} lines are damaged",
            "Try another USB cable, away from the motors. Run `sudo scripts/pi/board`, so that "
            "ModemManager leaves the port alone.",
        )
    if readings.flashed is None:
        return warn("board", OLD_FIRMWARE, _FLASH_AGAIN)
    return ok("board", f"{len(readings.lines)} lines of telemetry, none damaged")


def _judge_battery(voltage_v: float | None, settings: Settings) -> Finding:
    empty_v, full_v = settings.fleet.battery_empty_v, settings.fleet.battery_full_v
    if voltage_v is None:
        advice = f"Switch the board on, or correct board.battery_pin {IN_THE_FIRMWARE}"
        return warn("battery", "the board reports no voltage", advice)
    advice = "Charge it. For another kind of battery, set fleet.battery_empty_v and battery_full_v."
    if voltage_v < _NO_BATTERY_V:
        text = f"only {voltage_v:.1f} V, so the board runs on USB alone"
        return fail("battery", text, "Connect the battery, and switch the board on.")
    if voltage_v <= empty_v:
        text = f"empty: {voltage_v:.1f} V, where {empty_v:g} V is the least"
        return fail("battery", text, advice)
    if voltage_v < empty_v + _LOW_CHARGE * (full_v - empty_v):
        return warn("battery", f"low: {voltage_v:.1f} V, where {full_v:g} V is full", advice)
    return ok("battery", f"{voltage_v:.1f} V")


def _judge_ultrasonic(readings: Readings, settings: Settings) -> Finding:
    if settings.obstacle_stop.scan or settings.obstacle_stop.all_round:
        return skipped(("ultrasonic",), "this vehicle has a scanner")[0]
    # An older board does not mark its measurements, and gives None.
    echoes = [line.front_m for line in readings.lines if line.front_fresh is not False]
    if not echoes or Fault.ULTRASONIC in readings.faults:
        return fail(
            "ultrasonic",
            "the sensor misses its measurements, and the car does not drive without them",
            f"Check its power, its trigger on {settings.board.trigger_pin} and its echo on "
            f"{settings.board.echo_pin}. For other pins, set board.trigger_pin and board.echo_pin "
            f"{IN_THE_FIRMWARE}",
        )
    if (range_m := _reading(echoes)) is None:
        text = "no echo: nothing is ahead, or the sensor is not connected"
        return warn("ultrasonic", text, "Put a box 30 cm ahead of the car, and check again.")
    return ok("ultrasonic", f"{range_m:.2f} m ahead")


def _judge_sides(left_m: float | None, right_m: float | None) -> Finding:
    text = ", ".join(
        f"{'nothing' if range_m is None else f'{range_m:.2f} m'} on the {side}"
        for side, range_m in (("left", left_m), ("right", right_m))
    )
    if left_m is None or right_m is None:
        advice = (
            "Put a box 20 cm from each side, and check again. If it is not seen, check the wires."
        )
        return warn("side IR", text, advice)
    return ok("side IR", text)


def _reading(samples: Sequence[float | None]) -> float | None:
    """What most samples say, so that a spike is no reading."""
    return median(sample or 0.0 for sample in samples) or None
