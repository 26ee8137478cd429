"""Several robots on one floor, each with its production components, and a radio between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from paddock_control.controller import Controller
from paddock_core.geometry import Pose
from paddock_core.scan import Scan
from paddock_core.settings import Settings
from paddock_core.signals import Battery, StampedPose, Velocity
from paddock_core.site.floor_map import FloorMap
from paddock_floor.component import RECEIVED, SEND, FloorComponent
from paddock_floor.config import FloorConfig
from paddock_missions.spec import Node
from paddock_missions.tour.mission import Tour
from paddock_missions.tour.site import TourSite
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.component import Component
from paddock_ros.topics import FOLLOW_PATH
from paddock_sim.seeds import Purpose, random_stream
from paddock_sim.tour.stage import HARD_CLEARANCE_M, start_poses
from paddock_sim.tour.world import STEP_S, FloorWorld, SimulatedBattery

FIRST_SERIAL = 1001
HARD_CONFIG = FloorConfig(key=b"a simulated floor", clearance_m=HARD_CLEARANCE_M)
_EPOCH_MS = 1_798_200_000_000
_CLOCK_ERROR_MS = 500
_STEPS_A_SCAN, _STEPS_AT_REST, _STEPS_A_SECOND = 2, 4, round(1 / STEP_S)


@dataclass(slots=True)
class Robot:
    serial: str
    parts: dict[Node, Component]
    bus: Bus
    battery: SimulatedBattery
    map_to_odom: Pose = field(default_factory=Pose)
    scan: Scan | None = None  # on its way
    driven: bool = False  # its controller has a path


class FloorFleet:
    """Each datagram is lost to each listener with the chance `loss`. With no key there is none.

    Each robot is given its START with the first step, unless `start` is false.
    """

    def __init__(
        self,
        settings: Settings,
        floor: FloorMap,
        robots: int | Sequence[Pose],
        loss: float = 0.0,
        config: FloorConfig = HARD_CONFIG,
        start: bool = True,
    ) -> None:
        self.settings, self.floor, self._loss = settings, floor, loss
        # One planner does for all: nothing in it carries over from one request to the next.
        self.site = TourSite(floor, settings)
        starts = start_poses(self.site, settings, robots) if isinstance(robots, int) else robots
        self.world = FloorWorld(settings, floor, starts)
        self._rng = random_stream(settings.sim.seed, Purpose.RADIO)
        self._in_the_air: list[tuple[int, bytes]] = []
        self._steps, self._start = 0, start
        self._steps_a_tick = _STEPS_A_SCAN if settings.tracker.rate_hz <= 10 else 1
        self._steps_a_fix = _STEPS_AT_REST * max(round(5 / settings.site.fix_rate_hz), 1)
        self.robots = [self._robot(number, config) for number in range(len(starts))]

    def run(self, time_s: float, on_step: Callable[[], None] = lambda: None) -> None:
        for _ in range(round(time_s / STEP_S)):
            if self._steps % self._steps_a_tick == 0:
                self._think()
            self.world.step()
            self._steps += 1
            on_step()

    def _robot(self, number: int, config: FloorConfig) -> Robot:
        settings, serial = self.settings, str(FIRST_SERIAL + number)
        parts = {Node.MISSION: Tour(settings, self.site), Node.CONTROLLER: Controller(settings)}
        if config.key:
            epoch_ms = _EPOCH_MS + int(self._rng.integers(-_CLOCK_ERROR_MS, _CLOCK_ERROR_MS))
            parts[Node.FLEET_BRIDGE] = FloorComponent(replace(config, serial=serial), 1, epoch_ms)
        robot = Robot(serial, parts, Bus(parts.values()), SimulatedBattery(settings, self.floor))

        def obey(velocity: Velocity) -> None:
            self.world.command(number, velocity if robot.battery.charge_pct else Velocity())

        robot.bus.subscribe(topics.CMD_VEL, obey)
        robot.bus.subscribe(topics.MAP_TO_ODOM, partial(setattr, robot, "map_to_odom"))
        robot.bus.subscribe(FOLLOW_PATH.request, lambda _: setattr(robot, "driven", True))
        robot.bus.subscribe(FOLLOW_PATH.reply, lambda _: setattr(robot, "driven", False))
        robot.bus.subscribe(SEND, lambda datagram: self._in_the_air.append((number, datagram)))
        return robot

    def _think(self) -> None:
        """Datagrams and scans both arrive one tick late."""
        world, steps = self.world, self._steps
        datagrams, self._in_the_air = self._in_the_air, []
        for number, robot in enumerate(self.robots):
            bus = robot.bus
            bus.now_s = now_s = world.time_s
            if self._start and not steps:
                bus.publish(topics.START, None)
            for sender, datagram in datagrams:
                if sender != number and self._rng.random() >= self._loss:
                    bus.publish(RECEIVED, datagram)
            # At rest its sensors report only as often as its mission ticks, which saves much time.
            if steps % _STEPS_AT_REST == 0 or robot.driven or world.speed_mps(number):
                self._sense(number, robot)
                bus.advance(now_s)
            awake = steps % _STEPS_AT_REST or robot.driven or world.speed_mps(number)
            if awake and steps % _STEPS_A_SCAN == 0:
                robot.scan = world.sensors.scan(number, world.rows[number][2], now_s)

    def _sense(self, number: int, robot: Robot) -> None:
        world, bus, now_s = self.world, robot.bus, self.world.time_s
        odometry = world.odometry(number)
        bus.publish(topics.ODOM, odometry)
        if self._steps % self._steps_a_fix == 0:
            fix = world.sensors.map_pose(world.pose(number))
            bus.publish(topics.MAP_POSE, StampedPose(now_s, fix))
        bus.publish(topics.ROBOT_POSE, StampedPose(now_s, robot.map_to_odom.compose(odometry.pose)))
        if robot.scan and self._steps % _STEPS_A_SCAN == 0:
            bus.publish(topics.SCAN, robot.scan)
            robot.scan = None
        if self._steps % _STEPS_A_SECOND == 0:
            voltage_v = robot.battery.pass_time(1.0, world.pose(number), world.speed_mps(number))
            bus.publish(topics.BATTERY, Battery(now_s, voltage_v))
