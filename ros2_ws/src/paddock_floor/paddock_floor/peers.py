"""Everything that a device has heard: its peers, and what it dropped."""

from collections import Counter
from typing import NamedTuple

from paddock_core.site.floor import FloorDevice
from paddock_floor.config import GONE_AFTER_S, MAX_PEERS, FloorConfig
from paddock_floor.counters import Counters
from paddock_floor.heartbeat import Drop, Heartbeat, decode, encode

_ECHOES = 64
_ECHO_S = 1.0
_MAX_ALARMS = 10


class Peer(NamedTuple):
    heartbeat: Heartbeat
    heard_s: float


class PeerChange(NamedTuple):
    """A peer has changed, or with no `before`, has joined."""

    before: FloorDevice | None
    after: FloorDevice


class PeerTable:
    """`latest_claim_ms` is the greatest `seit` ever heard."""

    def __init__(self, config: FloorConfig) -> None:
        self._config = config
        self._counters = Counters()
        self._sent_s: dict[bytes, float] = {}
        self._own: Heartbeat | None = None
        self.peers: dict[str, Peer] = {}
        self.dropped = Counter[Drop]()
        self.latest_claim_ms = 0

    @property
    def devices(self) -> list[FloorDevice]:
        return [peer.heartbeat.device for peer in self.peers.values()]

    def sign(self, own: Heartbeat, now_s: float) -> bytes:
        """The datagram of an own heartbeat, which will be known again when it comes back."""
        self._own = own
        self._counters.advance(own.device.serial, own.boot, own.number, now_s)
        datagram = encode(own, self._config.key, self._config.group)
        self._sent_s[datagram] = now_s
        if len(self._sent_s) > _ECHOES:
            del self._sent_s[next(iter(self._sent_s))]
        return datagram

    def hear(self, datagram: bytes, now_s: float) -> Drop | PeerChange | None:
        heard = decode(datagram, self._config.key, self._config.group)
        if isinstance(heard, Drop):
            outcome: Drop | PeerChange | None = heard
        elif heard.device.serial == self._config.serial:
            outcome = self._hear_own_serial(heard, datagram, now_s)
        else:
            outcome = self._hear_peer(heard, now_s)
        if isinstance(outcome, Drop):
            self.dropped[outcome] += 1
        return outcome

    def expire(self, now_s: float) -> list[str]:
        """Forget the peers that have fallen silent, and name them."""
        gone = [s for s, peer in self.peers.items() if now_s - peer.heard_s >= GONE_AFTER_S]
        for serial in gone:
            del self.peers[serial]
        return gone

    def drop_counts(self) -> dict[str, int]:
        return {
            drop.value: self.dropped[drop]
            for drop in Drop
            if drop is not Drop.TOO_MANY_PEERS or self.dropped[drop]
        }

    def alarms(self, now_s: float) -> tuple[str, ...]:
        return tuple(
            f"Two devices use the serial number {serial}: two of its boots keep counting"
            for serial in self._counters.twins(now_s)[:_MAX_ALARMS]
        )

    def _hear_peer(self, heard: Heartbeat, now_s: float) -> Drop | PeerChange | None:
        device = heard.device
        known = self.peers.get(device.serial)
        # Strangers are turned away: they must not push out a peer whose claim counts.
        if known is None and len(self.peers) >= MAX_PEERS:
            return Drop.TOO_MANY_PEERS
        if not self._counters.advance(device.serial, heard.boot, heard.number, now_s):
            return Drop.REPLAY
        self.peers[device.serial] = Peer(heard, now_s)
        self.latest_claim_ms = max(self.latest_claim_ms, device.since_ms)
        before = known.heartbeat.device if known else None
        return None if device == before else PeerChange(before, device)

    def _hear_own_serial(self, heard: Heartbeat, datagram: bytes, now_s: float) -> Drop | None:
        """A broadcast comes back at once. Anything else is a recording, or a twin."""
        own, boot = self._own, heard.boot
        if (sent_s := self._sent_s.get(datagram)) is not None:
            return None if now_s - sent_s < _ECHO_S else Drop.REPLAY
        if own and boot == own.boot:
            if heard.number <= own.number - _ECHOES:
                return Drop.REPLAY
            # Twins that start in the same second share their boot, so this one gets a stand-in.
            boot = -1
        self._counters.advance(heard.device.serial, boot, heard.number, now_s)
        return Drop.REPLAY
