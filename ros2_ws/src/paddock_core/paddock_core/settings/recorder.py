"""Settings of those who watch a run: the recorder and the live view."""

from dataclasses import dataclass

from paddock_core.settings.declare import choice, setting


@dataclass(frozen=True, slots=True, kw_only=True)
class RecorderSettings:
    runs_dir: str = setting("runs", "The folder in which each run gets a folder of its own.")
    record_camera: bool = setting(False, "Also record the raw camera frames.")
    tail_s: float = setting(3.0, "Go on recording this long after a run's end.", "s", (0, 600))
    mode: str = setting("task1", "What was launched, for run_info.yaml.")
    max_gb: float = setting(
        4.0, "Most that recordings with no task take; the oldest go first.", "GB", (0.001, 1e6)
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class FoxgloveSettings:
    host: str = setting("127.0.0.1", "The server's IP address; 0.0.0.0 opens it to the network.")
    port: int = setting(8765, "Its port, or the next free one of ten.", "", (1, 65_500))
    control: str = choice(
        "loopback network never", "Where a viewer with the key may start, reset and drive."
    )
    image_rate_hz: float = setting(5.0, "Most camera frames for viewers.", "Hz", (0.1, 10))
    jpeg_quality: int = setting(70, "Quality of those frames.", "", (10, 90))
