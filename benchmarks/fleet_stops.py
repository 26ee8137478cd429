"""Measures how soon a stop reaches a cart: from before the HTTP connection to the cart's socket.

The baseline is the same fleet standing silent. Then it drives, one cart misbehaves in each of
several ways, the whole facility is stopped, and all carts connect again at the same moment.
Each cart that floods must be cut off, and still get its own stop.
Stops come at random times, whether or not the one before is answered. It needs a quiet machine.
"""

import argparse
import random
import select
import socket
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.fleet_carts import FACILITY, HOST, Carts, connect_packet, packet, text
from benchmarks.fleet_rig import ROGUES, STOP, Served, add_options, serving, spread, until

STOPS_PER_S = 10
_HEAD = b'{"v":"2.1","msg_id":"m","boot_id":"b","seq":1,"ts":1,"data":{"lat":1,"lon":1},"x":'
# What the one cart sends, as fast as its radio or the broker takes it.
FLOODS = {
    "small bodies": _HEAD + b"0}",
    "huge bodies": _HEAD + b'"' + b"x" * 1_000_000 + b'"}',
    "nested bodies": _HEAD + b"[" * 60_000,
    "random bodies": random.Random(0).randbytes(30_000),
}


def stop_one(server: Served, cart: str) -> tuple[str, str, float]:
    began_s = time.monotonic()
    return server.call("POST", f"carts/{cart}/commands", STOP)["id"], cart, began_s


def stops(server: Served, carts: Carts, given: argparse.Namespace, seconds: float) -> str:
    chance, asked = random.Random(seconds), []
    with ThreadPoolExecutor(32) as pool:
        for _ in range(round(seconds * STOPS_PER_S)):
            time.sleep(chance.expovariate(STOPS_PER_S))
            asked.append(pool.submit(stop_one, server, f"c{chance.randrange(given.carts)}"))
    sent = [each.result() for each in asked]
    until(lambda: all(cart in carts.heard[name] for name, cart, _ in sent), "the stops")
    return spread([carts.heard[name][cart] - began_s for name, cart, began_s in sent])


def position_delays(server: Served, since_ms: int) -> str:
    """From the cart to the rules, for four carts of the dialect that has milliseconds."""
    latest = f"carts/c0/track?since_ms={time.time_ns() // 1_000_000}&limit=1"
    until(lambda: server.call("GET", latest)["items"], "the server to catch up", 0.5)
    tracks = [
        server.call("GET", f"carts/c{n}/track?since_ms={since_ms}&limit=999") for n in range(4)
    ]
    points = [point for track in tracks for point in track["items"]]
    return spread([(point["server_ms"] - point["cart_ms"]) / 1000 for point in points])


@contextmanager
def flooding(port: int, rogue: str, body: bytes, mbit_per_s: float) -> Iterator[socket.socket]:
    home = f"fleet/v2/{FACILITY}/{rogue}".encode()
    one = packet(0x30, text(home + b"/up/position") + body)
    burst, enough = one * (1 + 65_536 // len(one)), threading.Event()
    with socket.create_connection((HOST, port)) as link:
        link.sendall(connect_packet(rogue))
        link.recv(4)
        link.sendall(packet(0x82, b"\0\1" + text(home + b"/down/#") + b"\0"))
        link.sendall(packet(0x30, text(home + b"/up/position") + FLOODS["small bodies"]))

        def flood() -> None:
            due_s = time.monotonic()
            while not enough.wait(max(0.0, due_s - time.monotonic())):
                link.sendall(burst)
                due_s += 8e-6 * len(burst) / mbit_per_s

        thread = threading.Thread(target=flood, daemon=True)
        thread.start()
        try:
            yield link
        finally:
            enough.set()
            thread.join()


def stop_rogue(server: Served, rogue: str, link: socket.socket) -> str:
    """It ends the script unless the cart is cut off, and gets its stop all the same."""
    alarms = f"alarms?kind=flooding&open=true&cart={rogue}"
    until(lambda: server.call("GET", alarms)["items"], f"{rogue} to be cut off")
    name, _, began_s = stop_one(server, rogue)
    heard = bytearray()

    def has_it() -> bool:
        if select.select([link], [], [], 0.1)[0]:
            heard.extend(link.recv(2**16))
        return name.encode() in heard

    until(has_it, f"the stop to reach {rogue}", 0)
    took_ms = 1000 * (time.monotonic() - began_s)
    return (
        f"its own stop took {took_ms:.0f} ms; it is {server.call('GET', f'carts/{rogue}')['state']}"
    )


def settled_drops(server: Served) -> Counter[str]:
    """Once the server has read what the broker still holds of a flood."""
    before = None
    while (now := Counter(server.stats()["dropped"])) != before:
        before = now
        time.sleep(0.5)
    return now


def stop_all(server: Served, carts: Carts, number: int) -> float:
    began_s = time.monotonic()
    name = server.call("POST", "commands", STOP)["id"]
    until(lambda: len(carts.heard[name]) == number, "the facility's stop")
    time.sleep(1 + random.random())
    return max(carts.heard[name].values()) - began_s


def reconnect(server: Served, carts: Carts, number: int) -> None:
    before = carts.connections
    stopped = {cart["id"] for cart in server.carts() if cart["stopped"] and cart["online"]}
    began_s = time.monotonic()
    carts.cut()
    connected_s = until(lambda: carts.connections >= before + number, "the carts", 0.01)

    def told_again() -> dict[str, float]:
        heard = [each for name in list(carts.heard) for each in list(carts.heard[name].items())]
        return {cart: at_s for cart, at_s in heard if at_s > began_s}

    until(lambda: stopped <= told_again().keys(), "the stops to be repeated")
    told_s = max(told_again().values(), default=began_s) - began_s
    until(lambda: sum(cart["online"] for cart in server.carts()) == number, "all to be online")
    print(f"all connect at once: {number} back after {connected_s:.1f} s, and online;", end=" ")
    print(f"{len(stopped)} told their stop again after {told_s:.1f} s")


def main(given: argparse.Namespace) -> None:
    with (
        serving(given, given.carts) as server,
        Carts(server.mqtt_port, given.carts).running() as carts,
    ):
        until(lambda: carts.connected == given.carts, "the carts")
        time.sleep(2)
        carts.driving = False
        print(f"fleet silent: stop {stops(server, carts, given, given.flood_seconds)}", flush=True)
        carts.driving, since_ms = True, time.time_ns() // 1_000_000
        print(f"fleet drives: stop {stops(server, carts, given, given.seconds)}")
        print(f"    positions {position_delays(server, since_ms)}", flush=True)
        times_s = [stop_all(server, carts, given.carts) for _ in range(5)]
        print("facility stop reaches all in", *(f"{each:.2f}" for each in times_s), "s")
        reconnect(server, carts, given.carts)
        print(f"dropped so far: {server.stats()['dropped']}", flush=True)
        for rogue, (name, body) in zip(ROGUES, FLOODS.items(), strict=True):
            before, since_ms = Counter(server.stats()["dropped"]), time.time_ns() // 1_000_000
            headways, began_s = carts.headways, time.monotonic()
            with flooding(server.mqtt_port, rogue, body, given.flood_mbit) as link:
                print(f"flood of {name}: stop {stops(server, carts, given, given.flood_seconds)}")
                print(f"    cut off; {stop_rogue(server, rogue, link)}")
            each_s = (carts.headways - headways) / (time.monotonic() - began_s)
            print(
                f"    positions {position_delays(server, since_ms)}; {each_s:.0f} headways a second"
            )
            print(f"    dropped {dict(settled_drops(server) - before)}", flush=True)
        print(f"peak {server.peak_mb():.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--carts", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=60, help="of stops while the fleet drives")
    parser.add_argument("--flood-seconds", type=float, default=10, help="and for the baseline")
    parser.add_argument("--flood-mbit", type=float, default=100, help="a second; inf for no limit")
    add_options(parser)
    main(parser.parse_args())
