"""A small club at dawn: a real server and Mosquitto, and carts that have just booted at home.

The carts are the real bridge and route mission. The club is so small that one is on the first hole
within seconds. The last cart speaks v1, which obeys no zone.
"""

import json
import math
import secrets
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from console_rig import Demo, Fleet, until

from paddock_core.settings.profiles import profile_settings
from paddock_core.site.geodesy import LocalFrame
from paddock_fleet_bridge.identity import Credentials
from paddock_fleet_protocol.link import Broker
from paddock_fleet_server.spawning import spawn
from paddock_sim.geojson import collection, drawn
from paddock_sim.route.fleet_demo import DemoCart, run_carts

FRAME = LocalFrame(37.1, 127.1)
LANE_M, SPACING_M, BEND_M = 300.0, 4.5, 40.0


def club_map():
    """A stadium. The barn's lane leads north to home, A on round the top, and B round the rest."""

    def bend(y, side):
        turns = (step * math.pi / 24 for step in range(25))
        return [(BEND_M * (1 - side * math.cos(a)), y + side * BEND_M * math.sin(a)) for a in turns]

    east, features = 2 * BEND_M, []
    lines = {
        "barn": [(0, -LANE_M), (0, 0)],
        "A": [(0, 0), *bend(300, 1), (east, 0)],
        "B": [(east, 0), *bend(-LANE_M, -1)],
    }
    for name, line in lines.items():
        features.append(drawn(FRAME, line, kind="course", name=name, loop=False))
    holes = [("A", 1, 4, 12), ("A", 2, 14, 290), ("B", 1, 10, 280)]
    for course, number, from_m, to_m in holes:
        ends = [(0, m) if course == "A" else (east, -m) for m in (from_m, to_m)]
        stretch = {"course": course, "from_m": from_m, "to_m": to_m}
        features.append(drawn(FRAME, ends, kind="hole", number=number, **stretch))
    features.append(drawn(FRAME, [(0, 0)], kind="stop", name="barn", home=True))
    features.append(drawn(FRAME, [(east, -290)], kind="charger", name="plug"))
    return collection("club", FRAME, features)


class Club(Demo):
    """The facility `north`, where it is mid-morning. `login` is an operator's."""

    def __init__(self, folder, carts, *limits):
        arguments = ["--data", folder, "--http-port", 0, "--mqtt-port", 0, "--facility", "north"]
        arguments += [word for limit in limits for word in ("--set", limit)]
        Fleet.__init__(self, "serve", *arguments, last_words="#setup=")
        self._count, self._carts = carts, None

    def __enter__(self):
        try:
            self._open()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self._carts:
            self._carts.kill()
            self._carts.join()
        super().__exit__()

    def add_person(self, role):
        login = role, secrets.token_hex(8)
        account = {"name": role, "password": login[1], "roles": {"north": role}}
        self.api("POST", "/api/users", account)
        return login

    def _open(self):
        east_h = (10 - datetime.now(UTC).hour + 11) % 24 - 11
        self.zone = ZoneInfo(f"Etc/GMT{-east_h:+}" if east_h else "UTC")
        self.api("PATCH", "/api/facilities/north", {"time_zone": self.zone.key})
        self.login = self.add_person("operator")
        self.api("POST", "maps", json.loads(club_map()))
        self.api("POST", "maps/1/publish")
        carts = []
        for number in range(1, self._count + 1):
            name, dialect = f"cart-{number}", "v1" if number == self._count else "v2.1"
            reply = self.api("POST", "carts", {"id": name})
            keys = reply["credentials"]
            login = Credentials(keys["password"], keys["token"], server=keys["server"])
            station_m = LANE_M - 0.2 - SPACING_M * (number - 1)
            carts.append(DemoCart("north", name, dialect, login, "barn", station_m))
        maps = {"north": self.http.get(f"{self.url}/api/facilities/north/maps/1").content}
        broker = Broker.from_url(reply["guide"]["broker"])
        self._carts = spawn(run_carts, broker, carts, maps, profile_settings("cart"))
        until(lambda: all(c["activity"] == "home" for c in self.api("GET", "carts")["items"]))
