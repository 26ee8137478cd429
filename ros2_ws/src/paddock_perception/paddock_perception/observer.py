"""Reports the cards in each frame of a run, and photographs those that the mission asks for."""

import math
from collections import deque

from paddock_core.arena.cards import NAMES
from paddock_core.arena.observation import Observation, Photo, PhotoRequest
from paddock_core.arena.task1 import Task1State
from paddock_core.arena.task2 import Task2State
from paddock_core.mission import MissionState
from paddock_core.settings import Settings
from paddock_core.signals import Health, Level
from paddock_core.vision import Box, Detections, Frame, Intrinsics
from paddock_perception.detector.reading import Detect, enlargement, is_whole, second_look
from paddock_perception.missed_frames import MissedFrames
from paddock_perception.photographs import annotated, jpeg
from paddock_ros import topics
from paddock_ros.component import Component

_HEARTBEAT_S = 0.1
_KEPT_FRAMES = 12
_SAME_STAMP_S = 1e-5
_OUTPUTS = topics.DETECTIONS, topics.OBSERVATION, topics.ANNOTATED, topics.PERCEPTION_HEALTH


class Observer(Component):
    def __init__(self, settings: Settings, detect: Detect) -> None:
        super().__init__("perception", _HEARTBEAT_S, _OUTPUTS)
        self._frozen_after_s, self._detect = settings.camera.frozen_after_s, detect
        self._lens: Intrinsics | None = None
        self._running = False
        self._enlarged: Box | None = None
        self._kept: deque[Frame] = deque(maxlen=_KEPT_FRAMES)
        self._newest: Frame | None = None
        self._newest_heard_s = -math.inf
        self._missed = MissedFrames(self)
        self.listen(topics.IMAGE, self._on_frame)
        self.listen(topics.CAMERA_INFO, self._on_lens)
        self.listen(topics.ENLARGE, self._on_enlarge)
        self.listen(topics.PHOTOGRAPH, self._on_photograph)
        self.listen(topics.TASK1_STATE, self._on_state)
        self.listen(topics.TASK2_STATE, self._on_state)
        self.listen(topics.MISSION_STATE, self._on_state)

    def on_tick(self) -> None:
        self._report(self._fault())
        self._missed.tick()

    def _report(self, fault: str) -> None:
        self.emit(topics.PERCEPTION_HEALTH, Health(not fault, fault))

    def _fault(self) -> str:
        if self._newest is None:
            return "no frame has arrived"
        if self.now_s - self._newest_heard_s > self._frozen_after_s:
            return f"no new frame for {self._frozen_after_s:g} s"
        if (lens := self._lens) is None:
            return "the camera's intrinsics are unknown"
        rows, columns = self._newest.image.shape[:2]
        if (columns, rows) != (lens.width, lens.height):
            return f"frames are {columns}×{rows}, but the intrinsics {lens.width}×{lens.height}"
        return ""

    def _on_lens(self, lens: Intrinsics) -> None:
        # An uncalibrated ROS camera driver publishes a matrix of zeros.
        self._lens = lens if lens.fx > 0 and lens.fy > 0 else None

    def _on_state(self, state: Task1State | Task2State | MissionState) -> None:
        self._missed.follow(state)
        begins, self._running = not self._running, state.phase.running
        if begins and self._running:
            self._enlarged = None
            # What the car saw as it stood on its start.
            self._read_newest()

    def _on_enlarge(self, card: Box) -> None:
        self._enlarged = card if 0 < card.height < math.inf and math.isfinite(card.width) else None

    def _on_frame(self, frame: Frame) -> None:
        if self._newest is None or frame.stamp_s > self._newest.stamp_s:
            self._newest, self._newest_heard_s = frame, self.now_s
            self._read_newest()

    def _read_newest(self) -> None:
        frame, lens = self._newest, self._lens
        if not (self._running and frame and lens) or self._fault():
            return
        found = self._detect(frame, None)
        if self._enlarged:
            crop, self._enlarged = enlargement(self._enlarged, lens), None
            found = second_look(found, self._detect(frame, crop), crop)
        self._missed.offer(frame)
        if found:
            self._kept.append(frame)
        self.emit(topics.DETECTIONS, Detections(frame.stamp_s, lens, tuple(found)))

    def _on_photograph(self, wanted: PhotoRequest) -> None:
        """With no answer, the mission asks again when it next sees the card."""
        alike = (f for f in self._kept if abs(f.stamp_s - wanted.stamp_s) < _SAME_STAMP_S)
        frame = next(alike, None)
        if frame is None:
            self.log(Level.INFO, f"the frame with obstacle {wanted.obstacle}'s card is not here")
            return
        card, (rows, columns) = wanted.card, frame.image.shape[:2]
        sized = card.box.width > 0 and card.box.height > 0
        if not (card.symbol in NAMES and sized and is_whole(card.box, Box(0, 0, columns, rows))):
            self.log(Level.WARN, f"no photograph: {card} is no whole card in the frame")
            return
        raw, marked = jpeg(frame.image), jpeg(annotated(frame.image, card, wanted.obstacle))
        observation = Observation(
            wanted.run, wanted.look, card.symbol, card.confidence, raw, marked
        )
        self.emit(topics.OBSERVATION, observation)
        self.emit(topics.ANNOTATED, Photo(frame.stamp_s, marked))
