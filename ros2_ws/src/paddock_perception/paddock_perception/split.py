"""Perception on two machines: the laptop reads the frames, and the car stands by to do so."""

import math
from collections import deque

import cv2
import numpy as np

from paddock_core.arena.observation import Photo, PhotoRequest
from paddock_core.settings import Settings
from paddock_core.signals import Health, Level
from paddock_core.vision import Frame
from paddock_perception.detector.reading import Detect
from paddock_perception.observer import Observer
from paddock_perception.photographs import jpeg
from paddock_ros import topics
from paddock_ros.split import LaptopNode, SettingsCheck, shared_settings

_KEPT_REQUESTS = 2


class StandbyObserver(Observer):
    """Once it has taken over, it keeps the rest of the run, so that no frame votes twice."""

    def __init__(self, settings: Settings, detect: Detect) -> None:
        super().__init__(settings, detect)
        self.outputs |= {topics.SPLIT_FRAMES, topics.SPLIT_SETTINGS}
        self._split = settings.split
        self._unsent_settings = shared_settings(settings)
        self._laptop = LaptopNode(self, "perception", topics.LAPTOP_PERCEPTION, settings)
        self._alone = False
        self._slot = -1
        self._left_to_laptop: deque[PhotoRequest] = deque(maxlen=_KEPT_REQUESTS)

    def on_tick(self) -> None:
        if self._unsent_settings:
            self.emit(topics.SPLIT_SETTINGS, self._unsent_settings)
            self._unsent_settings = ""
        if not self._running:
            self._alone = False
            self._left_to_laptop.clear()
            self._laptop.tell_change()
        elif not self._alone and (objection := self._laptop.objection):
            self._alone = True
            self._laptop.tell_alone("reads the frames", objection)
            # These may have been lost with the link, and their cards be out of sight by now.
            while self._left_to_laptop:
                self._on_photograph(self._left_to_laptop.popleft())
        super().on_tick()

    def _on_frame(self, frame: Frame) -> None:
        slot = math.floor(frame.stamp_s * self._split.frame_rate_hz)
        if slot > self._slot and not self._alone:
            self._slot = slot
            photo = Photo(frame.stamp_s, jpeg(frame.image, self._split.jpeg_quality))
            self.emit(topics.SPLIT_FRAMES, photo)
            self._kept.append(frame)
        super()._on_frame(frame)

    def _read_newest(self) -> None:
        if self._alone:
            super()._read_newest()

    def _on_photograph(self, wanted: PhotoRequest) -> None:
        if self._alone:
            super()._on_photograph(wanted)
        else:
            self._left_to_laptop.append(wanted)


class LaptopObserver(Observer):
    """Frames carry the car's stamps, so the laptop's clock may be anything."""

    def __init__(self, settings: Settings, detect: Detect) -> None:
        super().__init__(settings, detect)
        self.outputs = self.outputs - {topics.PERCEPTION_HEALTH} | {topics.LAPTOP_PERCEPTION}
        self._terms = SettingsCheck(settings)
        del self.inputs[topics.IMAGE]
        self.listen(topics.SPLIT_FRAMES, self._on_photo)
        self.listen(topics.SPLIT_SETTINGS, self._on_car)

    def _on_car(self, settings: str) -> None:
        self._terms.hear(settings)
        # The car has started anew. With no battery for its clock, its stamps may have gone back.
        self._newest = None

    def _on_photo(self, photo: Photo) -> None:
        if self._terms.objection:
            return
        data = np.frombuffer(photo.jpeg, np.uint8)
        if not data.size or (image := cv2.imdecode(data, cv2.IMREAD_COLOR)) is None:
            self.log(Level.WARN, f"dropped a frame on {topics.SPLIT_FRAMES.name}: it is no JPEG")
        else:
            self._on_frame(Frame(photo.stamp_s, np.asarray(image, np.uint8)))

    def _report(self, fault: str) -> None:
        fault = self._terms.objection or fault
        self.emit(topics.LAPTOP_PERCEPTION, Health(not fault, fault))


OBSERVERS: dict[str, type[Observer]] = {
    "alone": Observer,
    "car": StandbyObserver,
    "laptop": LaptopObserver,
}
"""By `split.role`."""
