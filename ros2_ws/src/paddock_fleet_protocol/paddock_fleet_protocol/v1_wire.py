"""The flat bodies of v1. They are frozen: carts in the field cannot change."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from paddock_fleet_protocol.definition import (
    LAST_MS,
    LONGEST_NAME,
    Compass,
    Count,
    Gap,
    Latitude,
    Longitude,
    Name,
    Ordinal,
    Percent,
    Text,
)

COUNTER_BITS = 16


class Flat(Struct, tag_field="t", omit_defaults=True, gc=False):
    pass


class Counted(Flat):
    id: Name
    n: Annotated[int, Meta(ge=0, lt=2**COUNTER_BITS)]
    ts: Annotated[float, Meta(ge=0, le=LAST_MS // 1000)]


class Pos(Counted, tag="pos"):
    lat: Latitude
    lon: Longitude
    hd: Compass | None = None
    sp: Annotated[float, Meta(ge=0, le=360)] | None = None
    bt: Percent | None = None
    cs: Annotated[Text, Meta(max_length=LONGEST_NAME)] | None = None  # empty is none
    hl: Ordinal | None = None


class Evt(Counted, tag="evt"):
    code: Name


class Ack(Counted, tag="ack"):
    cid: Name
    ok: bool


class Off(Flat, tag="off"):
    pass


class Cmd(Flat, tag="cmd"):
    cid: Name
    cn: Count
    cmd: Name
    arg: float | str | UnsetType | None = UNSET


class Hw(Flat, tag="hw"):
    d: Gap | None
