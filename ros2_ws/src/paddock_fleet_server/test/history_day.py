"""A seeded history in which people also give rounds, errands, zones and pauses."""

import math
from contextlib import suppress

from day_carts import RailCart, carried
from history_carts import STEP_S, VdaCart
from history_judge import Judge, require
from history_world import History, Server
from wire_cart import FRAME

from paddock_core.errors import InputError
from paddock_core.geometry import Pose

START = Pose(0, -10, math.pi / 2)
AREAS = ((-5, 20, 5, 30), (25, -93, 32, -87), (30, 75, 40, 85))


class ClubServer(Server):
    def publish(self, version):
        version = (1, 3, 4)[version - 1]
        args = {"version": version, "sha256": f"{version:064}", "url": f"/maps/{version}"}
        self.site.publish_map(carried(version).site, args, "kim", self.now)


class DayJudge(Judge):
    """A cart also has reason to set off once the time of a person's round or errand has come."""

    def __init__(self, dialect, cart, seen):
        super().__init__(dialect, cart, seen)
        self._asked_from_s = math.inf

    def asked(self, now_s, for_s):
        self._course_s, self._asked_from_s = now_s, min(self._asked_from_s, for_s)
        self._seen["asked under a stop"] += self._in_force

    def _has_reason(self, now_s):
        self._seen["set off on a trip"] += now_s >= self._asked_from_s
        return now_s >= self._asked_from_s or super()._has_reason(now_s)

    def watch_api(self, view, cart_summary, alarms, now_s):
        super().watch_api(view, cart_summary, alarms, now_s)
        lifted = self._resume_heard_s >= self._stop_heard_s
        if self._stop_heard_s > self._boot_s and not (lifted or self._cart.refuses_stops):
            self._seen["held with a trip"] += now_s >= self._asked_from_s
            require(self._cart.truth.held, "stop_lifted_without_resume", "the cart is free")


class DayHistory(History):
    courses = "out", "barn"
    server_kind, judge_kind = ClubServer, DayJudge

    def _new_cart(self):
        if self.dialect == "vda5050":
            return VdaCart(self._chance, self._from_cart, self.server.now_ms, START)
        return RailCart("c", self.dialect, START, self._from_cart, self.server.now_ms, 1, STEP_S)

    def _begin(self):
        self._run(1)
        self._round()
        self._resume()

    def _calm(self):
        """A cart on a trip halts and sets off by itself, which the server hears a little later."""
        super()._calm()
        moving = []
        while moving[-5:] not in ([True] * 5, [False] * 5):
            self._step()
            moving.append(self.cart.speed_mps > 0)

    def _events(self):
        events = super()._events() | {self._course: 1, self._tow: 0}
        return events | {
            self._round: 4, self._change: 1, self._cancel: 1, self._go_home: 2, self._charge: 1,
            self._zone: 2, self._end_zone: 1, self._proceed: 1, self._pause: 1, self._go_on: 2,
        }  # fmt: skip

    def _round(self):
        server, chance = self.server, self._chance
        in_s, courses = chance.choice([0, 0, 5, 30, 100]), chance.choice(["A", "AB", "B"])
        with suppress(InputError):
            if self._serves:
                start_ms, carts = server.now_ms() + 1000 * in_s, [server.cart(server)]
                server.site.day.rounds.schedule(
                    carts, list(courses), start_ms, 0, "kim", server.now
                )
                self._judge.asked(self.now_s, self.now_s + in_s)

    def _any(self, things):
        return self._chance.choice(sorted(things)) if things and self._serves else None

    def _change(self):
        rounds = self.server.site.day.rounds
        if round_id := self._any(rounds.open):
            with suppress(InputError):
                rounds.change(round_id, "kim", self.server.now, courses=["A", "B", "A"])

    def _cancel(self):
        rounds = self.server.site.day.rounds
        if round_id := self._any(rounds.open):
            rounds.cancel(round_id, "kim", self.server.now)

    def _errand(self, name):
        if self._give(name):
            self._judge.asked(self.now_s, self.now_s)

    def _go_home(self):
        self._errand("go_home")

    def _charge(self):
        self._errand("charge")

    def _zone(self):
        chance, server = self._chance, self.server
        (west, south, east, north), limit_kmh = chance.choice(AREAS), chance.choice([None, 5])
        corners = (west, south), (east, south), (east, north), (west, north)
        polygon = [FRAME.to_geodetic(*corner)[::-1] for corner in corners]
        until_ms = server.now_ms() + chance.choice([3000, 40_000])
        kind = "slow" if limit_kmh else "closed"
        if self._serves:
            server.site.day.zones.add(kind, polygon, until_ms, "kim", server.now, limit_kmh)

    def _end_zone(self):
        zones = self.server.site.day.zones
        if zone_id := self._any(zones.open):
            zones.end(zone_id, "kim", self.server.now)

    def _proceed(self):
        self._give("proceed")

    def _pause(self):
        self._give("pause")

    def _go_on(self):
        self._give("go_on")
