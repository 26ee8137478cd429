"""A vehicle on a simulated site as a ROS node: its board behind a pty, receiver and scanner."""

from typing import TYPE_CHECKING, Any

from paddock_core.settings import Settings
from paddock_ros.channels import Topic
from paddock_ros.clock import now_s
from paddock_ros.node.host import publisher
from paddock_ros.node.main import Process, run
from paddock_sim.nodes.world import open_uart
from paddock_sim.route.site import CourseSite
from paddock_sim.vehicle.emulator import run_in_real_time

if TYPE_CHECKING:
    from paddock_sim.tour.site import FloorSite


def simulated_site(settings: Settings) -> "CourseSite | FloorSite":
    if settings.site_world == "course":
        return CourseSite(settings)
    # Only a floor needs compiled kernels, which take seconds to load.
    from paddock_sim.tour.site import FloorSite

    return FloorSite(settings)


def start(process: Process) -> None:
    site = simulated_site(process.settings)
    link = open_uart(process)
    outputs: tuple[Topic[Any], ...] = site.outputs
    say = {topic.name: publisher(process.node, topic) for topic in outputs}

    def on_step() -> None:
        for topic, value in site.look(now_s()):
            say[topic.name](value)

    process.thread(lambda stop: run_in_real_time(site.world, link, stop, on_step))


def main() -> None:
    run("site", start)
