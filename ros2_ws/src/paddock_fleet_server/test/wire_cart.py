"""Carts that write and read the wire formats by hand, so that no codec checks itself."""

import json
import uuid

from paddock_core.site.geodesy import LocalFrame

FRAME = LocalFrame(37.1, 127.1)
V1_NAMES = {
    "ESTOP": "emergency_stop",
    "RESUME": "resume",
    "SLOW": "set_speed_reduction",
    "COURSE": "set_course",
}


def site_map(frame=FRAME, loops=(), **courses):
    """The GeoJSON of courses that are given in metres."""
    features = [
        {
            "type": "Feature",
            "properties": {"kind": "course", "name": name, "loop": name in loops},
            "geometry": {
                "type": "LineString",
                "coordinates": [frame.to_geodetic(*point)[::-1] for point in points],
            },
        }
        for name, points in courses.items()
    ]
    origin = [frame.lon, frame.lat]
    collection = {"type": "FeatureCollection", "name": "t", "origin": origin, "features": features}
    return json.dumps(collection).encode()


class WireCart:
    """`air` has `publish(topic, payload, retain)`, `now_ms()` and `sent`, the downlink so far."""

    def __init__(self, air, name, facility="east"):
        self.air, self.name, self.facility = air, name, facility
        self.frame, self.skew_ms = FRAME, 0
        self.reboot()

    def reboot(self):
        self.seq, self.boot_id = 0, uuid.uuid4().hex[:8]

    def number(self, seq):
        self.seq += 1
        return self.seq if seq is None else seq

    def heard(self, *topics):
        return [json.loads(payload) for topic, payload in list(self.air.sent) if topic in topics]

    def names(self):
        return [command["name"] for command in self.commands()]

    def answer(self, result="done", **envelope):
        """Acknowledge the last command."""
        return self.ack(self.commands()[-1]["command_id"], result, **envelope)


class V2Cart(WireCart):
    dialect = "v2.1"

    def topic(self, stream):
        return f"fleet/v2/{self.facility}/{self.name}/up/{stream}"

    def body(self, data, seq=None, **envelope):
        head = {"v": "2.1", "msg_id": uuid.uuid4().hex, "boot_id": self.boot_id}
        head |= {"seq": self.number(seq), "ts": self.air.now_ms() + self.skew_ms}
        return json.dumps(head | {"data": data} | envelope).encode()

    def say(self, stream, data, retain=False, **envelope):
        return self.air.publish(self.topic(stream), self.body(data, **envelope), retain)

    def at(self, x=0, y=0, speed=0, heading=None, course=None, hole=None, **envelope):
        lat, lon = self.frame.to_geodetic(x, y)
        data = {"speed_mps": speed, "heading_deg": heading, "course": course, "hole": hole}
        data = {key: value for key, value in data.items() if value is not None}
        return self.say("position", {"lat": lat, "lon": lon, **data}, **envelope)

    def event(self, code, severity="warning", **envelope):
        return self.say("event", {"code": code, "severity": severity, "text": ""}, **envelope)

    def ack(self, command_id, result="done", reason=None, **envelope):
        data = {"command_id": command_id, "result": result, "reason": reason}
        return self.say("ack", data, **envelope)

    def hello(self, connection="k1", **envelope):
        return self.say("presence", {"online": True, "connection_id": connection}, **envelope)

    def will_message(self, connection="k1"):
        data = {"online": False, "connection_id": connection}
        return self.topic("presence"), self.body(data, seq=0, msg_id="will")

    def will(self, connection="k1", retain=False):
        return self.air.publish(*self.will_message(connection), retain)

    def down_topics(self):
        return [f"fleet/v2/{self.facility}/{who}/down/#" for who in (self.name, "all")]

    def commands(self):
        topics = [topic.replace("#", "command") for topic in self.down_topics()]
        return [body["data"] for body in self.heard(*topics)]

    def gaps(self):
        topic = self.down_topics()[0].replace("#", "headway")
        return [body["data"].get("gap_m") for body in self.heard(topic)]


class V1Cart(WireCart):
    dialect = "v1"

    def topic(self):
        return f"cart/{self.facility}/{self.name}/up"

    def say(self, kind, fields, seq=None, retain=False, msg_id=None):
        ts = (self.air.now_ms() + self.skew_ms) // 1000
        head = {"t": kind, "id": msg_id or uuid.uuid4().hex, "n": self.number(seq), "ts": ts}
        fields = {key: value for key, value in fields.items() if value is not None}
        return self.air.publish(self.topic(), json.dumps(head | fields).encode(), retain)

    def at(self, x=0, y=0, speed=0, heading=None, course=None, hole=None, battery=None, **head):
        lat, lon = self.frame.to_geodetic(x, y)
        kmh = None if speed is None else speed * 3.6
        fields = {"sp": kmh, "hd": heading, "cs": course, "hl": hole, "bt": battery}
        return self.say("pos", {"lat": lat, "lon": lon, **fields}, **head)

    def event(self, code, **head):
        return self.say("evt", {"code": code}, **head)

    def ack(self, command_id, result="done", **head):
        return self.say("ack", {"cid": command_id, "ok": result == "done"}, **head)

    def will_message(self):
        return self.topic(), b'{"t":"off"}'

    def will(self, retain=False):
        return self.air.publish(*self.will_message(), retain)

    def down_topics(self):
        return [f"cart/{self.facility}/{self.name}/down"]

    def commands(self):
        return [
            {
                "command_id": body["cid"],
                "command_seq": body["cn"],
                "name": V1_NAMES[body["cmd"]],
                "arg": body.get("arg"),
            }
            for body in self.heard(*self.down_topics())
            if body["t"] == "cmd"
        ]

    def gaps(self):
        return [body["d"] for body in self.heard(*self.down_topics()) if body["t"] == "hw"]
