"""A pinhole camera on a tilted mount, one point at a time. For so few, numpy would be slower."""

import math

from paddock_core.vision import Intrinsics
from paddock_sim.render.motion import Motion

Triple = tuple[float, float, float]


def camera_axes(pitch_rad: float, roll_rad: float) -> tuple[Triple, Triple, Triple]:
    """Its axis, its left and its up, each as (ahead, left, up) of the same camera held level."""
    cos_p, sin_p = math.cos(pitch_rad), math.sin(pitch_rad)
    cos_r, sin_r = math.cos(roll_rad), math.sin(roll_rad)
    return (
        (cos_p, 0.0, sin_p),
        (-sin_r * sin_p, cos_r, sin_r * cos_p),
        (-cos_r * sin_p, -sin_r, cos_r * cos_p),
    )


class Pinhole:
    def __init__(self, lens: Intrinsics, pitch_rad: float, roll_rad: float) -> None:
        self._lens, self._axes = lens, camera_axes(pitch_rad, roll_rad)

    def depth_m(self, ahead_m: float, up_m: float) -> float:
        return self._axes[0][0] * ahead_m + self._axes[0][2] * up_m

    def sight(
        self, ahead_m: float, left_m: float, up_m: float, motion: Motion | None
    ) -> tuple[float, float, float, float]:
        """The column and row at which a point is exposed, and the pixels a second that they move.

        The point is given from the lens at the frame's stamp, level, and has a positive depth.
        """
        lens, ((xa, _, xu), (ya, yl, yu), (za, zl, zu)) = self._lens, self._axes
        depth_m = xa * ahead_m + xu * up_m
        left = (ya * ahead_m + yl * left_m + yu * up_m) / depth_m
        up = (za * ahead_m + zl * left_m + zu * up_m) / depth_m
        across, down = -lens.fx * left, -lens.fy * up
        if motion is None:
            return lens.cx + across, lens.cy + down, 0.0, 0.0
        ahead_mps = motion.yaw_rps * left_m - motion.ahead_mps
        left_mps = -motion.yaw_rps * ahead_m - motion.left_mps
        across_px_s = -lens.fx * ((ya - left * xa) * ahead_mps + yl * left_mps) / depth_m
        down_px_s = -lens.fy * ((za - up * xa) * ahead_mps + zl * left_mps) / depth_m
        column_s, row_s = motion.delay_s_px
        # The shutter chases the point. One that would outrun it is far outside any real frame.
        gaining = max(1 - column_s * across_px_s - row_s * down_px_s, 0.25)
        late_s = (column_s * across + row_s * down) / gaining
        column, row = lens.cx + across + late_s * across_px_s, lens.cy + down + late_s * down_px_s
        return column, row, across_px_s, down_px_s
