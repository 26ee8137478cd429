"""Common options, safe text and progress, for every command."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.text import Text

from paddock_core.errors import InputError
from paddock_core.settings.profiles import PROFILES

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value, and nothing else.")]
Profile = Annotated[
    str | None,
    typer.Option(metavar="NAME", help=f"A vehicle in place of --config: {', '.join(PROFILES)}."),
]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change one setting; may be repeated."),
]
RunPath = Annotated[
    Path, typer.Argument(help="A run, a bag folder, an MCAP file, or a folder of runs.")
]


def printable(text: str) -> str:
    """Control characters are spelled out, so that a recorded line cannot steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


class TextConsole(Console):
    """For users' own text, such as a file's name: it is neither markup nor a terminal's command."""

    def __init__(self, stderr: bool = False) -> None:
        super().__init__(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=stderr)

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str("\n".join(map(printable, text.split("\n"))), **options)


def say(text: str, style: str = "", quiet: bool = False) -> None:
    if not quiet:
        Console(soft_wrap=True).print(plain(text, style))


def notice(text: str, style: str = "") -> None:
    if text:
        Console(stderr=True, soft_wrap=True).print(plain(text, style))


@contextmanager
def refusals(program: str) -> Iterator[None]:
    """Ends a command with 2 where its input is bad."""
    try:
        yield
    except (InputError, OSError) as error:
        notice(f"{program}: {error}", "red")
        raise SystemExit(2) from error


@contextmanager
def reading(what: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that shows how many seconds of a recording are done."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda _: None
        return
    with console.status(what) as status:
        yield lambda t: status.update(f"{what}: at {int(t)} s")
