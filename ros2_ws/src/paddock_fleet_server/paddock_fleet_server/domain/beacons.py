"""What a server learns from the beacons on its broker: those of others, and its own."""

from collections.abc import Collection, Iterable

from paddock_core.errors import InputError

BEACON_PERIOD_S = 2.0
_BEATS_TO_LISTEN = 1.5
_BEATS_TO_WAIT = 2
_BEATS_TO_FORGET = 5
# A server that this one has thrown out is back after the link's longest pause, of 5 s.
_BEATS_TO_OUTWAIT = 3.5
_LATELY_MS = 20_000
_TURNS_ON_ONE_LOGIN = 4


class SecondIngestError(InputError):
    """Another server already ingests one of this server's facilities."""


def instance_id(wall_ms: int, random_hex: str) -> str:
    """Ids sort by the time of their start."""
    return f"{wall_ms:011x}{random_hex}"


class OtherServers:
    """Hears the other servers on the broker, and says when this one must give way."""

    def __init__(self, instance: str, facilities: Collection[str], alone: bool) -> None:
        """A server is `alone` on a broker of its own, and need not listen before it begins."""
        self._instance, self._facilities = instance, facilities
        self.may_ingest = alone
        self.served_elsewhere: dict[str, float] = {}  # when each was last heard of
        self._listening_since_s: float | None = None
        self._beats_to_listen = _BEATS_TO_LISTEN
        # Of each facility's retained beacon: instance, number, and how often that has risen.
        self._retained: dict[str, tuple[str, int, int]] = {}

    def linked(self, now_s: float) -> None:
        self._listening_since_s = now_s

    def unlinked(self) -> None:
        self._listening_since_s = None

    def hear(self, facility: str, instance: str, now_s: float) -> bool:
        """Whether that is a younger server, which gives way when it hears this server."""
        if facility not in self._facilities:
            self.served_elsewhere[facility] = now_s
            self._retained.pop(facility, None)
            return False
        if instance == self._instance:
            return False
        # Two that began together, or while the broker was away, agree that the older one stays.
        if not self.may_ingest or instance < self._instance:
            raise SecondIngestError(
                f"another ingest is already running for facility {facility}: the server "
                f"{instance!r} announces itself on this broker. Stop that server first"
            )
        return True

    def find(self, facility: str, instance: str, number: int, age_ms: int, now_s: float) -> bool:
        """Like `hear`, for the beacon that a server leaves with the broker each time it connects.

        Two servers with one login throw each other out, and so never hear each other. One such
        beacon may be of a server long gone, but the next from the same instance is not.
        """
        last_instance, last_number, turns = self._retained.get(facility, (None, 0, 0))
        is_alive = instance == last_instance and number > last_number
        self._retained[facility] = instance, number, turns + 1 if is_alive else 0
        if facility in self._facilities:
            if abs(age_ms) < _LATELY_MS:
                self._beats_to_listen = _BEATS_TO_OUTWAIT
            return is_alive and self.hear(facility, instance, now_s)
        takes_turns = is_alive and turns + 1 >= _TURNS_ON_ONE_LOGIN
        if takes_turns and (not self.may_ingest or instance < self._instance):
            raise SecondIngestError(
                f"this server and that of facility {facility} throw each other out of the broker. "
                "Give each its own PADDOCK_BROKER_USER"
            )
        return False

    def tick(self, now_s: float) -> None:
        since_s, beat_s = self._listening_since_s, BEACON_PERIOD_S
        if since_s is not None and now_s - since_s >= self._beats_to_listen * beat_s:
            self.may_ingest = True
        for facility, heard_s in list(self.served_elsewhere.items()):
            if now_s - heard_s >= _BEATS_TO_FORGET * beat_s:
                del self.served_elsewhere[facility]


class BeaconCheck:
    """Notices a broker that swallows what the server publishes, of which MQTT 3.1.1 gives no sign.

    The server subscribes to its own beacons. It counts beats, as it may itself have stalled.
    """

    def __init__(self, facilities: Iterable[str]) -> None:
        self._missed = dict.fromkeys(facilities, 0)
        self._beat_at_s: float | None = None
        self.untried = set(self._missed)  # no beacon of these has returned, and none is overdue
        self.swallowed: set[str] = set()

    def hear(self, facility: str) -> None:
        if facility in self._missed:
            self._missed[facility] = 0
        self.untried.discard(facility)
        self.swallowed.discard(facility)

    def tick(self, now_s: float) -> None:
        """Call it only while beacons go out."""
        if self._beat_at_s is not None and now_s < self._beat_at_s:
            return
        self._beat_at_s = now_s + BEACON_PERIOD_S
        for facility in self._missed:
            self._missed[facility] += 1
            if self._missed[facility] > _BEATS_TO_WAIT:
                self.untried.discard(facility)
                self.swallowed.add(facility)

    def relinked(self) -> None:
        self._missed = dict.fromkeys(self._missed, 0)
