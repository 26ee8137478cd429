"""Turns one vehicle's messages into the rules' values, with what the wire does not repeat."""

from dataclasses import dataclass

from paddock_fleet_protocol.definition import Doing, Position, Presence, Status
from paddock_fleet_protocol.messages import Uplink
from paddock_fleet_protocol.vda5050 import wire
from paddock_fleet_protocol.vda5050.codec import FEATURES
from paddock_fleet_protocol.vda5050.orders import Round, pose_of
from paddock_fleet_protocol.vda5050.prefixes import VehicleFrame
from paddock_fleet_server.domain.carts.followed_way import FollowedWay


@dataclass(slots=True)
class Reports:
    course: str | None = None
    hole: int | None = None
    order_ids: tuple[str | None, ...] = ()  # of the orders that are that course
    way_id: str | None = None
    doing: Doing | None = None  # on a way, or at a closed road
    road_reopened: bool | None = None
    awaits_resume: bool = False
    connection_id: str | None = None
    connection_header_id: int | None = None  # of its last ONLINE, while it stays online
    unnumbered: int = 0

    def complete(self, uplink: Uplink, message: wire.Message, frame: VehicleFrame | None) -> None:
        if uplink.seq is None:
            uplink.seq = self.unnumbered = self.unnumbered + 1
            uplink.msg_id = f"{uplink.msg_id} {uplink.seq}"
        if isinstance(message, wire.Connection):
            # A will's header dates from before its connection, so neither kind is put in order.
            name = self.connection_id if self.stays_connected(message) else uplink.msg_id
            uplink.data, uplink.seq = Presence(message.online, name if message.online else None), 0
        elif isinstance(message, wire.Visualization):
            uplink.status = self.status(message) if isinstance(message, wire.State) else None
            uplink.data = self._position(message, frame) or uplink.status or uplink.data

    def stays_connected(self, message: wire.Connection) -> bool:
        """InOrbit's connector repeats ONLINE every 15 s. After a restart it would count afresh."""
        last = self.connection_header_id
        return message.online and last is not None and (message.header_id or 0) > last

    def note_round(
        self, run: Round | None, order_id: str | None, way: FollowedWay | None = None
    ) -> bool:
        """Whether the vehicle has taken the planner's round, whose course it then reports."""
        self.doing = _doing(run, way is not None)
        self.road_reopened = run.road_reopened if run else None
        if run is not None and order_id is None:
            return False
        if run is None or order_id not in (run.order_id, run.renewed_id):
            self.course, self.hole, self.order_ids = None, None, ()
            return False
        self.course, self.hole = run.course.name, run.hole
        if way is not None and way.id == run.course.name:
            self.course = way.line.spot_at(run.station_m)[1].course
        self.order_ids = run.order_id, run.renewed_id
        return True

    def status(self, state: wire.State) -> Status:
        stopped = state.halted or (self.awaits_resume and state.moves is False)
        unsure = state.paused is None or state.safety_state.e_stop is None
        charge, course = state.battery_state.battery_charge, self._course_and_hole(state)[0]
        return Status(
            charge, stopped or (None if unsure else False), course=course, features=FEATURES,
            doing=self.doing, way_id=self.way_id, road_reopened=self.road_reopened,
        )  # fmt: skip

    def _course_and_hole(self, message: wire.Visualization) -> tuple[str | None, int | None]:
        """Unless this state shows that it has lost their order."""
        order_id = message.order_id if isinstance(message, wire.State) else None
        lost = order_id is not None and order_id not in self.order_ids
        return (None, None) if lost else (self.course, self.hole)

    def _position(self, message: wire.Visualization, frame: VehicleFrame | None) -> Position | None:
        place, speed_mps = message.place, message.speed_mps
        if place is None or frame is None or place.map_id != frame.map_id:
            return None
        lat, lon, heading_deg = frame.to_geodetic(pose_of(place))
        if abs(lat) > 90:
            return None
        if speed_mps is None and isinstance(message, wire.State) and message.driving is False:
            speed_mps = 0.0
        heading = None if place.theta is None else heading_deg
        return Position(lat, lon, heading, speed_mps, *self._course_and_hole(message))


def _doing(run: Round | None, on_way: bool) -> Doing | None:
    if run is not None and run.waits_at_closed_road:
        return Doing.CLOSED_ROAD
    if run is None or not on_way:
        return None
    return Doing.WAITING if run.waits_in_zone else Doing.AT_END if run.finished else Doing.DRIVING
