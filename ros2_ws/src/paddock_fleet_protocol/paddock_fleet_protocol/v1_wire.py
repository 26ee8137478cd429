"""The flat bodies of v1. They are frozen: carts in the field cannot change."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from paddock_fleet_protocol import definition

COUNTER_BITS = 16


class Flat(Struct, tag_field="t", omit_defaults=True, gc=False):
    pass


class Counted(Flat):
    id: definition.Name
    n: Annotated[int, Meta(ge=0, lt=2**COUNTER_BITS)]
    ts: Annotated[float, Meta(ge=0, le=definition.LAST_MS // 1000)]


class Pos(Counted, tag="pos"):
    lat: definition.Latitude
    lon: definition.Longitude
    hd: definition.Compass | None = None
    sp: Annotated[float, Meta(ge=0, le=360)] | None = None
    bt: definition.Percent | None = None
    cs: Annotated[definition.Text, Meta(max_length=definition.LONGEST_NAME)] | None = (
        None  # empty is none
    )
    hl: definition.Ordinal | None = None


class Evt(Counted, tag="evt"):
    code: definition.Name


class Ack(Counted, tag="ack"):
    cid: definition.Name
    ok: bool


class Off(Flat, tag="off"):
    pass


class Cmd(Flat, tag="cmd"):
    cid: definition.Name
    cn: definition.Count
    cmd: definition.Name
    arg: float | str | UnsetType | None = UNSET


class Hw(Flat, tag="hw"):
    d: definition.Gap | None
