"""The car must work out its own errors, so no code of its own may name the simulator's truth."""

import ast
import re
from pathlib import Path

import pytest

SOURCES = Path(__file__).parents[2] / "ros2_ws/src"
MAY_READ = ("paddock_sim/", "paddock_cli/", "paddock/", "paddock_core/paddock_core/settings/")
_DOTTED = re.compile(r"truth(\.\w*)?|sim\.world")


def mentions(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(attr="truth") | ast.alias(name="TruthSettings"):
                yield node.lineno
            case ast.Attribute(attr="world", value=ast.Attribute(attr="sim")):
                yield node.lineno
            case ast.Constant(value=str(text)) if _DOTTED.fullmatch(text):
                yield node.lineno


@pytest.mark.parametrize(
    "source",
    [
        "settings.truth.gyro_scale",
        "value_of(settings, 'truth.gyro_scale')",
        "value_of(settings, f'truth.{name}')",
        "getattr(settings, 'truth')",
        "settings.sim.world",
        "from paddock_core.settings.simulation import TruthSettings",
    ],
)
def test_each_way_to_read_it_is_noticed(source):
    assert list(mentions(source)) == [1]


def test_only_the_simulator_and_the_commands_name_the_truth():
    names = [str(file.relative_to(SOURCES)) for file in SOURCES.glob("*/paddock*/**/*.py")]
    checked = [name for name in names if not name.startswith(MAY_READ)]
    assert len(checked) > 200
    found = [f"{name}:{n}" for name in checked for n in mentions((SOURCES / name).read_text())]
    assert found == []
