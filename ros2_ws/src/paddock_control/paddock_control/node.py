"""The motion controller as a ROS node."""

from paddock_control.controller import Controller
from paddock_core.signals import Level
from paddock_ros.channels import relative
from paddock_ros.journal import journalled
from paddock_ros.node.host import Host
from paddock_ros.node.main import Process, run
from paddock_ros.topics import CMD_VEL, ODOM, TELEOP

_LOOK_S = 1.0


def start(process: Process) -> None:
    host = Host(process.node, journalled(Controller(process.settings)), batched=[ODOM])
    _report_other_drivers(host)


def _report_other_drivers(host: Host) -> None:
    """The board never hears another node's /cmd_vel, which would pass the obstacle stop."""
    node, reported, copy = host.node, 0, relative(CMD_VEL.name)

    def look() -> None:
        nonlocal reported
        others = node.count_publishers(copy) - node.count_publishers(relative(CMD_VEL.source))
        if others > reported:
            names = {each.node_name for each in node.get_publishers_info_by_topic(copy)}
            teleop = node.resolve_topic_name(relative(TELEOP.name))
            host.log(
                Level.WARN,
                f"Refused {CMD_VEL.name} from {', '.join(sorted(names - {node.get_name()}))}. "
                f"To drive by hand, start it with `--ros-args -r cmd_vel:={teleop}`",
            )
        reported = others

    node.create_timer(_LOOK_S, look)


def main() -> None:
    run("controller", start)
