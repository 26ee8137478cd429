"""Another maker's cart: paho, and no code of Paddock's. It knows only a guide's few values."""

import json
import socket
import threading
import time
import uuid
from itertools import count
from urllib.parse import urlsplit

import paho.mqtt.client as paho
from console_rig import until


class GuidedCart:
    """`shown` maps each label of the Connect view to its values. Its messages copy the sample."""

    def __init__(self, shown):
        self._topic, self._sample = shown["Sample topic"][0], json.loads(shown["Sample message"][0])
        self._numbers, self._ended, self._lock = count(1), threading.Event(), threading.Lock()
        self.position, self.commands = None, []
        self.answers = {}  # by command's name; the rest are `done`, and None is silence
        version = paho.CallbackAPIVersion.VERSION2
        self.client = client = paho.Client(
            version, shown["Client id"][0], reconnect_on_failure=False
        )
        client.username_pw_set(shown["User name"][0], shown["Password"][0])
        client.will_set(self.topic("presence"), self._body({"online": False}), qos=1)
        client.on_message, subscribed = self._hear, []
        client.on_connect = lambda *_: client.subscribe([(t, 1) for t in shown["Subscribes to"]])
        client.on_subscribe = lambda *_: subscribed.append(True)
        broker = urlsplit(shown["Broker"][0])
        client.connect(broker.hostname, broker.port)
        client.loop_start()
        until(lambda: subscribed)
        threading.Thread(target=self._report, daemon=True).start()

    @classmethod
    def registered(cls, fleet, name):
        reply = fleet.api("POST", "carts", {"id": name})
        guide, v2 = reply["guide"], reply["guide"]["dialects"]["v2.1"]
        shown = {
            "Broker": guide["broker"],
            "Client id": guide["client_id"],
            "User name": reply["credentials"]["username"],
            "Password": reply["credentials"]["password"],
            "Sample topic": v2["sample"]["topic"],
            "Sample message": v2["sample"]["payload"],
        }
        return cls(
            {key: [value] for key, value in shown.items()} | {"Subscribes to": v2["subscribe"]}
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._ended.set()
        self.client.disconnect()

    def topic(self, stream):
        return f"{self._topic.rpartition('/')[0]}/{stream}"

    def say(self, stream, data):
        with self._lock:
            self.client.publish(self.topic(stream), self._body(data), qos=1)

    def be_at(self, north_m, speed_mps, **more):
        """From now on it reports this, on a line that runs north from the sample's position."""
        sample = self._sample["data"]
        place = {"lat": sample["lat"] + north_m / 110_980, "lon": sample["lon"], "heading_deg": 0}
        self.position = place | {"speed_mps": speed_mps} | more

    def names(self):
        return [command["name"] for command in self.commands]

    def cut(self):
        """End the connection as a lost one ends, so that the broker sends the will."""
        self._ended.set()
        self.client.socket().shutdown(socket.SHUT_RDWR)

    def _body(self, data):
        head = {
            "msg_id": uuid.uuid4().hex,
            "seq": next(self._numbers),
            "ts": time.time_ns() // 10**6,
        }
        return json.dumps(self._sample | head | {"data": data})

    def _report(self):
        while not self._ended.wait(0.25):
            if position := self.position:
                self.say("position", position)

    def _hear(self, _, __, message):
        if message.topic.endswith("/command"):
            self.commands.append(command := json.loads(message.payload)["data"])
            if answer := self.answers.get(command["name"], {"result": "done"}):
                self.say("ack", {"command_id": command["command_id"]} | answer)
