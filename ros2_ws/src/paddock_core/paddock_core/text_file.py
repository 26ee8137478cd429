"""Reads the small JSON, YAML and text files that users write."""

import json
from pathlib import Path

import yaml

from paddock_core.errors import InputError

MAX_FILE_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_YAML_VALUES = 20_000


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    if len(data) > MAX_FILE_BYTES:
        raise InputError("the file is over 1 MB")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not UTF-8; save the file as UTF-8") from error


def parse_json(text: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_mapping)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{place}: not valid JSON: {error.msg}") from error
    except RecursionError as error:
        raise InputError("the JSON is nested too deeply") from error
    except ValueError as error:
        raise InputError(str(error)) from error


def parse_yaml(text: str) -> object:
    try:
        _check_extent(text)
        return yaml.load(text, _StrictLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        raise InputError(f"{place}not valid YAML: {error.problem}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(str(error)) from error


def _mapping(pairs: list[tuple[object, object]]) -> dict[str, object]:
    mapping: dict[str, object] = {}
    for key, value in pairs:
        if str(key) in mapping:
            raise InputError(f"the key {str(key)!r} is given twice")
        mapping[str(key)] = value
    return mapping


def _check_extent(text: str) -> None:
    depth = 0
    for count, event in enumerate(yaml.parse(text, yaml.SafeLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise InputError(f"the YAML is nested more than {MAX_DEPTH} deep")
        if count > MAX_YAML_VALUES:
            raise InputError(f"the YAML holds more than {MAX_YAML_VALUES} values")
        # ROS refuses aliases too, and a few of them can stand for millions of values.
        if isinstance(event, yaml.AliasEvent):
            raise InputError(f"the YAML alias *{event.anchor} is not supported; write it out")


class _StrictLoader(yaml.SafeLoader):
    """Refuses a repeated key, and reads 010 as ten, where YAML 1.1 would take it for octal."""


_StrictLoader.add_constructor(
    "tag:yaml.org,2002:map", lambda loader, node: _mapping(loader.construct_pairs(node, deep=True))
)
_StrictLoader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))
