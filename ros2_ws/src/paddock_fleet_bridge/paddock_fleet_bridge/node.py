"""The fleet bridge as a ROS node."""

import asyncio
import secrets
import threading
from pathlib import Path

from paddock_fleet_bridge import channels
from paddock_fleet_bridge.bridge import FleetBridge
from paddock_fleet_bridge.carried_map import load_map
from paddock_fleet_bridge.identity import Credentials, load_credentials
from paddock_fleet_bridge.network import Network
from paddock_fleet_protocol.link import Broker
from paddock_fleet_protocol.messages import Packet
from paddock_ros.host import Host
from paddock_ros.main import Process, run


def start(process: Process) -> None:
    fleet = process.settings.fleet
    if not fleet.broker:
        process.node.get_logger().info("fleet.broker is empty, so the fleet bridge is idle")
        return
    ca_file, secret, map_file = (
        Path(name).expanduser() if name else None
        for name in (fleet.ca_file, fleet.credentials, fleet.map)
    )
    broker = Broker.from_url(fleet.broker, ca_file)
    credentials = load_credentials(secret) if secret else Credentials()
    carried = load_map(map_file) if map_file else None
    bridge = FleetBridge(process.settings, secrets.token_hex(8), carried)
    host = Host(process.node, bridge)

    def will() -> Packet | None:
        with host.lock:
            return bridge.will()

    async def connect(stop: threading.Event) -> None:
        network = Network(broker, bridge.identity, credentials, host.feed, will, ca_file)
        with host.lock:
            host.on(channels.SEND, network.send)
            host.on(channels.FETCH, network.fetch)
        running = asyncio.create_task(network.run())
        running.add_done_callback(lambda _: stop.set())
        await asyncio.to_thread(stop.wait)
        if running.done():
            running.result()

    process.thread(lambda stop: asyncio.run(connect(stop)))


def main() -> None:
    run("fleet_bridge", start)
