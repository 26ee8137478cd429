"""The component that drives the calibration figure, and keeps what the sensors report."""

from collections.abc import Iterator
from dataclasses import replace

from paddock_core.errors import InputError
from paddock_core.mission import MissionState, Phase
from paddock_core.settings import Settings
from paddock_core.signals import Health, Odometry, Range, Stops, Velocity
from paddock_core.vision import Detections
from paddock_missions.calibration.figure import Figure
from paddock_missions.calibration.log import DriveLog
from paddock_ros import topics
from paddock_ros.component import Component

RUNNING = MissionState("calibration", Phase.DRIVING)
"""For the host to publish, since perception reads frames only while a mission runs."""

_ODOMETRY_WITHIN_S = 3.0
_GYRO_REST_S = 1.5
_CAMERA_WITHIN_S = 6.0
_CLOSE_ECHOES = 3


class CalibrationDrive(Component):
    """Host it beside a serial bridge that has `record.settings`, until it is `finished`.

    Those state no error of the steering, so that the servo reaches both of its ends.
    """

    def __init__(self, settings: Settings, *, in_arena: bool, needs_block: bool) -> None:
        super().__init__("calibration", 1 / settings.serial.rate_hz, [topics.CMD_VEL])
        self._settings = replace(settings, vehicle=settings.vehicle.with_true_steering())
        self.in_arena, self._needs_block = in_arena, needs_block
        self.figure = Figure(self._settings, in_arena, needs_block)
        self.record = DriveLog(settings=self._settings)
        self._commands = self._script()
        self._command = Velocity()
        self._heard_s: float | None = None
        self._close_echoes = 0
        self.camera_fault = "no frame has arrived"
        self.trouble = ""
        self.finished = False
        self.listen(topics.ODOM, self._on_odometry)
        self.listen(topics.STOPS, self._on_stops)
        self.listen(topics.RANGE_FRONT, self._on_echo)
        self.listen(topics.DETECTIONS, self._on_frame)
        self.listen(topics.CAMERA_HEALTH, self._on_camera)

    def on_tick(self) -> None:
        self._heard_s = self.now_s if self._heard_s is None else self._heard_s
        if self.now_s - self._heard_s > _ODOMETRY_WITHIN_S:
            self._give_up("the board sends no telemetry")
        self._command = Velocity()
        if self.record.odometry and not self.finished:
            try:
                self._command = next(self._commands)
            except StopIteration:
                self.finished = True
            except InputError as error:
                self._give_up(str(error))
            self.record.commands.append((self.now_s, self._command))
        self.emit(topics.CMD_VEL, self._command)

    def _script(self) -> Iterator[Velocity]:
        began_s = self.now_s
        while self.now_s - began_s < (_CAMERA_WITHIN_S if self._is_blind() else _GYRO_REST_S):
            yield Velocity()
        if self._needs_block and self._is_blind():
            raise InputError(
                f"the camera gives no picture ({self.camera_fault}). For a vehicle that has "
                "none, add --no-block"
            )
        yield from self.figure.commands()

    def _is_blind(self) -> bool:
        return self.in_arena and not self.record.frames

    def _give_up(self, trouble: str) -> None:
        if not self.finished:
            self.trouble, self.finished = trouble, True

    def _on_odometry(self, odometry: Odometry) -> None:
        self.record.odometry.append(odometry)
        self.figure.move(odometry)
        self._heard_s = self.now_s

    def _on_frame(self, frame: Detections) -> None:
        self.record.frames.append(frame)
        self.figure.see(frame)

    def _on_camera(self, health: Health) -> None:
        self.camera_fault = health.reason or self.camera_fault

    def _on_stops(self, stops: Stops) -> None:
        if stops.latched:
            self._give_up(f"the car is stopped by {stops.describe()}")

    def _on_echo(self, echo: Range) -> None:
        self.record.echoes.append(echo)
        guard, vehicle = self._settings.obstacle_stop, self._settings.vehicle
        track = self.record.odometry
        speed_mps = max(track[-1].velocity.speed_mps, 0.0) if track else 0.0
        braking_m = speed_mps**2 / (2 * vehicle.brake_mps2) + 2 * guard.delay_s * speed_mps
        close = echo.distance_m is not None and echo.distance_m < guard.gap_m + braking_m
        self._close_echoes = self._close_echoes + 1 if close else 0
        if guard.enabled and self._close_echoes >= _CLOSE_ECHOES:
            self._give_up(f"something is {echo.distance_m:.2f} m ahead")
