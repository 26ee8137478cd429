"""`paddock drive`: drives moves on a real or a simulated car, and says how far each went."""

import json
import math
from collections.abc import Sequence
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from paddock_cli.options import AsJson, Changes, Config, Profile, notices, screen, settings_from
from paddock_cli.sim.command import Seed, WorldFlag
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings

if TYPE_CHECKING:
    from paddock_cli.car.move_words import Move
    from paddock_cli.car.snaps import SnapReader
    from paddock_missions.move_drive import MoveDrive
    from paddock_sim.move_drive import TrueMoves

_MOVES = (
    "The tablet's, in mm and degrees: FW:1000 BW:200 TL:90 TR:360. "
    "Or a move list, in cm and degrees: FW100 BL90 SNAP1_C FIN. Or a file of either."
)
_RADIUS = "Of the turns. By default 1.5 times the least, and for a move list its planned one."
_ARENA = "Simulate these blocks, with the car on Task 1's start. By default the ground is open."
_PHOTOS = "A new folder for the picture of each SNAP."


class Car(StrEnum):
    REAL = "car"
    FAST = "fast"


def drive(
    words: Annotated[list[str], typer.Argument(metavar="MOVE...", help=_MOVES)],
    backend: Annotated[
        Car, typer.Option(help="The car on serial.port, or a simulated one.")
    ] = Car.REAL,
    radius: Annotated[float | None, typer.Option(metavar="METRES", help=_RADIUS)] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before the car moves.")] = False,
    arena: Annotated[Path | None, typer.Option(metavar="FILE", help=_ARENA)] = None,
    photos: Annotated[Path | None, typer.Option(metavar="DIR", help=_PHOTOS)] = None,
    world: WorldFlag = None,
    seed: Seed = None,
    as_json: AsJson = False,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
) -> None:
    """Drive moves one at a time, and measure each. Ctrl-C halts the car.

    Exits with 1 if a move is not completed, a SNAP is not read, or a simulated car touches a block.
    """
    from paddock_cli.car.move_words import read_moves, read_snaps, texts_of
    from paddock_missions.move_drive import MoveDrive

    for option, value in {"--arena": arena, "--world": world, "--seed": seed}.items():
        if backend is Car.REAL and value is not None:
            raise InputError(f"{option} is for a simulated car; add --backend fast")
    flags = {"sim.world": world and world.value, "sim.seed": seed}
    settings = settings_from(config, changes, flags, profile=profile)
    texts = texts_of(words)
    moves, snaps = read_moves(texts, radius, settings), read_snaps(texts, settings)
    if photos and not snaps:
        raise InputError("--photos needs a SNAP among the moves, such as SNAP1_C")
    reader = _snap_reader(settings, photos) if snaps else None
    driver = MoveDrive(settings, [move.arc for move in moves], [snap.after for snap in snaps])
    true, symbols = None, dict[int, int]()
    if backend is Car.REAL:
        _drive_car(settings, driver, moves, yes)
    else:
        true, symbols = _simulate(settings, driver, arena)
    cards = list(reader.read(snaps, driver, symbols)) if reader else []
    answer = {"backend": backend, **_account(moves, driver, true, cards)}
    if as_json:
        print(json.dumps(answer))
    else:
        _show(answer)
    raise typer.Exit(0 if answer["ok"] else 1)


def _snap_reader(settings: Settings, photos: Path | None) -> "SnapReader":
    from paddock_cli.car.snaps import SnapReader

    return SnapReader(settings, photos)


def _drive_car(settings: Settings, driver: "MoveDrive", moves: list["Move"], yes: bool) -> None:
    from paddock_cli.board_link import Arrivals, run_on_port
    from paddock_control.controller import Controller

    if not yes:
        way = ", ".join(move.describe() for move in moves)
        blind = " Nothing stops it in reverse." * any(move.arc.gear < 0 for move in moves)
        typer.confirm(f"The car will go {way}.{blind} Drive?", abort=True, err=True)
    arrivals = Arrivals()
    with notices.status("Driving"), ExitStack() as stack:
        if driver.films:
            from paddock_cli.camera_link import filming
            from paddock_ros import topics
            from paddock_ros.bus import Bus

            bus = Bus([])
            bus.subscribe(topics.IMAGE, lambda frame: arrivals.put((topics.IMAGE, frame)))
            bus.subscribe(topics.CAMERA_HEALTH, lambda it: arrivals.put((topics.CAMERA_HEALTH, it)))
            stack.enter_context(filming(settings, bus))
        run_on_port(settings, [Controller(settings), driver], lambda: driver.finished, arrivals)


def _simulate(
    settings: Settings, driver: "MoveDrive", arena: Path | None
) -> tuple["TrueMoves", dict[int, int]]:
    """Also the true card of each obstacle."""
    from paddock_missions.stage import Stage
    from paddock_sim.move_drive import simulate_moves
    from paddock_sim.task1.stage import Task1Stage
    from paddock_sim.truth import truth_of

    stage = Task1Stage.load(arena, settings, notices.print) if arena else Stage(settings)
    truth_of(stage)  # refuses a true value that it cannot apply
    return simulate_moves(stage.settings, driver, stage.blocks, stage.start), dict(stage.symbols)


def _account(
    moves: list["Move"], driver: "MoveDrive", true: "TrueMoves | None", cards: list[dict[str, Any]]
) -> dict[str, Any]:
    rows = []
    for index, move in enumerate(moves):
        arc = move.arc
        rows.append(
            {
                "move": move.word,
                "meaning": move.describe(),
                "unit": "deg" if arc.curvature else "m",
                "asked": round(abs(move.turn_deg if arc.curvature else arc.length_m), 4),
                "done": index < driver.done,
                **_went("measured", move, driver.tracks[index : index + 1]),
                **_went("true", move, true.tracks[index : index + 1] if true else ()),
            }
        )
    contacts = true and true.contacts
    unread = ", ".join(card["snap"] for card in cards if card["reason"])
    faults = (
        contacts and f"the car touched a block {contacts}×",
        driver.trouble or (unread and f"no right id at {unread}"),
    )
    reason = "; ".join(fault for fault in faults if fault)
    return {"ok": not reason, "reason": reason, "contacts": contacts, "moves": rows, "snaps": cards}


def _went(key: str, move: "Move", tracks: Sequence[list[Pose]]) -> dict[str, float | None]:
    """In the move's own direction and unit; and for a straight, how far it ended to the left."""
    from paddock_missions.move_drive import Travel

    amount = left_m = None
    for travel in map(Travel.of, tracks):
        if move.arc.curvature:
            amount = round(math.copysign(1, move.turn_deg) * math.degrees(travel.turn_rad), 2)
        else:
            amount, left_m = round(move.arc.gear * travel.ahead_m, 4), round(travel.left_m, 4)
    return {key: amount, f"{key}_left_m": left_m}


def _show(answer: dict[str, Any]) -> None:
    from rich import box
    from rich.table import Table

    simulated = answer["backend"] is not Car.REAL
    keys = ["measured", "true"] if simulated else ["measured"]
    table = Table("move", "asked", *keys, "error", "aside", box=box.SIMPLE_HEAD)
    for row in answer["moves"]:
        best, left_m = row[keys[-1]], row[f"{keys[-1]}_left_m"]
        cells = ["not begun"]
        if best is not None:
            turn = row["unit"] == "deg"
            cells = [f"{row[key]:.1f}°" if turn else f"{row[key] * 100:.1f} cm" for key in keys]
            cells.append(f"{best / row['asked'] - 1:+.1%}")
            cells.append("" if turn else f"{abs(left_m) * 100:.1f} cm")
        table.add_row(row["move"], row["meaning"], *cells)
    screen.print(table)
    for card in answer["snaps"]:
        parts = card["id"] and f"id {card['id']} ({card['name']})", card["reason"]
        screen.print(f"{card['snap']}: {', but '.join(filter(None, parts))}")
    if not answer["ok"]:
        screen.print(f"Failed: {answer['reason']}.", style="bold red")
    elif not simulated:
        screen.print("Measured by the car's own wheels and gyro. Check it with a tape.")
