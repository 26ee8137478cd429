"""Measures how soon a critical alarm reaches a webhook and a mail server, while a third hangs.

The time runs from the cart's socket, through a real Mosquitto, the server and Apprise, to each
receiver on loopback. Stops are timed meanwhile. Their baseline is a server with no receivers.
The exit status is 1 if an alarm took over 2 s.
"""

import argparse
import importlib
import json
import os
import socket
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.fleet_carts import FACILITY, HOST, Carts, connect_packet, packet, text
from benchmarks.fleet_rig import ROGUES, add_options, serving, spread, until
from benchmarks.fleet_stops import stops

MOST_S = 2.0


def raise_alarm(link: socket.socket, number: int) -> None:
    head = {"v": "2.1", "msg_id": f"m{number}", "boot_id": "b", "seq": number + 1}
    data = {"code": f"FAULT_{number}_", "severity": "critical"}
    body = json.dumps(head | {"ts": time.time_ns() // 1_000_000, "data": data})
    topic = f"fleet/v2/{FACILITY}/{ROGUES[0]}/up/event"
    link.sendall(packet(0x30, text(topic.encode()) + body.encode()))


def arrival_s(receiver: Any, number: int) -> float:
    def found() -> list[float]:
        return [each["at_s"] for each in receiver.got if f"FAULT_{number}_" in each["message"]]

    until(lambda: bool(found()), "the alarm")
    return found()[0]


def measure(given: argparse.Namespace, receivers: dict[str, Any]) -> float:
    """Gives the longest delay of an alarm."""
    with (
        serving(given, given.carts) as server,
        Carts(server.mqtt_port, given.carts).running() as carts,
        socket.create_connection((HOST, server.mqtt_port)) as link,
    ):
        link.sendall(connect_packet(ROGUES[0]))
        link.recv(4)
        until(lambda: carts.connected == given.carts, "the carts")
        delays_s: dict[str, list[float]] = {name: [] for name in receivers}
        for number in range(given.alarms):
            began_s = time.monotonic()
            raise_alarm(link, number)
            for name, receiver in receivers.items():
                delays_s[name].append(arrival_s(receiver, number) - began_s)
            time.sleep(1.13 if receivers else 0)
        for name, some in delays_s.items():
            print(f"    alarm to the {name}: {spread(some)}")
        print(f"    stop: {stops(server, carts, given, given.seconds)}", flush=True)
    return max((each for some in delays_s.values() for each in some), default=0.0)


def main(given: argparse.Namespace) -> int:
    sys.path.append(str(Path(__file__).parents[1] / "ros2_ws/src/paddock_fleet_server/test"))
    rig = importlib.import_module("alarm_receivers")
    os.environ["PADDOCK_NOTIFY"] = ""
    print("no receivers")
    measure(given, {})
    with ExitStack() as stack:
        made = rig.Webhook(None), rig.Webhook(), rig.MailServer()
        hangs, webhook, mail = (stack.enter_context(closing(each)) for each in made)
        os.environ["PADDOCK_NOTIFY"] = " ".join(f"critical={each.url}" for each in made)
        print("three receivers, of which one hangs")
        longest_s = measure(given, {"webhook": webhook, "mail server": mail})
        if not hangs.got:
            raise SystemExit("the receiver that hangs was never tried")
    return int(longest_s > MOST_S)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--carts", type=int, default=60)
    parser.add_argument("--alarms", type=int, default=10, help="more would share notices")
    parser.add_argument("--seconds", type=float, default=10, help="of stops")
    add_options(parser)
    sys.exit(main(parser.parse_args()))
