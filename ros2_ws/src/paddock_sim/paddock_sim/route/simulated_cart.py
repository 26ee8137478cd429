"""One cart's real bridge and route mission on a kinematic body, with no I/O."""

from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_fleet_bridge.bridge import FleetBridge
from paddock_fleet_bridge.carried_map import CarriedMap
from paddock_missions.route.mission import Route
from paddock_missions.spec import Node
from paddock_ros.bus import Bus
from paddock_sim.route.kinematic_cart import KinematicCart


class CartParts:
    """`settings.fleet` says who it is. It carries the map from boot."""

    def __init__(self, settings: Settings, carried: CarriedMap, start: Pose, boot_id: str) -> None:
        self.body = body = KinematicCart(settings, carried.site.frame, start)
        self.bridge = FleetBridge(settings, boot_id, carried)
        self.route = route = Route(settings)
        self.parts = {Node.CONTROLLER: body, Node.FLEET_BRIDGE: self.bridge, Node.MISSION: route}
        self.bus = Bus(self.parts.values())
