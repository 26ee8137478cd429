"""One tablet's link to the bridge: the serial port, or a page's WebSocket."""

import math
from dataclasses import dataclass

from paddock_core.settings.devices import TabletSettings
from paddock_ros.channels import Channel
from paddock_tablet.line_reader import LineReader
from paddock_tablet.photo_sender import PhotoSender

SERIAL_CHUNK_BYTES = 384
"""As a line, this takes 46 ms at 115,200 bit/s."""
PAGE_CHUNK_BYTES = 3000


@dataclass(frozen=True, slots=True)
class PageBytes:
    page: int
    data: bytes


PAGE_JOINED = Channel[int]("page:joined")
PAGE_LEFT = Channel[int]("page:left")
PAGE_RECEIVED = Channel[PageBytes]("page:received")
PAGE_SEND = Channel[PageBytes]("page:send")


class Session:
    """`page` is None for the serial port. `extended` is set by `HELLO,2`."""

    def __init__(self, settings: TabletSettings, page: int | None) -> None:
        self.page = page
        self.photo_sender = PhotoSender(
            settings, SERIAL_CHUNK_BYTES if page is None else PAGE_CHUNK_BYTES
        )
        self.restore_allowed_s = -math.inf
        self.begin()

    def begin(self) -> None:
        """What was acknowledged stays so: the same app may be back."""
        # Half a line from before a gap must not join the first line after it.
        self.reader = LineReader()
        self.extended = False
        self.restore_asked = True
        self.photos_asked = False
