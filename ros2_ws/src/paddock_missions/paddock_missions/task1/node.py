"""The Task 1 mission as a ROS node."""

from paddock_missions import photo_files, photos
from paddock_missions.task1.mission import Task1
from paddock_ros import topics
from paddock_ros.journal import journalled
from paddock_ros.node.host import Host
from paddock_ros.node.main import Process, run

_UNHURRIED = (
    *(topics.ODOM, topics.SIGHTINGS, topics.SURPRISES, topics.SERIAL_LINK),
    *(topics.CAMERA_HEALTH, topics.MOTION_HEALTH, topics.PERCEPTION_HEALTH),
)


def start(process: Process) -> None:
    serve_album(Host(process.node, journalled(Task1(process.settings)), _UNHURRIED))


def serve_album(host: Host) -> None:
    host.on(photos.SAVE, lambda snapshot: host.feed(photos.SAVED, photo_files.save(snapshot)))
    host.on(photos.TILE, photo_files.tile)


def main() -> None:
    run("task1", start)
