"""Holds docs/foxglove/layout.json to the topics that the server offers."""

import json
import re
from pathlib import Path

import pytest
from rosbags.interfaces import Nodetype
from rosbags.typesys import get_types_from_msg

from paddock_ros import cdr, topics
from paddock_telemetry.access import Access
from paddock_telemetry.commands import Gate
from paddock_telemetry.view_topics import SERVED

LAYOUT = json.loads((Path(__file__).parents[4] / "docs/foxglove/layout.json").read_text("utf-8"))
PANELS = LAYOUT["configById"]
TYPES = {topic.name: topic.codec.type_name for topic in SERVED}
NUMBER = "float32|float64|u?int[0-9]+"
# What each kind of panel can show.
SHOWS = {
    "3D": "visualization_msgs/msg/MarkerArray|nav_msgs/msg/Path",
    "DiagnosticSummary": "diagnostic_msgs/msg/DiagnosticArray",
    "Gauge": NUMBER,
    "Image": "sensor_msgs/msg/CompressedImage",
    "Indicator": "bool",
    "Plot": NUMBER,
    "Publish": ".*/msg/.*",
    "RawMessages": ".*",
    "RosOut": "rcl_interfaces/msg/Log",
    "StateTransitions": "bool|string|int32",
    "Table": r".*/msg/.*\[\]",
    "Teleop": "geometry_msgs/msg/Twist",
}


def texts(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for inner in value for text in texts(inner)]
    return [value] if isinstance(value, str) else []


def name_of(description):
    kind, detail = description
    if kind in (Nodetype.ARRAY, Nodetype.SEQUENCE):
        return f"{name_of(detail[0])}[]"
    return detail if kind == Nodetype.NAME else detail[0]


def type_at(path):
    """Follows a message path through the schema that the server advertises."""
    topic, *steps = re.split(r"\.|(?=\[)", path)
    found = TYPES[topic]
    definitions = get_types_from_msg(cdr.schema(found), found)
    for step in steps:
        if step == "[0]":
            found = re.fullmatch(r"(.*)\[\]", found)[1]
        else:
            found = name_of(dict(definitions[found][1])[step])
    return found


PATHS = [(key, text) for key, panel in PANELS.items() for text in texts(panel) if text[:1] == "/"]


@pytest.mark.parametrize(("panel", "path"), PATHS)
def test_each_topic_and_field_exists_and_suits_its_panel(panel, path):
    kind = panel.partition("!")[0]
    # The 3D panel reads a URDF from a text topic of this name.
    shows = "std_msgs/msg/String" if (kind, path) == ("3D", "/robot_description") else SHOWS[kind]
    assert re.fullmatch(shows, type_at(path))


@pytest.mark.parametrize("path", ["/odometry", "/odom.twist.linear", "/odom.header[0]"])
def test_a_wrong_path_is_noticed(path):
    with pytest.raises((KeyError, TypeError)):
        type_at(path)


def test_each_panel_is_on_one_of_the_five_tabs_and_shows_something():
    tabs = PANELS[LAYOUT["layout"]]["tabs"]
    assert [tab["title"] for tab in tabs] == ["Run", "Task 1", "Task 2", "Fleet", "Debug"]
    placed = [text for text in texts(tabs) if "!" in text]
    assert sorted([*placed, LAYOUT["layout"]]) == sorted(PANELS)
    assert set(placed) - {panel for panel, _ in PATHS} == {"Parameters!settings"}


def test_each_button_sends_what_the_server_takes():
    sent = {}
    for key, panel in PANELS.items():
        if key.startswith("Publish!"):
            name, data = panel["topicName"], panel["value"].encode()
            assert panel["datatype"] == TYPES[name]
            sent[panel["buttonText"]] = Gate().admit(Access.CONTROL, name, "json", data, 0).channel
    assert sent == {"START": topics.START, "RESET": topics.RESET, "STOP": topics.ESTOP}


def test_each_panel_has_its_title_under_the_keys_of_both_viewers():
    titled = [panel for key, panel in PANELS.items() if key != LAYOUT["layout"]]
    assert all(each["foxglovePanelTitle"] == each["lichtblickPanelTitle"] for each in titled)


def test_panels_that_share_their_axis_of_time_span_the_same_seconds():
    synced = [panel for panel in PANELS.values() if panel.get("isSynced")]
    assert len({each.get("xAxisRange") or each["followingViewWidth"] for each in synced}) == 1
