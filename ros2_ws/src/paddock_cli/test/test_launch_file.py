import json
import sys

import pytest

from paddock_cli.launch.launch_file import find_launch_file, read_launch_file
from paddock_cli.launch.nodes import Nodes
from paddock_cli.launch.scope import Scope
from paddock_cli.options import SHIPPED_CONFIG
from paddock_core.errors import InputError

CAR = {"serial_bridge", "controller", "tablet_bridge", "foxglove", "recorder"}
TASK1 = CAR | {"camera", "perception", "planner", "task1"}


def nodes(name, **arguments):
    commands = read_launch_file(find_launch_file(name), arguments)
    assert len({node.name for node in commands}) == len(commands)
    return {node.name: node for node in commands}


def test_each_launch_starts_its_nodes_on_one_robot_yaml():
    assert nodes("teleop").keys() == CAR
    assert nodes("task1").keys() == TASK1
    assert nodes("task2").keys() == CAR | {"camera", "perception", "task2"}
    for node in nodes("task1", config=str(SHIPPED_CONFIG)).values():
        assert node.command[node.command.index("--params-file") + 1] == str(SHIPPED_CONFIG)


def test_one_launch_starts_the_whole_vehicle():
    assert nodes("vehicle").keys() == TASK1 | {"fleet_bridge"}
    assert nodes("vehicle", task="task2").keys() == nodes("task2").keys() | {"fleet_bridge"}


@pytest.mark.parametrize("task", ["task1", "task2"])
def test_only_the_split_launches_open_the_graph_to_the_network(task):
    def ranges(graph):
        return {node.environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") for node in graph.values()}

    alone, car, laptop = nodes(task), nodes(f"{task}-split"), nodes(f"{task}-compute")
    assert (car.keys(), laptop.keys()) == (alone.keys(), {"laptop_perception", "laptop_planner"})
    assert ranges(alone) == ranges(nodes("vehicle", task=task)) == {None}
    assert ranges(car) == ranges(laptop) == {"SUBNET"}
    assert ranges(nodes("vehicle", task=f"{task}-split")) == {"SUBNET"}
    assert 'split.role:="car"' in car["perception"].command
    assert all('split.role:="laptop"' in node.command for node in laptop.values())


@pytest.mark.parametrize(
    ("perception", "package"), [("camera", "paddock_perception"), ("geometric", "paddock_sim")]
)
def test_the_simulation_replaces_only_the_devices(perception, package):
    graph = nodes("sim", arena="a.json", perception=perception)
    assert graph.keys() == TASK1 | {"world"}
    assert f"/{package}/" in graph["perception"].command[0]
    assert graph["task1"].command == nodes("task1")["task1"].command


@pytest.mark.parametrize(
    "file", sorted(find_launch_file("sim").parent.glob("*.yaml")), ids=lambda f: f.name
)
def test_every_node_of_every_launch_goes_under_the_namespace(file):
    required = {"task": "lap"} if file.name.startswith("mission") else {}
    graph = nodes(str(file), namespace="fleet/car1", config=str(SHIPPED_CONFIG), **required)
    assert graph
    assert all("__ns:=/fleet/car1" in node.command for node in graph.values())


OTHERS_NODE = """
import json, sys, rclpy
rclpy.init()
node = rclpy.create_node("default", automatically_declare_parameters_from_overrides=True)
values = {name: each.value for name, each in node.get_parameters_by_prefix("").items()}
said = [node.get_fully_qualified_name(), node.resolve_topic_name("/tf"), sys.argv[1], values]
print(json.dumps([*said, node.resolve_topic_name("scan")]))
sys.exit(2)
"""
OTHERS_LAUNCH = """
launch:
  - arg: {name: rate, default: "10"}
  - let: {name: place, value: a b}
  - group:
      - push_ros_namespace: {namespace: car1}
      - set_remap: {from: /tf, to: tf}
      - set_parameter: {name: shared, value: "7"}
      - node:
          exec: PYTHON
          name: amcl
          namespace: front
          args: $(dirname)/node.py $(var place)
          env: [{name: ROS_DOMAIN_ID, value: "47"}]
          remap: [{from: scan, to: /lidar}]
          param:
            - {from: $(dirname)/amcl.yaml, allow_substs: true}
            - {name: overruled, value: 2.5}
            - {name: rate, value: $(var rate)}
            - {name: gain, value: $(var rate), type: float}
            - {name: serial, value: "1e3"}
            - {name: frames, value: [map, "y"]}
            - {name: initial_pose, param: [{name: known, value: true}]}
  - node: {exec: "true"}
  - node: {exec: "true"}
"""


def test_another_package_s_node_gets_its_parameters_remaps_namespace_and_arguments(tmp_path):
    (tmp_path / "node.py").write_text(OTHERS_NODE)
    (tmp_path / "amcl.yaml").write_text(
        "/car1/front/amcl: {ros__parameters: {overruled: 1.0, map: $(var place)}}"
    )
    (file := tmp_path / "own.launch.yaml").write_text(
        OTHERS_LAUNCH.replace("PYTHON", sys.executable)
    )
    with (tmp_path / "log").open("wb") as log, Nodes(read_launch_file(file, {}), log) as launched:
        assert list(launched.running) == ["car1/front/amcl", "true", "true-3"]
        launched.running["car1/front/amcl"].wait()
        # Only Paddock's own nodes mean by this status that the launch should end.
        assert "the node car1/front/amcl ended with status 2" in launched.deaths()
    *names, values, scan = json.loads((tmp_path / "log").read_text().splitlines()[-1])
    assert (*names, scan) == ("/car1/front/amcl", "/car1/front/tf", "a b", "/lidar")
    expected = {"overruled": 2.5, "map": "a b", "shared": 7, "rate": 10, "gain": 10.0}
    expected |= {"serial": "1e3", "frames": ["map", "y"], "initial_pose.known": True}
    assert {name: repr(values[name]) for name in expected} == {
        name: repr(value) for name, value in expected.items()
    }


def test_an_argument_stays_text():
    odd = 'my "arenas"/$(var seed): 1.json'
    assert (
        'sim.arena:="my \\"arenas\\"/$(var seed): 1.json"'
        in nodes("sim", arena=odd)["world"].command
    )
    scope = Scope(variables={"a": "x y)", "b": "x y)"})
    assert scope.text("$(equals $(var a) $(var b))") == "true"


def test_the_raw_camera_is_recorded_only_on_request():
    wish = "recorder.record_camera:=true"
    assert wish in nodes("task1", record_camera="true")["recorder"].command
    assert not any("record_camera" in part for part in nodes("task1")["recorder"].command)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("task9", {}, "there is no launch file task9; there are"),
        ("task1", {"confg": "x"}, "it has no argument confg; it has config"),
        ("task1", {"config": "none.yaml"}, "none.yaml: cannot be read"),
        ("task1", {"record_camera": "maybe"}, "not true or false"),
        ("mission", {}, "give task:="),
        ("task1", {"namespace": "car-1"}, "the namespace 'car-1' is not a ROS name"),
        ("sim", {"arena": "a", "perception": "lidar"}, "use camera or geometric"),
        ("sim", {"arena": "a", "seed": "x"}, "sim.seed is 'x', but must be of the type int"),
    ],
)
def test_a_bad_launch_is_refused_with_the_cause(name, arguments, cause):
    with pytest.raises(InputError, match=cause):
        nodes(name, **arguments)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("launch: [{executable: {cmd: ls}}]", "`executable` in launch is not supported"),
        ("launch: [{node: {pkg: a, exec: b, name: c, respawn: 'true'}}]", "`respawn` in node"),
        ("launch: [{node: {pkg: paddock_sim, exec: b, name: c}}]", "has no program b"),
        ("launch: [{arg: {name: a, default: $(eval 1)}}]", r"\$\(eval 1\) is not supported"),
        ("launch: [{arg: {name: a, default: $(var b}}]", "lacks its closing bracket"),
        ("launch: [{include: {file: $(dirname)/own.launch.yaml}}]", "more than 32 includes"),
        (
            "launch: [{node: {pkg: paddock_sim, exec: world, name: c,"
            " param: [{name: sim.seed, value: '2', type: int}]}}]",
            "takes no plain text",
        ),
        (
            "launch: [{arg: {name: task, default: a}}, {include: {file:"
            " $(find-pkg-share paddock_bringup)/launch/mission.launch.yaml}}]",
            "mission.launch.yaml: give task:=",
        ),
        ("launch: [{node: {exec: ls, param: [{from: none.yaml}]}}]", "no parameter file none"),
        ("launch: [{node: {exec: ls, param: [{name: a, value: {b: 1}}]}}]", "must be text, a"),
        ('launch: [{node: {exec: ls, args: "\'a"}}]', "No closing quotation"),
        ("launch: [{node: {exec: no-such-program}}]", "PATH has no program"),
        (
            "launch: [{node: {pkg: paddock_sim, exec: world, param: [{name: sim.sed, value: 2}]}}]",
            "did you mean sim.seed",
        ),
        ("- node", "must be a mapping"),
    ],
)
def test_the_runner_refuses_what_it_does_not_know(tmp_path, text, cause):
    (tmp_path / "own.launch.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        nodes(str(tmp_path / "own.launch.yaml"))


def test_bad_settings_are_refused_before_ros2_launch_takes_over(paddock, monkeypatch, tmp_path):
    handed_over = []
    monkeypatch.setattr("shutil.which", lambda name: f"/opt/{name}")
    monkeypatch.setattr("os.execv", lambda _, line: handed_over.append(line) or sys.exit(0))
    bad = tmp_path / "bad.yaml"
    bad.write_text(SHIPPED_CONFIG.read_text().replace("wheelbase_m:", "wheelbase_mm:"))
    refusal = paddock("launch", "task1", f"config:={bad}")
    assert (refusal.status, handed_over) == (2, [])
    assert "wheelbase_mm" in refusal.err
    assert paddock("launch", "task1", f"config:={SHIPPED_CONFIG}").status == 0
    assert handed_over[0][:2] == ["/opt/ros2", "launch"]


def test_an_inline_setting_is_not_judged_against_another_vehicles_defaults(tmp_path):
    (file := tmp_path / "own.launch.yaml").write_text(
        "launch: [{node: {pkg: paddock_sim, exec: world,"
        " param: [{name: vehicle.tail_m, value: 0.4}]}}]"
    )
    assert "vehicle.tail_m:=0.4" in nodes(str(file))["world"].command
