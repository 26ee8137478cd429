"""What the mission set out to do in a recording, and how much of it was done."""

from typing import Any

from paddock_bags.bag_reader import Heard
from paddock_core.arena import Arena
from paddock_core.mission import Phase, RunResult, Target, Task1State
from paddock_core.plan import Plan
from paddock_ros import topics
from paddock_ros.channels import Topic

WATCHED: frozenset[Topic[Any]] = frozenset(
    {
        topics.START,
        topics.RESULT,
        topics.ARENA,
        topics.PLAN,
        topics.TASK1_STATE,
        topics.TARGET,
        topics.MISS,
    }
)


class Progress:
    """Of several runs in one recording, this follows the last."""

    def __init__(self) -> None:
        self.runs = 0
        self.arena = Arena()
        self.plan = Plan()
        self.state: Task1State | None = None
        self.result: RunResult | None = None
        self.result_s = 0.0
        self.targets: dict[int, Target] = {}
        self.misses: dict[int, str] = {}
        self.unreachable: dict[int, str] = {}

    @property
    def missed(self) -> dict[int, str]:
        """The obstacles that were given up or never reached, each with its reason."""
        left = {
            obstacle.id: "the run ended before it was read" for obstacle in self.arena.obstacles
        }
        reasons = (left | self.unreachable if self.runs else {}) | self.misses
        return {key: reasons[key] for key in sorted(reasons) if key not in self.targets}

    @property
    def waiting_for(self) -> str:
        return self.state.detail if self.state and self.state.phase is Phase.WAITING else ""

    def hear(self, heard: Heard) -> None:
        topic, value = heard.topic, heard.value
        if topic is topics.START:
            if self.result:
                self.runs += 1
                self.result, self.targets, self.misses = None, {}, {}
            self.runs = max(self.runs, 1)
        elif topic is topics.RESULT:
            self.runs, self.result, self.result_s = max(self.runs, 1), value, heard.t
        elif topic is topics.TARGET:
            self.targets[value.obstacle] = value
        elif topic is topics.MISS:
            self.misses[value.obstacle] = value.reason
        # After the result, a layout or a plan is already the next run's.
        elif self.result and topic is not topics.TASK1_STATE:
            return
        elif topic is topics.ARENA:
            self.arena, self.plan, self.unreachable = value, Plan(), {}
        elif topic is topics.PLAN and not heard.inherited:
            self.plan = value
            self.unreachable |= {lost.obstacle: lost.reason for lost in value.unreachable}
        elif topic is topics.TASK1_STATE:
            self.state = value
            self.runs = max(self.runs, value.phase.running)
