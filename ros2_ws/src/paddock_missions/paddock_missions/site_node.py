"""The route mission as a ROS node."""

from paddock_missions.site_mission import own_map, route_mission
from paddock_ros import topics
from paddock_ros.journal import journalled
from paddock_ros.node.host import Host, publisher
from paddock_ros.node.main import Process, run


def start(process: Process) -> None:
    mission = journalled(route_mission(process.settings))
    if text := own_map(process.settings):
        publisher(process.node, topics.ROUTE_MAP)(text)
    Host(process.node, mission)


def main() -> None:
    run("route", start)
