"""What the camera's own motion does to a frame: a rolling shutter's shift, and blur."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Motion:
    """Of the camera while it takes one frame, in its own frame as seen from above."""

    ahead_mps: float = 0.0
    left_mps: float = 0.0
    yaw_rps: float = 0.0
    exposure_s: float = 0.0
    delay_s_px: tuple[float, float] = (0.0, 0.0)
    """How much later than the middle pixel one is exposed, for each column and each row."""
