"""Reads the small JSON, YAML and text files that users write."""

import codecs
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import yaml

from paddock_core.errors import InputError, os_errors_as

MAX_FILE_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_YAML_VALUES = 20_000
# Where libyaml reads what PyYAML's own parser refuses, or reads it in another way.
_DISPUTED = re.compile(r"[\t!?\ufeff\x85\u2028\u2029]|[|>][-+\d]*#|%(?<![^\r\n]%)")


def read_capped(path: Path, most_bytes: int) -> bytes:
    """Of a larger file one byte too many, so that the caller can refuse it in its own words."""
    with os_errors_as("cannot be read"), path.open("rb") as file:
        return file.read(most_bytes + 1)


def read_text(path: Path) -> str:
    data = read_capped(path, MAX_FILE_BYTES)
    if len(data) > MAX_FILE_BYTES:
        raise InputError("the file is over 1 MB")
    return decode_text(data)


def decode_text(data: bytes) -> str:
    # Windows PowerShell's `>` writes UTF-16, and so does Notepad's "Unicode".
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        with suppress(UnicodeDecodeError):
            return data.decode("utf-16")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not UTF-8; save the file as UTF-8") from error


def parse_json(text: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=unique_keys)
    except json.JSONDecodeError as error:
        raise _syntax_error(text, error.pos, f"not valid JSON: {error.msg}") from error
    except RecursionError as error:
        raise InputError("the JSON is nested too deeply") from error
    except ValueError as error:
        raise InputError(str(error)) from error


def parse_yaml(text: str) -> object:
    """libyaml is many times as quick, but PyYAML's own parser says better what is wrong."""
    if not _DISPUTED.search(text):
        with suppress(yaml.YAMLError, ValueError):
            return _load(text, _QuickLoader)
    try:
        return _load(text, _StrictLoader)
    except yaml.MarkedYAMLError as error:
        index = error.problem_mark.index if error.problem_mark else 0
        raise _syntax_error(text, index, f"not valid YAML: {error.problem}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(str(error)) from error


def _syntax_error(text: str, index: int, cause: str) -> InputError:
    """The cause often lies just before the place, or is invisible, so that text is quoted."""
    line, column = text.count("\n", 0, index) + 1, index - text.rfind("\n", 0, index)
    near = text[max(index - 30, 0) : index + 10]
    return InputError(f"line {line}, column {column}: {cause}, near {near!r}")


def unique_keys(pairs: Iterable[tuple[object, object]]) -> dict[str, object]:
    mapping: dict[str, object] = {}
    for key, value in pairs:
        if str(key) in mapping:
            raise InputError(f"the key {str(key)!r} is given twice")
        mapping[str(key)] = value
    return mapping


def _load(text: str, loader: "type[_Loader]") -> object:
    _check_extent(yaml.parse(text, loader))
    return yaml.load(text, loader)


def _check_extent(events: Iterable[yaml.Event]) -> None:
    depth = 0
    for count, event in enumerate(events):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise InputError(f"the YAML is nested more than {MAX_DEPTH} deep")
        if count > MAX_YAML_VALUES:
            raise InputError(f"the YAML holds more than {MAX_YAML_VALUES} values")
        # ROS refuses aliases too, and a few of them can stand for millions of values.
        if isinstance(event, yaml.AliasEvent):
            raise _refusal(event, f"the alias *{event.anchor} is not supported; write it out")
        if tag := getattr(event, "tag", None):
            raise _refusal(event, f"the tag {tag} is not supported; leave it out")


def _refusal(event: yaml.Event, cause: str) -> InputError:
    return InputError(f"line {event.start_mark.line + 1 if event.start_mark else 1}: {cause}")


class _StrictLoader(yaml.SafeLoader):
    """Refuses a repeated key. 010 is ten, and 1:30 or a date is text, whatever YAML 1.1 says."""


class _QuickLoader(yaml.CSafeLoader):
    """The same, on libyaml's parser."""


_Loader = _StrictLoader | _QuickLoader


def _yaml_mapping(loader: _Loader, node: yaml.MappingNode) -> dict[str, object]:
    pairs = loader.construct_pairs(node, deep=True)
    try:
        return unique_keys(pairs)
    except InputError as error:
        raise InputError(f"{error} in the block from line {node.start_mark.line + 1}") from error


def _decimal(_: _Loader, node: yaml.ScalarNode) -> object:
    try:
        return float(node.value) if "." in node.value else int(node.value)
    except ValueError:
        return node.value


for _loader in _StrictLoader, _QuickLoader:
    _loader.add_constructor("tag:yaml.org,2002:map", _yaml_mapping)
    _loader.add_constructor("tag:yaml.org,2002:int", _decimal)
    _loader.add_constructor("tag:yaml.org,2002:float", _decimal)
    _loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
