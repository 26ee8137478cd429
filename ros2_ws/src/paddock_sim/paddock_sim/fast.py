"""The `fast` backend: the production components in one process, on a virtual clock."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from paddock_bags.record.recorder import Recorder
from paddock_control.controller import Controller
from paddock_core.settings import Settings
from paddock_core.signals import Health, StampedPose
from paddock_core.vision import Box, Detection, Frame
from paddock_missions import photo_files, photos
from paddock_missions.score import Verdict
from paddock_missions.spec import Node, build_mission, load_spec
from paddock_missions.stage import Stage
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
from paddock_sim.judging import RunLog, judge, unheard
from paddock_sim.recording import record_bus
from paddock_sim.rough import without_truth
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.truth import TRUTH, TRUTH_EVERY_STEPS, TruthLog, truth_of
from paddock_sim.vehicle import uart
from paddock_sim.vehicle.camera import SimulatedCamera
from paddock_sim.vehicle.faults import FaultyWorld, tablet_is_away
from paddock_sim.vehicle.geometric import GeometricDetector
from paddock_tablet.bridge import TABLET, TabletBridge

COAST_S = 1.0
"""How long a backend goes on after DONE, so that the car's stop is on record."""


class Car:
    """A mission's components on a bus, with the firmware and the camera in the simulated world.

    Its `log` is kept in memory, where no full disk can spoil it. Once `logging` is turned off,
    neither that nor a recording grows.
    """

    def __init__(
        self, stage: Stage, mission: Component | None = None, without: Collection[Node] = ()
    ) -> None:
        """`mission` takes the place of the one that `sim.task` names."""
        settings, sim = stage.settings, stage.settings.sim
        self.world, self._truth = FaultyWorld(settings, (), stage.start), truth_of(stage)
        self._spec = load_spec(sim.task)
        self.restage(stage)
        builders: dict[Node, Callable[[Settings], Component]] = {
            Node.SERIAL_BRIDGE: SerialBridge,
            Node.CAMERA: Camera,
            Node.CONTROLLER: Controller,
            Node.PLANNER: PlannerService,
            Node.PERCEPTION: lambda own: Observer(
                own, self._detect if sim.geometric else load_reader(own.perception)
            ),
            Node.MISSION: lambda own: mission or build_mission(sim.task, own),
            Node.TABLET_BRIDGE: TabletBridge,
        }
        wanted, believed = self._spec.components.difference(without), without_truth(settings)
        self.parts = {node: build(believed) for node, build in builders.items() if node in wanted}
        self.controller, self.mission = self.parts[Node.CONTROLLER], self.parts[Node.MISSION]
        delays_s: dict[Channel[Any], float] = {
            topics.IMAGE: sim.frame_delay_s,
            topics.PLAN_TOUR.reply: sim.tour_delay_s,
            topics.PLAN_LEG.reply: sim.leg_delay_s,
        }
        self.bus = bus = Bus(self.parts.values(), delays_s)
        self._steps, self._tablet_away, self._touched_at = 0, False, list[int]()
        self.log = RunLog(heard=unheard(stage), touched_at=self._touched_at)
        self.logging = True
        for topic, values in self.log.heard.items():
            bus.subscribe(topic, values.append)
        bus.subscribe(TRUTH, self._on_truth)
        bus.subscribe(photos.SAVE, lambda shot: self.log.photographed.add(shot.obstacle))

    def restage(self, stage: Stage) -> None:
        """Set other blocks up round the car, which stays where it is."""
        settings, blocks, self.stage = stage.settings, stage.blocks, stage
        self.world.place_blocks(blocks)
        self._stand_in = GeometricDetector(settings, blocks)
        films = Node.CAMERA in self._spec.components
        self._camera = SimulatedCamera(settings, blocks) if films else None

    def run(self, tablet: ScriptedTablet | None = None, record: bool = False) -> Verdict:
        tablet = tablet or ScriptedTablet(self.stage.arena, self.stage.settings.task1)
        self.play(tablet, record)
        return judge(self.stage, self.log, tablet)

    def play(self, tablet: ScriptedTablet, record: bool = False) -> None:
        """Switch on, and run until the tablet is finished. Recording does not change the run."""
        if record:
            with self.recording(lambda: tablet.complaint or "interrupted") as recorder:
                self._drive(tablet, lambda: recorder.tick(self.bus.now_s))
        else:
            self.record_nothing()
            self._drive(tablet)

    def record_nothing(self) -> None:
        """Answer for a recorder, which the mission would wait for."""
        self.bus.subscribe(photos.SAVE, lambda _: self.bus.publish(photos.SAVED, photos.Saved("")))
        self.bus.publish(topics.RUN_FOLDER, "")

    @contextmanager
    def recording(self, cut_short_by: Callable[[], str]) -> Iterator[Recorder]:
        """Of a car that has not yet made a step. The caller ticks the recorder."""
        bus, folders = self.bus, list[str]()
        journalled(self.controller)
        journalled(self.mission)
        bus.subscribe(photos.SAVE, lambda shot: bus.publish(photos.SAVED, photo_files.save(shot)))
        bus.subscribe(photos.TILE, photo_files.tile)
        bus.subscribe(topics.RUN_FOLDER, folders.append)
        recorder = record_bus(bus, self.stage.settings, self._spec.own_topics, lambda: self.logging)
        try:
            with closing(TruthLog(self.stage.symbols, self._truth, self.stage.blocks)) as truth_log:
                # With no room for a run's folder, the recorder announces none.
                if folders and folders[0]:
                    self.log.folder = Path(folders[0])
                    truth_log.begin(self.log.folder)
                bus.subscribe(TRUTH, lambda truth: truth_log.add(truth, self.world.contacts))
                yield recorder
        finally:
            recorder.close(bus.now_s, cut_short_by())

    def _drive(self, tablet: ScriptedTablet, on_step: Callable[[], None] = lambda: None) -> None:
        bus, from_car, last_s = self.bus, bytearray(), 0.0
        bus.subscribe(TABLET.send, lambda write: from_car.extend(write.data))
        uart.wire_uart(bus, UART, self.world)
        bus.publish(TABLET.state, Health(True))
        while bus.now_s < last_s + COAST_S:
            self.step()
            on_step()
            if not tablet.finished:
                last_s, heard = bus.now_s, bytes(from_car)
                from_car.clear()
                if answer := tablet.hear(b"" if self._tablet_away else heard, bus.now_s):
                    bus.publish(TABLET.received, answer)
                if tablet_is_away(self.stage.settings, tablet.time_s) != self._tablet_away:
                    away = self._tablet_away = not self._tablet_away
                    bus.publish(TABLET.state, Health(not away, "the port has closed" * away))

    def step(self) -> None:
        """One tick of the world. The UART must have been wired."""
        uart.step(self.bus, UART, self.world)
        self._steps += 1
        if self._steps % TRUTH_EVERY_STEPS == 0:
            truth = StampedPose(self.world.time_s, self.world.pose)
            self.bus.publish(TRUTH, truth)
            if self._camera and (frame := self._camera.look(truth)):
                self.bus.publish(CAPTURED, frame)

    def _detect(self, frame: Frame, crop: Box | None) -> list[Detection]:
        return self._stand_in.detect(frame, crop)

    def _on_truth(self, truth: StampedPose) -> None:
        self._stand_in.truth.add(truth)
        if self.logging:
            touches = self.world.contacts - len(self._touched_at)
            self._touched_at += [len(self.log.track)] * touches
            self.log.track.append(truth.pose)
