"""Keeps a few frames of each card that the car is trying to read, and sends those of a miss."""

from collections import defaultdict, deque
from typing import NamedTuple

from paddock_core.arena.observation import MissedFrame
from paddock_core.arena.task1 import Task1State
from paddock_core.arena.task2 import Arrow, Step, Task2State
from paddock_core.mission import MissionState, Phase
from paddock_core.vision import Frame
from paddock_perception.photographs import jpeg
from paddock_ros import topics
from paddock_ros.component import Component

FRAMES_PER_CARD = 6
_NEAR_M, _EVERY_M, _EVERY_S = 0.45, 0.15, 0.5
_ARROWS = {Step.ARROW_1: 1, Step.ARROW_2: 2}


class _Aim(NamedTuple):
    """The newest frame is kept of each place from which an obstacle is seen."""

    obstacle: int
    place: object
    moving: bool


class MissedFrames:
    """A frame is only referred to until its card is missed, so a card that is read costs nothing.

    It lives in perception, where the frames are: the mission neither waits for it nor knows of it.
    """

    def __init__(self, owner: Component) -> None:
        self._owner, self._running = owner, False
        self._aim: _Aim | None = None
        self._kept: dict[int, list[tuple[_Aim, Frame]]] = defaultdict(list)
        self._settled: set[int] = set()
        self._unsent: deque[tuple[int, Frame]] = deque()
        owner.outputs |= {topics.MISSED_FRAMES}
        owner.listen(topics.TARGET, lambda target: self._settle(target.obstacle, missed=False))
        owner.listen(topics.MISS, lambda miss: self._settle(miss.obstacle, missed=True))
        owner.listen(topics.ARROW, self._on_arrow)

    def follow(self, state: Task1State | Task2State | MissionState) -> None:
        if state.phase.running and not self._running:
            self._settled.clear()
        self._running, self._aim = state.phase.running, _aim_of(state)

    def offer(self, frame: Frame) -> None:
        if self._aim is None or self._aim.obstacle in self._settled:
            return
        kept = self._kept[self._aim.obstacle]
        if kept and kept[-1][0].place == self._aim.place:
            kept.pop()
        kept.append((self._aim, frame))
        if len(kept) > FRAMES_PER_CARD:
            # A frame at rest is nearer and sharper. Of those, the first try and the last both stay.
            passing = (n for n, (aim, _) in enumerate(kept[:-1]) if aim.moving)
            del kept[next(passing, FRAMES_PER_CARD // 2)]

    def tick(self) -> None:
        """During a run it sends one frame a tick, so that the detector is not held up."""
        if not self._running:
            for obstacle in list(self._kept):
                self._settle(obstacle, missed=True)
        while self._unsent:
            obstacle, frame = self._unsent.popleft()
            missed = MissedFrame(obstacle, frame.stamp_s, jpeg(frame.image))
            self._owner.emit(topics.MISSED_FRAMES, missed)
            if self._running:
                return

    def _on_arrow(self, arrow: Arrow) -> None:
        self._settle(arrow.obstacle, missed=not arrow.confidence)

    def _settle(self, obstacle: int, missed: bool) -> None:
        self._settled.add(obstacle)
        kept = self._kept.pop(obstacle, [])
        if missed:
            self._unsent.extend((obstacle, frame) for _, frame in kept)


def _aim_of(state: Task1State | Task2State | MissionState) -> _Aim | None:
    if state.phase not in (Phase.DRIVING, Phase.LOOKING):
        return None
    moving = state.phase is Phase.DRIVING
    if isinstance(state, Task1State) and state.view and state.remaining_m < _NEAR_M:
        # The last stretch of the way in shows what the view at rest does.
        stretch = state.remaining_m // _EVERY_M if moving else 0
        return _Aim(state.view.obstacle, (state.view, stretch), moving)
    if isinstance(state, Task2State) and state.step in _ARROWS:
        moment = (state.time_s or 0.0) // _EVERY_S if moving else None
        return _Aim(_ARROWS[state.step], moment, moving)
    return None
