"""Stands in for `Capture` with rendered cards, for a machine that has no camera."""

import math
import threading
from collections.abc import Callable

from paddock_core.settings import Settings
from paddock_core.settings.devices import CameraSettings
from paddock_core.vision import Frame, Intrinsics
from paddock_sim.card_show import CardShow

_PERIOD_S = 0.05


class SimulatedCapture:
    def __init__(
        self,
        settings: Settings,
        camera: CameraSettings,
        clock: Callable[[], float],
        on_frame: Callable[[Frame], None],
        _on_failure: Callable[[str], None],
    ) -> None:
        across_rad = math.radians(camera.across_deg)
        lens = Intrinsics.from_field_of_view(camera.width, camera.height, across_rad)
        self._show = CardShow(lens, settings.vehicle.camera_height_m, settings.sim.seed)
        self._clock, self._on_frame, self._closed = clock, on_frame, threading.Event()
        self._thread = threading.Thread(target=self._run, name="capture", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def reopen(self) -> None:
        """There is no device that could have gone."""

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _run(self) -> None:
        began_s = due_s = self._clock()
        while not self._closed.wait(due_s - self._clock()):
            due_s = self._clock() + _PERIOD_S
            image = self._show.image(self._clock() - began_s)
            self._on_frame(Frame(self._clock(), image))
