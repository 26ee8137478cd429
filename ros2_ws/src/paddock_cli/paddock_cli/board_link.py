"""Runs components on the motor board's real port, with no ROS."""

import threading
import time
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any

from paddock_core.errors import InputError, naming
from paddock_core.settings import Settings
from paddock_core.signals import Health
from paddock_ros.bus import Bus
from paddock_ros.channels import Channel
from paddock_ros.component import Component
from paddock_ros.serial_device import SerialDevice
from paddock_serial.bridge import UART, SerialBridge
from paddock_serial.port_finder import PortFinder
from paddock_serial.protocol import HALT_FRAME
from paddock_serial.stops_file import load_stops, stops_path

Arrivals = SimpleQueue[tuple[Channel[Any], object]]
"""What other threads have for the components."""
_STEP_S = 0.002


def run_on_port(
    settings: Settings,
    components: Sequence[Component],
    done: Callable[[], bool],
    arrivals: Arrivals | None = None,
) -> None:
    """Beside the serial bridge, which obeys the stops that a launch has left."""
    bridge = SerialBridge(settings, load_stops(stops_path(settings.serial)).latched)
    hosted = bridge, *components
    run_on_bare_port(settings, hosted, lambda: bool(bridge.mismatch) or done(), arrivals)
    if bridge.mismatch:
        raise InputError(bridge.mismatch.reason)


def run_on_bare_port(
    settings: Settings,
    components: Sequence[Component],
    done: Callable[[], bool],
    arrivals: Arrivals | None = None,
) -> None:
    """One of the components speaks on `UART`. However it ends, the board is told to halt."""
    with naming("the board is not found", OSError):
        port = PortFinder(settings.serial).find()
    bus, stop = Bus(components), threading.Event()
    arrivals = arrivals or Arrivals()
    device = SerialDevice(
        port,
        settings.serial.baud,
        lambda state: arrivals.put((UART.state, state)),
        lambda data: arrivals.put((UART.received, data)),
    )

    def on_port(state: Health) -> None:
        if not state.ok:
            raise InputError(state.reason)

    bus.subscribe(UART.send, device.write)
    bus.subscribe(UART.state, on_port)
    thread = threading.Thread(target=device.serve, args=(stop, HALT_FRAME))
    try:
        thread.start()
        while not done():
            time.sleep(_STEP_S)
            bus.now_s = time.monotonic()
            while not arrivals.empty():
                bus.publish(*arrivals.get())
            bus.advance(bus.now_s)
    finally:
        stop.set()
        if thread.is_alive():
            thread.join()
