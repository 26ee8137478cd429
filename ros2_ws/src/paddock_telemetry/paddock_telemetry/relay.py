"""Decides what goes to the viewers, and so which topics must be heard at all."""

import math
from collections.abc import Callable, Iterable, Set
from functools import cache, partial
from typing import Any, NamedTuple

import cv2
from rosbags.serde import SerdeError

from paddock_core.arena.observation import Photo
from paddock_core.settings import Settings
from paddock_core.vision import Frame
from paddock_ros import topics
from paddock_ros.channels import Delivery, Message, Topic
from paddock_telemetry.scene import Scene
from paddock_telemetry.view_topics import CAMERA, DERIVED, SERVED

MOST_PIXELS = 640 * 480
# A viewer that fell behind has lost messages, and a latched one may be among them.
REPEAT_S = 5.0
_EARLY_S = 0.02


class Outgoing(NamedTuple):
    topic: Topic[Any]
    data: bytes
    time_s: float


class Relay:
    """Nothing is encoded until it is watched. `settings` may be replaced at any time."""

    def __init__(self, settings: Settings, warn: Callable[[str], None]) -> None:
        self.settings = settings
        self._warn = warn
        self._scene = Scene(settings.vehicle)
        self._always = {
            topic
            for topic in topics.TOPICS
            if topic.delivery is Delivery.LATCHED or topic in self._scene.inputs
        }
        self._watched: Set[Topic[Any]] = frozenset()
        self._latched: dict[Topic[Any], Callable[[], bytes]] = {}
        self._owed: set[Topic[Any]] = set()
        self._frame: bytes | None = None
        self._outbox: list[Outgoing] = []
        self._scene_s = self._frame_s = self._repeated_s = -math.inf

    @property
    def wanted(self) -> set[Topic[Any]]:
        """The topics of the graph to subscribe to."""
        camera = {topics.IMAGE} if CAMERA in self._watched else set()
        return self._always | camera | {topic for topic in self._watched if topic not in DERIVED}

    def watch(self, watched: Set[Topic[Any]], joined: Iterable[Topic[Any]]) -> None:
        """`joined` are the topics that have gained a viewer since the last call."""
        self._watched = watched
        self._owed.update(joined)

    def hear(self, topic: Topic[Any], data: bytes, time_s: float) -> None:
        if topic is topics.IMAGE:
            self._frame = data
            return
        if topic.delivery is Delivery.LATCHED:
            self._latched[topic] = lambda: data
        if topic in self._watched:
            self._outbox.append(Outgoing(topic, data, time_s))
        if topic in self._scene.inputs:
            try:
                self._keep(self._scene.receive(topic, topic.codec.decode(data), time_s))
            except (ValueError, OverflowError, SerdeError) as error:
                self._warn(f"Cannot draw a message on {topic.name}: {error}")

    def tick(self, now_s: float) -> list[Outgoing]:
        if now_s >= self._scene_s + self._scene.period_s - _EARLY_S:
            self._scene_s = now_s
            self._keep(self._scene.tick(now_s))
        if now_s >= self._repeated_s + REPEAT_S:
            self._repeated_s = now_s
            self._owed.update(self._latched)
        if owed := self._owed & self._watched & self._latched.keys():
            self._outbox += [Outgoing(t, self._latched[t](), now_s) for t in SERVED if t in owed]
        self._owed.clear()
        self._show_frame(now_s)
        outgoing, self._outbox = self._outbox, []
        return outgoing

    def _keep(self, messages: list[Message]) -> None:
        for topic, value in messages:
            assert isinstance(topic, Topic)
            self._latched[topic] = cache(partial(topic.codec.encode, value))
            self._owed.add(topic)

    def _show_frame(self, now_s: float) -> None:
        own = self.settings.foxglove
        data, self._frame = self._frame, None
        due = now_s >= self._frame_s + 1 / own.image_rate_hz - _EARLY_S
        if data is None or not due or CAMERA not in self._watched:
            return
        self._frame_s = now_s
        try:
            photo = _compress(topics.IMAGE.codec.decode(data), own.jpeg_quality)
        except (ValueError, SerdeError, cv2.error) as error:
            self._warn(f"Cannot show a frame of {topics.IMAGE.name}: {error}")
        else:
            self._outbox.append(Outgoing(CAMERA, CAMERA.codec.encode(photo), now_s))


def _compress(frame: Frame, quality: int) -> Photo:
    image: Any = frame.image
    if (pixels := image.shape[0] * image.shape[1]) > MOST_PIXELS:
        scale = math.sqrt(MOST_PIXELS / pixels)
        image = cv2.resize(image, None, fx=scale, fy=scale)
    jpeg = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
    return Photo(frame.stamp_s, jpeg.tobytes())
