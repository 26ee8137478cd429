"""How `scripts/pi/install` ends. pip and colcon are mocks; what it runs after them is real."""

import os
import shutil
import sys

import pytest
from pi_rig import ScratchPi

NEEDED = "PYTHONPATH", "AMENT_PREFIX_PATH", "LD_LIBRARY_PATH"


@pytest.fixture
def pi(tmp_path):
    pi = ScratchPi(tmp_path)
    (pi.bin / "touch").symlink_to(shutil.which("touch"))
    pi.write(tmp_path / "ros/setup.bash", "")
    pi.write(pi.checkout / ".pi/install/setup.bash", "")
    pi.mock("python3", "")
    return pi


def install(pi, status=0):
    environment = {name: os.environ[name] for name in NEEDED}
    environment |= {"FASTRTPS_DEFAULT_PROFILES_FILE": os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"]}
    environment |= {"ROS_DOMAIN_ID": "54", "HOME": str(pi.folder), "NUMBA_DEBUG_CACHE": "1"}
    return pi.run("install", status=status, PADDOCK_ROS=str(pi.folder / "ros"), **environment)


@pytest.mark.slow
def test_the_install_leaves_the_planners_compiled_and_tries_rclpy(pi):
    pi.mock("python", f'[ "$1" != -c ] || exec "{sys.executable}" "$@"')
    pi.mock("paddock", f'exec "{shutil.which("paddock")}" "$@"')
    said = install(pi)
    cached = [line for line in said.splitlines() if line.startswith("[cache] data")]
    for kernel in ("held_karp", "hybrid_astar", "area/__pycache__/search"):
        assert any(kernel in line for line in cached)
    assert "a topic, a service and an action work on rclpy" in said


def test_the_install_fails_if_the_doctor_does(pi):
    pi.mock("python", "")
    pi.mock("paddock", 'echo "$*"; exit 1')
    assert "doctor --only ros" in install(pi, status=1)
