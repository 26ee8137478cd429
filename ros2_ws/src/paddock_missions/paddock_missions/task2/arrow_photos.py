"""Has a sprint's photographs saved once it has ended: a slow disk must not hold up a moving car."""

import math
from collections import deque

from paddock_core.arena.layout import Face
from paddock_core.arena.observation import Observation, PhotoRequest, Target
from paddock_core.signals import Level
from paddock_core.vision import Detection
from paddock_missions import photos
from paddock_missions.timed_mission import TimedMission
from paddock_ros import topics


class ArrowPhotos:
    """An observation's `look` is its obstacle."""

    def __init__(self, mission: TimedMission) -> None:
        self._mission = mission
        self._saving: deque[Observation] = deque()
        self.begin()
        mission.listen(topics.OBSERVATION, self._on_observation)
        mission.listen(photos.SAVED, self._on_saved)

    def begin(self) -> None:
        self._folder, self._ended = "", False
        self._taken: dict[int, Observation] = {}
        self._targets: list[Target] = []
        self._asked_s: dict[int, float] = {}

    def photograph(self, obstacle: int, stamp_s: float, card: Detection) -> None:
        """A car that has just taken over from its laptop lacks the frame, and is asked again."""
        mission = self._mission
        due = mission.now_s > self._asked_s.get(obstacle, -math.inf) + photos.ASK_AGAIN_S
        if due and obstacle not in self._taken:
            self._asked_s[obstacle] = mission.now_s
            request = PhotoRequest(mission.run, obstacle, obstacle, stamp_s, card)
            mission.emit(topics.PHOTOGRAPH, request)

    def end(self) -> None:
        self._folder, self._ended = self._mission.run_folder or "", True
        for seen in self._taken.values():
            self._save(seen)

    def _on_observation(self, seen: Observation) -> None:
        if seen.run == self._mission.run and seen.look not in self._taken:
            self._taken[seen.look] = seen
            if self._ended:
                self._save(seen)

    def _save(self, seen: Observation) -> None:
        self._saving.append(seen)
        self._mission.emit(photos.SAVE, photos.Snapshot(self._folder, seen.look, seen))

    def _on_saved(self, saved: photos.Saved) -> None:
        seen = self._saving.popleft()
        if saved.error:
            self._mission.tell(Level.ERROR, f"no photograph of obstacle {seen.look}: {saved.error}")
        self._targets.append(
            Target(seen.run, seen.look, seen.symbol, seen.confidence, Face.S, saved.file)
        )
        if not self._saving:
            self._mission.emit(photos.TILE, photos.Sheet(self._folder, tuple(self._targets)))
