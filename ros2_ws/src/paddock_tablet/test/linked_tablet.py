"""The far end of the bridge's serial link, on a virtual clock."""

from collections import defaultdict

from paddock_core.settings import Settings
from paddock_core.signals import Health
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_tablet.bridge import TABLET, TabletBridge

ACTIONS = (
    *(topics.ARENA, topics.START, topics.RESET, topics.ESTOP, topics.TELEOP),
    topics.EXECUTE_MOVES.request,
)


class Tablet:
    """The far end of an open link. Each method returns the lines that came back."""

    def __init__(self, settings=None):
        bridge = TabletBridge(settings or Settings())
        self.bus, self.out = Bus([bridge]), defaultdict(list)
        for channel in bridge.outputs:
            self.bus.subscribe(channel, self.out[channel].append)
        self.tell(TABLET.state, Health(True))
        self.wait(1)

    def _lines(self):
        text = b"".join(write.data for write in self.out[TABLET.send]).decode()
        self.out[TABLET.send].clear()
        return text.split("\n")[:-1]

    def tell(self, channel, value):
        self.bus.publish(channel, value)
        return self._lines()

    def write(self, data):
        return self.tell(TABLET.received, data)

    def send(self, *lines):
        return self.write("".join(f"{line}\n" for line in lines).encode())

    def wait(self, seconds):
        for _ in range(round(seconds * 20)):
            self.bus.advance(self.bus.now_s + 0.05)
        return self._lines()

    @property
    def actions(self):
        return {channel: list(self.out[channel]) for channel in ACTIONS if self.out[channel]}
