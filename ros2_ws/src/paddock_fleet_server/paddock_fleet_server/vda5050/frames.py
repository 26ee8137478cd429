"""Pins each prefix's frame at first use, so that no later map moves its vehicles' road."""

import msgspec

from paddock_core.site.geodesy import LocalFrame, TangentPlane
from paddock_fleet_protocol.vda5050.codec import Vda5050
from paddock_fleet_protocol.vda5050.prefixes import Prefix, VehicleFrame
from paddock_fleet_server.domain.facility import Facility

_KEY = "vda5050 frame "
_BEFORE_PINS = "vda5050 origin before pins"


class _Pin(msgspec.Struct, frozen=True, omit_defaults=True):
    """As it is stored. `flat` is the map's own projection, which came before true metres."""

    origin: tuple[float, float] | None = None
    rotation: float = 0.0
    flat: bool = False
    map_id: str | None = None


class Frames:
    """Of one facility. What `--vda5050` says replaces what was pinned."""

    def __init__(self, facility: Facility, prefixes: list[Prefix]) -> None:
        """At each start, also with no prefixes, before another map can be published."""
        self._facility, site, memory = facility, facility.site, facility.memory
        self.pinned: dict[Prefix, VehicleFrame] = {}
        # Every vehicle leaves a pin, so one without was heard before there were any.
        noted = any(key == _BEFORE_PINS or key.startswith(_KEY) for key in memory)
        if not noted and Vda5050.name in facility.stored_dialects:
            facility.remember(_BEFORE_PINS, [site.frame.lat, site.frame.lon] if site else [])
        if prefixes and (old := memory.get(_BEFORE_PINS)) is not None:
            for prefix in prefixes:
                if origin := prefix.origin or (LocalFrame(*old) if old else None):
                    self._keep(prefix, _Pin((origin.lat, origin.lon), prefix.rotation, flat=True))
            facility.remember(_BEFORE_PINS, None)
        for prefix in prefixes:
            if _KEY + prefix.topic in memory:
                self.use(prefix, None)

    def use(self, prefix: Prefix, map_id: str | None) -> None:
        """Pin what is known by now. `map_id` is that of a vehicle that knows where it is."""
        stored, site = self._facility.memory.get(_KEY + prefix.topic), self._facility.site
        pin = old = msgspec.convert(stored or {}, _Pin)
        given = prefix.origin or (site.frame if site and old.origin is None else None)
        if given and ((given.lat, given.lon), prefix.rotation) != (old.origin, old.rotation):
            pin = _Pin((given.lat, given.lon), prefix.rotation)
        names = (each for each in (prefix.map_id, old.map_id, map_id) if each is not None)
        pin = msgspec.structs.replace(pin, map_id=next(names, None))
        if stored is None or pin != old:
            self._keep(prefix, pin)
        if pin.origin is not None and pin.map_id is not None:
            origin = (LocalFrame if pin.flat else TangentPlane)(*pin.origin)
            self.pinned[prefix] = VehicleFrame(origin, pin.rotation, pin.map_id)

    def _keep(self, prefix: Prefix, pin: _Pin) -> None:
        self._facility.remember(_KEY + prefix.topic, msgspec.to_builtins(pin))
