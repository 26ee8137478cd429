"""The simulated camera."""

import math
from collections.abc import Sequence

import numpy as np

from paddock_core.blocks import Block
from paddock_core.settings import Settings
from paddock_core.signals import StampedPose
from paddock_core.vision import Frame, Image, Intrinsics, rotated
from paddock_sim.render.renderer import Renderer
from paddock_sim.vehicle.faults import FaultTimer
from paddock_sim.vehicle.true_car import true_mount

_GREY = 96


def lens_of(settings: Settings) -> Intrinsics:
    """Of the upright frames."""
    camera = settings.camera
    across_rad = math.radians(camera.across_deg)
    sensor = Intrinsics.from_field_of_view(camera.width, camera.height, across_rad)
    return sensor.rotated(camera.rotate_deg)


class SimulatedCamera:
    """Turns true poses into frames. Geometric or not `rendered`, they are plain grey."""

    def __init__(self, settings: Settings, blocks: Sequence[Block], rendered: bool = True) -> None:
        lens, sim = lens_of(settings), settings.sim
        self._settings, self._mount = settings, true_mount(settings)
        self._grey = np.full((settings.camera.height, settings.camera.width, 3), _GREY, np.uint8)
        self._renderer: Renderer | None = None
        if rendered and not sim.geometric:
            self._renderer = Renderer(blocks, lens, settings.vehicle.camera_height_m, sim.seed)
        self._timer = FaultTimer()
        self._slot = -1

    def look(self, truth: StampedPose) -> Frame | None:
        """A frame, if one is due."""
        self._timer.watch(truth.pose, truth.stamp_s)
        slot = math.floor(round(truth.stamp_s * self._settings.sim.frame_rate_hz, 4))
        if slot <= self._slot or self._timer.has_come(self._settings.faults.freeze_camera_at_s):
            return None
        self._slot = slot
        camera = self._mount.in_plan(truth.pose)
        if self._renderer is None:
            return Frame(truth.stamp_s, self._grey)
        return self._as_mounted(truth.stamp_s, self._renderer.render(camera))

    def pass_on(self, filmed: Frame | None, truth: StampedPose) -> Frame | None:
        """Gazebo's own frame, if one is due. A geometric run films nothing, and gets a grey one."""
        if filmed is None:
            return self.look(truth) if self._settings.sim.geometric else None
        due = self.look(StampedPose(filmed.stamp_s, truth.pose))
        return self._as_mounted(filmed.stamp_s, filmed.image) if due else None

    def _as_mounted(self, stamp_s: float, upright: Image) -> Frame:
        return Frame(stamp_s, rotated(upright, -self._settings.camera.rotate_deg))
