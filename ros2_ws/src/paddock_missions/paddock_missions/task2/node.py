"""The Task 2 mission as a ROS node."""

from paddock_missions.task1.node import serve_album
from paddock_missions.task2.mission import Task2
from paddock_ros.journal import journalled
from paddock_ros.node.host import Host
from paddock_ros.node.main import Process, run


def start(process: Process) -> None:
    serve_album(Host(process.node, journalled(Task2(process.settings))))


def main() -> None:
    run("task2", start)
