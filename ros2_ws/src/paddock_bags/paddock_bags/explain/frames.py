"""What the detector found in each frame of a recording, looked up by the frame's stamp."""

from collections import OrderedDict, deque
from dataclasses import dataclass

from paddock_core.arena import cards
from paddock_core.arena.observation import Photo, PhotoRequest, Target
from paddock_core.vision import Detections
from paddock_missions.explanation import Listener
from paddock_ros import topics

MAX_FRAMES = 20_000
_MOST_UNANSWERED = 32


def card_name(symbol: int) -> str:
    return f"{cards.NAMES.get(symbol, '?')} (id {symbol})"


def stamp_key(stamp_s: float) -> float:
    """A message's header rounds a stamp, which other messages carry whole."""
    return round(stamp_s, 4)


@dataclass(frozen=True, slots=True)
class Reading:
    t: float
    found: Detections


class FrameIndex(Listener):
    """It keeps the newest `MAX_FRAMES`."""

    def __init__(self) -> None:
        self.answered: PhotoRequest | None = None
        """The request that the newest annotated photograph answered."""
        self.photographed: dict[int, PhotoRequest] = {}
        """By obstacle, the request whose photograph is in the run's folder."""
        self.confirmed_s: dict[int, float] = {}
        self._readings: OrderedDict[float, Reading] = OrderedDict()
        self._unanswered: deque[PhotoRequest] = deque(maxlen=_MOST_UNANSWERED)
        self.listen(topics.DETECTIONS, self._on_detections)
        self.listen(topics.PHOTOGRAPH, lambda _, asked: self._unanswered.append(asked))
        self.listen(topics.ANNOTATED, self._on_photo)
        self.listen(topics.TARGET, self._on_target)

    def reading(self, stamp_s: float) -> Reading | None:
        return self._readings.get(stamp_key(stamp_s))

    def _on_detections(self, t: float, found: Detections) -> None:
        self._readings[stamp_key(found.stamp_s)] = Reading(t, found)
        if len(self._readings) > MAX_FRAMES:
            self._readings.popitem(last=False)

    def _on_photo(self, _: float, photo: Photo) -> None:
        """Two cards may be confirmed in one frame. Their requests are answered in order."""
        key = stamp_key(photo.stamp_s)
        asked = next((it for it in self._unanswered if stamp_key(it.stamp_s) == key), None)
        self.answered = asked
        if asked:
            self._unanswered.remove(asked)
            # A mission saves the first answer of its run, and discards any later one.
            first = self.photographed.get(asked.obstacle)
            if first is None or first.run != asked.run:
                self.photographed[asked.obstacle] = asked

    def _on_target(self, t: float, target: Target) -> None:
        self.confirmed_s[target.obstacle] = t
