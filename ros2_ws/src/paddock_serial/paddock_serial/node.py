"""The serial bridge as a ROS node."""

from paddock_ros.host import Host
from paddock_ros.main import Process, run
from paddock_serial.bridge import UART, SerialBridge


def start(process: Process) -> None:
    serial = process.settings.serial
    host = Host(process.node, SerialBridge(process.settings))
    process.open_port(host, UART, serial.port, serial.baud)


def main() -> None:
    run("serial_bridge", start)
