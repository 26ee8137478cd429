"""The result of a rehearsed day: the truth's verdict, beside what the server has reported."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import fmean
from typing import Any

from paddock_sim.fleet.rehearsal import Rehearsal
from paddock_sim.fleet.truth import at_home

_HOME_ROOM = 3.0  # times the length of the whole fleet's queue, which may have gaps in it


@dataclass(frozen=True, slots=True, kw_only=True)
class DayScore:
    """`report` is the server's for the first day, and `reports` has one for each day touched."""

    rounds: int
    rounds_completed: int
    carts_home: int
    contacts: int
    stuck: list[str]
    least_gap_m: float | None
    mean_round_s: float | None
    alarms: dict[str, int]
    flat_batteries: list[str]
    unfinished: dict[str, str]  # by cart, why
    touches: list[dict[str, Any]]
    carts_charged: int
    resumes: int
    day_s: float
    truth: dict[str, float | None]
    report: dict[str, Any]
    reports: list[dict[str, Any]]

    @property
    def passed(self) -> bool:
        return not (self.contacts or self.stuck or self.unfinished or self.flat_batteries)


def score_of(run: Rehearsal) -> DayScore:
    plan, club, truth = run.plan, run.club, run.truth
    names = [cart.name for cart in plan.carts]
    rounds = {each["cart"]: each for each in run.operator.every("rounds")}
    room_m = plan.limits.queue_spacing_m * (_HOME_ROOM * len(names) + 50)
    homes = at_home(plan.site, club.poses, room_m)
    courses = [[plan.site.courses[name] for name in cart.courses] for cart in plan.carts]
    holes = [list(truth.holes(number, its)) for number, its in enumerate(courses)]
    unfinished = {}
    for number, name in enumerate(names):
        its = rounds.get(name, {"state": "not given"})
        if its["state"] != "completed":
            why = its.get("waits_for") or its.get("reason")
            unfinished[name] = ": ".join(filter(None, (f"its round is {its['state']}", why)))
        elif len(holes[number]) < sum(len(course.holes) for course in courses[number]):
            unfinished[name] = f"its round is completed, but it drove {len(holes[number])} holes"
        elif not homes[number]:
            unfinished[name] = "its round is completed, but it is not at home"
    completed = [rounds[name] for name in names if name not in unfinished]
    stuck = {cart["id"] for cart in run.operator.every("carts") if cart["activity"] == "stuck"}
    reports = [run.request("GET", f"report?day={day}") for day in _days(run)]
    times_s = [each.left_s - each.entered_s for its in holes for each in its]
    carts = club.carts
    return DayScore(
        rounds=len(rounds),
        rounds_completed=len(completed),
        carts_home=sum(home and not c.body.speed_mps for home, c in zip(homes, carts, strict=True)),
        contacts=len(truth.contacts),
        stuck=[name for name in names if name in stuck or (run.stalled and name in unfinished)],
        least_gap_m=round(truth.least_gap_m, 2) if math.isfinite(truth.least_gap_m) else None,
        mean_round_s=_mean([(each["ended_ms"] - each["started_ms"]) / 1000 for each in completed]),
        alarms=dict(sum((Counter(each["alarms"]) for each in reports), Counter[str]())),
        flat_batteries=[cart.plan.name for cart in carts if cart.ran_flat],
        unfinished=unfinished,
        touches=[{"at_s": s, "carts": [names[a], names[b]]} for s, a, b in truth.contacts],
        carts_charged=sum(cart.charged_pct > 0 for cart in carts),
        resumes=run.operator.resumes,
        day_s=round(club.now_s),
        truth={
            "distance_m": round(float(sum(truth.steps(c.number)[1].sum() for c in carts)), 1),
            "charge_used_pct": round(
                sum(c.plan.charge_pct + c.charged_pct - c.body.charge_pct for c in carts), 2
            ),
            "charged_pct": round(sum(cart.charged_pct for cart in carts), 2),
            "holes": len(times_s),
            "mean_hole_s": _mean(times_s),
        },
        report=reports[0],
        reports=reports,
    )


def _days(run: Rehearsal) -> list[str]:
    start = run.plan.day.start
    end = datetime.fromtimestamp(start.timestamp() + run.club.now_s, start.tzinfo)
    return [str(start.date() + timedelta(n)) for n in range((end.date() - start.date()).days + 1)]


def _mean(values: list[float]) -> float | None:
    return round(fmean(values), 1) if values else None
