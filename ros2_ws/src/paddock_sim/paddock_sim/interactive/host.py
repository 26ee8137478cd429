"""Runs the simulator on the wall's clock, behind the tablet page and a port for a team's app."""

import queue
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, Protocol

from paddock_core.signals import Health
from paddock_missions.score import Verdict
from paddock_ros.channels import Channel, Write
from paddock_sim.interactive.page_lines import PageLines
from paddock_sim.interactive.run import Run
from paddock_sim.interactive.simulator import RUN_CLOSED, Simulator
from paddock_tablet.bridge import TABLET
from paddock_tablet.links import PAGE_RECEIVED
from paddock_tablet.page_server import PageServer

_TURN_S = 0.04
_MAX_WAITING = 1000
_JUDGED = Channel[tuple[Run, Verdict]]("simulator:judged")


class Device(Protocol):
    def serve(self, stop: threading.Event) -> None: ...
    def write(self, write: Write) -> None: ...


OpenDevice = Callable[[Callable[[Health], None], Callable[[bytes], None]], Device]
"""Makes the device, from what it is to call with its state and with its bytes."""


class Host:
    """`tell` gets a line on each run's verdict, and on each change of the app's link."""

    def __init__(
        self,
        simulator: Simulator,
        listener: socket.socket,
        tell: Callable[[str], None],
        open_device: OpenDevice | None = None,
    ) -> None:
        self.stop = threading.Event()
        self._simulator, self._tell = simulator, tell
        self._inbox = queue.Queue[tuple[Channel[Any], Any]](_MAX_WAITING)
        server = PageServer(listener, simulator.stage.settings.tablet, self._feed)
        self._pages = PageLines(simulator, server.send)
        self._services = [server.serve]
        if open_device:
            device = open_device(*(partial(self._feed, c) for c in (TABLET.state, TABLET.received)))
            simulator.bus.subscribe(TABLET.send, device.write)
            simulator.bus.subscribe(TABLET.state, self._on_link)
            self._services.append(device.serve)

    def serve(self) -> None:
        """Until `stop` is set, or Ctrl-C. A run that is under way is closed."""
        with ExitStack() as stack:
            # Scoring and drawing take a second, in which the links must not fall silent.
            judges = stack.enter_context(ThreadPoolExecutor(1))
            threads = stack.enter_context(ThreadPoolExecutor(len(self._services)))
            stack.callback(self.stop.set)
            stack.callback(self._simulator.close)
            jobs = {threads.submit(serve, self.stop) for serve in self._services}
            self._simulator.bus.subscribe(
                RUN_CLOSED, lambda run: jobs.add(judges.submit(self._judge, run))
            )
            began_s = time.perf_counter()
            while not self.stop.is_set():
                self._turn(began_s)
                for ended in [job for job in jobs if job.done()]:
                    jobs.remove(ended)
                    ended.result()

    def _turn(self, began_s: float) -> None:
        end_s = time.perf_counter() + _TURN_S
        self._simulator.turn(time.perf_counter() - began_s, lambda: time.perf_counter() < end_s)
        self._pages.turn()
        # Even a turn that the car has used up must hear what is waiting, as that may be a stop.
        waiting = self._inbox.qsize()
        with suppress(queue.Empty):
            while (left_s := end_s - time.perf_counter()) > 0 or waiting > 0:
                waiting -= 1
                self._hear(*self._inbox.get(timeout=max(left_s, 0)))

    def _hear(self, channel: Channel[Any], value: Any) -> None:
        if channel is PAGE_RECEIVED:
            self._pages.hear(value)
        elif channel is not _JUDGED:
            self._simulator.hear(channel, value)
        elif value[0] is self._simulator.run:
            self._simulator.say(f"the simulator's verdict: {_summary(value[1])}")

    def _feed(self, channel: Channel[Any], value: Any) -> None:
        """A link that sends faster than it is heard has to wait."""
        while not self.stop.is_set():
            with suppress(queue.Full):
                self._inbox.put((channel, value), timeout=_TURN_S)
                return

    def _judge(self, run: Run) -> None:
        verdict = run.judge()
        where = f"The run is in {verdict.run_dir}" if verdict.run_dir else "It is not recorded"
        self._tell(f"After {verdict.time_s:.1f} s: {_summary(verdict)}. {where}")
        self._feed(_JUDGED, (run, verdict))

    def _on_link(self, link: Health) -> None:
        self._tell("Your app's link is open." if link.ok else f"No link to your app: {link.reason}")


def _summary(verdict: Verdict) -> str:
    faults = dict.fromkeys([*verdict.blemishes, *verdict.disqualifications])
    return f"not clean ({'; '.join(faults)})" if faults else "clean"
