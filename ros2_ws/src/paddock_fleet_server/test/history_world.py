"""One seeded history: a cart, a bad radio, a server that restarts, and people who give commands.

The server's rules and API views are the real ones, as is a Paddock cart's fleet bridge. The
broker, the database and the cart's body are stand-ins.
"""

import random
from collections import Counter, deque

from history_carts import COURSES, STEP_S, PaddockCart, VdaCart, site
from history_judge import Judge
from virtual_fleet import FACILITIES, VirtualFleet

from paddock_core.errors import InputError
from paddock_fleet_protocol.dialects import installed_dialects

KINDS = ("v2.1", "v1", "vda5050")
STOP = "emergency_stop"
ROUGH_S, CALM_S = 120, 80
PASS_S = 40  # in place of 5 minutes, so that every history has some
_EVENTS_PER_S = 0.2


class Server(VirtualFleet):
    name, facility = "c", "east"
    dialects = installed_dialects({"vda5050": ["uagv/v2/acme=east"]}, FACILITIES)

    def __init__(self, deliver):
        self._deliver = lambda packet: self.linked and deliver(packet)
        super().__init__(settings_pass_s=PASS_S)
        self.publish(1)
        self.site.admit(self.name)

    def start(self, saved):
        super().start({"east": saved["east"]})

    def publish(self, version):
        args = {"version": version, "sha256": f"{version:064}", "url": f"/maps/{version}"}
        self.site.publish_map(site(version), args, "kim", self.now)

    def takes(self, packet):
        """Whether the message was news, and no duplicate or straggler."""
        self.ms += 1
        self.fleet.receive(packet.topic, packet.payload, False, self.now)
        self.check_faults()
        return self.cart(self).heard_at_s == self.now.s


class History:
    """`seen` counts what happened, and `log` tells it."""

    courses = COURSES
    server_kind, judge_kind = Server, Judge

    def __init__(self, seed, seen=None):
        self.seen, self.log = Counter() if seen is None else seen, []
        self._chance = random.Random(seed)
        self._up, self._down = deque(), deque()
        self._will, self._is_on, self._serves = None, False, True
        self._loss, self._lag_s, self._later = (0.0, 0.0), 0.0, []
        self.dialect = KINDS[seed % len(KINDS)]
        self.server = self.server_kind(self._from_server)
        self.cart = self._new_cart()
        self._judge = self.judge_kind(self.dialect, self.cart, self.seen)

    def _new_cart(self):
        if self.dialect == "vda5050":
            return VdaCart(self._chance, self._from_cart, self.server.now_ms)
        return PaddockCart(self.dialect, self._from_cart, self.server.now_ms)

    def _begin(self):
        self._course()
        self._resume()

    @property
    def now_s(self):
        return self.server.ms / 1000

    def run(self):
        chance = self._chance
        self._switch_on()
        self._run(2)
        if chance.random() < 0.8:
            self._begin()
        events, weights = zip(*self._events().items(), strict=True)
        for _ in range(round(ROUGH_S / STEP_S)):
            if chance.random() < _EVENTS_PER_S * STEP_S:
                (event,) = chance.choices(events, weights)
                self.seen[event.__name__.strip("_")] += 1
                self._note(event.__name__)
                event()
            self._step()
        self._loss, self._lag_s = (0.0, 0.0), 0.0
        self._later = [(0.0, then) for _, then in self._later]
        self._calm()
        self._judge.watch_calm(self.server.view(self.server), self.server.cart_summary(self.server))
        if chance.random() < 0.25:
            self._night()

    def _calm(self):
        self._run(CALM_S)

    def _night(self):
        """It is stopped and switched off, and the server and its people carry on."""
        self._stop()
        self._run(8)
        self._hang_up()
        self._is_on = False
        for event in self._chance.sample([self._restart, self._stop_all, self._map], 3):
            event()
            self._run(25)

    def _events(self):
        return {
            self._stop: 4, self._stop_all: 2, self._resume: 7, self._course: 3, self._slow: 2,
            self._map: 1, self._radio: 6, self._lose_link: 2, self._reboot: 2, self._restart: 2,
            self._crash_in_a_resume: 1, self._tow: 1, self._lose_fix: 1,
        }  # fmt: skip

    def _run(self, seconds):
        for _ in range(round(seconds / STEP_S)):
            self._step()

    def _step(self):
        server, judge = self.server, self._judge
        server.ms += round(1000 * STEP_S) - server.ms % round(1000 * STEP_S)
        for due in [each for each in self._later if each[0] <= self.now_s]:
            self._later.remove(due)
            self._note(due[1].__name__)
            due[1]()
        if self._is_on:
            self.cart.step()
            judge.watch_cart(self.now_s)
        if self._serves:
            list(server.fleet.steps(server.now))
        self._carry()
        if self._serves:
            view = server.view(server)
            self._note((view.state.value, view.stop_state.value, self.cart.truth), once=True)
            critical = [each for each in server.site.alarms if each.severity == "critical"]
            judge.watch_api(view, server.cart_summary(server), critical, self.now_s)

    def _carry(self):
        """Each way keeps its order, as a connection to a broker does."""
        up, down = self._up, self._down
        while any(way and way[0][0] <= self.now_s for way in (up, down)):
            while down and down[0][0] <= self.now_s:
                self.cart.hear(packet := down.popleft()[1])
                self._judge.watch_cart(self.now_s)
                self._judge.cart_heard(packet)
            while up and up[0][0] <= self.now_s:
                _, packet, truth = up.popleft()
                if self._serves and self.server.takes(packet) and truth:
                    self._judge.server_heard(packet, truth, self.now_s)

    def _from_server(self, packet):
        self._judge.sent(packet, self.now_s)
        if self._will and self.cart.listens_to(packet.topic) and self._gets_through(1):
            self._down.append((self.now_s + self._lag_s, packet))
        return True

    def _from_cart(self, packet, truth):
        if self._will and self._gets_through(0):
            self._up.append((self.now_s + self._lag_s, packet, truth))

    def _gets_through(self, way):
        lost = self._loss[way] and self._chance.random() < self._loss[way]
        self.seen["lost"] += bool(lost)
        return not lost

    def _note(self, what, once=False):
        if not (once and self.log[-1:] and self.log[-1][1] == what):
            self.log.append((self.now_s, what))

    def _after(self, then, *choices_s):
        self._later.append((self.now_s + self._chance.choice(choices_s), then))

    def _give(self, name, **args):
        """Whether the server took it."""
        if not self._serves:
            return False
        server = self.server
        try:
            server.site.check(server.cart(server), name, args, server.now)
        except InputError:
            return False
        self._judge.given(name, args, self.now_s)
        self._note((name, args, server.give(server, name, **args).record.state.value))
        return True

    def _stop(self):
        self._give(STOP)

    def _stop_all(self):
        if self._serves:
            self._judge.given(STOP, {}, self.now_s)
            self.server.stop_all()

    def _resume(self):
        self._give("resume")

    def _course(self):
        self._give("set_course", course=self._chance.choice([*self.courses * 2, None, "mistyped"]))

    def _slow(self):
        self._give("set_speed_reduction", percent=self._chance.choice([0, 20, 50]))

    def _map(self):
        if self._serves:
            self.server.publish(self._chance.choice([1, 2, 3]))

    def _radio(self):
        losses = [(0, 0), (0, 0), (0, 0), (1, 0), (0, 1), (1, 1), (0.3, 0.3), (0.6, 0.6)]
        self._loss, self._lag_s = self._chance.choice(losses), self._chance.choice([0, 0, 0.4, 1])
        self._note((self._loss, self._lag_s))

    def _hang_up(self):
        """What the broker has is still delivered. A will may be lost like any message."""
        will, self._will = self._will, None
        self._down.clear()
        if will and self._gets_through(0):
            self._up.append((self.now_s + self._lag_s, will, None))

    def _connect(self):
        if self._is_on and not self._will:
            self._will = True
            self._will = self.cart.connect()

    def _lose_link(self):
        if self._will:
            self._hang_up()
            self.cart.disconnect()
            self._after(self._connect, 0.5, 3, 20)

    def _switch_on(self):
        self._is_on = True
        self.cart.switch_on()
        self._judge.booted(self.now_s)
        self._connect()

    def _reboot(self):
        if self._is_on:
            self._hang_up()
            self._is_on = False
            self._after(self._switch_on, 1, 5, 30, 90)

    def _restart(self):
        if self._serves:
            self._serves = self.server.linked = False
            self._after(self._start_server, 0.5, 3, 15)

    def _start_server(self):
        self.server.restart()
        self._serves = True
        self._judge.server_restarted(self.now_s)

    def _crash_in_a_resume(self):
        """Between the resume's going out and the storing of that."""
        if self._serves:
            server = self.server
            draft = server.site.commands.draft(server.cart(server), "resume", {}, "kim", server.now)
            server.commit()
            self._judge.given("resume", {}, self.now_s)
            server.site.commands.issue(draft, server.now)
            server.fleet.backlog.take(server.now)
            self._restart()

    def _tow(self):
        """It rolls, whatever it has answered."""
        if self.cart.boots_halted:
            self.cart.towed = True
            self._after(self._end_tow, 3, 20, 45)

    def _end_tow(self):
        self.cart.towed = False

    def _lose_fix(self):
        self.cart.has_fix = False
        self._after(self._find_fix, 3, 20)

    def _find_fix(self):
        self.cart.has_fix = True
