"""Perception as a ROS node."""

from paddock_perception.loading import load_reader
from paddock_perception.observer import Observer
from paddock_ros.host import Host
from paddock_ros.main import Process, run


def start(process: Process) -> None:
    Host(process.node, Observer(process.settings, load_reader(process.settings.perception)))


def main() -> None:
    run("perception", start)
