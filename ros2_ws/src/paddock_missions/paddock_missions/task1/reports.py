"""From a confirmed card to its report: have it photographed, saved, and only then announced."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from paddock_core.arena.layout import Face
from paddock_core.arena.observation import Observation, PhotoRequest, Target
from paddock_core.signals import Level
from paddock_missions import photos
from paddock_missions.estimation.estimator import Match
from paddock_missions.timed_mission import TimedMission
from paddock_ros import topics


class Reports:
    """`on_read` hears of an obstacle whose photographs exist, and `on_saved` of each report."""

    def __init__(
        self, mission: TimedMission, on_read: Callable[[int], None], on_saved: Callable[[], None]
    ) -> None:
        self._mission, self._on_read, self._on_saved = mission, on_read, on_saved
        self._looks = 0
        self._saving: deque[Target] = deque()
        self.begin()
        mission.outputs |= {topics.PHOTOGRAPH, topics.TARGET, photos.SAVE, photos.TILE}
        mission.listen(topics.OBSERVATION, self._on_observation)
        mission.listen(photos.SAVED, self._on_file)

    def begin(self) -> None:
        self.targets: list[Target] = []
        self._asked: dict[int, tuple[int, Face]] = {}
        self._asked_s: dict[int, float] = {}

    @property
    def pending(self) -> bool:
        """Whether a report may yet come: its photographs are being taken, or saved."""
        return bool(self._saving) or any(self.awaits(spot[0]) for spot in self._asked.values())

    def awaits(self, obstacle: int) -> bool:
        """Whether its photographs have just been asked for."""
        return self._mission.now_s <= self._asked_s.get(obstacle, -math.inf) + photos.ASK_AGAIN_S

    def photograph(self, match: Match, stamp_s: float) -> None:
        mission, obstacle = self._mission, match.obstacle
        if not self.awaits(obstacle):
            self._looks += 1
            self._asked[self._looks], self._asked_s[obstacle] = (
                (obstacle, match.face),
                mission.now_s,
            )
            card = match.reading.detection
            mission.emit(
                topics.PHOTOGRAPH, PhotoRequest(mission.run, self._looks, obstacle, stamp_s, card)
            )

    def tile(self) -> None:
        sheet = photos.Sheet(self._mission.run_folder or "", tuple(self.targets))
        self._mission.emit(photos.TILE, sheet)

    def _on_observation(self, seen: Observation) -> None:
        mission = self._mission
        if not (mission.phase.running and seen.run == mission.run and seen.look in self._asked):
            mission.log(Level.INFO, f"discarded a late observation of symbol {seen.symbol}")
            return
        obstacle, face = self._asked[seen.look]
        self._asked = {look: spot for look, spot in self._asked.items() if spot[0] != obstacle}
        self._saving.append(Target(seen.run, obstacle, seen.symbol, seen.confidence, face, ""))
        self._on_read(obstacle)
        mission.emit(photos.SAVE, photos.Snapshot(mission.run_folder or "", obstacle, seen))

    def _on_file(self, saved: photos.Saved) -> None:
        mission = self._mission
        if not self._saving:
            return
        target = replace(self._saving.popleft(), photo=saved.file)
        if not (mission.phase.running and target.run == mission.run):
            return
        if saved.error:
            mission.tell(Level.ERROR, f"no photograph of obstacle {target.obstacle}: {saved.error}")
        self.targets.append(target)
        mission.emit(topics.TARGET, target)
        self._on_saved()
