"""Settings of the tablet's link and page."""

from dataclasses import dataclass

from paddock_core.settings.declare import setting


@dataclass(frozen=True, slots=True, kw_only=True)
class TabletSettings:
    port: str = setting("/dev/rfcomm0", "The Bluetooth serial port.")
    rate_hz: float = setting(4.0, "How often pose and ranges go out.", "Hz", (0.5, 20))
    stale_after_s: float = setting(1.0, "An older pose or range is not sent.", "s", (0.1, 10))
    settle_s: float = setting(0.1, "START waits this long after a layout or RESET.", "s", (0, 2))
    answer_s: float = setting(1.0, "The mission's time to answer START.", "s", (0.1, 30))
    move_timeout_s: float = setting(60.0, "Longest wait for a move's answer.", "s", (1, 600))
    photos: bool = setting(True, "Send each result's photograph.")
    photo_bytes_per_s: float = setting(
        8000.0, "Pace of photographs to an app that confirms no chunks.", "B/s", (200, 1e7)
    )
    resend_after_s: float = setting(2.0, "First wait for T1_ACK; it doubles.", "s", (0.2, 60))
    page: bool = setting(True, "Serve the tablet page.")
    page_host: str = setting("127.0.0.1", "Its address; 0.0.0.0 opens it to the network.")
    page_port: int = setting(8780, "Its port, or the next free one of ten.", "", (1, 65_500))
    pairing_file: str = setting("~/.config/paddock/pairing.json", "Holds the page's pairing code.")
