"""Settings of the live view."""

from dataclasses import dataclass

from paddock_core.settings.declare import choice, setting


@dataclass(frozen=True, slots=True, kw_only=True)
class FoxgloveSettings:
    host: str = setting("127.0.0.1", "The server's IP address; 0.0.0.0 opens it to the network.")
    port: int = setting(8765, "Its port, or the next free one of ten.", "", (1, 65_500))
    control: str = choice(
        "loopback network never", "Where a viewer with the key may start, reset and drive."
    )
    image_rate_hz: float = setting(5.0, "Most camera frames for viewers.", "Hz", (0.1, 10))
    jpeg_quality: int = setting(70, "Quality of those frames.", "", (10, 90))
