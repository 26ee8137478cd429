"""The floor layer of one robot: wishes and datagrams in, answers and datagrams out."""

import math
from dataclasses import replace

from paddock_core.errors import InputError
from paddock_core.signals import Level
from paddock_core.site import floor
from paddock_floor.claimant import Claimant
from paddock_floor.config import GONE_AFTER_S, FloorConfig
from paddock_floor.heartbeat import Drop, Heartbeat
from paddock_floor.peers import Peer, PeerTable
from paddock_floor.resources import MAX_MAP_BYTES, canonical, check_name, check_resource, spelt
from paddock_floor.rules import Rules, master, serial_order
from paddock_ros import topics
from paddock_ros.channels import Channel
from paddock_ros.component import Component

RECEIVED = Channel[bytes]("udp:received")
SEND = Channel[bytes]("udp:send")

WISH_EXPIRES_S = 3.0
_PERIOD_S = 0.1
_STATUS_PERIOD_S = 1.0
_PEERS_PER_STATUS_S = 50


class FloorComponent(Component):
    """`boot` must rise with every start. `epoch_ms` is the wall clock when `now_s` is 0."""

    def __init__(self, config: FloorConfig, boot: int, epoch_ms: int = 0) -> None:
        outputs = (SEND, topics.FLOOR_ANSWER, topics.FLOOR_STATUS)
        super().__init__("floor", min(_PERIOD_S, config.beat_s), outputs)
        self._config, self._boot, self._epoch_ms = config, boot, epoch_ms
        self._table = PeerTable(config)
        self._claimant = Claimant(config)
        self._rules = Rules(config, floor.FloorLayout())
        self._spellings: dict[str, str] = {}
        self._map = ""
        self._wish = floor.FloorWish(lost=True)
        self._wished_s = math.inf
        self._answer: floor.FloorAnswer | None = None
        self._undecided = True
        self._number = 0
        self._told = self._intent()
        self._told_near: list[str] = []
        self._beat_due_s = self._shown_s = -math.inf
        self._moved = self._news = self._may_tell_move = False
        self._warnings: tuple[str, ...] = ()
        self._alarms: tuple[str, ...] = ()
        self._refusal = ""
        self.listen(RECEIVED, self._on_datagram)
        self.listen(topics.FLOOR_LAYOUT, self._on_layout)
        self.listen(topics.FLOOR_WISH, self._on_wish)

    def on_tick(self) -> None:
        now_s = self.now_s
        if now_s - self._wished_s > WISH_EXPIRES_S:
            self.log(Level.WARN, "The mission has fallen silent, so its claim is dropped")
            self._on_wish(floor.FloorWish(self._wish.errand, lost=True))
            self._wished_s = math.inf
        gone = self._table.expire(now_s)
        for serial in gone:
            self.log(Level.WARN, f"{serial} has been silent for {GONE_AFTER_S:g} s, and is gone")
        self._claimant.pass_time(now_s)
        if gone or self._undecided or self._claimant.out_of_patience:
            self._decide()
        self._may_tell_move = True
        if now_s + self.period_s / 2 >= self._beat_due_s:
            behind = now_s - self._beat_due_s > self._config.beat_s
            self._beat_due_s = (now_s if behind else self._beat_due_s) + self._config.beat_s
            self._beat()
        self._tell_move()
        # A status costs more with every peer, so a crowd gets fewer.
        rest_s = len(self._table.peers) / _PEERS_PER_STATUS_S if self._news else math.inf
        if now_s - self._shown_s >= min(rest_s, _STATUS_PERIOD_S):
            self._show()

    def _on_layout(self, layout: floor.FloorLayout) -> None:
        try:
            self._map = check_name(spelt(layout.map), "the map's name", MAX_MAP_BYTES)
        except InputError as error:
            self._refuse(f"Ignored a layout: {error}")
            return
        self._rules = Rules(self._config, layout)
        self._spellings = {canonical(p.resource): spelt(p.resource) for p in layout.places}
        warning = self._rules.clearance_warning()
        self._warnings = (warning,) if warning else ()
        if warning:
            self.log(Level.WARN, warning)
        self._moved = self._news = True
        self._decide()

    def _on_wish(self, wish: floor.FloorWish) -> None:
        if wish.resources != self._wish.resources:
            try:
                wish = replace(wish, resources=tuple(map(check_resource, wish.resources)))
            except InputError as error:
                self._refuse(f"Ignored a wish: {error}")
                return
        self._wished_s = self.now_s
        if wish != self._wish:
            self._wish, self._moved = wish, True
            self._claimant.pass_time(self.now_s)
            self._claimant.want(wish)
            self._decide()
            self._tell_move()

    def _on_datagram(self, datagram: bytes) -> None:
        outcome = self._table.hear(datagram, self.now_s)
        if isinstance(outcome, Drop):
            # The 1st, 2nd, 4th and so on, so that a flood cannot fill the log.
            if (count := self._table.dropped[outcome]).bit_count() == 1:
                self.log(Level.WARN, f"Dropped a heartbeat as {outcome.value} ({count} so far)")
        elif outcome:
            if outcome.before is None:
                self.log(Level.INFO, f"{outcome.after.serial} has joined the floor")
            self._news = True
            # News of other places can only close or open a ring, which can wait for the tick.
            self._undecided |= self._claimant.waits
            if any(device and self._in_play(device) for device in outcome):
                self._decide()

    def _in_play(self, peer: floor.FloorDevice) -> bool:
        wanted = self._wish.resources
        return peer.resource in wanted or any(self._rules.near(peer, place) for place in wanted)

    def _decide(self) -> None:
        claimant, table = self._claimant, self._table
        self._undecided = False
        claimant.pass_time(self.now_s)
        clock_ms = self._epoch_ms + round(self.now_s * 1000)
        claimant.decide(table.devices, self._rules, clock_ms, table.latest_claim_ms)
        if self._intent() != self._told:
            self._beat()
        if (answer := claimant.answer) != self._answer:
            self._answer, self._news = answer, True
            self.emit(topics.FLOOR_ANSWER, answer)
            if answer.advice not in (floor.Advice.IDLE, floor.Advice.GO):
                why = f"{answer.cause.value}, because of {answer.blocker}"
                self.log(Level.INFO, f"{answer.advice.value} for {answer.resource}: {why}")

    def _tell_move(self) -> None:
        """Crossing a clearance frees or blocks a place. Once a tick is enough for a noisy pose."""
        if self._moved and self._may_tell_move:
            self._moved = False
            if self._near() != self._told_near:
                self._may_tell_move = False
                self._beat()

    def _intent(self) -> object:
        own = self._claimant.device
        return own.resource, own.phase, own.since_ms

    def _near(self) -> list[str]:
        own, rules = self._claimant.device, self._rules
        return [resource for resource in rules.places if rules.near(own, resource)]

    def _beat(self) -> None:
        self._number += 1
        self._told, self._told_near = self._intent(), self._near()
        own = self._claimant.device
        own = replace(own, map=self._map, resource=self._spellings.get(own.resource, own.resource))
        heartbeat = Heartbeat(self._boot, self._number, own)
        self.emit(SEND, self._table.sign(heartbeat, self.now_s))

    def _show(self) -> None:
        alarms = self._table.alarms(self.now_s)
        for alarm in alarms:
            if alarm not in self._alarms:
                self.log(Level.ERROR, alarm)
        self._alarms, self._shown_s, self._news = alarms, self.now_s, False
        self.emit(topics.FLOOR_STATUS, self._status())

    def _status(self) -> floor.FloorStatus:
        """The floor as this device sees it, for missions, Foxglove and the technician."""
        claimant, peers, rules = self._claimant, self._table.peers, self._rules
        own, everyone = claimant.device, [claimant.device, *self._table.devices]

        def shown(peer: Peer) -> floor.FloorDevice:
            device, silent_s = peer.heartbeat.device, self.now_s - peer.heard_s
            if device.phase is not floor.ClaimPhase.REGISTERED:
                return replace(device, silent_s=silent_s)
            cause, blockers = rules.judge(device, [each for each in everyone if each is not device])
            return replace(device, silent_s=silent_s, cause=cause, blocker=rules.first(blockers))

        return floor.FloorStatus(
            own=replace(own, cause=claimant.answer.cause, blocker=claimant.answer.blocker),
            peers=tuple(shown(peers[serial]) for serial in sorted(peers, key=serial_order)),
            master=master(device.serial for device in everyone) or "",
            group=self._config.group,
            key_set=bool(self._config.key),
            clearance_m=self._config.clearance_m,
            waited_s=claimant.waited_s,
            dropped=tuple(floor.FloorDrops(*entry) for entry in self._table.drop_counts().items()),
            alarms=self._alarms + self._warnings,
        )

    def _refuse(self, text: str) -> None:
        if text != self._refusal:
            self._refusal = text
            self.log(Level.ERROR, text)
