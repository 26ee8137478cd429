"""The `fast` backend: the production components in one process, on a virtual clock."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from paddock_control.controller import Controller
from paddock_core.arena.mission import RunResult
from paddock_core.arena.task2 import Measured, Task2State
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.signals import Health, StampedPose
from paddock_missions import photo_files, photos
from paddock_missions.task1.mission import Task1
from paddock_missions.task2.mission import Task2
from paddock_perception.camera.component import CAPTURED, Camera
from paddock_perception.detector.loading import load_reader
from paddock_perception.observer import Observer
from paddock_planning.service import PlannerService
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Channel
from paddock_ros.component import Component
from paddock_ros.journal import journalled
from paddock_serial.bridge import UART, SerialBridge
from paddock_sim.evidence import Evidence
from paddock_sim.recording import record_bus
from paddock_sim.stage import SprintStage, Stage
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.truth import TRUTH, TRUTH_EVERY_STEPS, TruthLog
from paddock_sim.vehicle import uart
from paddock_sim.vehicle.camera import Eye
from paddock_sim.vehicle.faults import FaultyWorld, tablet_is_away
from paddock_sim.vehicle.geometric import GeometricDetector
from paddock_tablet.bridge import TABLET, TabletBridge

COAST_S = 1.0
"""How long a backend goes on after DONE, so that the car's stop is on record."""


class _Onlooker:
    """Keeps the first run's evidence in memory, where no full disk can spoil it."""

    def __init__(self, bus: Bus, world: FaultyWorld) -> None:
        self._world = world
        self._track: list[Pose] = []
        self._touched_at: list[int] = []
        self._results: list[RunResult] = []
        self._folders: list[str] = []
        self._photographed: set[int] = set()
        self._measured = Measured()
        bus.subscribe(TRUTH, self._on_truth)
        bus.subscribe(topics.RESULT, self._results.append)
        bus.subscribe(topics.RUN_FOLDER, self._folders.append)
        bus.subscribe(topics.TASK2_STATE, self._on_sprint)
        bus.subscribe(photos.SAVE, lambda shot: self._photographed.add(shot.obstacle))

    def _on_truth(self, truth: StampedPose) -> None:
        self._touched_at += [len(self._track)] * (self._world.contacts - len(self._touched_at))
        self._track.append(truth.pose)

    def _on_sprint(self, state: Task2State) -> None:
        self._measured = state.measured

    @property
    def evidence(self) -> Evidence:
        return Evidence(
            result=next(iter(self._results), None),
            track=self._track,
            touched_at=self._touched_at,
            photographed=frozenset(self._photographed),
            measured=self._measured,
            run_dir=next(iter(self._folders), "") or None,
        )


class Car:
    """The whole stack on a bus, with its firmware and camera in the simulated world."""

    def __init__(
        self, settings: Settings, stage: Stage | SprintStage, mission: Component | None = None
    ) -> None:
        sim = settings.sim
        self.world = FaultyWorld(settings, stage.blocks, stage.start)
        self._eye = Eye(settings, stage.blocks)
        stand_in = GeometricDetector(settings, stage.blocks)
        detect = stand_in.detect if sim.geometric else load_reader(settings.perception)
        self.serial_bridge, self.camera = SerialBridge(settings), Camera(settings)
        self.controller = Controller(settings)
        components: list[Component] = [self.serial_bridge, self.camera, self.controller]
        if isinstance(stage, Stage):
            self.planner = PlannerService(settings)
            components.append(self.planner)
        mission = mission or (Task1 if isinstance(stage, Stage) else Task2)(settings)
        self.mission = mission
        components += [Observer(settings, detect), mission, TabletBridge(settings)]
        delays_s: dict[Channel[Any], float] = {
            topics.IMAGE: sim.frame_delay_s,
            topics.PLAN_TOUR.reply: sim.tour_delay_s,
            topics.PLAN_LEG.reply: sim.leg_delay_s,
        }
        self.bus = bus = Bus(components, delays_s)
        self._steps = 0
        self._settings, self._tablet_away = settings, False
        bus.subscribe(TRUTH, stand_in.truth.add)
        self._onlooker = _Onlooker(bus, self.world)

    @property
    def evidence(self) -> Evidence:
        return self._onlooker.evidence

    def play(self, tablet: ScriptedTablet, on_step: Callable[[], None] = lambda: None) -> None:
        """Switch on, and run until the tablet is finished and the car has had time to stop."""
        bus, from_car, last_s = self.bus, bytearray(), 0.0
        bus.subscribe(TABLET.send, lambda write: from_car.extend(write.data))
        uart.wire_uart(bus, UART, self.world)
        bus.publish(TABLET.state, Health(True))
        while bus.now_s < last_s + COAST_S:
            self._step()
            on_step()
            if not tablet.finished:
                last_s, heard = bus.now_s, bytes(from_car)
                from_car.clear()
                if answer := tablet.hear(b"" if self._tablet_away else heard, bus.now_s):
                    bus.publish(TABLET.received, answer)
                if tablet_is_away(self._settings, tablet.time_s) != self._tablet_away:
                    away = self._tablet_away = not self._tablet_away
                    bus.publish(TABLET.state, Health(not away, "the port has closed" * away))

    def _step(self) -> None:
        uart.step(self.bus, UART, self.world)
        self._steps += 1
        if self._steps % TRUTH_EVERY_STEPS == 0:
            truth = StampedPose(self.world.time_s, self.world.pose)
            self.bus.publish(TRUTH, truth)
            if frame := self._eye.look(truth):
                self.bus.publish(CAPTURED, frame)


def run_recorded(
    car: Car, settings: Settings, stage: Stage | SprintStage, tablet: ScriptedTablet
) -> Path:
    """Return the run's folder."""
    bus = car.bus
    journalled(car.controller)
    journalled(car.mission)
    bus.subscribe(photos.SAVE, lambda shot: bus.publish(photos.SAVED, photo_files.save(shot)))
    bus.subscribe(photos.TILE, photo_files.tile)
    recorder = record_bus(bus, settings)
    folder = recorder.folder
    try:
        with closing(TruthLog(stage.symbols)) as log:
            # With no room for a run's folder, the recorder names the folder of all runs.
            if car.evidence.run_dir:
                log.begin(folder)
            bus.subscribe(TRUTH, lambda truth: log.add(truth, car.world.contacts))
            car.play(tablet, lambda: recorder.tick(bus.now_s))
    finally:
        recorder.close(bus.now_s, tablet.complaint or "interrupted")
    return folder


def run_unrecorded(car: Car, tablet: ScriptedTablet) -> Evidence:
    """The same run as the recorded one, with nothing written."""
    bus = car.bus
    bus.subscribe(photos.SAVE, lambda _: bus.publish(photos.SAVED, photos.Saved("")))
    bus.publish(topics.RUN_FOLDER, "")
    car.play(tablet)
    return car.evidence
