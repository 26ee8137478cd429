"""Measures stored messages per CPU-second, beside a bare subscriber that stores nothing.

Both get the same positions through a real Mosquitto, at QoS 0, from carts of both dialects that
drive a loop. The server also judges headway, sends it, and keeps the raw traffic. Only the
receiving process's CPU time counts: not the broker's, the publisher's or PostgreSQL's own.
"""

import argparse
import asyncio
import math
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion

from paddock_core.geodesy import heading_of
from paddock_core.site_map_file import parse_site_map
from paddock_fleet_protocol.definition import Position
from paddock_fleet_protocol.dialects import DIALECTS
from paddock_fleet_protocol.link import Broker, Link
from paddock_fleet_protocol.messages import Stamper
from paddock_fleet_server import ports
from paddock_fleet_server.broker import rules
from paddock_fleet_server.broker.mosquitto import Mosquitto
from paddock_fleet_server.options import Options
from paddock_fleet_server.server import running
from paddock_sim.fleet_demo import COURSES, demo_map

FACILITY, HOST, USERS, PASSWORD = "bench", "127.0.0.1", ("carts", "bare", "server"), "bench"
MAP = demo_map(FACILITY, 37.1, 127.1)
RATE_HZ = 10
SPEED_MPS = 3.0
BURST_S = 0.01
SILENCE_S = 10.0


def publish(port: int, carts: int, seconds: int) -> None:
    site, dialects, packets = parse_site_map(MAP), list(DIALECTS), []
    line, now_ms = site.courses[COURSES[0]].line, round(time.time() * 1000)
    stampers = [Stamper(f"boot{number}") for number in range(carts)]
    for step in range(seconds * RATE_HZ):
        for number, stamper in enumerate(stampers):
            pose = line.pose_at(number / carts * line.length_m + SPEED_MPS * step / RATE_HZ)
            lat, lon = site.frame.to_geodetic(*pose.point)
            position = Position(lat, lon, heading_of(pose.yaw), SPEED_MPS, COURSES[0])
            stamp = stamper.next(now_ms + 1000 * step // RATE_HZ)
            dialect = dialects[number % len(dialects)]
            packets.append(dialect.encode_up(FACILITY, f"c{number}", position, stamp))
    client = paho.Client(CallbackAPIVersion.VERSION2, "carts")
    client.username_pw_set("carts", PASSWORD)
    client.connect(HOST, port, keepalive=0)
    while not client.is_connected():
        client.loop()
    began_s, burst = time.monotonic(), math.ceil(carts * RATE_HZ * BURST_S)
    for number, packet in enumerate(filter(None, packets)):
        if number % burst == 0:
            time.sleep(max(0.0, began_s + number / carts / RATE_HZ - time.monotonic()))
        client.publish(packet.topic, packet.payload)
    while client.want_write():
        client.loop()
    client.disconnect()


async def measure(port: int, carts: int, seconds: int, count: Callable[[], int]) -> float:
    """Messages per CPU-second, from the first one until `count` has them all or stands still."""
    context = multiprocessing.get_context("spawn")
    publisher = context.Process(target=publish, args=(port, carts, seconds), daemon=True)
    publisher.start()
    began_s = time.process_time()
    while not count() and publisher.exitcode in (None, 0):
        began_s = time.process_time()
        await asyncio.sleep(0.1)
    last, last_at_s = 0, time.monotonic()
    while last < carts * seconds * RATE_HZ and time.monotonic() - last_at_s < SILENCE_S:
        await asyncio.sleep(0.1)
        if count() > last:
            last, last_at_s = count(), time.monotonic()
    used_s = time.process_time() - began_s
    await asyncio.to_thread(publisher.join)
    return last / used_s


async def bare(port: int, carts: int, seconds: int) -> tuple[float, int]:
    received, up = 0, asyncio.Event()

    def receive(_: str, __: bytes, ___: bool) -> None:
        nonlocal received
        received += 1

    topics = DIALECTS.uplink_topics()
    link = Link(Broker(HOST, port), "bare", topics, receive, "bare", PASSWORD, on_up=up.set)
    task = asyncio.create_task(link.run())
    await up.wait()
    rate = await measure(port, carts, seconds, lambda: received)
    task.cancel()
    return rate, received


async def main(folder: Path, carts: int, seconds: int, database: str | None) -> None:
    (folder / "acl").write_text("pattern readwrite cart/#\npattern readwrite fleet/#\n")
    hashes = dict.fromkeys(USERS, rules.password_hash(PASSWORD))
    (folder / "passwords").write_text(rules.password_file(hashes))
    port = ports.broker_port(HOST, 0, folder / "port")
    mosquitto = Mosquitto(folder, HOST, port)
    await mosquitto.start()
    options = Options(
        folder / "data",
        (FACILITY,),
        http_port=0,
        broker=ports.url("mqtt", HOST, port),
        broker_user="server",
        broker_password=PASSWORD,
        database=database,
    )
    try:
        bare_rate, received = await bare(port, carts, seconds)
        async with running(options) as server:
            ingest = server.services.ingest
            site = ingest.fleet.facilities[FACILITY]
            site.site = parse_site_map(MAP)
            await ingest.begun.wait()
            rate = await measure(port, carts, seconds, lambda: site.tally.stored)
    finally:
        await mosquitto.stop()
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"{carts} carts at {RATE_HZ} Hz for {seconds} s: {carts * seconds * RATE_HZ} messages")
    print(f"bare subscriber {bare_rate:8.0f} per CPU-second, {received} received")
    print(f"server          {rate:8.0f} per CPU-second, {site.tally.stored} stored")
    print(
        f"ratio {rate / bare_rate:.2f}, dropped {dict(site.tally.dropped)}, peak {peak_mb:.0f} MB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--carts", type=int, default=500)
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--database", metavar="URL", help="an empty PostgreSQL; else SQLite")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch), given.carts, given.seconds, given.database))
