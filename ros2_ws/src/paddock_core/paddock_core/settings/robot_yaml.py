"""Reads and writes `robot.yaml`: a standard ROS parameter file, one for all nodes."""

import math
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import yaml

from paddock_core.errors import InputError, naming
from paddock_core.settings import Settings
from paddock_core.settings.change import DECLARATIONS, changed, value_of
from paddock_core.settings.declare import Value
from paddock_core.text_file import parse_yaml, read_text, unique_keys

FORMAT_VERSION = 1
VERSION_KEY = "format_version"


def load_settings(path: Path, base: Settings | None = None) -> Settings:
    with naming(path):
        return from_parameters(read_parameters(path), base)


def read_parameters(path: Path) -> dict[str, object]:
    """By dotted name, and not yet checked."""
    return unique_keys(_flatten("", _parameters(parse_yaml(read_text(path)))))


def from_parameters(parameters: dict[str, object], base: Settings | None = None) -> Settings:
    """Settings from ROS parameters, by dotted name. The rest come from `base`, or are defaults."""
    version = parameters.get(VERSION_KEY, FORMAT_VERSION)
    if version not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        raise InputError(f"{VERSION_KEY} is {version!r}; this Paddock reads {FORMAT_VERSION}")
    return changed(base or Settings(), {k: v for k, v in parameters.items() if k != VERSION_KEY})


def dump_settings(settings: Settings) -> str:
    lines = ["/**:", "  ros__parameters:", f"    {VERSION_KEY}: {FORMAT_VERSION}"]
    for section, names in groupby(DECLARATIONS, lambda name: name.split(".")[0]):
        lines.append(f"    {section}:")
        for name in names:
            entry = f"      {name.split('.')[1]}: {yaml_value(value_of(settings, name))}"
            lines.append(f"{entry:<36}  # {DECLARATIONS[name].help}")
    return "\n".join(lines) + "\n"


def yaml_value(value: Value) -> str:
    """One value as YAML. Text is quoted, so that ROS takes none of it for a number."""
    style = '"' if isinstance(value, str) else None
    text = yaml.safe_dump(value, default_style=style, width=math.inf, allow_unicode=True)
    return text.splitlines()[0]


def _parameters(document: object) -> object:
    match document:
        case {"/**": {"ros__parameters": parameters, **beside}, **others} if not (beside or others):
            return parameters
    raise InputError("expected the one key `/**`, and under it the one key `ros__parameters`")


def _flatten(name: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flatten(f"{name}.{key}" if name else key, inner)
    elif value is None or not name:
        raise InputError(f"{name or 'ros__parameters'} holds no value; give it one, or remove it")
    else:
        yield name, value
