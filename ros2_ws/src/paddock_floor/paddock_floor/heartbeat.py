"""The signed datagram in which a device tells where it is and what it claims."""

import hmac
import math
import re
from dataclasses import dataclass
from enum import Enum
from typing import Annotated

import msgspec

from paddock_core.geometry import Pose
from paddock_core.site.floor import ClaimPhase, FloorDevice
from paddock_floor.resources import canonical, fold, printable

MAX_DATAGRAM_BYTES = 1200
MAX_COORDINATE_M = 1e7
# The largest whole number that every JSON reader keeps exactly.
MAX_NUMBER = 2**53 - 1
VERSION = "0.1.0"

_SIGNED = re.compile(rb"([0-9a-fA-F]{64})\.(.*)", re.DOTALL)
_Count = Annotated[int, msgspec.Meta(ge=0, le=MAX_NUMBER)]
# A peer may multiply its clock's seconds by 1000, and not round.
_Moment = Annotated[float, msgspec.Meta(ge=0, le=MAX_NUMBER)]
_Coordinate = Annotated[float, msgspec.Meta(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]


class Drop(Enum):
    BAD_SIGNATURE = "bad_signature"
    OTHER_GROUP = "other_group"
    REPLAY = "replay"
    MALFORMED = "malformed"
    TOO_MANY_PEERS = "too_many_peers"


@dataclass(frozen=True, slots=True)
class Heartbeat:
    """Once decoded, map and resource are canonical; `spelling` is the resource as it was sent."""

    boot: int
    number: int
    device: FloorDevice
    spelling: str = ""


class _Position(msgspec.Struct):
    map: str = msgspec.field(name="karte")
    x: _Coordinate
    y: _Coordinate
    yaw: float


class _Body(msgspec.Struct, kw_only=True):
    group: str = msgspec.field(name="gruppe")
    serial: str = msgspec.field(name="kennung")
    boot: _Count
    number: _Count = msgspec.field(name="nr")
    whereabouts: _Position | None = msgspec.field(name="ort", default=None)
    resource: str | None = msgspec.field(name="mittel", default=None)
    phase: ClaimPhase | None = None
    since_ms: _Moment | None = msgspec.field(name="seit", default=None)
    priority: Annotated[int, msgspec.Meta(ge=-MAX_NUMBER, le=MAX_NUMBER)] = msgspec.field(
        name="prio", default=0
    )
    version: object = msgspec.field(name="fassung", default="")


_DECODER = msgspec.json.Decoder(_Body)


def encode(heartbeat: Heartbeat, key: bytes, group: str) -> bytes:
    device, pose = heartbeat.device, heartbeat.device.pose
    body = msgspec.json.encode(
        _Body(
            group=group,
            serial=device.serial,
            boot=heartbeat.boot,
            number=heartbeat.number,
            whereabouts=None if device.lost else _Position(device.map, *pose.point, pose.yaw),
            resource=device.resource or None,
            phase=None if device.phase is ClaimPhase.NONE else device.phase,
            since_ms=device.since_ms,
            priority=device.priority,
            version=device.version,
        )
    )
    return _signature(body, key) + b"." + body


def decode(datagram: bytes, key: bytes, group: str) -> Heartbeat | Drop:
    """Nothing is parsed before its signature has been checked."""
    if len(datagram) > MAX_DATAGRAM_BYTES or not (signed := _SIGNED.fullmatch(datagram)):
        return Drop.MALFORMED
    if not key or not hmac.compare_digest(signed[1].lower(), _signature(signed[2], key)):
        return Drop.BAD_SIGNATURE
    try:
        body = _DECODER.decode(signed[2])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return Drop.MALFORMED
    return _heartbeat(body) if body.group == group else Drop.OTHER_GROUP


def as_sent(pose: Pose) -> Pose | None:
    """A pose as the peers will read it, or None if no heartbeat can carry it."""
    near = abs(pose.x) <= MAX_COORDINATE_M and abs(pose.y) <= MAX_COORDINATE_M
    if not (near and math.isfinite(pose.yaw)):
        return None
    return Pose(round(float(pose.x), 3), round(float(pose.y), 3), round(float(pose.yaw), 3))


def _signature(body: bytes, key: bytes) -> bytes:
    return hmac.digest(key, body, "sha256").hex().encode()


def _heartbeat(body: _Body) -> Heartbeat | Drop:
    at = body.whereabouts
    map_name = fold(at.map) if at else ""
    resource = canonical(body.resource or "")
    phase = body.phase if resource and body.phase else ClaimPhase.NONE
    if not body.serial or not printable(body.serial + map_name + resource):
        return Drop.MALFORMED
    if phase is not ClaimPhase.NONE and body.since_ms is None:
        return Drop.MALFORMED
    # It is for display only, so an odd one is not worth losing a claim for.
    version = body.version if isinstance(body.version, str) and printable(body.version) else "?"
    device = FloorDevice(
        serial=body.serial,
        map=map_name,
        pose=Pose(at.x, at.y, at.yaw) if at else Pose(),
        lost=at is None,
        resource=resource,
        phase=phase,
        since_ms=math.ceil(body.since_ms or 0),
        priority=body.priority,
        version=version,
    )
    return Heartbeat(body.boot, body.number, device, (body.resource or "").strip())
