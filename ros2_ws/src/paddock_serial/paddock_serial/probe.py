"""Holds one velocity for a while, and keeps what the board reports, unfiltered.

The bridge doubts motion that no car on the ground can make, and a car on a stand makes just that.
"""

from dataclasses import dataclass, field
from statistics import median

from paddock_core.geometry import wrap_angle
from paddock_core.settings import Settings
from paddock_core.signals import Velocity
from paddock_ros.channels import Priority, Write
from paddock_ros.component import Component
from paddock_serial import protocol
from paddock_serial.bridge import UART
from paddock_serial.flashed import Flashed
from paddock_serial.protocol import TELEMETRY_PERIOD_S, Event, Fault, Telemetry

FIRST_LINE_WITHIN_S = 2.0
# Four lines take 0.1 s exactly, where one takes 20 or 30 ms.
_SPAN_LINES = 4
_STEADY_LINES = 32


@dataclass(frozen=True, slots=True)
class Trial:
    """It ends after `time_s` of the board's own time, or at either limit."""

    velocity: Velocity
    time_s: float
    most_travel_m: float = float("inf")
    most_turn_rad: float = float("inf")


@dataclass(slots=True)
class Readings:
    lines: list[Telemetry] = field(default_factory=list)
    byte_count: int = 0
    bad_lines: int = 0
    faults: set[Fault] = field(default_factory=set)
    flashed: Flashed | None = None
    latched: bool = False
    switched_off: bool = False
    rebooted: bool = False
    fell_silent: bool = False

    @property
    def travel_m(self) -> float:
        return self.lines[0].pose.distance_to(self.lines[-1].pose) if self.lines else 0.0

    @property
    def turn_rad(self) -> float:
        """Left positive."""
        return wrap_angle(self.lines[-1].pose.yaw - self.lines[0].pose.yaw) if self.lines else 0.0

    @property
    def speed_mps(self) -> float:
        """The mean of the two encoders, towards the end."""
        poses = [line.pose for line in self.lines[-_STEADY_LINES:]]
        spans = zip(poses, poses[_SPAN_LINES:], strict=False)
        steps_m = [before.to_local(after.x, after.y)[0] for before, after in spans]
        return median(steps_m or [0.0]) / (_SPAN_LINES * TELEMETRY_PERIOD_S)


class Probe(Component):
    """It drives only a board that it hears, and never releases a latch."""

    def __init__(self, settings: Settings, trial: Trial) -> None:
        super().__init__("probe", 1 / settings.serial.rate_hz, [UART.send])
        self._settings, self._trial = settings, trial
        self._reader = protocol.LineReader()
        self._heard_s: float | None = None
        self.readings = Readings()
        self.finished = False
        self.listen(UART.received, self._on_bytes)

    def on_tick(self) -> None:
        readings = self.readings
        self._heard_s = self.now_s if self._heard_s is None else self._heard_s
        patience_s = self._settings.serial.link_timeout_s
        if not readings.lines:
            patience_s = max(patience_s, FIRST_LINE_WITHIN_S)
        if not self.finished and self.now_s - self._heard_s > patience_s:
            readings.fell_silent = self.finished = True
        if not readings.latched:
            velocity = self._trial.velocity if readings.lines and not self.finished else Velocity()
            frame = protocol.velocity_frame(velocity, self._settings.vehicle)
            self.emit(UART.send, Write(frame, Priority.PERISHABLE))

    def _on_bytes(self, data: bytes) -> None:
        self.readings.byte_count += len(data)
        for line in self._reader.feed(data):
            if not self.finished:
                self._on_report(protocol.parse_line(line))

    def _on_report(self, report: protocol.Report | None) -> None:
        readings, trial = self.readings, self._trial
        match report:
            case Telemetry():
                readings.lines.append(report)
                self._heard_s = self.now_s
                self.finished = (
                    len(readings.lines) * TELEMETRY_PERIOD_S >= trial.time_s
                    or readings.travel_m >= trial.most_travel_m
                    or abs(readings.turn_rad) >= trial.most_turn_rad
                )
            case Fault():
                readings.faults.add(report)
            case Flashed():
                readings.flashed = report
            case Event.SWITCH:
                readings.latched = readings.switched_off = True
            case Event.ESTOP:
                readings.latched = True
            # Opening the port may cut a line or reset the board, so neither counts at first.
            case Event.BOOT if readings.lines:
                readings.rebooted = self.finished = True
            case None if readings.lines:
                readings.bad_lines += 1
