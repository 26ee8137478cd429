"""The component that speaks to the motor board."""

import math
from collections import Counter
from collections.abc import Iterable

from paddock_core.settings import Settings
from paddock_core.signals import (
    Battery,
    Edge,
    Health,
    Level,
    Odometry,
    Range,
    SerialLink,
    StampedPose,
    Stop,
    Stops,
    Velocity,
)
from paddock_core.site.route import BOOTED
from paddock_core.vehicle_model import mounts, urdf
from paddock_ros import topics
from paddock_ros.channels import Channel, Port, Priority, Write
from paddock_ros.component import Component
from paddock_serial import protocol
from paddock_serial.corrections import CommandCorrection, OdometryCorrection
from paddock_serial.flashed import OLD_FIRMWARE, Flashed
from paddock_serial.frames import map_frame
from paddock_serial.latch import BOARD_STOP, SWITCH_STOP, StopLatch
from paddock_serial.odometer import Odometer, Outcome
from paddock_serial.protocol import EdgeReport, Event, Fault, Telemetry

UART = Port("uart")
KEEP_STOPS = Channel[Stops]("serial:keep_stops")
"""The local stops, whenever they change, for the next start."""

_HEARTBEAT_HZ = 10
# Messages are dear on a Pi, so what only people watch goes out once in so many lines.
_TF_LINES, _SIDE_LINES, _BATTERY_LINES = 4, 8, 40
# An older board does not mark new echoes, and one echo heard twice would confirm a spike.
_UNMARKED_ECHO_S = 0.09
_LEAST_STAMP_STEP_S = 0.001
# A port that appears with the launch, as a simulator's does, is not worth a warning.
_PORT_GRACE_S = 2.0
# The board repeats a fault once a second, so after this it is a new one.
_FAULT_OVER_S = 5.0
_LATCHING = (Fault.GYRO, Fault.ENCODERS, Fault.HANG)
# A board says twice a second what it was flashed with.
_FLASHED_WITHIN_LINES = 200
_OUTPUTS = (
    *(UART.send, topics.ODOM, topics.ROBOT_POSE, topics.TF, topics.EDGES, topics.BATTERY),
    *(topics.RANGE_FRONT, topics.RANGE_LEFT, topics.RANGE_RIGHT, topics.STOPS, topics.SERIAL_LINK),
    *(topics.DESCRIPTION, topics.TF_STATIC, KEEP_STOPS),
)


class SerialBridge(Component):
    """`held` are the stops that were latched when it last ended."""

    def __init__(self, settings: Settings, held: Iterable[Stop] = ()) -> None:
        super().__init__("serial_bridge", 1 / settings.serial.rate_hz, _OUTPUTS)
        self._settings, self._vehicle, self._serial = settings, settings.vehicle, settings.serial
        self._reader = protocol.LineReader()
        self._odometer = Odometer(settings.vehicle)
        self._to_board = CommandCorrection(settings)
        self._from_board = OdometryCorrection(self._vehicle.gyro_scale, self._vehicle.wheel_scale)
        self._latch = StopLatch()
        for stop in held:
            self._latch.add(stop)
        if settings.fleet.broker:
            # From the first frame: the fleet bridge may start later, or not at all.
            self._latch.add(BOOTED)
        self._map = map_frame(self, settings)
        self._port = Health(True)
        self._flashed: Flashed | None = None
        self.mismatch: Health | None = None
        self._explain_at_s = math.inf
        self._link: Health | None = None
        self._command = Velocity()
        self._echo = Range(-math.inf, None)
        self._commanded_s = self._sent_s = self._heard_s = self._stamp_s = -math.inf
        self._events = Counter[Event]()
        self._faulted_s = dict.fromkeys(Fault, -math.inf)
        self._ticks = self._lines = self._bad_lines = 0
        self._ticks_a_beat = max(round(settings.serial.rate_hz / _HEARTBEAT_HZ), 1)
        self._refusing = self._complained = False
        self.listen(UART.state, self._on_port)
        self.listen(UART.received, self._on_bytes)
        self.listen(topics.CMD_VEL, self._on_command)
        self.listen(topics.ESTOP, self._on_stop)
        self.listen(topics.RESET, lambda _: self._clear_stops(local=True))
        self.listen(topics.RESUME, lambda _: self._clear_stops(local=False))

    def on_tick(self) -> None:
        if not self._ticks:
            self.emit(topics.DESCRIPTION, urdf(self._settings))
            self.emit(topics.TF_STATIC, mounts(self._settings))
            self.emit(topics.STOPS, self._latch.stops)
            if held := self._latch.local_stops.describe():
                self.log(Level.WARN, f"Stopped until RESET by {held}")
        self._report_link(always=self._ticks % self._ticks_a_beat == 0)
        self._ticks += 1
        if self.now_s >= self._explain_at_s:
            self._explain_at_s = math.inf
            text = f"Cannot open {self._port.reason}. Waiting for it; `paddock doctor` tells more"
            self._complain(Level.WARN, text)
        if self._latch.stopped:
            self._send_stop()
        elif self.now_s - self._sent_s > 0.9 * self.period_s:
            self._send_velocity()

    def _on_command(self, command: Velocity) -> None:
        finite = math.isfinite(command.speed_mps) and math.isfinite(command.yaw_rate_rps)
        if not finite and not self._refusing:
            self.log(Level.ERROR, f"/cmd_vel is not finite, so the car gets zero: {command}")
        self._refusing = not finite
        if not self._latch.stopped:
            self._command = self._to_board.apply(command, self.now_s) if finite else Velocity()
            self._commanded_s = self.now_s
            self._send_velocity()

    def _send_velocity(self) -> None:
        fresh = self.now_s - self._commanded_s < self._serial.command_timeout_s
        velocity = self._command if fresh and self._health().ok else Velocity()
        frame = protocol.velocity_frame(velocity, self._vehicle)
        self.emit(UART.send, Write(frame, Priority.PERISHABLE))
        self._sent_s = self.now_s

    def _send_stop(self) -> None:
        self.emit(UART.send, Write(protocol.STOP_FRAME, Priority.URGENT))

    def _on_stop(self, stop: Stop) -> None:
        self._send_stop()
        self._command = Velocity()
        if self._latch.add(stop):
            # First, so that a stop which a screen has confirmed is on the disk.
            if stop.local:
                self.emit(KEEP_STOPS, self._latch.local_stops)
            self.emit(topics.STOPS, self._latch.stops)
            self.log(Level.WARN, f"Emergency stop by {stop.source}: {stop.reason}")

    def _clear_stops(self, local: bool) -> None:
        if self._latch.clear(local):
            if local:
                self.emit(KEEP_STOPS, Stops())
            if not self._latch.stopped:
                self.emit(UART.send, Write(protocol.RELEASE_FRAME))
            self.emit(topics.STOPS, self._latch.stops)
        if self._latch.stopped:
            self.log(Level.WARN, f"Still stopped by {self._latch.stops.describe()}")

    def _on_port(self, state: Health) -> None:
        self._port = state
        self._explain_at_s = math.inf if state.ok else self.now_s + _PORT_GRACE_S
        self._reader = protocol.LineReader()
        self._flashed = self.mismatch = None
        # What was commanded before the port went, or while it was away, is not driven later.
        self._command = Velocity()
        if state.ok and self._latch.stopped:
            self._send_stop()
        self._report_link()

    def _on_bytes(self, data: bytes) -> None:
        reports = [protocol.parse_line(line) for line in self._reader.feed(data)]
        # Lines that arrive together were sent one period apart, and the last of them just now.
        later = sum(isinstance(report, Telemetry) for report in reports)
        for report in reports:
            later -= isinstance(report, Telemetry)
            sent_s = self.now_s - self._serial.delay_s - later * protocol.TELEMETRY_PERIOD_S
            stamp_s = max(sent_s, self._stamp_s + _LEAST_STAMP_STEP_S)
            match report:
                case Telemetry():
                    self._on_telemetry(report, stamp_s)
                case EdgeReport():
                    self._on_edge(report, stamp_s)
                case Flashed():
                    self._on_flashed(report)
                case Event():
                    self._on_event(report, stamp_s)
                case Fault():
                    self._on_fault(report)
                case None:
                    self._odometer.lose_line()
                    self._bad_lines += 1
        self._report_link()

    def _on_event(self, event: Event, stamp_s: float) -> None:
        if event is Event.BOOT:
            if self._odometer.latest:
                self._note_reboot()
            self._odometer.boot(stamp_s)
        elif event is Event.WATCHDOG:
            self._events[event] += 1
            self.log(Level.WARN, "The board's watchdog stopped the car")
        elif event is Event.SWITCH:
            self._on_stop(SWITCH_STOP)
        elif self._latch.retry_release():
            self.emit(UART.send, Write(protocol.RELEASE_FRAME))
        elif not self._latch.stopped:
            self._on_stop(BOARD_STOP)

    def _on_flashed(self, flashed: Flashed) -> None:
        if flashed == self._flashed:
            return
        self._flashed, self.mismatch = flashed, None
        if complaint := flashed.complaint(self._settings):
            self.mismatch = Health(False, f"{complaint}; flash it with this robot.yaml")
            self._complain(Level.ERROR, f"The car will not drive: {self.mismatch.reason}")

    def _on_fault(self, fault: Fault) -> None:
        if self.now_s - self._faulted_s[fault] > _FAULT_OVER_S:
            self.log(Level.ERROR, f"The board reports a fault: {fault.describe()}")
            # Behind a remote stop the board's own latch is not heard, and `resume` would lift both.
            if fault in _LATCHING and self._latch.stopped and not self._latch.local_stops.latched:
                self._on_stop(BOARD_STOP)
        self._faulted_s[fault] = self.now_s

    def _note_reboot(self) -> None:
        if self._latch.stopped:
            self._send_stop()
        self._events[Event.BOOT] += 1
        self.log(Level.WARN, "The board rebooted")
        self._report_link(always=True)

    def _on_edge(self, edge: EdgeReport, stamp_s: float) -> None:
        point = self._odometer.locate(edge.point, stamp_s)
        if point is None:
            self._bad_lines += 1
        elif map_to_odom := self._map.map_to_odom:
            x, y = map_to_odom.to_parent(*self._from_board.locate(point))
            self.emit(topics.EDGES, Edge(stamp_s, edge.side, x, y, edge.met_face))

    def _on_telemetry(self, line: Telemetry, stamp_s: float) -> None:
        self._stamp_s = stamp_s
        outcome = self._odometer.add(StampedPose(stamp_s, line.pose))
        self._bad_lines += outcome is Outcome.DOUBTED
        if outcome in (Outcome.WAITING, Outcome.DOUBTED) or self._odometer.latest is None:
            return
        self._heard_s = self.now_s
        self._latch.count_telemetry()
        if outcome is Outcome.REBOOTED:
            self._note_reboot()
        elif outcome is Outcome.REBASED:
            self.log(Level.WARN, "The board's pose jumped; odometry goes on from where it was")
        self._publish(self._from_board.apply(self._odometer.latest), line)

    def _publish(self, odometry: Odometry, line: Telemetry) -> None:
        stamp_s = odometry.stamp_s
        self.emit(topics.ODOM, odometry)
        self._map.hear_odometry(odometry)
        fresh = line.front_fresh
        if fresh is None:
            changed = line.front_m != self._echo.distance_m
            fresh = changed or stamp_s - self._echo.stamp_s > _UNMARKED_ECHO_S
        if fresh:
            self._echo = Range(stamp_s, line.front_m)
            self.emit(topics.RANGE_FRONT, self._echo)
        if self._lines % _TF_LINES == 0:
            self.emit(topics.TF, self._map.transforms(odometry))
        if self._lines % _SIDE_LINES == 0:
            self.emit(topics.RANGE_LEFT, Range(stamp_s, line.left_m))
            self.emit(topics.RANGE_RIGHT, Range(stamp_s, line.right_m))
        if self._lines % _BATTERY_LINES == 0:
            self.emit(topics.BATTERY, Battery(stamp_s, line.battery_v))
        self._lines += 1
        if self._lines == _FLASHED_WITHIN_LINES and self._flashed is None:
            self.log(Level.WARN, f"{OLD_FIRMWARE.capitalize()}; flash it again")

    def _health(self) -> Health:
        if not self._port.ok:
            return self._port
        if self._odometer.latest is None:
            return Health(False, "no telemetry from the board yet")
        if self.now_s - self._heard_s > self._serial.link_timeout_s:
            return Health(False, f"no telemetry for over {self._serial.link_timeout_s:g} s")
        return self.mismatch or self._port

    def _report_link(self, always: bool = False) -> None:
        link = self._health()
        if link is self._link and not always:
            return
        went_down = self._link and self._link.ok and not link.ok and link is not self.mismatch
        if went_down and self._odometer.latest:
            self._complain(Level.ERROR, f"The link to the board is down: {link.reason}")
        elif link.ok and self._complained:
            self._complained = False
            self.log(Level.INFO, "The link to the board is up")
        if always or link != self._link:
            counts = self._events[Event.BOOT], self._events[Event.WATCHDOG], self._bad_lines
            self.emit(topics.SERIAL_LINK, SerialLink(link.ok, link.reason, *counts))
        self._link = link

    def _complain(self, level: Level, text: str) -> None:
        self._complained = True
        self.log(level, text)
