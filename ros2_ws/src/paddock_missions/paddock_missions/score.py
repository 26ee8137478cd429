"""What a scorer is given of a simulated run, what it answers, and the verdict that follows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from paddock_core.geometry import Pose
from paddock_core.mission import Outcome
from paddock_missions.stage import Heard, Stage

StageT = TypeVar("StageT", bound=Stage, covariant=True)


@dataclass(frozen=True, slots=True)
class Touch:
    """Simulated blocks never move, so one counts as `pushed` if a real one would have had to."""

    solid: str
    pushed: bool = False


@dataclass(frozen=True, kw_only=True, slots=True)
class Evidence:
    """The truth of one run in any backend, and what the car reported."""

    outcome: Outcome
    reason: str = ""
    time_s: float
    """From START to DONE on the tablet."""
    track: Sequence[Pose] = ()
    """The true path of the rear axle."""
    touches: Sequence[Touch] | None = ()
    """None where the world left no record."""
    reports: Sequence[tuple[int, int]] = ()
    """Each obstacle and symbol that the tablet was told."""
    last_report_s: float = 0.0
    photographed: Collection[int] = ()
    """Also those that a full disk lost, since they still went to the tablet."""
    photos: Mapping[int, str] = field(default_factory=dict)
    heard: Heard = field(default_factory=dict)
    run_dir: str | None = None


@dataclass(frozen=True, kw_only=True)
class Score:
    """By a mission's own rules. A touch, or a run that is not complete, is a blemish in any."""

    blemishes: list[str] = field(default_factory=list)
    """All that keeps the run from being clean."""
    disqualifications: list[str] = field(default_factory=list)
    cards: int = 0
    cards_read: int = 0
    wrong: int = 0
    """Reports that were false."""
    ranked_s: float | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    """More keys for the JSON."""
    headline: str = ""
    """The score in a few words, for the screen."""
    remarks: Sequence[object] = ()
    """Lines or tables to print before it."""


def no_further_rules(stage: Stage, run: Evidence) -> Score:
    return Score()


@dataclass(frozen=True, kw_only=True)
class Verdict(Score):
    """`reason` is the mission's own."""

    outcome: str
    reason: str
    time_s: float
    contacts: int | None
    touched: list[str]
    run_dir: str | None

    @property
    def clean(self) -> bool:
        return not self.blemishes

    def as_json(self) -> dict[str, Any]:
        run = "outcome", "reason", "clean", "blemishes", "time_s", "contacts", "run_dir"
        score = "cards", "cards_read", "ranked_s", "touched", "disqualifications"
        return {**self.details, **{key: getattr(self, key) for key in (*run, *score)}}


@dataclass(frozen=True, kw_only=True)
class Trial(Generic[StageT]):
    """One run of a sweep. `params` names its settings, and `track` is thinned for a picture."""

    params: str = ""
    stage: StageT
    verdict: Verdict
    off_path: int
    track: Sequence[Pose]
    keys: Mapping[str, object]
    report: str = ""
    """The address of a failed run's report, as seen from the sweep's page."""
