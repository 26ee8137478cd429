"""What a Task 1 run set out to read, and how much of it was read. Of several runs, the last."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, ClassVar

from paddock_bags.explain.drift import MAX_LEGS
from paddock_bags.explain.legs import Renewals
from paddock_bags.explain.narrator import describe_phase
from paddock_bags.explain.progress import Progress
from paddock_bags.explain.timeline import explained
from paddock_core.arena import cards
from paddock_core.arena.layout import Arena
from paddock_core.arena.observation import Target
from paddock_core.arena.plan import Leg, Plan
from paddock_core.arena.task1 import FrameVerdict, Miss, Task1State
from paddock_core.mission import Phase
from paddock_core.signals import Level
from paddock_missions.explanation import Description, Descriptions, Explanation
from paddock_ros import topics

_MAX_REASONS = 1000


def _arena(arena: Arena) -> Description:
    blocks = ", ".join(f"{o.id} at ({o.x}, {o.y}) {o.face.value}" for o in arena.obstacles)
    return Level.INFO, "planner", f"layout: {blocks or 'empty'}"


def _plan(plan: Plan) -> Description:
    order = ", ".join(str(leg.view.obstacle) for leg in plan.legs) or "nothing"
    lost = "".join(f"; {u.obstacle} is unreachable: {u.reason}" for u in plan.unreachable)
    text = f"tour of {order}: {plan.length_m:.2f} m, {plan.time_s:.1f} s{lost}"
    return Level.WARN if lost else Level.INFO, "planner", text


def _leg(leg: Leg) -> Description:
    goal = f"obstacle {leg.view.obstacle}, face {leg.view.face.value}"
    return Level.INFO, "planner", f"leg to {goal}: {leg.path.length_m:.2f} m"


def _state(state: Task1State) -> Description:
    # While the next leg is planned, the view is still that of the last.
    has_goal = state.phase.running and state.phase is not Phase.PLANNING
    goal = f", obstacle {state.view.obstacle}" if state.view and has_goal else ""
    return describe_phase(state, goal)


def _target(target: Target) -> Description:
    card = f"{cards.NAMES.get(target.symbol, '?')} (id {target.symbol})"
    text = f"obstacle {target.obstacle} confirmed as {card}, confidence {target.confidence:.2f}"
    return Level.INFO, "mission", text


def _miss(miss: Miss) -> Description:
    return Level.WARN, "mission", explained(f"obstacle {miss.obstacle} missed", miss.reason)


def _verdict(frame: FrameVerdict) -> Description:
    vote = f"a vote for id {frame.symbol}" if frame.voted else "no vote"
    return Level.DEBUG, "perception", explained(f"obstacle {frame.obstacle}, {vote}", frame.reason)


class Task1Explanation(Explanation):
    events: ClassVar[Descriptions] = {
        topics.ARENA: _arena,
        topics.PLAN: _plan,
        topics.LEG: _leg,
        topics.TARGET: _target,
        topics.MISS: _miss,
        topics.OBSERVATION_DEBUG: _verdict,
    }
    states: ClassVar[Descriptions] = {topics.TASK1_STATE: _state}

    def __init__(self) -> None:
        self.arena = self._newest_arena = Arena()
        self.plan = Plan()
        self.legs: list[Leg] = []
        self.targets: dict[int, Target] = {}
        self.unreachable: dict[int, str] = {}
        self._misses: dict[int, str] = {}
        self._missed_s: dict[int, float] = {}
        self._lost_frames: Counter[tuple[int, str]] = Counter()
        self._progress, self._runs = Progress(), 1
        self._renewals = Renewals()
        self.handlers.extend((*self._progress.handlers, *self._renewals.handlers))
        self.listen(topics.TASK1_STATE, self._on_state)
        self.listen(topics.ARENA, self._on_arena)
        self.listen(topics.PLAN, self._on_plan, inherited=False)
        self.listen(topics.LEG, self._on_leg, inherited=False)
        self.listen(topics.TARGET, lambda _, it: self.targets.update({it.obstacle: it}))
        self.listen(topics.MISS, self._on_miss)
        self.listen(topics.OBSERVATION_DEBUG, self._on_frame)

    @property
    def missed(self) -> dict[int, str]:
        """The obstacles that were given up or never reached, each with its reason."""
        left = {block.id: "the run ended before it was read" for block in self.arena.obstacles}
        reasons = (left | self.unreachable if self._progress.started else {}) | self._misses
        return {key: reasons[key] for key in sorted(reasons) if key not in self.targets}

    def summary(self) -> dict[str, Any]:
        blank = dict.fromkeys(("id", "symbol", "name", "confidence", "face", "photo", "reason"))
        rows: list[dict[str, Any]] = [
            {
                "id": target.obstacle,
                "symbol": target.symbol,
                "name": cards.NAMES.get(target.symbol),
                "confidence": target.confidence,
                "face": target.face.value,
                "photo": target.photo or None,
            }
            for target in self.targets.values()
        ]
        rows += [{"id": obstacle, "reason": reason} for obstacle, reason in self.missed.items()]
        targets = [blank | row for row in sorted(rows, key=lambda row: row["id"])]
        return {"confirmed": sorted(self.targets), "missed": list(self.missed), "targets": targets}

    def facts(self, summary: Mapping[str, Any]) -> list[tuple[str, str]]:
        lines, missed = [], defaultdict(list)
        for row in summary["targets"]:
            if row["symbol"] is None:
                missed[row["reason"]].append(str(row["id"]))
            else:
                card = f"{row['name'] or '?'} (id {row['symbol']})"
                text = f"obstacle {row['id']} shows {card} on face {row['face']}"
                lines.append(("confirmed", text))
        return (lines or [("confirmed", "none")]) + [
            ("missed", explained(f"obstacle{'s' * (len(ids) > 1)} {', '.join(ids)}", reason))
            for reason, ids in missed.items()
        ]

    def title(self, outcome: str) -> str:
        return f"{outcome}, {len(self.targets)} of {len(self.arena.obstacles)} obstacles confirmed"

    def shortfall(self) -> tuple[float, str] | None:
        missed = self.missed
        first = next((key for key in (*self._misses, *missed) if key in missed), None)
        if first is None:
            return None
        missed_s = self._missed_s.get(first, self._progress.result_s)
        return missed_s, explained(f"Obstacle {first} was missed", missed[first])

    def _on_state(self, _t: float, _: Task1State) -> None:
        if self._progress.runs > self._runs:
            self._runs, self.arena = self._progress.runs, self._newest_arena
            self.targets, self._misses, self.unreachable = {}, {}, {}
            self._lost_frames.clear()

    def _on_arena(self, _: float, arena: Arena) -> None:
        self._newest_arena = arena
        # The mission keeps the layout that it started with.
        if not (self._progress.runs and self.arena.obstacles):
            self.arena = arena

    def _on_plan(self, _: float, plan: Plan) -> None:
        self.plan = plan
        self.unreachable |= {lost.obstacle: lost.reason for lost in plan.unreachable}

    def _on_leg(self, _: float, leg: Leg) -> None:
        if (whole := self._renewals.renewed(leg)) and self.legs:
            self.legs[-1] = whole
        elif len(self.legs) < MAX_LEGS and math.isfinite(leg.path.length_m):
            self.legs.append(leg)

    def _on_miss(self, t: float, miss: Miss) -> None:
        """It gains the commonest reason of the frames that were taken at its view."""
        self._misses[miss.obstacle], self._missed_s[miss.obstacle] = miss.reason, t
        for (looked_at, reason), frames in self._lost_frames.most_common():
            if looked_at == miss.obstacle:
                self._misses[miss.obstacle] += f"; in {frames} frame{'s' * (frames > 1)} {reason}"
                return

    def _on_frame(self, _: float, frame: FrameVerdict) -> None:
        looking = (state := self._progress.state) is not None and state.phase is Phase.LOOKING
        if looking and not frame.voted and len(self._lost_frames) < _MAX_REASONS:
            self._lost_frames[frame.obstacle, frame.reason] += 1
