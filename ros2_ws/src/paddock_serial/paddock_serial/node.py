"""The serial bridge as a ROS node."""

from functools import partial

from paddock_ros import topics
from paddock_ros.node.host import Host
from paddock_ros.node.main import Process, run
from paddock_serial.bridge import KEEP_STOPS, UART, SerialBridge
from paddock_serial.port_finder import PortFinder
from paddock_serial.protocol import HALT_FRAME
from paddock_serial.stops_file import load_stops, stops_path, store_stops


def start(process: Process) -> None:
    settings, serial = process.settings, process.settings.serial
    file = stops_path(serial)
    bridge = SerialBridge(settings, load_stops(file).latched)
    # A localiser looks the odometry up at the time of each scan, which its driver stamps.
    host = Host(
        process.node, bridge, by_wall_clock=[topics.TF] if settings.route.map_from_tf else []
    )
    host.on(KEEP_STOPS, partial(store_stops, file) if file else lambda _: None)
    # So that Ctrl-C brakes at once, and not only when the board's watchdog runs out.
    process.open_port(host, UART, PortFinder(serial).find, serial.baud, on_close=HALT_FRAME)


def main() -> None:
    run("serial_bridge", start)
