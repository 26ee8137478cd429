"""VDA 5050 as a server loads it: the codec, with an adapter for each vehicle."""

from collections.abc import Callable

from paddock_fleet_protocol.vda5050.codec import Vda5050
from paddock_fleet_server.domain.carts.adapters import VehicleAdapter
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.facility import Facility
from paddock_fleet_server.vda5050.adapter import Vda5050Adapter
from paddock_fleet_server.vda5050.frames import Frames
from paddock_fleet_server.vda5050.vehicle_link import VehicleLink


class Vda5050WithAdapters(Vda5050):
    def adapters(self, facility: Facility) -> Callable[[Cart], VehicleAdapter]:
        frames = Frames(facility, self.prefixes(facility.name))
        return lambda cart: Vda5050Adapter(VehicleLink(cart, facility, self), frames)
