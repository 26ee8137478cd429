"""The serial bridge as a ROS node."""

from functools import partial

from paddock_core.signals import Velocity
from paddock_ros.node.host import Host
from paddock_ros.node.main import Process, run
from paddock_serial.bridge import KEEP_STOPS, UART, SerialBridge
from paddock_serial.port_finder import PortFinder
from paddock_serial.protocol import velocity_frame
from paddock_serial.stops_file import load_stops, stops_path, store_stops


def start(process: Process) -> None:
    serial = process.settings.serial
    file = stops_path(serial)
    host = Host(process.node, SerialBridge(process.settings, load_stops(file).latched))
    host.on(KEEP_STOPS, partial(store_stops, file) if file else lambda _: None)
    # So that Ctrl-C brakes at once, and not only when the board's watchdog runs out.
    halt = velocity_frame(Velocity(), process.settings.vehicle)
    process.open_port(host, UART, PortFinder(serial).find, serial.baud, on_close=halt)


def main() -> None:
    run("serial_bridge", start)
