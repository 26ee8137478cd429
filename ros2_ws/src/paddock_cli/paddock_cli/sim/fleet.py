"""`paddock sim fleet`: a fleet's day, rehearsed on a virtual clock."""

import gc
import json
import tempfile
from dataclasses import asdict
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import typer
from rich.progress import Progress

from paddock_cli.options import AsJson, Changes, Config, Profile, notices, screen, settings_from
from paddock_core.errors import InputError, naming
from paddock_core.processes import needs_linux

if TYPE_CHECKING:
    from paddock_sim.fleet.plan import Plan
    from paddock_sim.fleet.score import DayScore

MapFile = Annotated[
    Path | None,
    typer.Option("--map", metavar="FILE", help="The site; by default a golf club of 27 holes."),
]
Seed = Annotated[
    int, typer.Option(min=0, metavar="N", help="Draws the batteries, pauses and losses.")
]
_RANGES = {
    "--carts": (1, 500),
    "--hours": (0.01, 48),
    "--loss": (0, 0.9),
    "--interval": (0, 600),
    "--play": (0, 1800),
}
_NAMED = 10


def _at(what: str) -> object:
    return typer.Option(metavar="HH:MM", help=what)


def fleet(
    map_file: MapFile = None,
    carts: Annotated[int, typer.Option(metavar="N", help="How many carts.")] = 60,
    hours: Annotated[
        float | None,
        typer.Option(metavar="H", help="End the day then, even if rounds are under way."),
    ] = None,
    seed: Seed = 0,
    loss: Annotated[float, typer.Option(metavar="P", help="The share of messages lost.")] = 0.0,
    courses: Annotated[
        str, typer.Option(metavar="A,B", help="Each round's; by default two that have holes.")
    ] = "",
    interval: Annotated[float, typer.Option(metavar="S", help="Between two starts.")] = 120.0,
    play: Annotated[
        float, typer.Option(metavar="S", help="How long players pause in each hole.")
    ] = 320.0,
    start: Annotated[
        str, typer.Option(metavar="DATE_TIME", help="When the day begins.")
    ] = "2027-06-01T10:00",
    time_zone: Annotated[str, typer.Option(metavar="ZONE", help="The facility's.")] = "UTC",
    restart_at: Annotated[str | None, _at("Kill the server, and start it a minute later.")] = None,
    close_at: Annotated[str | None, _at("Close a road for an hour.")] = None,
    stop_at: Annotated[str | None, _at("Stop all carts for ten minutes.")] = None,
    headway: Annotated[bool, typer.Option(help="Whether carts slow early for the next.")] = True,
    as_json: AsJson = False,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
) -> None:
    """Each cart leaves home in turn, plays a round and comes back, under the real server.

    Exits with 1 after a contact, or with a cart stuck, a round unfinished or a battery flat.
    """
    needs_linux("the fleet server")
    values = carts, hours, loss, interval, play
    for (flag, (low, high)), value in zip(_RANGES.items(), values, strict=True):
        if value is not None and not low <= value <= high:
            raise InputError(f"{flag} is {value:g}, outside its range of {low:g} to {high:g}")
    begins = _start_of(start, time_zone)
    flags = {"route.headway_s": None if headway else 0}
    settings = settings_from(
        config, changes, flags, profile=profile or (None if config else "cart")
    )

    from paddock_fleet_server.domain.limits import Limits
    from paddock_sim.fleet.plan import Day, Plan

    day = Day(
        carts=carts,
        seed=seed,
        loss=loss,
        hours=hours,
        start=begins,
        courses=tuple(filter(None, map(str.strip, courses.split(",")))),
        interval_s=interval,
        play_s=play,
        restart_at_s=_after_s(begins, "--restart-at", restart_at),
        close_at_s=_after_s(begins, "--close-at", close_at),
        stop_at_s=_after_s(begins, "--stop-at", stop_at),
    )
    with naming(map_file or "the golf club"):
        plan = Plan(day, read_site(map_file), settings, Limits())
    score = _rehearsed(plan)
    events = {"--restart-at": day.restart_at_s, "--close-at": day.close_at_s}
    for flag, at_s in (events | {"--stop-at": day.stop_at_s}).items():
        if at_s is not None and at_s > score.day_s:
            notices.print(f"The day had ended before {flag}, so that did not happen.")
    if as_json:
        print(json.dumps({**asdict(score), "carts": carts, "seed": seed, "loss": loss}))
    else:
        _show(score, carts)
    raise typer.Exit(0 if score.passed else 1)


def read_site(map_file: Path | None) -> bytes:
    from paddock_core.site.site_map_file import read_map_file
    from paddock_sim.route.golf_site import golf_map

    return golf_map() if map_file is None else read_map_file(map_file)


def _start_of(text: str, zone_name: str) -> datetime:
    try:
        zone = ZoneInfo(zone_name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(f"--time-zone {zone_name!r} is no name such as Europe/Berlin") from error
    try:
        start = datetime.fromisoformat(text.strip())
    except ValueError as error:
        raise InputError(f"--start {text!r} must be like 2027-06-01T10:00") from error
    if not 2000 <= start.year < 3000:
        raise InputError(f"--start {text!r} must lie in the years 2000 to 2999")
    return start.astimezone(zone) if start.tzinfo else start.replace(tzinfo=zone)


def _after_s(start: datetime, flag: str, text: str | None) -> float | None:
    """To when the facility's clock next shows that time."""
    if text is None:
        return None
    try:
        at = time.fromisoformat(text.strip().zfill(len("HH:MM")))
    except ValueError as error:
        raise InputError(f"{flag} {text!r} must be a time of day, such as 12:00") from error
    moment = datetime.combine(start.date(), at, start.tzinfo)
    moment += timedelta(days=moment <= start)
    return (moment.astimezone(UTC) - start.astimezone(UTC)).total_seconds()


def _rehearsed(plan: "Plan") -> "DayScore":
    day = plan.day
    with (
        Progress(console=notices, transient=True, disable=not notices.is_terminal) as progress,
        tempfile.TemporaryDirectory(prefix="paddock-rehearsal-") as folder,
    ):
        task = progress.add_task("starting (the first start compiles)", total=None)

        from paddock_sim.fleet.rehearsal import Rehearsal
        from paddock_sim.fleet.score import score_of

        def show(now_s: float, ended: int) -> None:
            now = datetime.fromtimestamp(day.start.timestamp() + now_s, day.start.tzinfo)
            text = f"{now:%H:%M}, {ended} of {day.carts} rounds have ended"
            progress.update(task, description=text, total=day.carts, completed=ended)
            if progress.disable and now_s % 1800 == 0:
                notices.print(text, style="dim")

        with Rehearsal(plan, Path(folder)) as run:
            # As `fleet serve` does, or the rows of each batch would set off a full collection.
            gc.set_threshold(50_000)
            run.run(show)
            return score_of(run)


def _show(score: "DayScore", carts: int) -> None:
    mean = f", in {score.mean_round_s / 60:.0f} min each" if score.mean_round_s else ""
    gap = "" if score.least_gap_m is None else f"; the least gap was {score.least_gap_m:.2f} m"
    screen.print(
        f"After {score.day_s / 3600:.1f} h, {score.rounds_completed} of {score.rounds} rounds are "
        f"completed{mean}, and {score.carts_home} of {carts} carts are home\n"
        f"{score.contacts} contacts{gap}",
        style="bold green" if score.passed else "bold red",
    )
    alarms = ", ".join(f"{count} {kind}" for kind, count in sorted(score.alarms.items()))
    screen.print(f"{score.carts_charged} carts charged; {score.resumes} resumes were given")
    screen.print(f"Alarms: {alarms or 'none'}")
    faults = [f"{' and '.join(t['carts'])} touched after {t['at_s']:.0f} s" for t in score.touches]
    faults += [f"{name} ran flat" for name in score.flat_batteries]
    faults += [f"{name} is stuck" for name in score.stuck if name not in score.unfinished]
    for name, why in score.unfinished.items():
        faults.append(f"{name}{' is stuck' * (name in score.stuck)}; {why}")
    for line in faults[:_NAMED]:
        screen.print(line, style="red")
    if len(faults) > _NAMED:
        screen.print(f"and {len(faults) - _NAMED} more, which --json names", style="red")
