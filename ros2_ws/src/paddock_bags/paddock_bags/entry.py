"""How `paddock`, `bag` and `bag-debug` start: the encoding of their output, and their help."""

import io
import sys
from typing import Any

import typer


def run_app(app: typer.Typer, name: str) -> None:
    for stream in sys.stdout, sys.stderr:
        # Windows gives a file or a pipe its old code page, which lacks most characters.
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    command_of(app)(prog_name=name)


def command_of(app: typer.Typer) -> Any:
    return _tidied(typer.main.get_command(app))


def _tidied(command: Any) -> Any:
    """typer gives a flag a `<bool>`, shows hidden arguments, and doubles brackets and dots."""
    for parameter in command.get_params(command.context_class(command)):
        if parameter.param_type_name == "option":
            parameter.metavar = "" if parameter.is_flag else parameter.metavar
        elif parameter.hidden:
            parameter.get_usage_pieces = lambda _: []
        elif parameter.metavar:
            parameter.metavar = parameter.metavar.strip("[].")
    for child in getattr(command, "commands", {}).values():
        _tidied(child)
    return command
