"""Reads the common part of ROS 2's YAML launch format, and refuses the rest."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from pathlib import Path

from paddock_cli.launch.node_command import NODE_KEYS, NodeCommand, node_command, remap
from paddock_cli.launch.scope import Entry, Scope, entries_of, entry_of, install_prefix
from paddock_core.errors import InputError, naming
from paddock_core.text_file import parse_yaml, read_text

_PACKAGE, _SUFFIX = "paddock_bringup", ".launch.yaml"
_MAX_DEPTH = 32
_MAX_INCLUDES = 1000
# Each action's required keys, and its others.
_ACTIONS = {
    "arg": ("name", "default description choice"),
    "let": ("name value", ""),
    "set_env": ("name value", ""),
    "set_parameter": ("name value", ""),
    "set_remap": ("from to", ""),
    "push_ros_namespace": ("namespace", ""),
    "group": ("children", ""),
    "include": ("file", "arg"),
    "node": ("exec", NODE_KEYS),
}


def find_launch_file(name: str) -> Path:
    if Path(name).is_file():
        return Path(name)
    folder = install_prefix(_PACKAGE) / "share" / _PACKAGE / "launch"
    files = {file.name.removesuffix(_SUFFIX): file for file in sorted(folder.glob(f"*{_SUFFIX}"))}
    if (file := files.get(name.removesuffix(_SUFFIX))) is None:
        raise InputError(f"there is no launch file {name}; there are {', '.join(files)}")
    return file


def read_launch_file(file: Path, arguments: Mapping[str, str]) -> list[NodeCommand]:
    """Settings are checked here too, so that a bad one is refused before anything starts."""
    return list(_Reader().read(file, arguments, Scope()))


class _Reader:
    def __init__(self) -> None:
        self._includes = 0
        self._declared: list[list[str]] = []  # by each file that is open

    def read(self, file: Path, given: Mapping[str, str], scope: Scope) -> Iterator[NodeCommand]:
        self._includes += 1
        if len(self._declared) > _MAX_DEPTH or self._includes > _MAX_INCLUDES:
            raise InputError(
                f"there are more than {_MAX_DEPTH} includes deep, or {_MAX_INCLUDES} in all"
            )
        # An includer may pass on a variable of its own, whether this file declares it or not.
        new, outer_folder = given.keys() - scope.variables.keys(), scope.folder
        scope.variables.update(given)
        scope.folder = file.parent
        self._declared.append(declared := list[str]())
        with naming(file.name):
            document = entry_of(parse_yaml(read_text(file)), "the file", "launch")
            yield from self._actions(document, "launch", given, scope)
            if unknown := sorted(new - set(declared)):
                raise InputError(f"it has no argument {unknown[0]}; it has {', '.join(declared)}")
        self._declared.pop()
        scope.folder = outer_folder

    def _actions(
        self, parent: Entry, key: str, given: Mapping[str, str], scope: Scope
    ) -> Iterator[NodeCommand]:
        for action in entries_of(parent, key, "", " ".join(_ACTIONS)):
            if len(action) != 1:
                raise InputError(f"each item under `{key}` must hold one action")
            [(kind, item)] = action.items()
            if kind == "group" and isinstance(item, list):
                item = {"children": item}
            required, optional = _ACTIONS[kind]
            entry = entry_of(item, kind, required, f"{optional} if unless")
            if not scope.truth(entry.get("if", "true")) or scope.truth(entry.get("unless", "0")):
                continue
            if kind == "node":
                yield node_command(entry, scope)
            elif kind == "group":
                yield from self._actions(entry, "children", given, deepcopy(scope))
            elif kind == "include":
                pairs = entries_of(entry, "arg", "name value")
                arguments = {scope.text(pair["name"]): scope.text(pair["value"]) for pair in pairs}
                yield from self.read(Path(scope.text(entry["file"])), arguments, scope)
            elif kind == "arg":
                self._declared[-1].append(_declare(entry, given, scope))
            else:
                _set(kind, entry, scope)


def _declare(entry: Entry, given: Mapping[str, str], scope: Scope) -> str:
    name = scope.text(entry["name"])
    # As in ROS, an includer must pass it on, even if it has a variable of that name.
    if name not in given and "default" not in entry:
        raise InputError(f"give {name}:=… ({entry.get('description', 'it has no default')})")
    if name not in scope.variables:
        scope.variables[name] = scope.text(entry["default"])
    choices = [scope.text(choice["value"]) for choice in entries_of(entry, "choice", "value")]
    if choices and scope.variables[name] not in choices:
        raise InputError(f"{name} is {scope.variables[name]!r}; use {' or '.join(choices)}")
    return name


def _set(kind: str, entry: Entry, scope: Scope) -> None:
    if kind == "push_ros_namespace":
        scope.namespace = scope.within(entry["namespace"])
    elif kind == "set_remap":
        scope.remaps.append(remap(entry, scope))
    else:
        tables = {"let": scope.variables, "set_env": scope.environment}
        tables.get(kind, scope.parameters)[scope.text(entry["name"])] = scope.text(entry["value"])
