"""A group with one command for each installed mission, which is loaded only when it is needed."""

from collections.abc import Callable
from typing import Any

import typer
from rich.markup import escape
from typer.core import TyperGroup

from paddock_bags.entry import command_of
from paddock_core.errors import InputError
from paddock_core.plugins import plugin_names


def mission_group(command: Callable[..., None]) -> type[TyperGroup]:
    """`command` finds the mission's name in its context."""

    class MissionGroup(TyperGroup):
        def list_commands(self, ctx: Any) -> list[str]:
            return list(dict.fromkeys([*plugin_names("mission"), *self.commands]))

        def get_command(self, ctx: Any, cmd_name: str) -> Any:
            if cmd_name in self.commands:
                return self.commands[cmd_name]
            from paddock_missions.spec import load_spec

            try:
                spec = load_spec(cmd_name)
                summary, hidden = spec.summary, spec.stage is None
            except InputError as error:
                if cmd_name not in plugin_names("mission"):
                    raise
                # The list of the others must still be shown. To run this one raises it again.
                summary, hidden = f"{error}.", False
            app = typer.Typer(add_completion=False)
            text = escape(f"{summary} {command.__doc__}")
            app.command(cmd_name, help=text, hidden=hidden)(command)
            return command_of(app)

    return MissionGroup
