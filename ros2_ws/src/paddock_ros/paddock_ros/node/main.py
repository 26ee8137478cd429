"""The `main` of every node: settings from its parameters, its threads, and a quiet end."""

import gc
import inspect
import logging
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from paddock_core.errors import InputError
from paddock_core.settings.split import other_machine, peers
from paddock_ros.channels import Port
from paddock_ros.node.executor import LeanExecutor
from paddock_ros.node.host import Host, log
from paddock_ros.node.parameters import Parameters
from paddock_ros.node.sim_clock import ClockFollower
from paddock_ros.peers import PeerFilter
from paddock_ros.serial_device import SerialDevice

_WAKE_S = 0.25


class _SteadyNode(Node):  # type: ignore[misc]
    """rclpy's timers follow the wall clock, and stand still for as long as it is set back."""

    def create_timer(self, *args: Any, **options: Any) -> Any:
        if not self.get_parameter("use_sim_time").value:
            options.setdefault("clock", self._steady_clock)
        return super().create_timer(*args, **options)

    @cached_property
    def _steady_clock(self) -> Clock:
        return Clock(clock_type=ClockType.STEADY_TIME)


class Process:
    """What a node's start-up works with. `cleanup` unwinds when the node ends."""

    def __init__(self, node: Node, stop: threading.Event, cleanup: ExitStack) -> None:
        self.node = node
        self.parameters = Parameters(node)
        self.settings = self.parameters.settings
        self.stop = stop
        self.cleanup = cleanup
        self.failure: BaseException | None = None

    def thread(self, work: Callable[[threading.Event], None]) -> None:
        """Run `work` until the event is set. If it ends first, so does the node."""

        def guarded() -> None:
            try:
                work(self.stop)
            except BaseException as error:
                self.failure = self.failure or error
            finally:
                self.stop.set()

        thread = threading.Thread(target=guarded)
        thread.start()
        self.cleanup.callback(thread.join)

    def open_port(
        self,
        host: Host,
        port: Port,
        path: str | Callable[[], str],
        baud: int,
        on_close: bytes = b"",
    ) -> None:
        device = SerialDevice(
            path, baud, partial(host.feed, port.state), partial(host.feed, port.received)
        )
        host.on(port.send, device.write)
        self.thread(partial(device.serve, on_close=on_close))


def run(name: str, start: Callable[[Process], object], namespace: str | None = None) -> None:
    """Start a node and spin it until SIGINT or SIGTERM. Bad settings exit with 2."""
    stop = threading.Event()
    # A flag and no exception, so that a signal cannot cut a callback or the clean-up in two.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = _SteadyNode(
        name, namespace=namespace, automatically_declare_parameters_from_overrides=True
    )
    peer_filter = PeerFilter()
    logging.getLogger().addHandler(_ToRosout(node))
    # rclpy's first log line has `inspect` look at every module's file: better now than on the move.
    inspect.getmodule(inspect.currentframe())
    executor = LeanExecutor()
    executor.add_node(node)
    try:
        with ExitStack() as cleanup:
            try:
                process = Process(node, stop, cleanup)
                _admit_peers(process, peer_filter)
                follower = ClockFollower(node) if node.get_parameter("use_sim_time").value else None
                while follower and not follower.time_ns and not stop.is_set():
                    executor.spin_once(_WAKE_S)
                start(process)
                # Or a full collection would walk every imported object, on the move.
                gc.freeze()
                while not stop.is_set():
                    process.parameters.declare_used()
                    executor.spin_once(_WAKE_S)
                    if follower:
                        follower.confirm(executor.spin_once)
            finally:
                stop.set()
        if process.failure:
            raise process.failure
    except InputError as error:
        node.get_logger().fatal(str(error))
        sys.exit(2)
    finally:
        node.destroy_node()
        rclpy.shutdown()


def _admit_peers(process: Process, peer_filter: PeerFilter) -> None:
    split = process.settings.split
    peer_filter.admit(named := peers(split))
    if split.role != "alone" and not named:
        text = f"split.{other_machine(split)} is empty, so no other machine is heard"
        process.node.get_logger().warning(text)


class _ToRosout(logging.Handler):
    def __init__(self, node: Node) -> None:
        super().__init__(logging.WARNING)
        self._node = node

    def emit(self, record: logging.LogRecord) -> None:
        log(self._node, record.levelno, record.getMessage())
