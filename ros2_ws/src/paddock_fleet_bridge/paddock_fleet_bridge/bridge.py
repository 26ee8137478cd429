"""The component that joins the vehicle to its fleet, and carries out the fleet's commands."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import partial

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.signals import Health, Level, Stop, Stops
from paddock_core.site.route import PLACE, GapAhead, Hold, RouteOrders, RouteState
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.activity import Activity
from paddock_fleet_bridge.assignment import Assignment, Change
from paddock_fleet_bridge.carried_map import CarriedMap
from paddock_fleet_bridge.channels import Arrival, Fetched
from paddock_fleet_bridge.command_history import CommandHistory, misaddressed
from paddock_fleet_bridge.identity import Identity
from paddock_fleet_bridge.remote_stop import RemoteStop
from paddock_fleet_bridge.reporter import PERIOD_S, Reporter
from paddock_fleet_bridge.uplink_queue import UplinkQueue
from paddock_fleet_bridge.vehicle_state import VehicleState
from paddock_fleet_bridge.zone_set import ZoneSet
from paddock_fleet_protocol import definition
from paddock_fleet_protocol.dialects import Dialects
from paddock_fleet_protocol.ids import BROADCAST
from paddock_fleet_protocol.messages import Dropped, Packet
from paddock_ros import topics
from paddock_ros.component import Component

HEADWAY_PERIODS = 3
_NO_GAP = GapAhead()
_OUTPUTS = (
    *(channels.SEND, channels.FETCH, topics.ESTOP, topics.RESUME, topics.PROCEED),
    *(topics.ROUTE_MAP, topics.ROUTE_ORDERS, topics.HEADWAY, topics.FLEET_LINK),
    topics.FLEET_COMMANDS,
)


def _features_of(settings: Settings) -> tuple[str, ...]:
    """A tour has none. A way is planned from the satellite fix, which an indoor vehicle lacks."""
    if settings.site_mission == "tour":
        return ()
    indoors = settings.route.map_pose
    return tuple(
        f.value for f in definition.Feature if not (indoors and f == definition.Feature.WAYS)
    )


class FleetBridge(Component):
    """`boot_id` must be new with each start. `dropped` counts unusable messages by reason."""

    def __init__(self, settings: Settings, boot_id: str, carried: CarriedMap | None = None) -> None:
        super().__init__("fleet_bridge", PERIOD_S, _OUTPUTS)
        self.identity, self.dropped = Identity.of(settings.fleet), Counter[str]()
        self._dialects = Dialects(self.identity.dialect)
        self._fleet, self._tours = settings.fleet, settings.site_mission == "tour"
        self._vehicle = vehicle = VehicleState(settings)
        self._stop, self._history = RemoteStop(), CommandHistory(boot_id)
        self._assignment = Assignment(
            settings, vehicle, carried, partial(self.emit, channels.FETCH)
        )
        self._uplink = UplinkQueue(self.identity, boot_id, self._send, self._wall_ms)
        self._zones, self._activity = ZoneSet(), Activity(settings, vehicle)
        self._features, self._orders = _features_of(settings), RouteOrders()
        self._ordered: tuple[object, ...] = ()
        told = self._stop, self._assignment, self._zones, self._activity, self._features
        self._reporter = Reporter(settings, vehicle, *told, self._uplink)
        self.will = self._uplink.will
        self._link: Health | None = None
        self._wall_ahead_s = 0.0
        self._server_heard_s = self._headway_until_s = -math.inf
        self._shown_map: CarriedMap | None = None
        self._shown_gap: GapAhead | None = None
        self.listen(channels.LINK, self._on_link)
        self.listen(channels.WALL_CLOCK, self._on_wall_clock)
        self.listen(topics.STOPS, self._on_stops)
        self.listen(topics.ROUTE_STATE, self._on_route)
        self.listen(topics.MOTION_RESULT, lambda end: self._reporter.on_motion(end, self.now_s))
        self.listen(topics.FIX, vehicle.hear_fix)
        self.listen(topics.HEADING, partial(setattr, vehicle, "heading"))
        self.listen(topics.ODOM, partial(setattr, vehicle, "odometry"))
        self.listen(topics.BATTERY, partial(setattr, vehicle, "battery"))
        self.listen(channels.RECEIVED, self._on_arrival)
        self.listen(channels.FETCHED, self._on_fetched)

    def on_tick(self) -> None:
        self._watch_comms()
        self._watch_mission()
        for stop in self._stop.missing():
            self.emit(topics.ESTOP, stop)
        if self._stop.resuming:
            self.emit(topics.RESUME, None)
        if self.now_s > self._headway_until_s:
            self._show(_NO_GAP)
        self._settle()
        self._reporter.report(self.now_s)

    def _watch_comms(self) -> None:
        if self._uplink.linked and not self.identity.dialect.traits.server_alive:
            self._hear_server()
        limit_s = self._fleet.comms_loss_stop_s
        if not 0 < limit_s <= self.now_s - self._server_heard_s:
            return
        task = self._assignment.task
        if self._stop.released and any(task) and not self._vehicle.has_finished(task):
            reason = f"no word from the server for {limit_s:g} s"
            self._answer(self._stop.stop(Stop("comms", reason)))
            self._uplink.say(definition.Event("COMMS_LOSS", definition.Severity.CRITICAL, reason))

    def _hear_server(self) -> None:
        self._server_heard_s = self.now_s
        self._uplink.server_heard()

    def _watch_mission(self) -> None:
        """A new mission would drive a finished course again, and forget a road that was closed."""
        vehicle = self._vehicle
        if not (self._stop.released and vehicle.mission_is_silent(self.now_s)):
            return
        if vehicle.needs_proceed or vehicle.has_finished(self._assignment.task):
            where = "before a closed road" if vehicle.needs_proceed else "at the end of the course"
            self._answer(self._stop.stop(Stop(PLACE, f"the route mission fell silent {where}")))

    def _settle(self) -> None:
        """Give the answers and make the changes that are due, and tell the mission."""
        assignment, now_s = self._assignment, self.now_s
        self._answer(self._stop.confirmed())
        self._answer(assignment.apply(now_s))
        if assignment.map is not None and assignment.map is not self._shown_map:
            self._shown_map = assignment.map
            self.emit(topics.ROUTE_MAP, assignment.map.text)
        ordered = (
            *(assignment.course or "", assignment.speed_reduction_pct, self._stop.released),
            *(assignment.way, self._zones.in_force(now_s), assignment.paused, assignment.halting),
        )
        if ordered != self._ordered:
            self._ordered, self._orders = ordered, RouteOrders(*ordered)
        self.emit(topics.ROUTE_ORDERS, self._orders)

    def _send(self, packet: Packet | Dropped) -> None:
        if isinstance(packet, Dropped):
            self._drop(packet.reason, packet.detail)
        else:
            self.emit(channels.SEND, packet)

    def _wall_ms(self) -> int:
        return round((self.now_s + self._wall_ahead_s) * 1000)

    def _on_wall_clock(self, wall_s: float) -> None:
        self._wall_ahead_s = wall_s - self.now_s

    def _on_link(self, link: Health) -> None:
        if link != self._link:
            self._link = link
            self.emit(topics.FLEET_LINK, link)
            if link.ok:
                self.log(Level.INFO, "Connected to the broker")
            else:
                self.log(Level.WARN, f"No link to the broker: {link.reason}")
        self._uplink.linked = False
        if link.ok:
            self._uplink.link_up()
            self._reporter.report(self.now_s, at_once=True)

    def _on_route(self, state: RouteState) -> None:
        self._reporter.on_route(state, self.now_s)
        self._vehicle.hear_route(state, self.now_s)
        if state.way_m is not None and state.task == self._assignment.task:
            self._assignment.note_progress(state.way_m)

    def _on_stops(self, stops: Stops) -> None:
        self._reporter.on_stops(stops)
        self._stop.latch = stops
        # A resume on its way may have overtaken a later stop: topics keep no order among them.
        for stop in self._stop.missing():
            self.emit(topics.ESTOP, stop)
        self._settle()

    def _on_fetched(self, fetched: Fetched) -> None:
        self._answer(self._assignment.fetched(fetched))
        self._settle()

    def _on_arrival(self, arrival: Arrival) -> None:
        who = self.identity
        message = self._dialects.decode_down(arrival.topic, arrival.payload)
        if isinstance(message, Dropped):
            self._drop(message.reason, f"{arrival.topic[:200]}: {message.detail}")
            return
        if message.facility != who.facility or message.cart not in (who.cart, BROADCAST):
            self._drop("misaddressed", f"{arrival.topic} is not this cart's")
            return
        if not arrival.retained:
            self._hear_server()
        data, broadcast = message.data, message.cart == BROADCAST
        if isinstance(data, definition.Command):
            self._on_command(data, misaddressed(data, arrival.retained, broadcast))
        elif arrival.retained:
            self._drop("retained", f"{arrival.topic} tells nothing of now")
        elif isinstance(data, definition.Headway):
            self._headway_until_s = self.now_s + HEADWAY_PERIODS * data.period_s
            self._show(GapAhead(data.verdict, data.leader or "", data.gap_m, data.leader_speed_mps))
        elif isinstance(data, definition.Zones):
            if not self._zones.hear(data, self.now_s):
                self._drop("overtaken", f"the zones {data.zones_seq} came after a later set")
            self._settle()

    def _on_command(self, command: definition.Command, objection: str | None) -> None:
        command_id = command.command_id
        if command_id in self._history.answers:
            if answer := self._history.answers[command_id]:
                self._uplink.say(answer)
        elif objection:
            self._drop("refused", f"{command.name}: {objection}")
            self._uplink.say(definition.Ack(command_id, definition.Result.REFUSED, objection))
            self.emit(topics.FLEET_COMMANDS, f"{command_id}: {command.name} refused: {objection}")
        else:
            self.emit(topics.FLEET_COMMANDS, f"{command_id}: {command.name}")
            try:
                if (needed := definition.NEEDS.get(command.name)) not in (None, *self._features):
                    raise InputError(f"this vehicle's features do not include {needed}")
                self._obey(command_id, self._history.admit(command))
            except InputError as error:
                self._answer([definition.Ack(command_id, definition.Result.REFUSED, str(error))])
            self._settle()

    def _obey(self, command_id: str, arguments: definition.Body) -> None:
        if isinstance(arguments, definition.EmergencyStop):
            stop = Stop("fleet", f"command {command_id}")
            self.emit(topics.ESTOP, stop)
            self._answer(self._stop.stop(stop, command_id))
        elif isinstance(arguments, definition.Resume):
            self.emit(topics.RESUME, None)
            self._answer(self._stop.resume(command_id))
        elif isinstance(arguments, definition.Proceed):
            route = self._vehicle.route(self.now_s)
            if route.hold is Hold.CLOSED_ROAD:
                raise InputError("the road ahead is still closed")
            if not (route.in_waiting_zone or route.hold is Hold.OPEN_ROAD):
                raise InputError("the cart is in no waiting zone")
            self.emit(topics.PROCEED, None)
            self._answer([definition.Ack(command_id, definition.Result.DONE)])
        elif isinstance(arguments, definition.Pause | definition.GoOn):
            self._assignment.paused = isinstance(arguments, definition.Pause)
            self._answer([definition.Ack(command_id, definition.Result.DONE)])
        elif isinstance(arguments, definition.SetCourse) and arguments.course and self._tours:
            raise InputError("this vehicle drives a tour of stops, and no course")
        elif isinstance(arguments, Change):
            self._answer(self._assignment.request(command_id, arguments))
        else:
            raise InputError("this cart cannot carry that out")

    def _answer(self, answers: Iterable[definition.Ack]) -> None:
        for answer in answers:
            command_id = answer.command_id
            if self._history.answers.get(command_id) != answer:
                self._history.note(command_id, answer)
                self._uplink.say(answer)
                words = command_id, answer.result.value, answer.reason
                self.emit(topics.FLEET_COMMANDS, ": ".join(filter(None, words)))
                if answer.result is definition.Result.REFUSED:
                    self.log(Level.WARN, f"Refused the command {command_id}: {answer.reason}")

    def _show(self, gap: GapAhead) -> None:
        if gap is not self._shown_gap and gap != self._shown_gap:
            self._shown_gap = gap
            self._activity.hear(gap)
            self.emit(topics.HEADWAY, gap)

    def _drop(self, reason: str, detail: str) -> None:
        self.dropped[reason] += 1
        # The 1st, 2nd, 4th and so on, so that a flood cannot fill the log.
        if (count := self.dropped[reason]).bit_count() == 1:
            self.log(Level.WARN, f"Dropped a message as {reason} ({count} so far): {detail}")
