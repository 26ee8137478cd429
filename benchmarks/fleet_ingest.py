"""Measures stored messages per CPU-second, beside bare subscribers that store nothing.

All get the same positions through a real Mosquitto, at QoS 0, from carts of both dialects with a
connection each. The server also judges headway, sends it, and keeps the raw traffic. Only the
receiving process's CPU time counts: not the broker's, the carts' or PostgreSQL's own.
With `--gmqtt` the same server runs on that library's public API, in place of its own packets.
The exit status is 1 if a message was dropped or lost.
"""

import argparse
import asyncio
import multiprocessing
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import gmqtt
from gmqtt.mqtt.constants import MQTTv311

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.fleet_carts import HOST, RATE_HZ, Carts
from benchmarks.fleet_rig import Served, add_options, free_port, serving, until

from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_fleet_protocol.link import Broker, Link
from paddock_fleet_server.broker.mosquitto import find_mosquitto
from paddock_fleet_server.ingest import GATHER_S

WARM_UP_S, BARE_S, REPORT_S = 2, 12, 60


async def count(port: int, own_link: bool) -> float:
    received, topics = 0, OWN_DIALECTS.uplink_topics()

    def receive(*_: object) -> None:
        nonlocal received
        received += 1

    if own_link:
        link = Link(Broker(HOST, port), "bare", topics, receive, gather_s=GATHER_S)
        task = asyncio.create_task(link.run())
    else:
        client = gmqtt.Client("bare")
        client.on_message = receive
        await client.connect(HOST, port, version=MQTTv311)
        client.subscribe([gmqtt.Subscription(topic, qos=1) for topic in topics])
    await asyncio.sleep(1)
    before, began_s = received, time.process_time()
    await asyncio.sleep(BARE_S)
    rate = (received - before) / (time.process_time() - began_s)
    if own_link:
        task.cancel()
    else:
        await client.disconnect()
    return rate


def subscriber(port: int, own_link: bool) -> float:
    return asyncio.run(count(port, own_link))


def bare_rates(number: int) -> list[float]:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "open.conf")
        settings = "user root\nallow_anonymous true\nset_tcp_nodelay true\nlog_dest none\n"
        config.write_text(f"listener {port} {HOST}\n{settings}")
        carts = Carts(port, number)
        with subprocess.Popen([find_mosquitto(), "-c", config]) as broker:
            try:
                context = multiprocessing.get_context("spawn")
                with carts.running(), ProcessPoolExecutor(1, context) as pool:
                    until(lambda: carts.connected == number, "the carts")
                    return list(pool.map(subscriber, [port, port], [False, True]))
            finally:
                broker.terminate()


def measure(given: argparse.Namespace, number: int) -> bool:
    print(f"{number} carts at {RATE_HZ} Hz for {given.seconds} s", flush=True)

    def prepare(server: Served) -> None:
        if given.gmqtt:
            server.program = [str(Path(__file__).with_name("fleet_on_gmqtt.py"))]

    served = serving(given, number, prepare=prepare)
    with served as server, Carts(server.mqtt_port, number).running() as carts:
        until(lambda: carts.connected == number, "the carts")
        time.sleep(WARM_UP_S)
        marks = [(server.stats()["received"], server.cpu_s())]
        headways, began_s = carts.headways, time.monotonic()
        for at_s in [*range(REPORT_S, given.seconds, REPORT_S), given.seconds]:
            time.sleep(max(0.0, began_s + at_s - time.monotonic()))
            marks.append((server.stats()["received"], server.cpu_s()))
            (before, before_s), (after, after_s) = marks[-2:]
            cost_us, peak_mb = 1e6 * (after_s - before_s) / (after - before), server.peak_mb()
            print(f"  until {at_s:3} s: {cost_us:.0f} µs a message, {peak_mb:.0f} MB", flush=True)
        headways, carts.driving = carts.headways - headways, False
        time.sleep(1)
        until(lambda: not server.stats()["pending"], "the last rows")
        stats, peak_mb = server.stats(), server.peak_mb()
    messages, used_s = marks[-1][0] - marks[0][0], marks[-1][1] - marks[0][1]
    rate = messages / used_s * stats["stored"] / stats["received"]
    print(f"  sent {carts.sent}, stored {stats['stored']}, dropped {stats['dropped']}")
    print(f"  each second {messages / given.seconds:.0f} messages", end=", ")
    print(f"{headways / given.seconds:.0f} headways; peak {peak_mb:.0f} MB")
    print(f"  server                    {rate:7.0f} stored per CPU-second", flush=True)
    if not given.no_bare:
        names = "bare gmqtt subscriber", "the server's link alone"
        for name, bare in zip(names, bare_rates(number), strict=True):
            print(f"  {name:25} {bare:7.0f} received per CPU-second, ratio {rate / bare:.2f}")
    return bool(stats["stored"] == carts.sent and not stats["dropped"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--carts", type=int, nargs="+", default=[100, 300, 1000])
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--no-bare", action="store_true", help="leave out the bare subscribers")
    parser.add_argument("--gmqtt", action="store_true", help="run the server on gmqtt")
    add_options(parser)
    given = parser.parse_args()
    whole = [measure(given, number) for number in given.carts]
    raise SystemExit(0 if all(whole) else 1)
