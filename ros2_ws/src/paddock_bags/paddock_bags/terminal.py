"""Safe text and progress, for every command."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.text import Text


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


@contextmanager
def reading(what: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that shows how many seconds of a recording are done."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda _: None
        return
    with console.status(what) as status:
        shown_s = 0

        def show(t: float) -> None:
            nonlocal shown_s
            if int(t) != shown_s:
                shown_s = int(t)
                status.update(f"{what}: at {shown_s} s")

        yield show
