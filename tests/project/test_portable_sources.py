"""What reading the sources shows of Windows and macOS, where running them covers only a part."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SIMULATORS_C = [f for part in ("core", "host") for f in ROOT.glob(f"firmware/{part}/*.[ch]")]
# They serve only the commands that `needs_linux` guards, and a Pi's own camera.
LINUX_ONLY = re.compile(
    r"paddock_fleet_server/(?!api/connections)"
    r"|paddock_sim/(gazebo/|pty_link)"
    r"|paddock_ros/(clock|peers)"
    r"|paddock_cli/(sim/ros_backend|doctor/device)"
    r"|paddock_perception/camera/libcamera"
)


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_mypy_misses_names_only_in_the_modules_for_linux(platform):
    cache = ROOT / ".mypy_cache" / platform
    command = [sys.executable, "-m", "mypy", "--platform", platform, "--cache-dir", cache]
    done = subprocess.run([*command, "ros2_ws/src"], cwd=ROOT, capture_output=True, text=True)
    # typeshed marks a method that a system lacks by a `self` that nothing fits, which is `misc`.
    missing = r"^ros2_ws/src/\w+/(.*: error: .*\[(?:attr-defined|misc)\])$"
    errors = re.findall(missing, done.stdout, re.MULTILINE)
    assert any("paddock_ros/peers.py" in error for error in errors), done.stdout + done.stderr
    assert [error for error in errors if not LINUX_ONLY.match(error)] == []


def test_the_simulators_c_is_standard_and_needs_no_optional_feature():
    text = "".join(file.read_text() for file in SIMULATORS_C)
    assert set(re.findall(r"#include <(.*)>", text)) <= {"math.h", "stdbool.h", "stdint.h"}
    assert re.findall(r"\b__\w+|#pragma", text) == []
    as_msvc = "-D_MSC_VER=1930", "-D_Atomic=missing", "-D_Complex=missing"
    strict = "-std=c11", "-pedantic-errors", "-Werror=vla", "-fsyntax-only"
    sources = [file for file in SIMULATORS_C if file.suffix == ".c"]
    subprocess.run(["cc", *strict, *as_msvc, "-I", ROOT / "firmware/core", *sources], check=True)


def test_every_path_of_the_repository_can_be_checked_out_on_windows():
    listed = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    paths = listed.strip("\0").split("\0")
    reserved = r'[<>:"|?*\\]|[ .](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d)(\.|/|$)'
    assert [path for path in paths if re.search(reserved, path, re.IGNORECASE)] == []
    assert len({path.lower() for path in paths}) == len(paths)
    # Of Windows's 260 characters, this leaves half to the folder of the checkout.
    assert [path for path in paths if len(path) > 130] == []
