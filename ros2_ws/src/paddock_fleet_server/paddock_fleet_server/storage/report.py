"""Sums up one day of a facility. Calls here block."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Column, ColumnElement, Connection, Engine, func, select

from paddock_fleet_protocol.definition import Severity
from paddock_fleet_protocol.ids import BROADCAST
from paddock_fleet_server.domain.records import SERVER, RoundState
from paddock_fleet_server.storage import tables


@dataclass(frozen=True, slots=True, kw_only=True)
class Figures:
    """`mean_round_s` is of the completed rounds. A stop of all counts once for each cart."""

    rounds: int
    rounds_completed: int
    rounds_cancelled: int
    rounds_failed: int
    mean_round_s: float | None
    holes: int
    mean_hole_s: float | None
    distance_m: float
    charge_used_pct: float
    charged_pct: float
    stops: int
    alarms: int
    critical_alarms: int


@dataclass(frozen=True, slots=True, kw_only=True)
class CartFigures(Figures):
    cart: str


@dataclass(frozen=True, slots=True)
class HoleTimes:
    course: str
    hole: int
    count: int
    mean_s: float
    least_s: float
    most_s: float


@dataclass(frozen=True, slots=True)
class RoundLine:
    id: str
    cart: str
    courses: list[str]
    state: str
    reason: str | None
    start_ms: int
    started_ms: int | None
    ended_ms: int | None
    distance_m: float
    charge_pct: float | None
    duration_s: float | None


@dataclass(frozen=True, slots=True)
class Report:
    """A round counts on the day on which it moved off, or else was to; a hole when it was left."""

    day: date
    time_zone: str
    from_ms: int
    until_ms: int
    totals: Figures
    carts: list[CartFigures]
    holes: list[HoleTimes]
    rounds: list[RoundLine]
    alarms: dict[str, int]  # by kind
    warnings: list[str] = field(default_factory=list)


_Sums = defaultdict[str, float]


def day_span_ms(day: date, zone: ZoneInfo) -> tuple[int, int]:
    """From one midnight to the next, however many hours that is."""
    first, last = (datetime.combine(day + timedelta(days), time(), zone) for days in (0, 1))
    return round(1000 * first.timestamp()), round(1000 * last.timestamp())


def read_report(engine: Engine, facility: str, day: date, zone: ZoneInfo) -> Report:
    """Only what is stored counts, so flush the facility's day and the writer first."""
    from_ms, until_ms = day_span_ms(day, zone)
    by_cart: defaultdict[str, _Sums] = defaultdict(lambda: _Sums(float))
    totals = _Sums(float)

    def add(cart: str, **amounts: Any) -> None:
        for name, amount in amounts.items():
            by_cart[cart][name] += float(amount)
            totals[name] += float(amount)

    with engine.connect() as connection:
        query = _DayQuery(connection, facility, from_ms, until_ms)
        rounds, holes, alarms = query.rounds(), query.holes(), Counter[str]()
        for line in rounds:
            add(line.cart, rounds=1, **{line.state: 1})
            if line.state == RoundState.COMPLETED and line.duration_s is not None:
                add(line.cart, timed_rounds=1, round_s=line.duration_s)
        for cart, count, ms in query.holes_by_cart():
            add(cart, holes=count, hole_s=ms / 1000)
        for cart, distance_m, used_pct, charged_pct in query.usage():
            add(cart, distance_m=distance_m, used_pct=used_pct, charged_pct=charged_pct)
        for cart, count in query.stops():
            add(cart, stops=count)
        for cart, kind, severity, count in query.alarms():
            add(cart, alarms=count, critical=count * (severity == Severity.CRITICAL))
            alarms[kind] += count
    carts = [CartFigures(cart=cart, **_figures(by_cart[cart])) for cart in sorted(by_cart)]
    whole, kinds = Figures(**_figures(totals)), dict(sorted(alarms.items()))
    return Report(day, zone.key, from_ms, until_ms, whole, carts, holes, rounds, kinds)


def _figures(sums: _Sums) -> dict[str, Any]:
    def mean(total: str, count: str) -> float | None:
        return round(sums[total] / sums[count], 1) if sums[count] else None

    return {
        "rounds": int(sums["rounds"]),
        "rounds_completed": int(sums[RoundState.COMPLETED]),
        "rounds_cancelled": int(sums[RoundState.CANCELLED]),
        "rounds_failed": int(sums[RoundState.FAILED]),
        "mean_round_s": mean("round_s", "timed_rounds"),
        "holes": int(sums["holes"]),
        "mean_hole_s": mean("hole_s", "holes"),
        "distance_m": round(sums["distance_m"], 1),
        "charge_used_pct": round(sums["used_pct"], 2),
        "charged_pct": round(sums["charged_pct"], 2),
        "stops": int(sums["stops"]),
        "alarms": int(sums["alarms"]),
        "critical_alarms": int(sums["critical"]),
    }


@dataclass(frozen=True, slots=True)
class _DayQuery:
    """Each reads one range of an index, so other days cost nothing."""

    _connection: Connection
    _facility: str
    _from_ms: int
    _until_ms: int

    def rounds(self) -> list[RoundLine]:
        row = tables.rounds.c
        lines = select(*row[RoundLine.__match_args__[:-1]])
        begun = lines.where(self._on_day(row.started_ms))
        others = lines.where(self._on_day(row.start_ms), row.started_ms.is_(None))
        found = []
        for each in self._connection.execute(begun.union_all(others)):
            timed = each.started_ms is not None and each.ended_ms is not None
            duration_s = (each.ended_ms - each.started_ms) / 1000 if timed else None
            found.append(RoundLine(**each._asdict(), duration_s=duration_s))
        return sorted(found, key=lambda line: (line.started_ms or line.start_ms, line.id))

    def holes(self) -> list[HoleTimes]:
        row = tables.holes.c
        ms = row.left_ms - row.entered_ms
        sums = func.count(), func.avg(ms), func.min(ms), func.max(ms)
        found = self._grouped(row.left_ms, [row.course, row.hole], sums)
        return [
            HoleTimes(course, hole, count, *(round(float(each) / 1000, 1) for each in times_ms))
            for course, hole, count, *times_ms in sorted(found)
        ]

    def holes_by_cart(self) -> Sequence[Any]:
        row = tables.holes.c
        sums = func.count(), func.sum(row.left_ms - row.entered_ms)
        return self._grouped(row.left_ms, [row.cart], sums)

    def usage(self) -> Sequence[Any]:
        row = tables.usage.c
        sums = map(func.sum, (row.distance_m, row.used_pct, row.charged_pct))
        return self._grouped(row.from_ms, [row.cart], sums)

    def stops(self) -> Sequence[Any]:
        row = tables.commands.c
        given = tables.IS_STOP, row.issued_by != SERVER, row.cart != BROADCAST
        # Grouped by the bare column, SQLite would rather walk the whole index of commands by cart.
        return self._grouped(row.issued_ms, [row.cart.concat("")], [func.count()], *given)

    def alarms(self) -> Sequence[Any]:
        row = tables.alarms.c
        return self._grouped(row.opened_ms, [row.cart, row.kind, row.severity], [func.count()])

    def _grouped(
        self, moment: Column[int], keys: Sequence[Any], sums: Iterable[Any], *conditions: Any
    ) -> Sequence[Any]:
        labelled = [key.label(f"key_{number}") for number, key in enumerate(keys)]
        query = select(*labelled, *sums).where(self._on_day(moment), *conditions)
        return self._connection.execute(query.group_by(*(key.name for key in labelled))).all()

    def _on_day(self, moment: Column[int]) -> ColumnElement[bool]:
        its = moment.table.c.facility == self._facility
        return its & (moment >= self._from_ms) & (moment < self._until_ms)
