"""The fleet bridge as a ROS node: MQTT with a broker, and the floor's heartbeats with a key."""

import asyncio
import os
import secrets
import socket
import threading
import time
from contextlib import closing
from functools import partial

from paddock_core.settings.paths import optional_path, setting_path
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.bridge import FleetBridge
from paddock_fleet_bridge.carried_map import load_map
from paddock_fleet_bridge.download import MapServer
from paddock_fleet_bridge.identity import Credentials, load_credentials
from paddock_fleet_bridge.network import Network
from paddock_fleet_protocol.link import Broker
from paddock_fleet_protocol.messages import Packet
from paddock_floor.boot_counter import next_boot
from paddock_floor.component import RECEIVED, SEND, FloorComponent
from paddock_floor.config import FloorConfig, unknown_variables
from paddock_floor.page import FloorPage
from paddock_floor.radio import Radio
from paddock_ros import topics
from paddock_ros.node.host import Host
from paddock_ros.node.main import Process, run


def start(process: Process) -> None:
    fleet, logger = process.settings.fleet, process.node.get_logger()
    floor = FloorConfig.from_environment(os.environ, fleet.cart or socket.gethostname())
    for warning in unknown_variables(os.environ):
        logger.warning(warning)
    if fleet.broker:
        _join_fleet(process)
    if floor.key:
        _join_floor(process, floor)
    elif fleet.broker:
        logger.info("FLOTTE_SCHLUESSEL is not set, so this vehicle sends no heartbeats")
    else:
        logger.info("fleet.broker and FLOTTE_SCHLUESSEL are empty, so the fleet bridge is idle")


def _join_floor(process: Process, config: FloorConfig) -> None:
    settings = process.settings.floor
    radio = process.cleanup.enter_context(closing(Radio(config)))
    page = FloorPage.open(settings.page_host, settings.page_port)
    state_dir = setting_path("floor.state_dir", settings.state_dir)
    boot = next_boot(state_dir, config.serial, time.time())
    host = Host(process.node, FloorComponent(config, boot))
    host.on(SEND, radio.send)
    host.on(topics.FLOOR_STATUS, page.show)
    process.thread(partial(radio.serve, partial(host.feed, RECEIVED)))
    process.thread(page.serve)
    way = "to FLOTTE_ADRESSEN" if config.addresses else "by broadcast"
    process.node.get_logger().info(
        f"On the floor as {config.serial} of the group {config.group}, on UDP port {config.port},"
        f" {way}. A key is set. The technician's page is {page.url}"
    )


def _join_fleet(process: Process) -> None:
    fleet = process.settings.fleet
    ca_file = optional_path("fleet.ca_file", fleet.ca_file)
    secret = optional_path("fleet.credentials", fleet.credentials)
    map_file = optional_path("fleet.map", fleet.map)
    broker = Broker.from_url(fleet.broker, ca_file)
    credentials = load_credentials(secret) if secret else Credentials()
    maps = MapServer.of(fleet.server or credentials.server, broker, credentials.token, ca_file)
    carried = load_map(map_file) if map_file else None
    bridge = FleetBridge(process.settings, secrets.token_hex(8), carried)
    host = Host(process.node, bridge)

    def will() -> Packet | None:
        with host.lock:
            return bridge.will()

    async def connect(stop: threading.Event) -> None:
        network = Network(broker, bridge.identity, credentials, host.feed, will, maps)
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
