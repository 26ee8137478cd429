"""Settings of the board's link, the camera, and the tablet's link and page."""

import math
from dataclasses import dataclass

from paddock_core.settings.declare import one_of, setting

AUTO = "auto"


@dataclass(frozen=True, slots=True, kw_only=True)
class SerialSettings:
    port: str = setting(
        AUTO, "The motor board's port. With auto, or a *, it is found by its answer."
    )
    baud: int = setting(115_200, "Its speed.", "bit/s", (9600, 4_000_000))
    rate_hz: float = setting(20.0, "How often a frame goes to the board.", "Hz", (5, 100))
    command_timeout_s: float = setting(0.2, "Send zero once /cmd_vel is this old.", "s", (0.05, 1))
    link_timeout_s: float = setting(0.4, "The link is down after this silence.", "s", (0.1, 5))
    delay_s: float = setting(0.005, "Age of a telemetry line on arrival.", "s", (0, 0.2))
    stops_file: str = setting(AUTO, "Keeps local stops through a restart: a path, auto or none.")

    @property
    def finds_port(self) -> bool:
        return self.port.strip().lower() == AUTO


@dataclass(frozen=True, slots=True, kw_only=True)
class CameraSettings:
    device: str = setting(
        AUTO, "libcamera, a V4L2 device, a GStreamer pipeline or a video; auto finds a Pi's camera."
    )
    width: int = setting(640, "Width of a frame, before rotate_deg.", "px", (160, 4096))
    height: int = setting(480, "Height of a frame, before rotate_deg.", "px", (120, 4096))
    across_deg: float = setting(62.2, "Field of view, across that width.", "°", (20, 150))
    calibration: str = setting("", "A camera_info file, which then overrules across_deg.")
    rotate_deg: int = one_of(
        (0, 90, 180, 270), "Turn each frame clockwise by this; 180 if upside down.", "°"
    )
    tilt_deg: float = setting(0.0, "How far the camera looks up.", "°", (-20, 20))
    yaw_deg: float = setting(0.0, "How far it looks to the left.", "°", (-15, 15))
    roll_deg: float = setting(0.0, "How far its left side is raised.", "°", (-15, 15))
    left_m: float = setting(0.0, "How far it sits left of the car's middle.", "m", (-2, 2))
    sensor_mode: str = setting(
        "1640x1232", "For libcamera: the sensor's uncropped mode. Empty lets libcamera choose."
    )
    frozen_after_s: float = setting(0.5, "Health fails without a newer frame.", "s", (0.1, 10))
    reopen_every_s: float = setting(2.0, "Least time between two openings.", "s", (0.2, 60))

    @property
    def upright_size(self) -> tuple[int, int]:
        """The width and height of a frame that has been turned."""
        return (self.height, self.width) if self.rotate_deg % 180 else (self.width, self.height)

    @property
    def upright_across_deg(self) -> float:
        """The field of view from the car's left to its right."""
        if not self.rotate_deg % 180:
            return self.across_deg
        spread = math.tan(math.radians(self.across_deg / 2)) * self.height / self.width
        return 2 * math.degrees(math.atan(spread))


@dataclass(frozen=True, slots=True, kw_only=True)
class TabletSettings:
    port: str = setting("/dev/rfcomm0", "The Bluetooth serial port.")
    aliases: str = setting("", "Rules, one on each line, that translate your app's lines.")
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
