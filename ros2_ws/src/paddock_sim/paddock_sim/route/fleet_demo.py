"""Simulated carts for a fleet server: the real bridge and route mission, over a real broker.

    site = demo_map("north", lat=37.1, lon=127.1)        # POST it to /maps, and publish it
    carts = [DemoCart("north", "c1", "v2.1", Credentials(password, token), "east", 0.0), ...]
    await run_carts(Broker.from_url(url), carts, {"north": site}, load_settings(cart_yaml))

Like any vehicle in a fleet, each cart boots halted and with no course. It drives once the server
has sent it `set_course` and `resume`; give it the course that it was put on.
"""

import asyncio
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from paddock_core.settings import Settings
from paddock_core.site.site_map_file import parse_site_map
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.carried_map import check_map
from paddock_fleet_bridge.identity import Credentials
from paddock_fleet_bridge.network import Network
from paddock_fleet_protocol.ids import client_id
from paddock_fleet_protocol.link import Broker, Link
from paddock_fleet_protocol.vda5050.codec import Vda5050
from paddock_fleet_protocol.vda5050.prefixes import Prefix
from paddock_fleet_protocol.vda5050.wire import DOWN
from paddock_sim.route.kinematic_cart import PERIOD_S
from paddock_sim.route.simulated_cart import CartParts
from paddock_sim.route.vda5050_vehicle import ForeignVehicle
from paddock_sim.vehicle.receiver import start_pose

_checked = lru_cache(maxsize=4)(check_map)


@dataclass(frozen=True, slots=True)
class DemoCart:
    """`dialect` is `v2.1`, `v1` or `vda5050`. The cart is put down `station_m` along `course`."""

    facility: str
    cart: str
    dialect: str
    credentials: Credentials
    course: str
    station_m: float = 0.0


class SimulatedCart(CartParts):
    def __init__(self, cart: DemoCart, map_file: bytes, settings: Settings) -> None:
        who = replace(settings.fleet, facility=cart.facility, cart=cart.cart, dialect=cart.dialect)
        carried = _checked(map_file)
        start = start_pose(carried.site, cart.course, cart.station_m)
        super().__init__(replace(settings, fleet=who), carried, start, secrets.token_hex(8))


async def run_carts(
    broker: Broker, carts: Sequence[DemoCart], maps: Mapping[str, bytes], settings: Settings
) -> None:
    """Run the carts in real time until this task is cancelled; each then says goodbye.

    `maps` holds each facility's map file. A v2.1 cart fetches a published map only if it differs.
    `settings` is the vehicles' profile, such as `config/cart.yaml` of `paddock_bringup`.
    A cart that cannot be built raises an InputError before any has connected.
    """
    own = [cart for cart in carts if cart.dialect != Vda5050.name]
    built = [SimulatedCart(cart, maps[cart.facility], settings) for cart in own]
    async with asyncio.TaskGroup() as tasks:
        for index, (cart, simulated) in enumerate(zip(own, built, strict=True)):
            tasks.create_task(_run(broker, cart.credentials, simulated, index / len(own)))
        for cart in carts:
            if cart.dialect == Vda5050.name:
                tasks.create_task(_run_foreign(broker, cart, maps[cart.facility], settings))


async def _run_foreign(broker: Broker, cart: DemoCart, map_file: bytes, settings: Settings) -> None:
    topic = f"{Prefix.usual(cart.facility).topic}/{cart.cart}"
    start = start_pose(parse_site_map(map_file), cart.course, cart.station_m)
    vehicle = ForeignVehicle(topic, start, settings.vehicle.top_speed_mps)
    name = client_id(cart.facility, cart.cart)

    def now_ms() -> int:
        return round(time.time() * 1000)

    def hear(topic: str, payload: bytes, _: bool) -> None:
        link.publish(vehicle.hear(topic, payload, now_ms()))

    def greet() -> None:
        link.publish(vehicle.connection("ONLINE", now_ms()))

    downlink = [f"{topic}/{each}" for each in DOWN]
    link = Link(broker, name, downlink, hear, name, cart.credentials.password, greet)
    link.will = lambda: vehicle.connection("CONNECTIONBROKEN", now_ms())
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(link.run())
        while True:
            await asyncio.sleep(PERIOD_S)
            for packet in vehicle.advance(PERIOD_S, now_ms()):
                link.publish(packet)


async def _run(broker: Broker, credentials: Credentials, cart: SimulatedCart, lag: float) -> None:
    await asyncio.sleep(lag)
    bus, bridge = cart.bus, cart.bridge
    network = Network(broker, bridge.identity, credentials, bus.publish, bridge.will)
    bus.subscribe(channels.SEND, network.send)
    bus.subscribe(channels.FETCH, network.fetch)
    began_s = time.monotonic()
    bus.advance(0.0)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(network.run())
        while True:
            await asyncio.sleep(began_s + bus.now_s + PERIOD_S - time.monotonic())
            bus.advance(bus.now_s + PERIOD_S)
