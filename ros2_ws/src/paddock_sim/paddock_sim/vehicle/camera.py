"""The simulated camera."""

import math
from collections.abc import Sequence

import numpy as np

from paddock_core.blocks import Block
from paddock_core.pose_history import PoseHistory
from paddock_core.settings import Settings
from paddock_core.signals import StampedPose
from paddock_core.vision import Frame, Image, Intrinsics, rotated
from paddock_sim.render.motion import as_if_moving
from paddock_sim.render.renderer import Renderer
from paddock_sim.vehicle.faults import FaultTimer
from paddock_sim.vehicle.shutter import Shutter
from paddock_sim.vehicle.true_car import true_mount

_GREY = 96


def lens_of(settings: Settings) -> Intrinsics:
    """Of the upright frames."""
    camera = settings.camera
    across_rad = math.radians(camera.across_deg)
    sensor = Intrinsics.from_field_of_view(camera.width, camera.height, across_rad)
    return sensor.rotated(camera.rotate_deg)


class SimulatedCamera:
    """Turns true poses into frames. Geometric or not `rendered`, they are plain grey.

    It needs the poses between its frames too, from which it knows how it moves.
    """

    def __init__(self, settings: Settings, blocks: Sequence[Block], rendered: bool = True) -> None:
        self._settings, self._lens, sim = settings, lens_of(settings), settings.sim
        self._mount, self._shutter = true_mount(settings), Shutter.of(settings)
        self._grey = np.full((settings.camera.height, settings.camera.width, 3), _GREY, np.uint8)
        self._renderer: Renderer | None = None
        if rendered and not sim.geometric:
            angles = {"pitch_rad": self._mount.pitch_rad, "roll_rad": self._mount.roll_rad}
            self._renderer = Renderer(blocks, self._lens, self._mount.height_m, sim.seed, **angles)
        self._timer, self._truth = FaultTimer(), PoseHistory()
        self._slot = -1

    def look(self, truth: StampedPose) -> Frame | None:
        """A frame, if one is due."""
        if self._renderer:
            self._truth.add(truth)
        if not self._is_due(truth):
            return None
        if self._renderer is None:
            return Frame(truth.stamp_s, self._grey)
        motion = self._shutter.motion(self._truth, truth.stamp_s, self._mount)
        upright = self._renderer.render(self._mount.in_plan(truth.pose), motion)
        return self._as_mounted(truth.stamp_s, upright)

    def follow(self, truth: StampedPose) -> None:
        """In the place of `look`, while nobody wants a frame."""
        self._truth.add(truth)
        self._timer.watch(truth.pose, truth.stamp_s)

    def pass_on(self, filmed: Frame | None, truth: StampedPose) -> Frame | None:
        """Gazebo's own frame, if one is due. A geometric run films nothing, and gets a grey one."""
        self._truth.add(truth)
        if filmed is None:
            return self.look(truth) if self._settings.sim.geometric else None
        if not self._is_due(StampedPose(filmed.stamp_s, truth.pose)):
            return None
        motion = self._shutter.motion(self._truth, min(filmed.stamp_s, truth.stamp_s), self._mount)
        upright = as_if_moving(filmed.image, self._lens, motion) if motion else filmed.image
        return self._as_mounted(filmed.stamp_s, upright)

    def _is_due(self, truth: StampedPose) -> bool:
        self._timer.watch(truth.pose, truth.stamp_s)
        slot = math.floor(round(truth.stamp_s * self._settings.sim.frame_rate_hz, 4))
        if slot <= self._slot or self._timer.has_come(self._settings.faults.freeze_camera_at_s):
            return False
        self._slot = slot
        return True

    def _as_mounted(self, stamp_s: float, upright: Image) -> Frame:
        return Frame(stamp_s, rotated(upright, -self._settings.camera.rotate_deg))
