"""Any mission as a ROS node."""

from functools import partial

from paddock_missions import photos
from paddock_missions.spec import build_mission, resolve, running_spec
from paddock_ros.journal import journalled
from paddock_ros.node.host import Host, publisher
from paddock_ros.node.main import Process, run


def start(name: str | None, process: Process) -> None:
    name, settings = name or process.node.get_name(), process.settings
    spec, mission = running_spec(name, settings), journalled(build_mission(name, settings))
    for topic, value in resolve(spec.latched)(settings).items() if spec.latched else ():
        publisher(process.node, topic)(value)
    host = Host(process.node, mission, spec.batched)
    if photos.SAVE in mission.outputs:
        # Only here, since it loads OpenCV.
        from paddock_missions import photo_files

        host.on(photos.SAVE, lambda snapshot: host.feed(photos.SAVED, photo_files.save(snapshot)))
        host.on(photos.TILE, photo_files.tile)


def main(name: str | None = None) -> None:
    """With no name, it runs the mission after which its launch file names the node."""
    run(name or "mission", partial(start, name))


task1, task2, route = (partial(main, name) for name in ("task1", "task2", "route"))
