"""`paddock doctor`: what is missing or wrong on this machine and its car, and what to do."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from enum import StrEnum
from itertools import chain
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table
from rich.text import Text

from paddock_cli.doctor.configuration import check_settings, check_start
from paddock_cli.doctor.finding import Finding, Verdict, fail, skipped
from paddock_cli.options import AsJson, Changes, Config, Profile, notices, screen
from paddock_core.errors import InputError
from paddock_core.processes import needs_linux, on_linux
from paddock_core.settings import Settings

if TYPE_CHECKING:
    from paddock_serial.probe import Readings, Trial


class Check(StrEnum):
    BOARD = "board"
    CAMERA = "camera"
    MODEL = "model"
    TABLET = "tablet"
    RUNS = "runs"
    ROS = "ros"
    BROKER = "broker"
    VERSIONS = "versions"


_FUNCTIONS = {
    Check.BOARD: "paddock_cli.doctor.uart:check_board",
    Check.CAMERA: "paddock_cli.doctor.vision:check_camera",
    Check.MODEL: "paddock_cli.doctor.vision:check_model",
    Check.TABLET: "paddock_cli.doctor.machine:check_tablet",
    Check.RUNS: "paddock_cli.doctor.machine:check_runs",
    Check.ROS: "paddock_cli.doctor.machine:check_ros",
    Check.BROKER: "paddock_cli.doctor.machine:check_broker",
    Check.VERSIONS: "paddock_cli.doctor.machine:check_versions",
}
_LINUX_ONLY = {Check.BOARD, Check.CAMERA, Check.TABLET, Check.ROS}
_STYLES = {
    Verdict.OK: "green",
    Verdict.WARN: "yellow",
    Verdict.FAIL: "bold red",
    Verdict.SKIP: "dim",
}


def doctor(
    wheels_up: Annotated[
        bool,
        typer.Option(
            "--wheels-up", help="With the car on a stand: motors, encoders, steering and gyro."
        ),
    ] = False,
    only: Annotated[
        list[Check] | None, typer.Option(help="The settings and this check; may be repeated.")
    ] = None,
    ask: Annotated[
        bool | None,
        typer.Option(
            help="Show the camera's frame, and ask if it is upright; usual in a terminal."
        ),
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
) -> None:
    """Say what is missing or wrong here, and what to do. Exits with 1 if a check fails."""
    settings, about_settings = check_settings(config, changes or [], profile)
    wanted = {*(only or ()), Check.BOARD} if wheels_up else set(only or Check)
    if (only or wheels_up) and (asked := wanted & _LINUX_ONLY):
        needs_linux(f"the check of the {min(asked)}")
    if ask is None:
        ask = not as_json and sys.stdin.isatty() and notices.is_terminal
    viewer = _Terminal(settings) if ask else None
    findings: list[Finding] = []
    checks = (_run(check, settings, viewer) for check in Check if check in wanted)
    # Each check is a generator, so the last one sees the findings before it.
    last = _wheels_up(settings, findings) if wheels_up else ()
    for finding in chain(about_settings, check_start(settings), *checks, last):
        findings.append(finding)
        if not as_json:
            _show(finding)
    counts = Counter(finding.verdict for finding in findings)
    if as_json:
        print(json.dumps({"ok": not counts[Verdict.FAIL], "findings": [*map(asdict, findings)]}))
    else:
        screen.print("\n" + ", ".join(f"{counts[v]} {v}" for v in Verdict if counts[v]))
    raise typer.Exit(1 if counts[Verdict.FAIL] else 0)


def _run(check: Check, settings: Settings, viewer: "_Terminal | None") -> Iterator[Finding]:
    if check in _LINUX_ONLY and not on_linux():
        yield from skipped((check,), "it needs Linux, such as WSL 2")
        return
    try:
        arguments = (settings, viewer) if check is Check.CAMERA else (settings,)
        # Imported here, so that a library that is missing fails only the checks that need it.
        yield from resolve_name(_FUNCTIONS[check])(*arguments)
    except ImportError as error:
        yield fail(check, f"a library does not load: {error}", "Install Paddock again.")
    except Exception as error:  # Whatever one check meets, the others must run.
        advice = "Look at the settings of this part."
        yield fail(check, f"the check could not run: {error}", advice)


def _wheels_up(settings: Settings, earlier: list[Finding]) -> Iterator[Finding]:
    from paddock_cli.doctor.wheels_up import PARTS, check_wheels_up

    failed = {finding.check for finding in earlier if finding.verdict is Verdict.FAIL}
    if causes := sorted(failed & {"settings", "stop", "port", "board", "battery"}):
        yield from skipped(PARTS, f"the check of the {causes[0]} failed")
    else:
        yield from check_wheels_up(_Terminal(settings), settings)


class _Terminal:
    """The port is closed, and so the board halted, before each question."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def run(self, trial: "Trial") -> "Readings":
        from paddock_cli.doctor.uart import run_trial

        with notices.status("The wheels turn. Ctrl-C stops them."):
            return run_trial(self._settings, trial)

    def show(self, picture: Text) -> None:
        if notices.color_system and not notices.no_color:
            notices.print(picture, end="")

    def ask(self, question: str, answers: tuple[str, ...]) -> str:
        while True:
            notices.print(question, f"[{'/'.join(answers) or 'Enter starts'}]", end=" ")
            if not (line := sys.stdin.readline()):
                raise InputError("this check needs a person's answers, and the input ended")
            if not answers:
                return ""
            meant = [answer for answer in answers if answer.startswith(line.strip().lower())]
            if len(meant) == 1:
                return meant[0]


def _show(finding: Finding) -> None:
    verdict = Text(f"{finding.verdict.upper():<4}", _STYLES[finding.verdict])
    if screen.is_terminal:
        row = Table.grid(padding=(0, 2))
        for width in (4, 10, None):
            row.add_column(width=width, overflow="fold")
        row.add_row(verdict, finding.check, finding.text)
        if finding.advice:
            row.add_row("", "", Text(finding.advice, "cyan"))
        screen.print(row, soft_wrap=False)
    else:
        screen.print(f"{verdict}  {finding.check:<10}  {finding.text}")
        if finding.advice:
            screen.print(f"{'':<18}{finding.advice}")
