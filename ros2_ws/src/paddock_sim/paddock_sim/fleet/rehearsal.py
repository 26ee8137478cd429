"""Runs a day on a virtual clock: the club, its people, the server, and a link that loses."""

import math
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paddock_core.signals import Health
from paddock_fleet_bridge import channels
from paddock_fleet_protocol.ids import BROADCAST
from paddock_fleet_protocol.messages import Packet
from paddock_fleet_server import clock
from paddock_fleet_server.domain.records import Now
from paddock_sim.fleet.club import STEPS_A_SECOND, Club
from paddock_sim.fleet.people import Operator, Players, ServerAwayError
from paddock_sim.fleet.plan import CLOSED_S, DOWN_S, FACILITY, STOPPED_S, Plan
from paddock_sim.fleet.server import VirtualServer
from paddock_sim.fleet.truth import Truth
from paddock_sim.route.kinematic_cart import PERIOD_S

STALLED_S = 1800.0
LONGEST_S = 48 * 3600
_COMMIT_EVERY_S, _SETTLED_S = 60, 30.0
# A server that starts reads the ends of the tracks, and what it has just heard.
_ROWS_BEFORE_RESTART_S = 120.0


class Rehearsal:
    """What a cart sends arrives at once, and what the server sends a second later.

    Use it in a `with` block, which sets the server's clock. `folder` takes the server's data.
    """

    def __init__(self, plan: Plan, folder: Path, naps: bool = True) -> None:
        self.plan, self._folder, self._rng = plan, folder, random.Random(plan.day.seed)
        self.start_ms = round(1000 * plan.day.start.timestamp())
        self.club = club = Club(plan, "boot{}".format, naps)
        self.truth = Truth(plan.settings.vehicle, club.poses, PERIOD_S)
        self._readers = {cart.plan.name: [cart] for cart in club.carts} | {BROADCAST: club.carts}
        self._now, self._down = Now(0.0, self.start_ms), list[Packet]()
        self._server: VirtualServer | None = None
        self._players: list[Players] = []
        self.operator = Operator(plan, self.request, self.start_ms)
        self.stalled, self._clock = False, clock.replaced(lambda: self._now)
        for cart in club.carts:
            cart.bus.subscribe(channels.SEND, self._up)
            cart.bus.publish(channels.WALL_CLOCK, self.start_ms / 1000)

    def __enter__(self) -> "Rehearsal":
        self._clock.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._server is not None:
                self._server.close()
        finally:
            self._clock.__exit__(None, None, None)

    def request(self, method: str, path: str, body: object = None, token: str = "") -> Any:
        if self._server is None:
            raise ServerAwayError
        return self._server.request(method, path, body, token)

    def run(self, on_minute: Callable[[float, int], None] = lambda *_: None) -> None:
        """`on_minute` is told the time, and how many rounds have ended."""
        day, club = self.plan.day, self.club
        self._start_server()
        self.request("PATCH", "", {"time_zone": str(day.start.tzinfo)})
        for cart in club.carts:
            screen = self.request("POST", f"carts/{cart.plan.name}/screen")
            self._players.append(Players(self.plan, cart, self.request, screen["token"]))
        for second in range(LONGEST_S if day.hours is None else math.ceil(3600 * day.hours) + 1):
            self._now = Now(float(second), self.start_ms + 1000 * second)
            self._deliver()
            self._step()
            self._serve(second)
            if second % _COMMIT_EVERY_S == 0 and self._server is not None:
                self._server.writer.commit()
                left = len(self._server.fleet.facilities[FACILITY].day.rounds.open)
                on_minute(second, (day.carts - left) * self.operator.has_begun)
                if self.operator.has_begun and self._is_over(left):
                    break
            for step in range(1, STEPS_A_SECOND):
                self._now = Now(
                    second + step * PERIOD_S, self._now.wall_ms + round(1000 * PERIOD_S)
                )
                self._step()
        if self._server is None:
            self._start_server()

    def _step(self) -> None:
        if moved := self.club.step():
            self.truth.note(self.club.now_s, [cart.number for cart in moved])

    def _serve(self, second: int) -> None:
        restart_s = self.plan.day.restart_at_s
        if restart_s is not None and self._server is not None:
            self._server.writer.keeps_rows = 0 <= round(restart_s) - second < _ROWS_BEFORE_RESTART_S
            if second == round(restart_s):
                self._server.close()
                self._server = None
                self._link(Health(False, "the connection was lost"))
        elif restart_s is not None and second >= restart_s + DOWN_S:
            self._start_server()
        for players in self._players:
            players.act(second)
        self.operator.act(second)
        if self._server is not None:
            self._server.tick()

    def _is_over(self, open_rounds: int) -> bool:
        """Or nothing has moved for so long that nothing will, with no cause in the plan."""
        day, now_s = self.plan.day, self._now.s
        still_s = now_s - max(self.truth.moved_s)
        causes = (day.close_at_s, CLOSED_S), (day.stop_at_s, STOPPED_S)
        held_s = [
            now_s - at_s - lasts_s for at_s, lasts_s in causes if at_s is not None and at_s <= now_s
        ]
        charges = any(cart.charged_s >= now_s - _COMMIT_EVERY_S for cart in self.club.carts)
        longest_s = STALLED_S + max(day.play_s, day.interval_s)
        self.stalled = open_rounds > 0 and not charges and min([still_s, *held_s]) > longest_s
        return self.stalled or (not open_rounds and still_s >= _SETTLED_S)

    def _start_server(self) -> None:
        self._server = VirtualServer(self.plan, self._folder, self._send)
        self._link(Health(True))

    def _link(self, health: Health) -> None:
        """The server runs its own broker, so every cart's connection ends with it."""
        self._down = []
        for cart in self.club.carts:
            if health.ok:
                cart.bridge.will()
            cart.inbox.append((channels.LINK, health))

    def _up(self, packet: Packet) -> None:
        if self._server is not None and self._rng.random() >= self.plan.day.loss:
            self._server.fleet.receive(packet.topic, packet.payload, False, self._now)

    def _send(self, packet: Packet) -> bool:
        self._down.append(packet)
        return True

    def _deliver(self) -> None:
        loss, draw = self.plan.day.loss, self._rng.random
        for packet in self._down:
            # The carts speak v2.1, whose topics are PREFIX/FACILITY/READER/down/STREAM.
            *_, facility, reader, way, _ = packet.topic.split("/")
            if (facility, way) == (FACILITY, "down"):
                arrival = channels.RECEIVED, channels.Arrival(packet.topic, packet.payload)
                for cart in self._readers[reader]:
                    if draw() >= loss:
                        cart.inbox.append(arrival)
        self._down.clear()
