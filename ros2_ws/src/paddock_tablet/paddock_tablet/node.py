"""The tablet bridge as a ROS node."""

from paddock_ros.host import Host
from paddock_ros.main import Process, run
from paddock_tablet.bridge import TABLET, TabletBridge

# RFCOMM ignores the speed, but a port has to be given one.
_BAUD = 115_200


def start(process: Process) -> None:
    host = Host(process.node, TabletBridge(process.settings))
    process.open_port(host, TABLET, process.settings.tablet.port, _BAUD)


def main() -> None:
    run("tablet_bridge", start)
