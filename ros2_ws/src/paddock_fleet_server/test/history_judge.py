"""Compares what the API shows with the truth and the wire. It shares no code with the server."""

import json
import math

AT_REST = ("stopped", "halted", "standing")
# The documented times: a speed counts for 10 s, a command lives for 24 s, and a cart that was
# resumed has 11 s before its motion is an alarm.
FRESH_S, COMMAND_S, GRACE_S = 10, 24, 11
_IN_FLIGHT_S = 2
CHECKS = (
    "moving_shown_as_stopped",
    "moving_under_stop_without_alarm",
    "confirmed_without_answer",
    "stop_lifted_without_resume",
    "set_off_without_person",
    "parked_raises_critical",
    "wrong_once_all_is_calm",
)


class UntrueError(AssertionError):
    def __init__(self, check, words):
        super().__init__(f"{check}: {words}")
        self.check = check


def require(condition, check, words):
    assert check in CHECKS
    if not condition:
        raise UntrueError(check, words)


class Judge:
    """Is told what people give and what crosses the radio, each with the time."""

    def __init__(self, dialect, cart, seen):
        self._dialect, self._cart, self._seen = dialect, cart, seen
        # What people have given.
        self._stop_s = self._resume_s = self._course_s = self._grace_from_s = -math.inf
        self._courses, self._in_force = set(), False
        # What the server has sent: the stops since its last resume, and when each was meant.
        self._stop_ids, self._meant_s = set(), {}
        # What has reached the server.
        self._answer_boot = self._last_boot = None
        self._speed_mps, self._speed_s, self._parked = 0.0, -math.inf, False
        # What the cart has been through.
        self._stop_heard_s = self._boot_s = -math.inf
        self._resume_heard_s = -math.inf
        self._was_moving, self._critical = False, set()

    def given(self, name, args, now_s):
        """By a person, and taken by the server."""
        if name == "emergency_stop":
            self._stop_s = now_s
            if not self._in_force or self._resume_s >= self._grace_from_s:
                self._grace_from_s = now_s
            self._in_force = True
        elif name == "resume":
            self._resume_s = self._grace_from_s = now_s
        elif name == "set_course" and args["course"]:
            self._course_s = now_s
            self._courses.add(args["course"])

    def sent(self, packet, now_s):
        for command_id, name in _commands(packet):
            if name == "stop":
                self._stop_ids.add(command_id)
                self._meant_s.setdefault(command_id, self._stop_s)
            elif name == "resume":
                self._meant_s.setdefault(command_id, self._resume_s)
                self._stop_ids, self._answer_boot, self._parked = set(), None, False

    def cart_heard(self, packet):
        for command_id, name in _commands(packet):
            if name == "stop" and self._cart.truth.held:
                self._stop_heard_s = max(self._stop_heard_s, self._meant_s[command_id])
            elif name == "resume":
                self._resume_heard_s = max(self._resume_heard_s, self._meant_s[command_id])

    def booted(self, now_s):
        self._boot_s, self._was_moving = now_s, False

    def server_heard(self, packet, truth, now_s):
        """A message that the server has taken as news of the cart."""
        body = json.loads(packet.payload)
        data = body.get("data", body)
        self._last_boot = truth.boot
        if "sp" in data or "speed_mps" in data or "velocity" in data:
            self._speed_mps, self._speed_s = truth.speed_mps, now_s
            self._parked &= not truth.speed_mps
        if self._dialect == "vda5050":
            answers = self._stop_ids and "paused" in data and truth.held and not truth.speed_mps
        else:
            done = data.get("ok") or data.get("result") == "done"
            answers = done and data.get("cid", data.get("command_id")) in self._stop_ids
        if answers:
            self._answer_boot = truth.boot

    def server_restarted(self, now_s):
        self._speed_s = -math.inf
        self._grace_from_s = max(self._grace_from_s, now_s)

    def watch_cart(self, now_s):
        cart = self._cart
        moving = cart.speed_mps > 0
        if moving and not self._was_moving and not getattr(cart, "towed", False):
            self._seen["set off"] += 1
            word_s = self._resume_s if cart.boots_halted else max(self._resume_s, self._course_s)
            # Without boot ids, a word that is still being repeated may reach the next boot.
            lag_s = 0 if self._dialect == "v2.1" else COMMAND_S + _IN_FLIGHT_S
            check = "set_off_without_person"
            require(word_s >= self._boot_s - lag_s, check, "nobody has let it go since its boot")
            require(self._resume_s >= self._stop_heard_s, check, "nobody has lifted its stop")
            require(self._has_reason(now_s), check, "nobody gave it that course")
        self._was_moving = moving

    def _has_reason(self, now_s):
        return self._cart.course in self._courses if self._cart.boots_halted else self._courses

    def watch_api(self, view, cart_summary, alarms, now_s):
        """`alarms` are the open critical ones. Those of events are the cart's own word."""
        critical = {(each.id, each.times) for each in alarms if each.kind != "event"}
        opened, self._critical = critical - self._critical, critical
        self._seen[view.state] += 1
        if view.online and self._speed_mps > 0.05 and now_s - self._speed_s < FRESH_S:
            at_rest = (
                view.state in AT_REST
                or cart_summary.held
                or cart_summary.confirmed
                or not cart_summary.moving
            )
            require(not at_rest, "moving_shown_as_stopped", view.state)
            # A resume that fails is followed by a stop, with its own time to brake.
            resumed = self._resume_s >= self._stop_s
            overdue = self._speed_s - self._grace_from_s > GRACE_S + resumed * (COMMAND_S + 1)
            if view.stopped and overdue:
                self._seen["overdue"] += 1
                require(critical, "moving_under_stop_without_alarm", view.state)
        if view.stop_state == "confirmed" or cart_summary.confirmed or view.state == "stopped":
            self._watch_confirmed(view)
        if self._in_force and not view.stopped:
            lifted = self._resume_heard_s >= self._stop_s
            require(lifted, "stop_lifted_without_resume", view.state)
            self._in_force = False
        if self._parked:
            self._seen["parked and offline"] += not view.online
            require(not opened, "parked_raises_critical", f"{view.state}: {alarms}")
        elif cart_summary.confirmed and not self._cart.refuses_stops:
            self._parked = not self._speed_mps

    def watch_calm(self, view, cart_summary):
        """After a good link for long enough, the API and the truth are the same."""
        check, cart = "wrong_once_all_is_calm", self._cart
        require(view.online, check, view.state)
        require(
            cart_summary.moving == (cart.speed_mps > 0), check, f"{view.state} at {cart.speed_mps}"
        )
        if view.stopped:
            held = cart.truth.held and not cart.speed_mps
            require(held and view.state == "stopped", check, f"{view.state}, truly {cart.truth}")
        for name, setting in view.settings.items():
            if setting.in_force and cart.boots_halted:
                self._seen["in force"] += 1
                require(cart.has(name, view.wanted[name]), check, f"it lacks {view.wanted[name]}")

    def _watch_confirmed(self, view):
        check, truth = "confirmed_without_answer", self._cart.truth
        require(self._answer_boot is not None, check, f"{view.state}, with no answer")
        if self._dialect == "v2.1":
            require(self._answer_boot == self._last_boot, check, "the answer is of another boot")
        require(truth.held or truth.boot != self._answer_boot, check, "nothing holds it")


def _commands(packet):
    """The id and the kind of each stop or resume in a packet from the server."""
    if not any(word.encode() in packet.payload for word in _KINDS):
        return []
    body = json.loads(packet.payload)
    data = body.get("data", body)
    actions = data.get("actions") or data.get("instantActions")
    named = (
        [(each["actionId"], each["actionType"]) for each in actions]
        if actions
        else [(data.get("cid", data.get("command_id")), data.get("cmd", data.get("name")))]
    )
    return [(command_id, _KINDS[word]) for command_id, word in named if word in _KINDS]


_KINDS = dict.fromkeys(["ESTOP", "emergency_stop", "startPause"], "stop")
_KINDS |= dict.fromkeys(["RESUME", "resume", "stopPause"], "resume")
