"""One cart with its real firmware on a map's course, and what its own drivers report."""

from paddock_core.settings import Settings
from paddock_core.signals import StampedPose
from paddock_ros import topics
from paddock_ros.channels import Message
from paddock_sim.truth import TRUTH
from paddock_sim.vehicle.faults import FaultyWorld
from paddock_sim.vehicle.receiver import Receiver, load_site, start_pose
from paddock_sim.vehicle.scanner import Scanner


class CourseSite:
    """It is alone, on open ground."""

    outputs = topics.HEADING, topics.FIX, topics.SCAN, TRUTH

    def __init__(self, settings: Settings) -> None:
        site_map = load_site(settings.site)
        pose = start_pose(site_map, settings.site.course, settings.site.station_m)
        self.world = FaultyWorld(settings, [], pose)
        self._receiver, self._scanner = Receiver(settings, site_map.frame), Scanner(settings)

    def look(self, stamp_s: float) -> list[Message]:
        """Call it after each step of the world."""
        truth = StampedPose(stamp_s, self.world.pose)
        if said := self._receiver.look(truth):
            said.append(Message(TRUTH, truth))
        if scan := self._scanner.look(truth):
            said.append(Message(topics.SCAN, scan))
        return said
