"""Perception as a ROS node."""

from paddock_perception.detector.loading import load_reader
from paddock_perception.split import OBSERVERS
from paddock_ros.node.host import Host
from paddock_ros.node.main import Process, run


def start(process: Process) -> None:
    settings = process.settings
    Host(process.node, OBSERVERS[settings.split.role](settings, load_reader(settings.perception)))


def main() -> None:
    run("perception", start)
