"""The scripted people of a day. All that they do goes through the server's HTTP API."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from paddock_core.errors import InputError
from paddock_core.site.route import Hold, RoutePhase
from paddock_sim.fleet.club import ClubCart
from paddock_sim.fleet.plan import CLOSED_S, STOPPED_S, Plan
from paddock_sim.seeds import Purpose

FIRST_START_S = 10.0
_LOOK_EVERY_S = 60.0
_PRESS_AGAIN_S = 30.0
_AT_GATE_S = 10.0, 60.0
# Where in a hole they get out, as shares of its length: for a shot, and at the green.
_SHOTS = (0.2, 0.6), (0.75, 0.9)
_SPREAD = 0.4


class ServerAwayError(Exception):
    """The server gave no answer."""


class Api(Protocol):
    def __call__(self, method: str, path: str, body: object = None, token: str = "") -> Any:
        """The answer to a request within the facility, by default as an administrator.

        A refusal is an InputError with the server's reason.
        """


class Players:
    """One cart's. They know what it does by looking, and have only its screen's buttons."""

    def __init__(self, plan: Plan, cart: ClubCart, api: Api, token: str) -> None:
        self._plan, self._cart, self._api = plan, cart, api
        self._rng = np.random.default_rng([plan.day.seed, Purpose.PLAYERS, cart.number])
        self._token = token
        self._hole: tuple[str, int | None] = "", None
        self._shots_m: list[float] = []
        self._back_s: float | None = None  # from the shot that they have paused for
        self._pauses = False  # a pause that they did not press is not theirs to end
        self._taken = ""  # the last press that the server has taken
        self._go_s, self._pressed_s = math.inf, -math.inf

    def act(self, now_s: float) -> None:
        state, paused = self._cart.state, self._cart.orders.paused
        if (state.course, state.hole) != self._hole:
            self._hole, self._shots_m = (state.course, state.hole), list(self._draw_shots_m())
        if self._back_s is not None and now_s >= self._back_s:
            self._back_s, self._pressed_s = None, -math.inf
        elif self._back_s is None and self._shots_m and (state.station_m or 0) >= self._shots_m[0]:
            del self._shots_m[0]
            play_s = self._plan.day.play_s / len(_SHOTS) * (1 + self._rng.uniform(-1, 1) * _SPREAD)
            self._back_s, self._pressed_s = now_s + play_s, -math.inf
        if self._back_s is not None:
            self._pauses = True
            if not paused:
                self._press("pause", now_s)
        elif self._pauses:
            # Even if it drives: their pause may still be on its way to the cart.
            if paused or self._taken == "pause":
                self._press("go_on", now_s)
            else:
                self._pauses = False
        elif state.phase is not RoutePhase.WAITING or state.hold is not Hold.NONE:
            self._go_s = math.inf
        elif self._go_s == math.inf:
            self._go_s = now_s + self._rng.uniform(*_AT_GATE_S)
        elif now_s >= self._go_s:
            self._press("proceed", now_s)

    def _draw_shots_m(self) -> Iterator[float]:
        state = self._cart.state
        course = self._plan.site.courses.get(state.course)
        for hole in course.holes if course and self._plan.day.play_s else ():
            for shares in _SHOTS if hole.number == state.hole else ():
                yield hole.from_m + (hole.to_m - hole.from_m) * self._rng.uniform(*shares)

    def _press(self, name: str, now_s: float) -> None:
        if now_s - self._pressed_s >= _PRESS_AGAIN_S:
            self._pressed_s = now_s
            # Nothing happens, so they press again.
            with suppress(ServerAwayError, InputError):
                path = f"carts/{self._cart.plan.name}/commands"
                self._api("POST", path, {"name": name}, self._token)
                self._taken = name


@dataclass(eq=False)
class Operator:
    """Gives the rounds, and looks at the console once a minute. `start_ms` is the day's start.

    With `keeps_watch` off it resumes the carts only once, so that a visitor's stop stays.
    """

    plan: Plan
    api: Api
    start_ms: int
    gives_rounds: bool = True
    keeps_watch: bool = True
    resumes: int = 0
    has_begun: bool = False
    _look_s: float = 2.0
    _closed: bool = False
    _stopped: bool = False

    def act(self, now_s: float) -> None:
        day = self.plan.day
        try:
            if day.stop_at_s is not None and now_s >= day.stop_at_s and not self._stopped:
                self.api("POST", "commands", {"name": "emergency_stop"})
                self._stopped, self._look_s = True, now_s + STOPPED_S
            if day.close_at_s is not None and now_s >= day.close_at_s and not self._closed:
                self._close(now_s)
            if now_s >= self._look_s and (self.keeps_watch or not self.has_begun):
                self._look(now_s)
        except ServerAwayError:
            return

    def every(self, path: str) -> Iterator[Any]:
        cursor = ""
        while cursor is not None:
            page = self.api("GET", f"{path}{'&' if '?' in path else '?'}limit=1000&cursor={cursor}")
            yield from page["items"]
            cursor = page["next"]

    def _look(self, now_s: float) -> None:
        names = {cart.name for cart in self.plan.carts}
        carts = [cart for cart in self.every("carts") if cart["id"] in names]
        if not self.has_begun:
            known = [c for c in carts if c["position"] and "battery_pct" in c["reported"]]
            if len(known) < len(names):
                return
            if self.gives_rounds:
                self._give_rounds(max(now_s, FIRST_START_S))
            self.has_begun = True
        for cart in carts:
            path, reported = f"carts/{cart['id']}/commands", cart["reported"]
            halted = reported.get("stopped") and not cart["stopped"]
            if halted or (cart["stopped"] and self.keeps_watch):
                self.api("POST", path, {"name": "resume"})
                self.resumes += 1
            elif reported.get("road_reopened") and self.keeps_watch:
                self.api("POST", path, {"name": "proceed"})
        self._look_s = now_s + _LOOK_EVERY_S

    def _give_rounds(self, first_s: float) -> None:
        """One request for each choice of courses. Their carts take turns, as they stand."""
        groups, interval_s = defaultdict(list), self.plan.day.interval_s
        for cart in self.plan.carts:
            groups[cart.courses].append(cart.name)
        for number, (courses, carts) in enumerate(groups.items()):
            start_ms = self.start_ms + round(1000 * (first_s + number * interval_s))
            body = {"carts": carts, "courses": courses, "interval_s": interval_s * len(groups)}
            try:
                self.api("POST", "rounds", body | {"start_ms": start_ms})
            except InputError as error:
                raise InputError(f"the server refuses the day's rounds: {error}") from error

    def _close(self, now_s: float) -> None:
        frame = self.plan.site.frame
        polygon = [frame.to_geodetic(*point)[::-1] for point in self.plan.closed_area()]
        until_ms = self.start_ms + round(1000 * (now_s + CLOSED_S))
        self.api("POST", "zones", {"kind": "closed", "polygon": polygon, "until_ms": until_ms})
        self._closed = True
