"""Reads the part of ROS 2's YAML launch format that Paddock uses, and refuses the rest."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from paddock_cli.launch.substitutions import expand, install_prefix
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed, value_of
from paddock_core.settings.robot_yaml import load_settings, yaml_value
from paddock_core.text_file import parse_yaml, read_text

_PACKAGE, _SUFFIX = "paddock_bringup", ".launch.yaml"
_MAX_INCLUDES = 32
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_Entry = dict[str, object]


@dataclass(frozen=True, slots=True)
class NodeCommand:
    name: str
    command: tuple[str, ...]
    environment: Mapping[str, str]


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
    return list(_Reader().read(file, arguments))


class _Reader:
    """As in ROS, an included file shares its variables and environment with the includer."""

    def __init__(self) -> None:
        self._variables: dict[str, str] = {}
        self._environment: dict[str, str] = {}
        self._folder = Path()
        self._includes = 0
        self._for_all: list[str] = []

    def read(self, file: Path, arguments: Mapping[str, str]) -> Iterator[NodeCommand]:
        self._variables.update(arguments)
        declared = []
        try:
            document = _entry(parse_yaml(read_text(file)), "the file", "launch")
            for action in _entries(
                document, "launch", "", "arg set_env set_parameter include node"
            ):
                self._folder = file.parent
                if len(action) != 1:
                    raise InputError("each item under `launch` must hold one action")
                if "arg" in action:
                    declared.append(self._declare(action["arg"], arguments))
                elif "set_env" in action:
                    entry = _entry(action["set_env"], "set_env", "name value")
                    self._environment[self._text(entry["name"])] = self._text(entry["value"])
                elif "set_parameter" in action:
                    entry = _entry(action["set_parameter"], "set_parameter", "name value")
                    if entry["name"] != "use_sim_time":
                        raise InputError("set_parameter is supported only for use_sim_time")
                    self._for_all = [
                        "-p",
                        f"use_sim_time:={yaml_value(self._truth(entry['value']))}",
                    ]
                elif "include" in action:
                    yield from self._include(action["include"])
                else:
                    yield from self._node(action["node"])
            if unknown := sorted(arguments.keys() - declared):
                raise InputError(f"it has no argument {unknown[0]}; it has {', '.join(declared)}")
        except InputError as error:
            raise InputError(f"{file.name}: {error}") from error

    def _declare(self, item: object, given: Mapping[str, str]) -> str:
        entry = _entry(item, "arg", "name", "default description choice")
        name = self._text(entry["name"])
        # As in ROS, an includer must pass it on, even if it has a variable of that name.
        if name not in given and "default" not in entry:
            raise InputError(f"give {name}:=… ({entry.get('description', 'it has no default')})")
        if name not in self._variables:
            self._variables[name] = self._text(entry["default"])
        choices = [self._text(choice["value"]) for choice in _entries(entry, "choice", "value")]
        if choices and self._variables[name] not in choices:
            raise InputError(f"{name} is {self._variables[name]!r}; use {' or '.join(choices)}")
        return name

    def _include(self, item: object) -> Iterator[NodeCommand]:
        entry = _entry(item, "include", "file", "arg")
        self._includes += 1
        if self._includes > _MAX_INCLUDES:
            raise InputError(f"there are more than {_MAX_INCLUDES} includes")
        pairs = _entries(entry, "arg", "name value")
        arguments = {self._text(pair["name"]): self._text(pair["value"]) for pair in pairs}
        return self.read(Path(self._text(entry["file"])), arguments)

    def _node(self, item: object) -> Iterator[NodeCommand]:
        entry = _entry(item, "node", "pkg exec name", "output param if unless")
        if not self._truth(entry.get("if", "true")) or self._truth(entry.get("unless", "false")):
            return
        package, program, name = (self._text(entry[key]) for key in ("pkg", "exec", "name"))
        path = install_prefix(package) / "lib" / package / program
        if not path.is_file():
            raise InputError(f"the package {package} has no program {program}")
        command = [str(path), "--ros-args", "-r", f"__node:={name}", *self._for_all]
        for parameter in _entries(entry, "param", "", "from name value type"):
            command += self._parameter(parameter)
        yield NodeCommand(name, tuple(command), dict(self._environment))

    def _parameter(self, entry: _Entry) -> list[str]:
        if "from" in entry:
            file = self._text(_entry(entry, "param", "from")["from"])
            load_settings(Path(file))
            return ["--params-file", file]
        name = self._text(_entry(entry, "param", "name value", "type")["name"])
        if entry.get("type", "str") != "str" and "$(" not in str(entry["value"]):
            raise InputError(f"{name}: `ros2 launch` takes no plain text for a {entry['type']}")
        value = value_of(changed(Settings(), {name: self._text(entry["value"])}), name)
        return ["-p", f"{name}:={yaml_value(value)}"]

    def _truth(self, value: object) -> bool:
        if (text := self._text(value).lower()) not in _TRUTHS:
            raise InputError(f"the condition {value} gives {text!r}, not true or false")
        return _TRUTHS[text]

    def _text(self, value: object) -> str:
        if not isinstance(value, str):
            raise InputError(f"{value!r} must be text; put it in quotes")
        return expand(value, self._variables, self._folder)


def _entry(item: object, what: str, required: str, optional: str = "") -> _Entry:
    if not isinstance(item, dict):
        raise InputError(f"{what} must be a mapping")
    known = [*required.split(), *optional.split()]
    if unknown := [key for key in item if key not in known]:
        raise InputError(f"`{unknown[0]}` in {what} is not supported; use {', '.join(known)}")
    if missing := [key for key in required.split() if key not in item]:
        raise InputError(f"{what} lacks `{missing[0]}`")
    return item


def _entries(parent: _Entry, key: str, required: str, optional: str = "") -> list[_Entry]:
    items = parent.get(key, [])
    if not isinstance(items, list):
        raise InputError(f"`{key}` must be a list")
    return [_entry(item, key, required, optional) for item in items]
