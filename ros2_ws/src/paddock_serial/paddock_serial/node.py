"""The serial bridge as a ROS node."""

from paddock_core.signals import Velocity
from paddock_ros.host import Host
from paddock_ros.main import Process, run
from paddock_serial.bridge import UART, SerialBridge
from paddock_serial.protocol import velocity_frame


def start(process: Process) -> None:
    serial = process.settings.serial
    host = Host(process.node, SerialBridge(process.settings))
    # So that Ctrl-C brakes at once, and not only when the board's watchdog runs out.
    halt = velocity_frame(Velocity(), process.settings.vehicle)
    process.open_port(host, UART, serial.port, serial.baud, farewell=halt)


def main() -> None:
    run("serial_bridge", start)
