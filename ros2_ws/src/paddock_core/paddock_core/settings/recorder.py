"""Settings of the recorder."""

from dataclasses import dataclass

from paddock_core.settings.declare import setting


@dataclass(frozen=True, slots=True, kw_only=True)
class RecorderSettings:
    runs_dir: str = setting("runs", "The folder in which each run gets a folder of its own.")
    record_camera: bool = setting(False, "Also record the raw camera frames.")
    tail_s: float = setting(3.0, "Go on recording this long after a run's end.", "s", (0, 600))
    mode: str = setting("task1", "What was launched, for run_info.yaml.")
    max_gb: float = setting(
        4.0, "Most that recordings with no task take; the oldest go first.", "GB", (0.001, 1e6)
    )
