"""When each pixel of a frame is exposed, and how the camera moves meanwhile."""

from dataclasses import dataclass

from paddock_core.camera_mount import CameraMount
from paddock_core.pose_history import PoseHistory
from paddock_core.settings import Settings
from paddock_core.settings.declare import set_or
from paddock_sim.render.motion import Motion
from paddock_sim.rough import drawn

# Two samples of the truth, so that the jitter of one stamp on ROS matters little.
_WINDOW_S = 0.04
_ROWS_RUN = {0: (0, 1), 90: (-1, 0), 180: (0, -1), 270: (1, 0)}
"""The way in which the sensor is read, in the upright frame, by `camera.rotate_deg`."""
_STILL_M, _STILL_RAD = 1e-5, 1e-5


@dataclass(frozen=True, slots=True, kw_only=True)
class Shutter:
    """A frame's stamp is the middle of the exposure of the sensor's middle row."""

    exposure_s: float
    delay_s_px: tuple[float, float]
    """How much later a pixel is exposed for each column to the right, and each row down."""

    @staticmethod
    def of(settings: Settings) -> "Shutter":
        truth, camera = drawn(settings).truth, settings.camera
        row_s = set_or(truth.readout_s, 0.0) / camera.height
        across, down = _ROWS_RUN[camera.rotate_deg]
        delay_s_px = across * row_s, down * row_s
        return Shutter(exposure_s=set_or(truth.exposure_s, 0.0), delay_s_px=delay_s_px)

    def motion(self, truth: PoseHistory, stamp_s: float, mount: CameraMount) -> Motion | None:
        """None where it leaves no trace: at rest, or with an instant shutter."""
        if not (self.exposure_s or any(self.delay_s_px)):
            return None
        before, now = truth.at(stamp_s - _WINDOW_S), truth.at(stamp_s)
        if before is None or now is None:
            return None
        before, now = mount.in_plan(before), mount.in_plan(now)
        half_way = before.towards(now, 0.5)
        half = now.relative_to(half_way)
        if abs(half.x) + abs(half.y) < _STILL_M and abs(half.yaw) < _STILL_RAD:
            return None
        return Motion(
            ahead_mps=2 * half.x / _WINDOW_S,
            left_mps=2 * half.y / _WINDOW_S,
            yaw_rps=2 * half.yaw / _WINDOW_S,
            exposure_s=self.exposure_s,
            delay_s_px=self.delay_s_px,
        )
