"""The planner as a ROS node."""

from paddock_planning.split import PLANNERS
from paddock_ros.node.host import Host
from paddock_ros.node.main import Process, run


def start(process: Process) -> None:
    Host(process.node, PLANNERS[process.settings.split.role](process.settings))


def main() -> None:
    run("planner", start)
