"""The planner as a ROS node."""

from paddock_planning.service import PlannerService
from paddock_ros.host import Host
from paddock_ros.main import Process, run


def start(process: Process) -> None:
    Host(process.node, PlannerService(process.settings))


def main() -> None:
    run("planner", start)
