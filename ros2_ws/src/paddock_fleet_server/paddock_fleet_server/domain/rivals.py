"""Hears the other servers on the broker, and says when this one must give way."""

from collections.abc import Collection

from paddock_core.errors import InputError

BEACON_PERIOD_S = 2.0
_BEATS_TO_LISTEN = 1.5
_BEATS_TO_FORGET = 5


class SecondIngestError(InputError):
    """Another server already ingests one of this server's facilities."""


def instance_id(wall_ms: int, random_hex: str) -> str:
    """Ids sort by the time of their start."""
    return f"{wall_ms:011x}{random_hex}"


class Rivals:
    def __init__(self, instance: str, facilities: Collection[str], alone: bool) -> None:
        """A server is `alone` on a broker of its own, and need not listen before it begins."""
        self._instance, self._facilities = instance, facilities
        self.may_ingest = alone
        self.served_elsewhere: dict[str, float] = {}  # when each was last heard of
        self._listening_since_s: float | None = None

    def linked(self, now_s: float) -> None:
        self._listening_since_s = now_s

    def unlinked(self) -> None:
        self._listening_since_s = None

    def hear(self, facility: str, instance: str, now_s: float) -> bool:
        """Whether that is a younger rival, which gives way when it hears this server."""
        if facility not in self._facilities:
            self.served_elsewhere[facility] = now_s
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

    def tick(self, now_s: float) -> None:
        since_s, beat_s = self._listening_since_s, BEACON_PERIOD_S
        if since_s is not None and now_s - since_s >= _BEATS_TO_LISTEN * beat_s:
            self.may_ingest = True
        for facility, heard_s in list(self.served_elsewhere.items()):
            if now_s - heard_s >= _BEATS_TO_FORGET * beat_s:
                del self.served_elsewhere[facility]
