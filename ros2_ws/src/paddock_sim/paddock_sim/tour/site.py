"""One `service` robot with its real firmware on a map's floor, and what its own drivers report."""

import numpy as np

from paddock_core.errors import naming
from paddock_core.scan import Scan
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import StampedPose
from paddock_core.site.floor_map import parse_floor_map
from paddock_missions.tour.site import TourSite
from paddock_ros import topics
from paddock_ros.channels import Message
from paddock_sim.tour.stage import read_floor, start_poses
from paddock_sim.tour.world import FloorSensors, SimulatedBattery
from paddock_sim.truth import TRUTH
from paddock_sim.vehicle.faults import FaultTimer, FaultyWorld
from paddock_sim.vehicle.scanner import PERIOD_S
from paddock_sim.vehicle.world import STEP_S


class FloorSite:
    """It is alone, and the scan shows the walls, but they do not stop its body."""

    outputs = topics.SCAN, topics.MAP_POSE, TRUTH

    def __init__(self, settings: Settings) -> None:
        with naming(settings.site.map):
            floor = parse_floor_map(read_floor(settings))
            site = TourSite(floor, changed(settings, {"tour.stops": ""}))
        self.world = FaultyWorld(settings, [], start_poses(site, settings, 1)[0])
        self._sensors = FloorSensors(settings, floor, 1)
        self.battery = SimulatedBattery(settings, floor)
        self._steps_a_scan = round(PERIOD_S / STEP_S)
        self._steps_a_fix = round(1 / settings.site.fix_rate_hz / STEP_S)
        self._lost_at_s, self._timer = settings.faults.lose_fix_at_s, FaultTimer()
        self._steps = 0
        self._sweep: Scan | None = None
        # The first call loads the kernels, for which the real-time loop has no time.
        self.look(0.0)

    def look(self, stamp_s: float) -> list[Message]:
        """Call it after each step of the world."""
        world, sensors, pose, said = self.world, self._sensors, self.world.pose, []
        if self._steps % self._steps_a_scan == 0:
            sensors.place(np.array([(pose.x, pose.y, pose.yaw)]))
            if self._sweep:
                said.append(Message(topics.SCAN, self._sweep))
            self._sweep = sensors.scan(0, pose.yaw, stamp_s)
            said.append(Message(TRUTH, StampedPose(stamp_s, pose)))
            world.set_battery(self.battery.pass_time(PERIOD_S, pose, world.speed_mps))
            self._timer.watch(pose, stamp_s)
        if self._steps % self._steps_a_fix == 0 and not self._timer.has_come(self._lost_at_s):
            said.append(Message(topics.MAP_POSE, StampedPose(stamp_s, sensors.map_pose(pose))))
        self._steps += 1
        return said
