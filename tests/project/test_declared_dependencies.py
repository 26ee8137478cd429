"""Each manifest names what the code under it needs."""

import ast
import re
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PACKAGES = sorted(path.parent for path in ROOT.glob("ros2_ws/src/*/package.xml"))
OWN_KEYS = yaml.safe_load((ROOT / "ros2_ws/rosdep.yaml").read_text())
WHEEL = [
    Requirement(line)
    for line in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
]
IN_APT = """alembic cffi fastapi matplotlib numba numpy psutil pydantic rich scipy serial shapely
    sqlalchemy typer uvicorn websockets yaml"""
IN_PIP = "apprise lz4 mcap msgspec onnxruntime psycopg pynmea2 rosbags starlette tzlocal zstandard"
# The module, and its key in ROS's rosdep list or in ours. A ROS package's key is its name.
KEYS = {
    "PIL": "python3-pil",
    "cv2": "python3-opencv",
    "foxglove": "python3-foxglove-sdk-pip",
    "osmium": "python3-osmium-pip",
    "prometheus_client": "python3-prometheus-client",
    "xstatic": "python3-xstatic-leaflet-pip",
    **{module: f"python3-{module}" for module in IN_APT.split()},
    **{module: f"python3-{module}-pip" for module in IN_PIP.split()},
}
# Each serves one choice of the user's, and has an extra or an environment of its own.
OPTIONAL = {"distributed", "gz", "ncnn", "ultralytics"}
# What no import or type name shows.
UNSEEN = {
    "paddock_interfaces": {"action_msgs", "rosidl_default_runtime"},
    "paddock_fleet_server": {"mosquitto", KEYS["xstatic"]},
    "paddock_cli": {"python3-python-multipart-pip"},
    "paddock_sim": {KEYS["cffi"]},
    "paddock_bringup": {"ros2launch", "launch_ros", "launch_yaml"},
}
TYPE_NAME = re.compile(r"([a-z0-9_]+)/(?:msg|srv|action)/\w+")


def modules_used(file):
    for node in ast.walk(ast.parse(file.read_text())):
        match node:
            case ast.Import(names):
                yield from (each.name.partition(".")[0] for each in names)
            case ast.ImportFrom(str(module), level=0):
                yield module.partition(".")[0]
            case ast.Constant(str(text)) if found := TYPE_NAME.fullmatch(text):
                yield found[1]


def needed(package):
    names = {name for file in (package / package.name).rglob("*.py") for name in modules_used(file)}
    for file in package.glob("launch/*.yaml"):
        names.update(re.findall(r"\bpkg: (\w+)", file.read_text()))
    names -= {package.name, *sys.stdlib_module_names, *OPTIONAL}
    return {KEYS.get(name, name) for name in names} | UNSEEN.get(package.name, set())


def declared(package):
    manifest = ElementTree.parse(package / "package.xml").getroot()
    return {each.text for each in manifest if each.tag in ("depend", "exec_depend")}


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)
def test_package_xml_declares_what_the_package_imports_and_launches(package):
    assert needed(package) - declared(package) == set()


def test_every_declared_name_is_a_ros_package_or_a_known_rosdep_key():
    names = {name for package in PACKAGES for name in declared(package)}
    known = {*KEYS.values(), "rclpy", "rcl_interfaces", *(each.name for each in PACKAGES)}
    assert {name for name in names - known.union(*UNSEEN.values()) if "_msgs" not in name} == set()
    assert OWN_KEYS.keys() <= names


def pinned(manifest):
    table = tomllib.loads((ROOT / manifest).read_text())["pypi-dependencies"]
    return {name: pin if isinstance(pin, str) else pin["version"] for name, pin in table.items()}


def test_the_pi_gets_the_wheels_dependencies_and_ncnn_at_the_tested_versions():
    lines = (ROOT / "scripts/pi/requirements.txt").read_text().splitlines()
    lines += re.findall(r"--no-deps (\S+)", (ROOT / "scripts/pi/install").read_text())
    pins = [Requirement(line) for line in lines if line and not line.startswith("#")]
    on_the_pi = {each.name: str(each.specifier) for each in pins}
    tools = {"ncnn", "colcon-common-extensions", "setuptools"}
    assert on_the_pi.keys() == {each.name for each in WHEEL} | tools
    tested = pinned("pixi.toml")
    assert {name: pin for name, pin in on_the_pi.items() if tested.get(name, pin) != pin} == {}


def test_the_laptop_runs_the_ultralytics_that_trains_and_is_tested():
    version = pinned("training/pixi.toml")["ultralytics"]
    assert f" ultralytics{version}\n" in (ROOT / "scripts/pc/run").read_text()
