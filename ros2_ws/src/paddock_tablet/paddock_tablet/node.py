"""The tablet bridge as a ROS node."""

from paddock_core.errors import InputError
from paddock_core.signals import Level
from paddock_ros import topics
from paddock_ros.node.host import Host
from paddock_ros.node.main import Process, run
from paddock_tablet.bridge import TABLET, TabletBridge
from paddock_tablet.links import PAGE_SEND
from paddock_tablet.page_server import PageServer, address, listen

# RFCOMM ignores the speed, but a port has to be given one.
_BAUD = 115_200
_BATCHED = (
    topics.ROUTE_STATE,
    topics.ROBOT_POSE,
    topics.RANGE_FRONT,
    topics.RANGE_LEFT,
    topics.RANGE_RIGHT,
)


def start(process: Process) -> None:
    host = Host(process.node, TabletBridge(process.settings), _BATCHED)
    process.open_port(host, TABLET, process.settings.tablet.port, _BAUD)
    if process.settings.tablet.page:
        _serve_page(process, host)


def _serve_page(process: Process, host: Host) -> None:
    try:
        listener = listen(process.settings.tablet)
    except InputError as error:
        # The serial port does not need the page, so the run goes on.
        host.log(Level.WARN, f"The tablet page is not served: {error}")
        return
    server = PageServer(listener, process.settings.tablet, host.feed)
    host.on(PAGE_SEND, server.send)
    process.thread(server.serve)
    where = address(listener)
    host.log(Level.INFO, f"The tablet page is at {where}; `paddock tablet code` gives its code")


def main() -> None:
    run("tablet_bridge", start)
