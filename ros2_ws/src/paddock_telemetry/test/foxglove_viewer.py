"""Drives viewer.mjs, the independent client."""

import json
import socket
import subprocess
import threading
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Viewer:
    def __init__(self, process, turn):
        self.events = []
        self._process, self._turn = process, turn
        self._lines = SimpleQueue()
        self._requests = count()
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def _read(self):
        for line in self._process.stdout:
            self._lines.put(json.loads(line))

    def do(self, verb, **arguments):
        print(json.dumps({"verb": verb, **arguments}), file=self._process.stdin, flush=True)

    def wait(self, wanted):
        """The next event that `wanted` accepts."""
        while True:
            try:
                event = self._lines.get(timeout=0.01)
            except Empty:
                assert self._process.poll() is None, "the viewer has died"
                self._turn()
                continue
            self.events.append(event)
            if wanted(event):
                return event

    def hear(self, topic, wanted=lambda _: True):
        return self.wait(lambda e: e.get("topic") == topic and wanted(e["message"]))["message"]

    def heard(self):
        """The newest message of each topic."""
        return {event["topic"]: event["message"] for event in self.events if "topic" in event}

    def hear_all(self, names):
        missing = set(names) - self.heard().keys()
        while missing:
            missing.discard(self.wait(lambda event: "topic" in event)["topic"])
        return self.heard()

    def publish(self, topic, message, encoding="json"):
        self.do("publish", topic=topic, message=message, encoding=encoding)

    def parameters(self, verb="get", **arguments):
        """The server answers in order, so by then it has handled all that was sent before."""
        request = str(next(self._requests))
        self.do(verb, id=request, **arguments)
        answer = self.wait(lambda event: event.get("parameterValues", {}).get("id") == request)
        return {each["name"]: each["value"] for each in answer["parameterValues"]["parameters"]}

    def warnings(self):
        return [event["status"]["message"] for event in self.events if "status" in event]


@contextmanager
def viewer_on(port, turn=lambda: None, key="", origin=None):
    """`turn` is called whenever the viewer has nothing new."""
    address = f"ws://127.0.0.1:{port}" + (key and f"/?key={key}")
    command = ["node", Path(__file__).with_name("viewer.mjs"), address, *filter(None, [origin])]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        viewer = Viewer(process, turn)
        try:
            viewer.info = viewer.wait(lambda event: "serverInfo" in event)["serverInfo"]
            if "parameters" in viewer.info["capabilities"]:
                viewer.topics = viewer.wait(lambda event: "advertised" in event)["advertised"]
            yield viewer
        finally:
            process.kill()
            viewer.reader.join()
