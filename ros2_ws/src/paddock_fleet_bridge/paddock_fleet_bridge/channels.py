"""The channels between the bridge and its network."""

from dataclasses import dataclass

from paddock_core.signals import Health
from paddock_fleet_bridge.carried_map import CarriedMap
from paddock_fleet_protocol.definition import LoadMap
from paddock_fleet_protocol.messages import Packet
from paddock_ros.channels import Channel


@dataclass(frozen=True, slots=True)
class Arrival:
    topic: str
    payload: bytes
    retained: bool = False


@dataclass(frozen=True, slots=True)
class Fetched:
    """`outcome` is the map, or why there is none."""

    request: LoadMap
    outcome: CarriedMap | str


LINK = Channel[Health]("mqtt:state")
RECEIVED = Channel[Arrival]("mqtt:received")
SEND = Channel[Packet]("mqtt:send")
FETCH = Channel[LoadMap]("map:fetch")
FETCHED = Channel[Fetched]("map:fetched")
# Seconds since 1970. The host's own clock never steps, so it misses a time that is set late.
WALL_CLOCK = Channel[float]("clock:wall")
