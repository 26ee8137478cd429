"""Times a release from one robot's mission to the next one's, through three fleet-bridge nodes.

The baseline is the releasing mission's own answer, which crosses ROS twice too, but no network.
The nodes run in network namespaces of their own, so no heartbeat leaves this machine. That needs
`unshare`, `nsenter` and `ip`. Run it as `scripts/run python benchmarks/floor_release.py`.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from paddock_cli.launch.scope import install_prefix
from paddock_cli.sim.ros_backend import _own_domain
from paddock_core.geometry import Pose
from paddock_core.site.floor import (
    Advice,
    FloorAnswer,
    FloorDevice,
    FloorLayout,
    FloorPlace,
    FloorStatus,
    FloorWish,
)
from paddock_ros import topics

KEY = "Schluessel-7f3a9c-nur-zum-Messen"
STOP = "punkt:eg/buero 2"
LAYOUT = FloorLayout("eg", (FloorPlace(STOP, 0.0, 0.0),))
SERIALS = ("999", "1007", "1008")
PORT = 45301


def mission(process: Any) -> None:
    """Stands in for a robot's mission: wishes come on stdin, and what it hears goes to stdout."""
    from paddock_ros.node.host import publisher, subscribe_raw

    def tell(name: str, data: bytes = b"") -> None:
        os.write(1, f"{name} {time.monotonic()} {data.hex()}\n".encode())

    for topic in (topics.FLOOR_ANSWER, topics.FLOOR_STATUS):
        subscribe_raw(process.node, topic, partial(tell, topic.name))
    publisher(process.node, topics.FLOOR_LAYOUT)(LAYOUT)
    publish, wish, lock = (
        publisher(process.node, topics.FLOOR_WISH),
        [FloorWish(lost=True)],
        threading.Lock(),
    )

    def repeat() -> None:
        with lock:
            publish(wish[0])

    def obey(_: threading.Event) -> None:
        for line in sys.stdin:
            wish[0] = topics.FLOOR_WISH.codec.decode(bytes.fromhex(line))
            tell("wished")
            repeat()

    process.node.create_timer(0.2, repeat)
    process.thread(obey)


class Robot:
    """A fleet-bridge node and its mission. `inside` runs a command in their network."""

    def __init__(
        self, stack: ExitStack, folder: Path, inside: list[str], floor: dict[str, str]
    ) -> None:
        self.folder, self.inside, self._stack = folder, inside, stack
        self.serial = floor["FLOTTE_KENNUNG"]
        self.log = folder / f"{self.serial}.log"
        ours = {name: value for name, value in os.environ.items() if "FLOTTE_" not in name}
        self.environment = ours | floor | {"ROS_DOMAIN_ID": str(stack.enter_context(_own_domain()))}
        self.answer, self.status = FloorAnswer(), FloorStatus(FloorDevice(""))
        self.wish = FloorWish()
        self.wished_s = self.answered_s = 0.0
        self.bridge = self.start_bridge()
        self._mission = self._start([sys.executable, __file__, "--mission"], subprocess.PIPE)
        listener = threading.Thread(target=self._listen)
        listener.start()
        stack.callback(listener.join)
        stack.callback(self._mission.kill)

    def start_bridge(self) -> "subprocess.Popen[bytes]":
        return self.node("paddock_fleet_bridge", "fleet_bridge", "floor.state_dir:=state")

    def node(self, package: str, name: str, setting: str) -> "subprocess.Popen[bytes]":
        program = install_prefix(package) / "lib" / package / name
        return self._start([str(program), "--ros-args", "-p", setting], None)

    def change(self, **changes: Any) -> None:
        assert self._mission.stdin
        self.wish = replace(self.wish, **changes)
        self._mission.stdin.write(topics.FLOOR_WISH.codec.encode(self.wish).hex().encode() + b"\n")
        self._mission.stdin.flush()

    def want(self, *resources: str) -> None:
        self.change(errand=self.wish.errand + 1, resources=resources, standing=False)

    def told(self, advice: Advice) -> bool:
        return (self.answer.errand, self.answer.advice) == (self.wish.errand, advice)

    def until(self, condition: Callable[[], object]) -> None:
        deadline_s = time.monotonic() + 120
        while not condition():
            if time.monotonic() > deadline_s or self.bridge.poll() is not None:
                raise TimeoutError(f"{self.answer}\n{self.status}\n{self.log.read_text()[-3000:]}")
            time.sleep(0.01)

    def _start(self, command: list[str], pipe: int | None) -> "subprocess.Popen[bytes]":
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                [*self.inside, *command],
                cwd=self.folder,
                env=self.environment,
                stdin=pipe,
                stdout=pipe or log,
                stderr=log,
            )
        self._stack.enter_context(process)
        self._stack.callback(process.terminate)
        return process

    def _listen(self) -> None:
        for line in self._mission.stdout or ():
            name, at_s, data = line.decode().split(" ")
            if name == topics.FLOOR_STATUS.name:
                self.status = topics.FLOOR_STATUS.codec.decode(bytes.fromhex(data))
            elif name == topics.FLOOR_ANSWER.name:
                self.answered_s = float(at_s)
                self.answer = topics.FLOOR_ANSWER.codec.decode(bytes.fromhex(data))
            else:
                self.wished_s = float(at_s)


def namespace(stack: ExitStack, *unshare: str) -> tuple[str, list[str]]:
    """The process that keeps a new network alive, and the prefix that runs a command there."""
    command = [*unshare, "sh", "-c", "ip link set lo up && echo && exec cat"]
    keeper = stack.enter_context(
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    )
    if not (keeper.stdout and keeper.stdout.readline()):
        raise OSError("cannot make a network namespace; this needs user namespaces and iproute2")
    pid = str(keeper.pid)
    return pid, ["nsenter", "--target", pid, "--user", "--net", "--preserve-credentials"]


@contextmanager
def three_robots(folder: Path, broadcast: bool) -> Iterator[list[Robot]]:
    """Each in its own network on one switch with no router, or all on one loopback."""

    def ip(inside: list[str], *commands: str) -> None:
        subprocess.run(
            [*inside, "ip", "-batch", "-"], input="\n".join(commands).encode(), check=True
        )

    with ExitStack() as stack:
        _, hub = namespace(stack, "unshare", "--map-root-user", "--net")
        if broadcast:
            ip(hub, "link add name switch type bridge", "link set switch up")
        robots = []
        for n, serial in enumerate(SERIALS):
            floor, inside = {"FLOTTE_SCHLUESSEL": KEY, "FLOTTE_KENNUNG": serial}, hub
            if broadcast:
                pid, inside = namespace(stack, *hub, "unshare", "--net")
                cable = f"link add name port{n} type veth peer name eth0 netns {pid}"
                ip(hub, cable, f"link set port{n} master switch up")
                ip(inside, f"address add 10.77.0.{n + 1}/24 dev eth0", "link set eth0 up")
            else:
                others = [f"localhost:{PORT + k}" for k in range(len(SERIALS)) if k != n]
                floor |= {"FLOTTE_ANSCHLUSS": str(PORT + n), "FLOTTE_ADRESSEN": ",".join(others)}
            robots.append(Robot(stack, folder, inside, floor))
            robots[-1].change(pose=Pose(10.0 + n, 0.0))
        for robot in robots:
            robot.until(partial(_sees_both_peers, robot))
        yield robots


def _sees_both_peers(robot: Robot) -> bool:
    return sum(not peer.lost for peer in robot.status.peers) == 2


def hand_over(holder: Robot, waiter: Robot, pause_s: float = 0.0) -> tuple[float, float]:
    """Seconds from the holder's release until the waiter may go, and until its own answer."""
    holder.until(lambda: holder.told(Advice.GO))
    waiter.until(lambda: any(p.serial == holder.serial and p.resource for p in waiter.status.peers))
    waiter.want(STOP)
    waiter.until(lambda: waiter.told(Advice.WAIT))
    time.sleep(pause_s)
    holder.want()
    holder.until(lambda: holder.told(Advice.IDLE) and waiter.told(Advice.GO))
    return waiter.answered_s - holder.wished_s, holder.answered_s - holder.wished_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--releases", type=int, default=100)
    parser.add_argument("--mission", action="store_true", help=argparse.SUPPRESS)
    options, rng = parser.parse_args(), random.Random(1)
    if options.mission:
        from paddock_ros.node.main import run

        run("mission", mission)
    print("| heartbeats | until the peer may go: median, worst | baseline: median, worst |")
    print("| --- | --- | --- |")
    for name, broadcast in (("broadcast", True), ("`FLOTTE_ADRESSEN`", False)):
        with (
            tempfile.TemporaryDirectory() as folder,
            three_robots(Path(folder), broadcast) as robots,
        ):
            robots[0].want(STOP)
            # The pause keeps the releases out of step with the nodes' ticks.
            times_s = [
                hand_over(robots[n % 3], robots[(n + 1) % 3], rng.uniform(0, 0.1))
                for n in range(options.releases)
            ]
        cells = (
            f"{statistics.median(column) * 1000:.1f} ms, {max(column) * 1000:.1f} ms"
            for column in zip(*times_s, strict=True)
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
