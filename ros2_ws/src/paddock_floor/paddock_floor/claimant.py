"""A device's own claim, from its mission's wish to the answer."""

from collections.abc import Sequence

from paddock_core.geometry import Pose
from paddock_core.site.floor import Access, Advice, ClaimPhase, FloorAnswer, FloorDevice, FloorWish
from paddock_floor.config import FloorConfig
from paddock_floor.heartbeat import MAX_NUMBER, VERSION, as_sent
from paddock_floor.rules import Rules

_WAITING = (Advice.WAIT, Advice.STEP_ASIDE, Advice.GIVE_WAY)


class Claimant:
    """`device` is what the peers should hear, and `answer` what the mission should."""

    def __init__(self, config: FloorConfig) -> None:
        self._config = config
        self._wish = FloorWish(lost=True)
        self._pose: Pose | None = None
        self._resource = ""
        self._phase = ClaimPhase.NONE
        self._since_ms = 0
        self._counted_s = 0.0
        self.waited_s = 0.0
        self.device = FloorDevice(config.serial, priority=config.priority, version=VERSION)
        self.answer = FloorAnswer()

    @property
    def waits(self) -> bool:
        return self.answer.advice in _WAITING

    @property
    def out_of_patience(self) -> bool:
        return self.waits and self.waited_s >= self._config.wait_s

    def pass_time(self, now_s: float) -> None:
        if self.waits:
            self.waited_s += now_s - self._counted_s
        self._counted_s = now_s

    def want(self, wish: FloorWish) -> None:
        """The resources must be canonical."""
        last, self._wish = self._wish, wish
        self._pose = None if wish.lost else as_sent(wish.pose)
        if wish.errand != last.errand or wish.resources != last.resources:
            self.waited_s, self.answer = 0.0, FloorAnswer(wish.errand)
        if wish.errand != last.errand or self._resource not in wish.resources:
            self._resource, self._phase = "", ClaimPhase.NONE

    def decide(
        self, peers: Sequence[FloorDevice], rules: Rules, clock_ms: int, latest_claim_ms: int
    ) -> None:
        if self._wish.resources and self.answer.advice is not Advice.FALL_BACK:
            # Later than every claim it has heard, so that a slow clock buys no rank.
            since_ms = min(max(clock_ms, latest_claim_ms + 1, self._since_ms + 1), MAX_NUMBER)
            self._pursue(peers, rules, since_ms)
        if self.out_of_patience:
            cause, blocker = self.answer.cause, self.answer.blocker
            errand = self._wish.errand
            self.answer = FloorAnswer(errand, Advice.FALL_BACK, self._resource, cause, blocker)
            self._resource, self._phase = "", ClaimPhase.NONE
        self.device = self._as(rules, self._resource, self._phase, self._since_ms)

    def _pursue(self, peers: Sequence[FloorDevice], rules: Rules, since_ms: int) -> None:
        wish = self._wish
        if not self._resource:
            newcomer = self._as(rules, "", ClaimPhase.NONE, since_ms)
            free = None if wish.standing else rules.nearest_free(newcomer, wish.resources, peers)
            self._register(free or rules.by_distance(newcomer, wish.resources)[0], since_ms)
        self._ask(peers, rules)
        if len(wish.resources) > 1 and self.waits and not wish.standing:
            newcomer = self._as(rules, "", ClaimPhase.NONE, since_ms)
            if free := rules.nearest_free(newcomer, wish.resources, peers):
                self._register(free, since_ms)
                self._ask(peers, rules)

    def _register(self, resource: str, since_ms: int) -> None:
        self._resource, self._phase, self._since_ms = resource, ClaimPhase.REGISTERED, since_ms

    def _ask(self, peers: Sequence[FloorDevice], rules: Rules) -> None:
        errand, resource, since_ms = self._wish.errand, self._resource, self._since_ms
        own = self._as(rules, resource, ClaimPhase.OCCUPYING, since_ms)
        stands = self._wish.standing and not rules.abandoned(own)
        if not stands:
            waits = self._phase is ClaimPhase.REGISTERED
            phase = ClaimPhase.REGISTERED if waits else ClaimPhase.UNDER_WAY
            own = self._as(rules, resource, phase, since_ms)
        cause, blockers = rules.judge(own, peers)
        if cause is Access.FREE:
            self._phase = ClaimPhase.OCCUPYING if stands else ClaimPhase.UNDER_WAY
            self.answer = FloorAnswer(errand, Advice.GO, resource)
            return
        self._phase = ClaimPhase.REGISTERED
        own = self._as(rules, resource, self._phase, since_ms)
        if cause is not Access.TOO_CLOSE and (stands or rules.near(own, resource)):
            advice = Advice.STEP_ASIDE
        else:
            advice = Advice.GIVE_WAY if rules.must_give_way(own, peers) else Advice.WAIT
        self.answer = FloorAnswer(errand, advice, resource, cause, rules.first(blockers))

    def _as(self, rules: Rules, resource: str, phase: ClaimPhase, since_ms: int) -> FloorDevice:
        config, pose = self._config, self._pose
        return FloorDevice(
            config.serial,
            rules.map,
            pose or Pose(),
            pose is None or not rules.map,
            resource,
            phase,
            since_ms,
            config.priority,
            VERSION,
        )
