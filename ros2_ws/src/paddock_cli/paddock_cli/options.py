"""The options that the `paddock` commands share, and the settings that follow from them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

import paddock
from paddock_bags.terminal import AsJson as AsJson
from paddock_bags.terminal import Changes as Changes
from paddock_bags.terminal import Profile as Profile
from paddock_bags.terminal import TextConsole
from paddock_bringup import SHIPPED_CONFIG
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import parse_changes

ArenaFile = Annotated[
    Path, typer.Argument(metavar="ARENA", help="JSON, YAML, rows, or the tablet's lines.")
]
Config = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A robot.yaml in place of the shipped one.")
]

screen = TextConsole()
notices = TextConsole(stderr=True)


def settings_from(
    config: Path | None,
    changes: list[str] | None,
    flags: Mapping[str, object] | None = None,
    params: Path | None = None,
    profile: str | None = None,
) -> Settings:
    """Each overrules the last: `config` or `profile`, `params`, `--set`, and the given flags."""
    if config and profile is not None:
        raise InputError("give --profile or --config, not both")
    values = parse_changes(changes or [])
    values |= {name: value for name, value in (flags or {}).items() if value is not None}
    files = filter(None, (config or (SHIPPED_CONFIG if profile is None else None), params))
    return paddock.load_settings(*files, profile=profile, changes=values)
