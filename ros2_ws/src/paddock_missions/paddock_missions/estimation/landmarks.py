"""What the car expects to find in each task, and how exactly people lay it out."""

import math
from dataclasses import dataclass, replace
from statistics import fmean

from paddock_core.arena import task2
from paddock_core.arena.layout import CELL_M, Arena, Face
from paddock_core.geometry import Point
from paddock_core.settings import Settings

_GATE_SDS = 6
_TURN_SD_RAD = math.radians(4)
_LONG_TURN_SD_RAD = math.radians(2)
_OFF_LINE_SD_M = 0.025
_CARPARK_SD_M = 0.015
_SLACK_M = 0.15
"""A Task 2 course may be this far outside the rules."""
START = -100
"""The number of the body by which the estimator keeps where the car was put down."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Spot:
    """A card's place on a face. `end` puts it by the body's west end (-1) or east end (1).

    A card that is not `certain` may be missing, and that says nothing. Where `bullseye` is None,
    it may be any card.
    """

    face: Face
    bullseye: bool | None
    end: int = 0
    certain: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class Body:
    """A block, whose length runs east. With no depth it is only a card, and gives no echo.

    One that is laid out `after` an earlier body shares that one's error in y, and adds its own.
    Its own errors in y and in length cannot be greater than `reach_m`.
    """

    obstacle: int
    centre: Point
    sd_m: tuple[float, float]
    spots: tuple[Spot, ...]
    length_m: float = CELL_M
    depth_m: float = CELL_M
    length_sd_m: float = 0.0
    turn_sd_rad: float = _TURN_SD_RAD
    after: int | None = None
    reach_m: tuple[float, float] = (math.inf, math.inf)


@dataclass(frozen=True, slots=True, kw_only=True)
class Landmarks:
    """With `unique`, two cards seldom show the same symbol. `sound_sd` is of the echoes' scale."""

    bodies: tuple[Body, ...]
    unique: bool = True
    sound_sd: float = 0.007


def with_start(landmarks: Landmarks) -> Landmarks:
    """Also estimate the start, as the pose of the block `START`."""
    start = Body(obstacle=START, centre=(0.0, 0.0), sd_m=(0.0, 0.0), spots=(), depth_m=0.0)
    return replace(landmarks, bodies=(*landmarks.bodies, start))


def arena_landmarks(arena: Arena, settings: Settings) -> Landmarks:
    """Each block has its symbol on the face that the layout gives, and bullseyes on the rest."""
    sd_m = settings.perception.face_gate_m / _GATE_SDS
    return Landmarks(
        bodies=tuple(
            Body(
                obstacle=obstacle.id,
                centre=obstacle.centre,
                sd_m=(sd_m, sd_m),
                spots=tuple(Spot(face=face, bullseye=face is not obstacle.face) for face in Face),
            )
            for obstacle in arena.obstacles
        )
    )


def course_landmarks() -> Landmarks:
    """Task 2's obstacles 1 and 2, and then the carpark's three bullseyes, numbered below 0."""
    gap_m, gap_spread_m = fmean(task2.GAPS_M), (task2.GAPS_M[1] - task2.GAPS_M[0]) / 2
    length_m = fmean(task2.LENGTHS_M)
    length_spread_m = task2.LENGTHS_M[1] - length_m
    sd_m, reach_m = (_OFF_LINE_SD_M, 0.8 * gap_spread_m), gap_spread_m + _SLACK_M
    arrow = Spot(face=Face.S, bullseye=False)
    ends = (Spot(face=Face.S, bullseye=True, end=end, certain=False) for end in (-1, 1))
    first = Body(
        obstacle=1,
        centre=(0.0, gap_m + task2.DEPTH_M / 2),
        sd_m=sd_m,
        spots=(arrow,),
        reach_m=(reach_m, math.inf),
    )
    second = Body(
        obstacle=2,
        centre=(0.0, 2 * gap_m + 1.5 * task2.DEPTH_M),
        sd_m=sd_m,
        spots=(arrow, *ends),
        length_m=length_m,
        length_sd_m=0.8 * length_spread_m,
        turn_sd_rad=_LONG_TURN_SD_RAD,
        after=0,
        reach_m=(reach_m, length_spread_m + _SLACK_M / 2),
    )
    back = Body(
        obstacle=-1,
        centre=(0.0, -task2.CARPARK_DEPTH_M - task2.WALL_M / 2),
        sd_m=(_CARPARK_SD_M, _CARPARK_SD_M),
        spots=(Spot(face=Face.N, bullseye=True, certain=False),),
        length_m=2 * task2.CARPARK_HALF_M,
        depth_m=task2.WALL_M,
        turn_sd_rad=_LONG_TURN_SD_RAD,
    )
    mouth = (
        Body(
            obstacle=number,
            centre=(side * (task2.CARPARK_HALF_M + task2.WALL_M / 2), 0.0),
            sd_m=back.sd_m,
            spots=back.spots,
            depth_m=0.0,
        )
        for number, side in ((-2, -1), (-3, 1))
    )
    return Landmarks(bodies=(first, second, back, *mouth), unique=False)
