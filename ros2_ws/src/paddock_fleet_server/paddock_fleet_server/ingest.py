"""Joins the rules to the broker and the clock."""

import asyncio
import logging
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping

import msgspec

from paddock_fleet_protocol.claims import overlap
from paddock_fleet_protocol.definition import Envelope, ServerAlive
from paddock_fleet_protocol.dialects import Dialects
from paddock_fleet_protocol.ids import BROADCAST
from paddock_fleet_protocol.link import Broker, Link
from paddock_fleet_protocol.messages import Downlink
from paddock_fleet_protocol.v2 import V2
from paddock_fleet_server import clock
from paddock_fleet_server.broker.command_link import TO_ALL, CommandLink
from paddock_fleet_server.broker.rules import BEACONS
from paddock_fleet_server.domain.beacons import BeaconCheck, OtherServers, SecondIngestError
from paddock_fleet_server.domain.fleet import Fleet
from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.records import Now, Saved

log = logging.getLogger(__name__)
TICK_S = 0.1
# At 10,000 messages a second, a turn of the event loop for each would cost more than the rules.
GATHER_S = 0.02
_SLICE_S = 0.001


class Ingest:
    """Run `sender.run()` and `run()` as tasks; the latter raises if it is a second server."""

    def __init__(
        self,
        instance: str,
        dialects: Dialects,
        saved: Mapping[str, Saved],
        broker: Broker,
        login: tuple[str | None, str | None],
        own_broker: bool,
        limits: Limits,
        last_ids: Iterable[str] = (),
    ) -> None:
        topics = [*dialects.uplink_topics(), BEACONS]
        # Not the instance, which carts hear: on some brokers whoever knows an id can take it.
        client = f"paddock-{secrets.token_hex(7)}"
        self.link = Link(broker, client, topics, self._receive, *login)
        self.link.gather_s = GATHER_S
        self.link.on_up, self.link.on_down = self._linked, self._unlinked
        self.sender = CommandLink(self.link) if own_broker else self.link
        outbox = self._outbox = Outbox(instance, dialects, limits, self.sender.publish)
        for each in last_ids:
            outbox.follow(each)
        # The server's own broker has the server's own rules.
        self._own_broker, self._beacon_check = own_broker, BeaconCheck(() if own_broker else saved)
        outbox.swallowed = self._beacon_check.swallowed
        self.fleet = Fleet(outbox, saved, clock.now())
        self._other_servers = OtherServers(instance, tuple(saved), own_broker)
        self.fleet.served_elsewhere = self._other_servers.served_elsewhere
        self._early: list[tuple[str, bytes, bool, Now]] = []
        self._early_bytes = 0
        self._ousted_by: SecondIngestError | None = None
        self._link_trouble: str | None = None
        self._ingesting = False
        self.relay_up: Callable[[], bool] = lambda: True
        self.begun = asyncio.Event()  # it ingests, and knows whether its beacons return

    @property
    def reaches_carts(self) -> bool:
        return self.link.up and self.relay_up() and not self._beacon_check.swallowed

    @property
    def trouble(self) -> str | None:
        if not self.link.up:
            return f"no link to the broker: {self._link_trouble or 'connecting'}"
        if not self.relay_up():
            return "the relay through which carts reach the broker is not running"
        if swallowed := self._beacon_check.swallowed:
            return (
                f"the server's beacon for {', '.join(sorted(swallowed))} does not come back from "
                "the broker, so commands may reach no cart. Check the broker's rules for its user"
            )
        return None if self.begun.is_set() else "listening for another server on the broker"

    async def run(self) -> None:
        while self._ousted_by is None:
            now = clock.now()
            self._other_servers.tick(now.s)
            if not self._ingesting and self._other_servers.may_ingest and self.link.up:
                self._ingesting = True
                self._leave_beacons()
                for message in self._early:
                    self.fleet.receive(*message)
                self._early = []
            if self._ingesting:
                self._check_beacons(now)
                await _paced(self.fleet.steps(now))
            await asyncio.sleep(TICK_S)
        raise self._ousted_by

    def _receive(self, topic: str, payload: bytes, retained: bool) -> None:
        if TO_ALL in topic and overlap([BEACONS], [topic]):
            self._overhear(topic, payload, retained)
        elif self._ingesting:
            self.fleet.receive(topic, payload, retained, clock.now())
        elif self.fleet.backlog.holds(len(self._early) + 1, self._early_bytes + len(payload)):
            self._early.append((topic, payload, retained, clock.now()))
            self._early_bytes += len(payload)
        else:
            self.fleet.shed(topic, payload)

    def _check_beacons(self, now: Now) -> None:
        if self.link.up:
            before = len(self._beacon_check.swallowed)
            self._beacon_check.tick(now.s)
            if len(self._beacon_check.swallowed) > before:
                log.error("%s", self.trouble)
        if not self._beacon_check.untried and self.relay_up():
            self.begun.set()

    def _leave_beacons(self) -> None:
        """For `OtherServers.find`. A cart takes no retained message for a sign of life."""
        if self._own_broker or not self._ingesting:
            return
        beacon = ServerAlive(self._outbox.instance)
        for name in self.fleet.facilities:
            if packet := self._outbox.encode(V2(), name, BROADCAST, beacon, clock.now()):
                self.link.publish(packet, retain=True)

    def _overhear(self, topic: str, payload: bytes, retained: bool) -> None:
        message = self._outbox.dialects.decode_down(topic, payload)
        if not (isinstance(message, Downlink) and isinstance(message.data, ServerAlive)):
            return
        facility, instance, now = message.facility, message.data.instance, clock.now()
        if instance == self._outbox.instance:
            if not retained:
                self._beacon_check.hear(facility)
            return
        try:
            if retained:
                body = msgspec.json.decode(payload, type=Envelope[ServerAlive])
                age_ms = now.wall_ms - round(body.ts if isinstance(body.ts, float) else 0)
                is_other = self._other_servers.find(facility, instance, body.seq, age_ms, now.s)
            else:
                is_other = self._other_servers.hear(facility, instance, now.s)
        except SecondIngestError as error:
            self._ousted_by = error
            return
        if is_other:
            log.error("a second server, %r, runs %s", instance, facility)

    def _linked(self) -> None:
        if self._link_trouble is not None:
            log.info("the link to the broker is up")
        self._link_trouble = None
        self._other_servers.linked(clock.now().s)
        self._beacon_check.relinked()
        self._leave_beacons()
        for facility in self.fleet.facilities.values():
            facility.relinked()

    def _unlinked(self, reason: str) -> None:
        if reason != self._link_trouble:
            log.warning("no link to the broker: %s. Trying again", reason)
        self._link_trouble = reason
        self._other_servers.unlinked()


async def _paced(steps: Iterator[None]) -> None:
    """Pause as long as the steps take. A stop then waits neither here nor at the broker.

    With an outside broker there is one connection, so what is sent at once is a queue there.
    """
    began_s = clock.now().s
    for _ in steps:
        if (worked_s := clock.now().s - began_s) >= _SLICE_S:
            await asyncio.sleep(min(worked_s, 5 * _SLICE_S))
            began_s = clock.now().s
