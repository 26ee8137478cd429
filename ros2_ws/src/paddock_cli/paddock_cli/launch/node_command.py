"""Turns a launch file's `node` into a command line, as `launch_ros` 0.26 does."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import yaml

from paddock_cli.launch.scope import Entry, Scope, check_name, entries_of, entry_of, install_prefix
from paddock_core.errors import InputError, naming
from paddock_core.settings.change import checked_setting
from paddock_core.settings.robot_yaml import load_settings, yaml_value
from paddock_core.text_file import parse_yaml, read_text

NODE_KEYS = "pkg name namespace args ros_args param remap env output"
_TYPES = {"str": str, "int": int, "float": float, "bool": bool}


class FileText(str):
    """In a command: stands for the path of a file, yet to be written, that holds this text."""


@dataclass(frozen=True, slots=True, kw_only=True)
class NodeCommand:
    """`name` has the namespace in front, if there is one. `own` says that the node is Paddock's."""

    name: str
    command: tuple[str, ...]
    environment: Mapping[str, str]
    own: bool


def node_command(entry: Entry, scope: Scope) -> NodeCommand:
    """The parameters of Paddock's own nodes are checked as settings, before anything starts."""
    package, program = scope.text(entry.get("pkg", "")), scope.text(entry["exec"])
    name, namespace = scope.text(entry.get("name", "")), scope.within(entry.get("namespace", ""))
    own = package.startswith("paddock_")
    command = [_program(package, program), *scope.words(entry.get("args", "")), "--ros-args"]
    command += scope.words(entry.get("ros_args", ""))
    if "name" in entry:
        check_name(name, f"the node's name {name!r}")
        command += ["-r", f"__node:={name}"]
    if namespace:
        command += ["-r", f"__ns:={namespace}"]
    for key, text in scope.parameters.items():
        command += ["-p", _setting(key, text) if own else f"{key}:={text}"]
    # Under its full name, a value also overrules an earlier file that names the node.
    node = f"{namespace}/{name}" if name else "/**"
    for item in entries_of(entry, "param", "", "from allow_substs name value type param"):
        if "from" in item:
            command += ["--params-file", _parameter_file(item, scope, own)]
        elif own:
            for key, value in _values(item, scope):
                command += ["-p", _setting(key, value)]
        else:
            values = {node: {"ros__parameters": dict(_values(item, scope))}}
            command += ["--params-file", FileText(yaml.dump(values, Dumper=_QuotingDumper))]
    own_remaps = [remap(each, scope) for each in entries_of(entry, "remap", "from to")]
    for rule in scope.remaps + own_remaps:
        command += ["-r", rule]
    environment = dict(scope.environment)
    for pair in entries_of(entry, "env", "name value"):
        environment[scope.text(pair["name"])] = scope.text(pair["value"])
    label = f"{namespace}/{name or Path(program).name}".removeprefix("/")
    return NodeCommand(name=label, command=tuple(command), environment=environment, own=own)


def remap(entry: Entry, scope: Scope) -> str:
    return f"{scope.text(entry['from'])}:={scope.text(entry['to'])}"


def _program(package: str, program: str) -> str:
    folder = str(install_prefix(package) / "lib" / package) if package else None
    if path := shutil.which(program, path=folder):
        return path
    raise InputError(f"{f'the package {package}' if package else 'PATH'} has no program {program}")


def _parameter_file(item: Entry, scope: Scope, own: bool) -> str:
    """`ros2 launch` only warns of a file that is missing, and the node then runs on defaults."""
    file = scope.text(entry_of(item, "param", "from", "allow_substs")["from"])
    if scope.truth(str(item.get("allow_substs", False))):
        with naming(file):
            return FileText(scope.text(read_text(Path(file))))
    if own and file not in scope.checked_files:
        load_settings(Path(file))
        scope.checked_files.add(file)
    elif not Path(file).is_file():
        raise InputError(f"there is no parameter file {file}")
    return file


def _values(item: Entry, scope: Scope, prefix: str = "") -> Iterator[tuple[str, object]]:
    nested = "param" in item
    entry_of(item, "param", "name param" if nested else "name value", "" if nested else "type")
    name = prefix + scope.text(item["name"])
    for inner in entries_of(item, "param", "name", "value type param"):
        yield from _values(inner, scope, f"{name}.")
    if not nested:
        value, kind = item["value"], str(item.get("type", ""))
        if isinstance(value, list):
            yield name, [_value(name, each, kind.removeprefix("list_of_"), scope) for each in value]
        else:
            yield name, _value(name, value, kind, scope)


def _value(name: str, value: object, kind: str, scope: Scope) -> object:
    """Plain text stays text. What a substitution gives is read as YAML, or as its `type`."""
    if isinstance(value, str) and "$(" in value:
        value = scope.text(value)
        if kind != "str" and value:
            value = parse_yaml(
                {"1": "true", "0": "false"}.get(value, value) if kind == "bool" else value
            )
        if kind == "float":
            with suppress(TypeError, ValueError):
                value = float(str(value))
    elif isinstance(value, str) and kind not in ("", "str"):
        raise InputError(f"{name}: `ros2 launch` takes no plain text for a {kind}")
    wanted = _TYPES.get(kind.removeprefix("list_of_"))
    if kind not in ("", "yaml") and not wanted:
        raise InputError(f"{name}: there is no type {kind}; use {', '.join(_TYPES)} or list_of_…")
    for each in value if isinstance(value, list) else [value]:
        if type(each) not in ([wanted] if wanted else _TYPES.values()):
            expected = f"of the type {kind}" if kind else "text, a number, true or false"
            raise InputError(f"{name} is {value!r}, but must be {expected}")
    return value


def _setting(name: str, value: object) -> str:
    if name == "use_sim_time":
        return f"{name}:={str(value).lower()}"
    return f"{name}:={yaml_value(checked_setting(name, value))}"


class _QuotingDumper(yaml.SafeDumper):
    """ROS takes more for a number or a truth than PyYAML does, such as 1e3 and y."""


_QuotingDumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, style='"')
)
