"""What the mission set out to do in a recording, and how much of it was done."""

from collections import Counter
from typing import Any

from paddock_bags.read.bag_reader import Heard
from paddock_core.arena.layout import Arena
from paddock_core.arena.observation import Target
from paddock_core.arena.plan import Plan
from paddock_core.arena.task1 import Task1State
from paddock_core.arena.task2 import Task2State
from paddock_core.mission import Phase, RunResult
from paddock_ros import topics
from paddock_ros.channels import Topic

WATCHED: frozenset[Topic[Any]] = frozenset(
    {
        topics.START,
        topics.RESULT,
        topics.ARENA,
        topics.PLAN,
        topics.TASK1_STATE,
        topics.TASK2_STATE,
        topics.TARGET,
        topics.MISS,
        topics.OBSERVATION_DEBUG,
        topics.ROSOUT,
    }
)
_MAX_REASONS = 1000


class Progress:
    """Of several runs in one recording, this follows the last."""

    def __init__(self) -> None:
        self.runs = 0
        self.arena = self._newest_arena = Arena()
        self.plan = Plan()
        self.state: Task1State | Task2State | None = None
        self.state_s = 0.0
        self.asked_s: float | None = None
        self.refusal = ""
        self.result: RunResult | None = None
        self.result_s = 0.0
        self.targets: dict[int, Target] = {}
        self.misses: dict[int, str] = {}
        self.missed_s: dict[int, float] = {}
        self.unreachable: dict[int, str] = {}
        self._lost_frames: Counter[tuple[int, str]] = Counter()

    @property
    def missed(self) -> dict[int, str]:
        """The obstacles that were given up or never reached, each with its reason."""
        left = {
            obstacle.id: "the run ended before it was read" for obstacle in self.arena.obstacles
        }
        reasons = (left | self.unreachable if self.started else {}) | self.misses
        return {key: reasons[key] for key in sorted(reasons) if key not in self.targets}

    @property
    def started(self) -> bool:
        """Where no mission reports its state, START alone must be taken for a run."""
        return self.runs > 0 or (self.asked_s is not None and self.state is None)

    def hear(self, heard: Heard) -> None:
        topic, value = heard.topic, heard.value
        if topic is topics.START:
            self.asked_s, self.refusal = heard.t, ""
        elif topic is topics.ROSOUT:
            if value.text.startswith("START refused"):
                self.refusal = value.text
        elif topic in (topics.TASK1_STATE, topics.TASK2_STATE):
            self._hear_state(heard.t, value)
        elif topic is topics.RESULT:
            self.runs, self.result, self.result_s = max(self.runs, 1), value, heard.t
        elif topic is topics.TARGET:
            self.targets[value.obstacle] = value
        elif topic is topics.MISS:
            self.misses[value.obstacle] = value.reason + self._why_no_votes(value.obstacle)
            self.missed_s[value.obstacle] = heard.t
        elif topic is topics.OBSERVATION_DEBUG:
            looking = self.state is not None and self.state.phase is Phase.LOOKING
            if looking and not value.voted and len(self._lost_frames) < _MAX_REASONS:
                self._lost_frames[value.obstacle, value.reason] += 1
        elif topic is topics.ARENA:
            self._newest_arena = value
            # The mission keeps the layout that it started with.
            if not (self.runs and self.arena.obstacles):
                self.arena = value
        elif topic is topics.PLAN and not heard.inherited:
            self.plan = value
            self.unreachable |= {lost.obstacle: lost.reason for lost in value.unreachable}

    def _why_no_votes(self, obstacle: int) -> str:
        """The commonest reason of the frames that were taken at a view."""
        for (looked_at, reason), frames in self._lost_frames.most_common():
            if looked_at == obstacle:
                return f"; in {frames} frame{'s' * (frames > 1)} {reason}"
        return ""

    def _hear_state(self, t: float, state: Task1State | Task2State) -> None:
        self.state, self.state_s = state, t
        if state.phase.running:
            if self.result and state.run != self.result.run:
                self.runs, self.arena, self.result = self.runs + 1, self._newest_arena, None
                self.targets, self.misses, self.unreachable = {}, {}, {}
                self._lost_frames.clear()
            self.runs = max(self.runs, 1)
