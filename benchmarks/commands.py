"""Times each command and each HTTP route, on a small and a large input made from a seed.

A command is a process of its own, and its CPU time includes all that it starts. One that serves is
timed until it says that it is ready. The baselines are an empty Python and `--help`, which do no
work. A route's CPU time is that of the server, its broker and its map worker, and the baseline is
`/healthz`. What is neither timed nor excused below is an error, so a new command cannot be missed.
"""

import argparse
import os
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import Mock

import typer

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks import command_routes as routes
from benchmarks.command_inputs import FLEETS, Inputs
from benchmarks.command_timing import Cost, run, start
from benchmarks.fleet_rig import free_port

from paddock_bags import commands as bag
from paddock_bags import debug_cli
from paddock_cli import commands as paddock
from paddock_fleet_server.api.app import make_app
from paddock_fleet_server.api.context import PER_FACILITY

NOT_TIMED = {
    "paddock launch": "it never says that it is ready; tablet_try.py times the same code",
    "the `ros` and `gazebo` backends": "they run in real time; see car_nodes.py",
    "paddock doctor's other checks": "they wait for a board, a camera or a network",
    "the two WebSocket feeds": "they have no end; see console.py",
}


@dataclass(frozen=True, slots=True)
class Case:
    """`arguments` makes the input of each size. A command with no input that grows has one size."""

    command: str
    arguments: Callable[[Any], Sequence[object]] = lambda _: ()
    sizes: Sequence[object] = ("",)
    unit: str = ""
    ready: str = ""
    """What it prints once it serves."""
    judges: bool = False
    """It may end with 1, for a result that is bad."""


BASELINES = Case("python"), Case("paddock --help"), Case("bag --help")


def cases(inputs: Inputs) -> list[Case]:
    seed, out = ("--seed", inputs.seed), ("--out", inputs.folder / "out")
    geometric = "--perception", "geometric"
    runs, obstacles, bag_mb = (10, 2000), (2, 8), (1, 30)
    pairing = "--set", f"tablet.pairing_file={inputs.folder / 'pairing.json'}"
    checks = "--only", "model", "--only", "runs", "--only", "versions"

    def sweep(seeds: int) -> list[object]:
        return ["--seeds", seeds, "--jobs", 1, *out]

    # fmt: off
    return [
        Case("paddock plan", lambda n: [inputs.arena(n)], obstacles, "obstacles"),
        Case("paddock plan", lambda n: [inputs.arena(n), "--moves"], obstacles, "obstacles, moves"),
        Case("paddock serve", lambda _: ["--port", 0], ready="Serving on"),
        Case("paddock drive", lambda _: ["FW:1000", "TL:90", "--backend", "fast"], judges=True),
        Case("paddock detect", lambda n: [inputs.photographs(n, 640 if n == 1 else 4000)],
             (1, 20), "photographs"),
        Case("paddock settings"),
        Case("paddock foxglove", lambda _: pairing),
        Case("paddock tablet code", lambda _: pairing),
        Case("paddock tablet build", lambda _: [inputs.fresh()]),
        Case("paddock tablet try", lambda _: [inputs.arena(8), *geometric, *out, *pairing],
             ready="tap START"),
        Case("paddock emulator", lambda _: ["--link", inputs.fresh()], ready="The firmware is"),
        Case("paddock doctor", lambda _: checks, judges=True),
        Case("paddock calibrate", lambda _: ["--backend", "fast", *geometric, *seed], judges=True),
        Case("paddock sim task1", lambda n: [inputs.arena(n), *geometric, *seed, *out],
             obstacles, "obstacles", judges=True),
        Case("paddock sim task2", lambda kind: ["--perception", kind, *seed, *out],
             ("geometric", "camera"), judges=True),
        Case("paddock sim bullseye", lambda _: [*geometric, *seed, *out], judges=True),
        Case("paddock sim fleet", lambda n: ["--carts", n, "--play", 0], (1, 6), "carts",
             judges=True),
        Case("paddock sim floor", lambda n: ["--minutes", n, *seed, *out],
             (0.1, 2), "minutes", judges=True),
        Case("paddock sweep task1", sweep, (1, 3), "seeds", judges=True),
        Case("paddock sweep task2", sweep, (1, 3), "seeds", judges=True),
        Case("paddock sweep bullseye", sweep, (1, 3), "seeds", judges=True),
        Case("paddock floor watch", lambda _: ["--seconds", 0]),
        Case("paddock map import", lambda n: [inputs.track(n), "-o", inputs.fresh(".json")],
             routes.TRACK_POINTS, "points"),
        Case("paddock map check", lambda n: [inputs.site_map(n)], routes.MAP_M, "m", judges=True),
        Case("paddock fleet serve", lambda fleet: routes.serve_line(inputs, fleet),
             FLEETS, ready=routes.READY),
        Case("paddock fleet demo", lambda n: ["--carts", n], (8, 200), "carts", "setting off"),
        Case("paddock fleet backup",
             lambda fleet: ["--data", inputs.server_data(fleet), "-o", inputs.fresh()], FLEETS),
        Case("paddock fleet restore",
             lambda fleet: [inputs.backup(fleet), "--data", inputs.fresh()], FLEETS),
        Case("bag list", lambda n: [inputs.runs(n)], runs, "runs"),
        Case("bag clean", lambda n: [inputs.runs(n), "--keep", 5, "--dry-run"], runs, "runs"),
        Case("bag pull", lambda n: ["--from", inputs.runs(n), "--to", inputs.fresh()],
             runs, "runs"),
        Case("bag repair", lambda n: [inputs.cut_short(inputs.long_recording(n))], bag_mb, "MB"),
        Case("bag replay", lambda n: [inputs.recording(n)], obstacles, "obstacles"),
        Case("bag export", lambda n: [inputs.long_recording(n), "--out", inputs.fresh()],
             bag_mb, "MB"),
        Case("bag-debug", lambda n: [inputs.long_recording(n)], bag_mb, "MB"),
    ]
    # fmt: on


def declared_commands(command: Any, parent: Any, name: str) -> Iterator[str]:
    context = command.context_class(command, parent=parent, info_name=name)
    if hasattr(command, "list_commands"):
        for child in command.list_commands(context):
            yield from declared_commands(command.get_command(context, child), context, child)
    elif not command.hidden:
        yield context.command_path


def forgotten(timed: Sequence[Case]) -> list[str]:
    """Another package's missions are commands too, and are not ours to time."""
    apps = {"paddock": paddock.app, "bag": bag.app, "bag-debug": debug_cli.app}
    declared = {
        path
        for name, app in apps.items()
        for path in declared_commands(typer.main.get_command(app), None, name)
        if not _is_plug_in(path)
    }
    # The routes' declarations do not depend on a running server's parts.
    for path, methods in make_app(Mock()).openapi()["paths"].items():
        declared |= {f"{m.upper()} {path.removeprefix(PER_FACILITY + '/')}" for m in methods}
    known = {case.command for case in timed} | {request.name for request in routes.REQUESTS}
    return sorted(declared - known - NOT_TIMED.keys())


def _is_plug_in(command: str) -> bool:
    missions = entry_points(group="paddock.missions", name=command.rpartition(" ")[2])
    return any(not each.module.startswith("paddock_missions.") for each in missions)


def time_command(case: Case, size: object, folder: Path) -> Cost:
    words = [*case.command.split(), *case.arguments(size)]
    if not case.ready:
        return run(words, folder, (0, 1) if case.judges else (0,))
    with start(words, folder, case.ready) as started:
        return started.cost


def show_commands(chosen: Sequence[Case], folder: Path, repeat: int) -> None:
    print(f"{'seconds':<22}{'small: CPU':>11}{'wall':>7}{'large: CPU':>13}{'wall':>7}   inputs")
    for case in (*BASELINES, *chosen):
        costs = (min(time_command(case, n, folder) for _ in range(repeat)) for n in case.sizes)
        cells = "".join(f"{cost.cpu_s:>11.2f}{cost.wall_s:>7.2f}  " for cost in costs)
        sizes = f"{'; '.join(map(str, case.sizes))} {case.unit}".strip()
        what = ", ".join(filter(None, (sizes, case.ready and "until it serves")))
        print(f"{case.command:<22}{cells:<40} {what}".rstrip(), flush=True)


def show_routes(inputs: Inputs, wanted: Callable[[str], bool]) -> None:
    def shown(route: str) -> bool:
        return route == routes.REQUESTS[0].route or wanted(route)

    small, large = (dict(routes.time_routes(inputs, size, shown)) for size in (0, 1))
    print(f"\n{'milliseconds':<38}{'small: CPU':>11}{'wall':>8}{'large: CPU':>13}{'wall':>8}")
    for route in small:
        both = small[route], large[route]
        cells = "  ".join(f"{1000 * c.cpu_s:>11.1f}{1000 * c.wall_s:>8.1f}" for c in both)
        print(f"{route:<38}{cells}")
    for size, name in enumerate(("small", "large")):
        files = f"{routes.TRACK_POINTS[size]:,} points, a map of {routes.MAP_M[size]:,} m"
        print(f"{name}: {FLEETS[size]} in each table of history, a track of {files}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only",
        metavar="NAME",
        action="append",
        help="the commands and routes whose names hold this, or `routes`; may be repeated",
    )
    parser.add_argument("--seed", type=int, help="of the inputs; by default a new one each time")
    parser.add_argument("--repeat", type=int, default=1, help="take a command's least of so many")
    given = parser.parse_args()
    seed = random.randrange(10**6) if given.seed is None else given.seed

    def wanted(name: str) -> bool:
        return not given.only or any(part in name for part in given.only)

    def wanted_route(route: str) -> bool:
        return wanted(route) or "routes" in given.only

    with TemporaryDirectory() as name:
        inputs = Inputs(Path(name), seed)
        # So that no database or floor of this machine's is touched.
        os.environ.pop("PADDOCK_DATABASE", None)
        os.environ["FLOTTE_ANSCHLUSS"] = str(free_port())
        if missing := forgotten(cases(inputs)):
            sys.exit(f"neither timed nor in NOT_TIMED: {', '.join(missing)}")
        chosen = [case for case in cases(inputs) if wanted(case.command)]
        with_routes = any(wanted_route(request.route) for request in routes.REQUESTS)
        if not (chosen or with_routes):
            parser.error(f"no command or route has {' or '.join(given.only)} in its name")
        print(f"seed {seed}\n")
        if chosen:
            show_commands(chosen, inputs.folder, given.repeat)
        if with_routes:
            show_routes(inputs, wanted_route)
    print("\nNot timed:", *(f"  {what}: {why}" for what, why in NOT_TIMED.items()), sep="\n")


if __name__ == "__main__":
    main()
