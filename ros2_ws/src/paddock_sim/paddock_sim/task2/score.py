"""Judges a Task 2 run by the competition's rules, from the true Task 2 course and the true path."""

from collections.abc import Sequence
from itertools import pairwise

from paddock_core.arena.start import CARPARK, outside_m
from paddock_core.arena.task2 import EASTWARD, Measured, is_parked
from paddock_core.blocks import Block
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome
from paddock_missions.score import Evidence, Score
from paddock_ros import topics
from paddock_sim.competition import breaches
from paddock_sim.judging import describe_touches
from paddock_sim.task2.course import CARPARK_WALLS, OBSTACLES
from paddock_sim.task2.stage import Task2Stage

TIME_LIMIT_S = 180.0
PENALTY_S = 10.0
"""For each touch of an obstacle."""


def score(stage: Task2Stage, run: Evidence) -> Score:
    """The ranked time is the run's, with the penalties."""
    course, vehicle = stage.course, stage.settings.vehicle
    track, touches = run.track, run.touches or ()
    # A side that stands in for a covered arrow was not read.
    read = {n: symbol for n, symbol in run.reports if n != stage.settings.faults.covered_arrow}
    barred = breaches(stage, run, ("carpark", CARPARK), TIME_LIMIT_S, read)
    misread = [number for number, symbol in read.items() if symbol != stage.symbols.get(number)]
    barred += [f"it misread arrow {number}" for number in misread]
    barred += sorted(
        {f"it pushed {t.solid} along" for t in touches if t.pushed and t.solid in OBSTACLES}
    )

    sides = [EASTWARD[arrow] for arrow in course.arrows]
    obstacles = [block for block in stage.blocks if block.name in OBSTACLES]
    passes = [_passes(track, obstacle) for obstacle in obstacles]
    wrong = [n for n in (0, 1) if _goes_out_by(-sides[n], track, obstacles[n])]
    barred += [f"it passed obstacle {number + 1} on the wrong side" for number in wrong]
    if not wrong and passes[1] != [sides[1], -sides[1]]:
        barred.append("it did not go round the back of obstacle 2")
    parked = bool(track and passes[0]) and is_parked(track[-1], vehicle)
    found = barred.copy()
    if not parked:
        found.append("it is not parked head first with all four corners in the carpark")
    # The rules ask only that the whole car stands inside, whichever way it faces.
    if not track or outside_m(track[-1], vehicle, CARPARK):
        barred.append("it did not end with the whole car in the carpark")
    if run.outcome is Outcome.ESTOP:
        barred.append("it did not stop by itself")
    barred += describe_touches(touch for touch in touches if touch.solid in CARPARK_WALLS)
    penalty_s = PENALTY_S * sum(touch.solid in OBSTACLES for touch in touches)

    states = run.heard.get(topics.TASK2_STATE)
    seen = states[-1].measured if states else Measured()
    length_m, remarks = None if seen.length_m is None else round(seen.length_m, 3), []
    if length_m is not None:
        measured = f"{length_m:.3f} m by {seen.length_by}"
        remarks.append(f"Obstacle 2 is {course.obstacle2_m:g} m long; the car measured {measured}")
    ranked_s = round(run.time_s + penalty_s, 2)
    return Score(
        blemishes=found,
        disqualifications=barred,
        cards=len(course.arrows),
        # A side that was guessed has no photograph, however lucky the guess.
        cards_read=sum(number in run.photographed and number not in misread for number in read),
        wrong=int(bool(wrong)),
        ranked_s=None if barred else ranked_s,
        details={
            "parked": parked,
            "wrong_side": bool(wrong),
            "obstacle2_measured_m": length_m,
            "measured_by": seen.length_by or None,
            "penalty_s": penalty_s,
            "photos": [run.photos.get(obstacle) for obstacle in (1, 2)],
        },
        headline=f"{ranked_s:.1f} s"
        + f", of which {penalty_s:g} s are penalties" * (penalty_s > 0),
        remarks=remarks,
    )


def _goes_out_by(side: int, track: Sequence[Pose], obstacle: Block) -> bool:
    """At the first try, or after backing out of the other side."""
    furthest = max(range(len(track)), key=lambda index: track[index].y, default=0)
    passes = _passes(track[: furthest + 1], obstacle)
    return passes[:1] == [side] or passes[:3] == [-side, -side, side]


def _passes(track: Sequence[Pose], obstacle: Block) -> list[int]:
    """The side of each pass, outwards and back in turn. A later one that is undone is left out."""
    middle, sides = obstacle.middle, list[int]()
    for (_, before_m), (east_m, after_m) in pairwise(middle.to_local(p.x, p.y) for p in track):
        if (before_m < 0) != (after_m < 0):
            side = 1 if east_m > 0 else -1
            if len(sides) > 1 and sides[-1] == side:
                sides.pop()
            else:
                sides.append(side)
    return sides
