"""What the planner is asked, and what it answers."""

from dataclasses import dataclass

from paddock_core.arena.estimate import Estimate
from paddock_core.arena.layout import Arena, Face
from paddock_core.geometry import Pose
from paddock_core.path import DrivePath


@dataclass(frozen=True, slots=True)
class View:
    """A rear-axle pose from which the camera sees one face."""

    obstacle: int
    face: Face
    pose: Pose


@dataclass(frozen=True, slots=True)
class Leg:
    """The drive to one view. `clearance_m` is the margin to obstacles that it keeps.

    If it is `passing`, the card is read on the way, and the car drives on without a halt.
    """

    view: View
    path: DrivePath
    time_s: float
    clearance_m: float
    passing: bool = False


@dataclass(frozen=True, slots=True)
class Unreachable:
    obstacle: int
    reason: str


@dataclass(frozen=True, slots=True)
class Plan:
    legs: tuple[Leg, ...] = ()
    unreachable: tuple[Unreachable, ...] = ()

    @property
    def time_s(self) -> float:
        return sum(leg.time_s for leg in self.legs)

    @property
    def length_m(self) -> float:
        return sum(leg.path.length_m for leg in self.legs)


@dataclass(frozen=True, slots=True)
class Visit:
    """An obstacle to look at, from a view of any one of `faces`."""

    obstacle: int
    faces: tuple[Face, ...]


@dataclass(frozen=True, slots=True)
class PlanRequest:
    """A plan for `visits` that uses none of the `spent` views. Every obstacle is avoided.

    During a run, `estimate` says where the car has found the blocks and its camera to be. It comes
    to the start at `speed_mps`, which is negative in reverse, on an arc of that `curvature`.
    """

    arena: Arena
    start: Pose
    visits: tuple[Visit, ...]
    spent: tuple[View, ...] = ()
    estimate: Estimate | None = None
    speed_mps: float = 0.0
    curvature: float = 0.0

    @staticmethod
    def of_all(arena: Arena, start: Pose) -> "PlanRequest":
        """Every obstacle, by the face that the arena gives."""
        return PlanRequest(arena, start, tuple(Visit(o.id, (o.face,)) for o in arena.obstacles))


@dataclass(frozen=True, slots=True)
class LegRequest:
    """A planned leg again, from where the car really is."""

    arena: Arena
    start: Pose
    leg: Leg
    estimate: Estimate | None = None


@dataclass(frozen=True, slots=True)
class LegReply:
    """`leg` is None where no way is free."""

    leg: Leg | None
