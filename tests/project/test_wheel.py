"""Paddock as pip installs it, in an environment with no ROS and away from the checkout."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import httpx
import pytest

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

ROOT = Path(__file__).parents[2]
OF_THE_WORKSPACE = ("PYTHONPATH", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH", "CONDA_PREFIX")
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name not in OF_THE_WORKSPACE and not name.startswith("GIT_")
}
# Launch files are left out: they need the ROS index, which only colcon writes.
SHIPPED = re.compile(r"ros2_ws/src/(\w+)/(\1/.*)")


class Install:
    def __init__(self, folder):
        self.folder = folder

    def call(self, *command, status=0, **variables):
        done = subprocess.run(
            command, cwd=self.folder, env=ENVIRONMENT | variables, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def run(self, program, *arguments, **options):
        return self.call(self.folder / "venv/bin" / program, *arguments, **options)

    def json(self, *command):
        return json.loads(self.run(*command, "--json").stdout)


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """One for both sources, so that the dependencies are installed once."""
    venv = Install(tmp_path_factory.mktemp("install"))
    venv.call(sys.executable, "-m", "venv", "venv")
    shutil.copy(ROOT / "sim/arenas/demo.json", venv.folder / "arena.json")
    shutil.copy(ROOT / "sim/courses/demo.json", venv.folder / "course.json")
    return venv


def committed_source(venv):
    source = venv.folder / "source"
    built = shutil.ignore_patterns(
        ".*", "build", "install", "log", "node_modules", "runs", "*.so", "*.egg-info"
    )
    shutil.copytree(ROOT, source, symlinks=True, ignore=built)
    for name in ".gitignore", ".gitattributes":
        shutil.copy(ROOT / name, source)
    git = "git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"
    for command in ("init", "add .", "commit --no-verify --no-gpg-sign --message all"):
        venv.call(*git, *command.split())
    tracked = venv.call(*git, "ls-files").stdout.splitlines()
    venv.shipped = [found[2] for path in tracked if (found := SHIPPED.fullmatch(path))]
    return source


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, venv):
    source = committed_source(venv)
    venv.run("pip", "uninstall", "--yes", "paddock")
    if request.param == "wheel":
        venv.run("pip", "wheel", "--no-deps", "--wheel-dir", "dist", source)
        (wanted,) = venv.folder.glob("dist/paddock-*.whl")
    else:
        wanted = f"git+{source.as_uri()}"
    venv.run("pip", "install", "--no-compile", wanted)
    shutil.rmtree(source)
    return venv


@pytest.fixture(scope="module")
def task1(installed):
    return installed.json("paddock", "sim", "task1", "arena.json")


def test_every_file_of_every_package_is_installed(installed):
    (packages,) = installed.folder.glob("venv/lib/python*/site-packages")
    assert "paddock_bringup/config/robot.yaml" in installed.shipped
    assert [path for path in installed.shipped if not (packages / path).exists()] == []


def test_there_is_no_ros_and_its_backend_says_so(installed):
    failure = installed.run("python", "-c", "import rclpy", status=1)
    assert "No module named 'rclpy'" in failure.stderr
    refusal = installed.run("paddock", "sim", "task1", "arena.json", "--backend", "ros", status=2)
    assert "through scripts/run" in refusal.stderr


def test_task1_is_clean_and_its_run_is_replayed_and_explained(installed, task1):
    assert installed.json("bag", "replay", task1["run_dir"])["same"]
    summary = installed.json("bag-debug", task1["run_dir"], "--report", "run.html")["summary"]
    assert (task1["clean"], len(summary["confirmed"])) == (True, 6)


def test_task2_is_clean(installed):
    result = installed.json("paddock", "sim", "task2", "course.json")
    assert (result["clean"], result["parked"]) == (True, True)


def test_detect_reads_the_photographs_of_task1(installed, task1):
    rows = installed.json("paddock", "detect", *(each["photo"] for each in task1["targets"]))
    assert [row["id"] for row in rows] == [each["truth"] for each in task1["targets"]]


@pytest.fixture
def server(installed, tmp_path):
    options = "--data", tmp_path, "--facility", "main", "--http-port", "0", "--mqtt-port", "0"
    command = [installed.folder / "venv/bin/paddock", "fleet", "serve", *options]
    environment = {**ENVIRONMENT, "PADDOCK_ADMIN_TOKEN": "a token that is long enough"}
    log = tmp_path / "log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=tmp_path, env=environment, stdout=output, stderr=output
        )
    try:
        while not (found := re.search(r"(http://127\.0\.0\.1:\d+)\D", log.read_text())):
            assert process.poll() is None, log.read_text()
            time.sleep(0.1)
        with httpx.Client(base_url=found[1], timeout=60, trust_env=False) as client:
            yield client
    finally:
        process.send_signal(signal.SIGTERM)
        process.wait()


def test_the_fleet_server_serves_its_pages_and_all_that_they_load(installed, server):
    while server.get("/healthz").status_code != 200:
        time.sleep(0.1)
    pages = [server.get(path).raise_for_status().text for path in ("/", "/cart")]
    linked = re.findall(r'(?:src|href)="([^"#]+)"', "".join(pages))
    assert any("leaflet" in path for path in linked)
    web = "paddock_fleet_server/web/"
    own = [f"web/{path.removeprefix(web)}" for path in installed.shipped if path.startswith(web)]
    assert [path for path in [*linked, *own] if server.get(path).status_code != 200] == []


def test_a_windows_checkout_with_no_compiler_gives_all_but_the_simulator(venv):
    source, checkout = committed_source(venv), venv.folder / "checkout"
    as_on_windows = "-c", "core.symlinks=false", "-c", "core.autocrlf=true"
    venv.call("git", "clone", *as_on_windows, source, checkout)
    assert b"\r" not in (checkout / "scripts/run").read_bytes()
    assert (checkout / "ros2_ws/src/paddock_ros/paddock_ros/definitions/msg").is_file()
    venv.run("pip", "uninstall", "--yes", "paddock")
    venv.run("pip", "install", "--no-compile", checkout, CC="no-such-compiler")
    shutil.rmtree(source)

    assert len(venv.json("paddock", "plan", "arena.json")["legs"]) == 6
    assert venv.json("paddock", "detect", checkout / "docs/pictures/card.jpg")[0]["id"]
    run = checkout / "ros2_ws/src/paddock_bags/test/data/run-v1/task1"
    assert venv.json("bag-debug", run, "--report", "run.html")["summary"]["confirmed"]
    venv.run("bag", "export", run, "--to", "exported")
    venv.run("python", "-c", "import paddock_cli.serving.routes, paddock_cli.serving.host")
    for command in ("sim task1", "sweep task2", "tablet try", "drive FW:100 --backend fast"):
        (line,) = venv.run("paddock", *command.split(), status=2).stderr.splitlines()
        assert "Install gcc" in line


@pytest.mark.parametrize("python", ["3.11", "3.14"])
@pytest.mark.parametrize("platform", ["win_amd64", "macosx_14_0_arm64"])
def test_every_dependency_has_a_wheel_for_laptops(venv, platform, python):
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    where = "--platform", platform, "--python-version", python, "--only-binary", ":all:"
    venv.run("pip", "install", "--dry-run", "--target", "nowhere", *where, *wanted)
