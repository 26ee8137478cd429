"""The tablet bridge: it owns the layout, and acts on the tablet's commands or refuses them."""

import math

from paddock_core.arena.layout_edits import Draft, Edit, places_of, rounding_notes
from paddock_core.arena.layout_rules import checked_arena
from paddock_core.arena.start import task1_start
from paddock_core.errors import InputError
from paddock_core.lines import printable
from paddock_core.mission import RunResult
from paddock_core.motion import MoveCommand, Moves, MovesResult
from paddock_core.settings import Settings
from paddock_core.signals import Health, Level, Stop, Stops, Velocity
from paddock_ros import topics
from paddock_ros.channels import Call, Channel, Port
from paddock_ros.component import Component
from paddock_tablet import commands, reports
from paddock_tablet.commands import Button
from paddock_tablet.links import PAGE_JOINED, PAGE_LEFT, PAGE_RECEIVED, PAGE_SEND, Links, Session
from paddock_tablet.reporter import Reporter

TABLET = Port("tablet")
BEGIN_ANEW = Channel[None]("tablet:begin_anew")
"""From a host that has replaced the car: the pages forget all that the last one said."""
REFUSALS_PER_S = 10
MAX_MOVES = 8
_PERIOD_S = 0.05
_STOP, _STOP_AGAIN_S = Stop("tablet", "the stop button"), 0.5
_OUTPUTS = (
    *(TABLET.send, PAGE_SEND, topics.TABLET_TX, topics.TABLET_RX, topics.TABLET_LINK, topics.ARENA),
    *(topics.START, topics.RESET, topics.ESTOP, topics.TELEOP, topics.EXECUTE_MOVES.request),
)


class TabletBridge(Component):
    def __init__(self, settings: Settings, layout: Draft | None = None) -> None:
        super().__init__("tablet_bridge", _PERIOD_S, _OUTPUTS)
        self._settings, self._vehicle = settings.tablet, settings.vehicle
        self._teleop_timeout_s = settings.tracker.teleop_timeout_s
        self._start_pose = task1_start(settings)
        self._links = Links(self, TABLET, lambda: self._layout.arena)
        self._reporter = Reporter(self, self._links, settings)
        self._serial = Session(settings, None)
        self._serial_health: Health | None = None
        self._layout = layout or Draft()
        self._running = False
        self._start_held = False
        self._settled_s = self._answer_due_s = -math.inf
        self._moves: dict[str, tuple[float, str]] = {}
        self._driver: Session | None = None
        self._driven_until_s = self._refusals_end_s = -math.inf
        self._refusals = 0
        self._stop_again_s = math.inf
        self.listen(TABLET.received, lambda data: self._on_bytes(None, data))
        self.listen(PAGE_RECEIVED, lambda got: self._on_bytes(got.page, got.data))
        self.listen(TABLET.state, self._on_link)
        self.listen(PAGE_JOINED, lambda page: self._open(Session(settings, page)))
        self.listen(PAGE_LEFT, self._close)
        self.listen(topics.TABLET_STATUS, self._on_status)
        self.listen(topics.TASK1_STATE, self._on_state)
        self.listen(topics.TASK2_STATE, self._on_state)
        self.listen(topics.MISSION_STATE, self._on_state)
        self.listen(topics.RESULT, self._on_result)
        self.listen(topics.START, self._on_start)
        self.listen(topics.RESET, self._on_reset)
        self.listen(topics.EXECUTE_MOVES.reply, self._on_moved)
        self.listen(BEGIN_ANEW, lambda _: self._reporter.begin_anew())

    @property
    def layout(self) -> Draft:
        return self._layout

    def on_tick(self) -> None:
        if self._serial_health is None:
            self._on_link(Health(False, "the port has not opened yet"))
        self._reporter.on_tick()
        # A topic loses what is sent before two nodes have found each other.
        if _STOP in self._reporter.stops.latched:
            self._stop_again_s = math.inf
        elif self.now_s >= self._stop_again_s:
            self._stop()
        self._release_start()
        for session in self._links.sessions.values():
            self._on_lines(session, session.reader.poll(self.now_s))
            self._reporter.restore(session, self._layout)
        self._sum_up_refusals()
        self._links.on_tick()
        for call_id, (sent_s, line) in list(self._moves.items()):
            if self.now_s - sent_s > self._settings.move_timeout_s:
                del self._moves[call_id]
                self._links.say(f"{line}: the motion controller did not answer")

    def _on_link(self, health: Health) -> None:
        if health != self._serial_health:
            self.emit(topics.TABLET_LINK, health)
        self._serial_health = health
        self._close(None)
        if health.ok:
            self._serial.begin()
            self._open(self._serial)

    def _open(self, session: Session) -> None:
        self._links.sessions[session.page] = session
        self._reporter.restore(session, self._layout)

    def _close(self, page: int | None) -> None:
        # A stop that had no line's end yet must not go down with its link.
        if session := self._links.sessions.get(page):
            self._on_lines(session, session.reader.poll(self.now_s))
            del self._links.sessions[page]
        # The controller would let the command expire, but the hand is known to be gone.
        if self._driver and self._driver.page == page:
            self._driver = None
            if self.now_s < self._driven_until_s:
                self.emit(topics.TELEOP, Velocity())

    def _on_state(self, state: reports.State) -> None:
        self._reporter.on_state(state)
        self._running = state.phase.running
        if self._running:
            self._answer_due_s = -math.inf

    def _on_result(self, result: RunResult) -> None:
        self._reporter.on_result(result, self._layout)
        self._answer_due_s = -math.inf

    def _on_status(self, text: str) -> None:
        self._links.say(text)
        if text.startswith("START refused"):
            self._answer_due_s = -math.inf

    def _on_start(self, _: None) -> None:
        if not self._running:
            self._answer_due_s = self.now_s + self._settings.answer_s

    def _stop(self) -> None:
        self.emit(topics.ESTOP, _STOP)
        self._stop_again_s = self.now_s + _STOP_AGAIN_S

    def _on_reset(self, _: None) -> None:
        self._stop_again_s = math.inf
        # Without waiting for the mission, so that one that died mid-run cannot lock the tablet.
        self._running, self._answer_due_s = False, -math.inf
        self._reporter.on_reset()

    def _on_moved(self, reply: Call[MovesResult]) -> None:
        if reply.id in self._moves:
            _, line = self._moves.pop(reply.id)
            self._links.say(
                f"{line} {'done' if reply.value.success else 'failed'}: {reply.value.status}"
            )

    def _on_bytes(self, page: int | None, data: bytes) -> None:
        session = self._serial if page is None else self._links.sessions[page]
        self._on_lines(session, session.reader.feed(data, self.now_s))

    def _on_lines(self, session: Session, lines: list[str | None]) -> None:
        for line in lines:
            if line is None:
                self._refuse(f"a line is longer than {commands.MAX_LINE_BYTES} bytes")
            elif line.strip():
                self._on_line(session, line)

    def _on_line(self, session: Session, line: str) -> None:
        unmirrored: str | None = printable(line)
        ours = line
        try:
            translation = session.translator.to_ours(line)
            if translation.prepares_start and self._busy():
                raise InputError("a run is under way; wait for DONE or stop it")
            # The first refusal drops the rest, so no START follows a layout that was refused.
            for ours in translation.lines:
                command = commands.parse(ours)
                # Checked before the mirror, which must be as bounded as the replies are.
                self._check(command)
                if unmirrored and not isinstance(command, commands.Confirm):
                    self.emit(topics.TABLET_RX, unmirrored)
                unmirrored = None
                self._obey(session, command, printable(ours).strip())
        except InputError as error:
            stays = f"; the layout stays at {self._layout.describe()}"
            self._refuse(f"{error}{stays if commands.is_whole_layout(ours) else ''}", unmirrored)
        else:
            if unmirrored:
                self.emit(topics.TABLET_RX, unmirrored)

    def _check(self, command: commands.Command) -> None:
        if isinstance(command, Edit | MoveCommand | Velocity) and self._busy():
            raise InputError("a run is under way; wait for DONE or send RESET")
        if isinstance(command, Edit):
            rounding_notes(places_of(command))
            checked_arena(self._layout.edited(command).blocks, self._vehicle, self._start_pose)
        elif isinstance(command, MoveCommand) and len(self._moves) >= MAX_MOVES:
            raise InputError(f"{MAX_MOVES} moves still wait for the motion controller's answer")
        elif isinstance(command, commands.Resend):
            held = self._reporter.record.results.values()
            if not any(result.is_of(command.run, command.obstacle) for result in held):
                raise InputError("no such result is held; older ones are in their run's folder")
        elif isinstance(command, Velocity):
            top_mps = self._vehicle.top_speed_mps
            top_rps = top_mps * self._vehicle.max_curvature
            if abs(command.speed_mps) > top_mps or abs(command.yaw_rate_rps) > top_rps:
                raise InputError(f"VEL: the limits are {top_mps:g} m/s and {top_rps:.3g} rad/s")

    def _busy(self) -> bool:
        return self._running or self._start_held or self.now_s < self._answer_due_s

    def _obey(self, session: Session, command: commands.Command, line: str) -> None:
        match command:
            case Button.STOP:
                self._stop()
                self._drop_start()
                # The page repeats its stop until it hears of one, and this one may change nothing.
                if session.extended and self._reporter.stops.latched:
                    self._links.write(session, [reports.latch(self._reporter.stops)])
            case Button.START:
                self._start()
            case Button.RESET:
                self._reset()
            case Button.HELLO | Button.EXTENDED_HELLO:
                session.extended = command is Button.EXTENDED_HELLO
                session.restore_asked = session.photos_asked = True
                self._reporter.restore(session, self._layout)
            case Velocity():
                self._driver = session if command.speed_mps else None
                self._driven_until_s = self.now_s + self._teleop_timeout_s
                self.emit(topics.TELEOP, command)
            case MoveCommand():
                self._moves[self.call(topics.EXECUTE_MOVES, Moves((command,)))] = (self.now_s, line)
            case commands.Acknowledge(run, obstacle):
                session.photo_sender.acknowledge(run, obstacle)
            case commands.Confirm(run, obstacle, chunks):
                session.photo_sender.confirm(run, obstacle, chunks, self.now_s)
                self._reporter.deliver(session)
            case commands.Resend(run, obstacle):
                session.photo_sender.resend(run, obstacle, self.now_s)
            case _:
                self._edit(command)

    def _edit(self, edit: Edit) -> None:
        before, self._layout = self._layout, self._layout.edited(edit)
        gone = {block.id for block in {*before.blocks} - {*self._layout.blocks}}
        for obstacle in self._reporter.record.drop(gone):
            self._links.send_extended([reports.forget(obstacle)])
        self._settled_s = self.now_s + self._settings.settle_s
        self.emit(topics.ARENA, self._layout.arena)
        self._links.send_extended(self._layout.lines())
        self._links.say(f"layout accepted: {self._layout.describe()}")
        for note in rounding_notes(places_of(edit)):
            self._links.say(note)

    def _start(self) -> None:
        if self._busy():
            self._links.say("START refused: a run is under way")
        elif self._layout.faceless:
            self._links.say(f"START refused: {self._layout.lack()}")
        else:
            self._start_held = True
            self._release_start()

    def _release_start(self) -> None:
        # Topics keep no order among themselves: START could overtake the layout or a RESET.
        if self._start_held and self.now_s >= self._settled_s:
            self._start_held = False
            self._on_start(None)
            self.emit(topics.START, None)

    def _drop_start(self) -> None:
        if self._start_held:
            self._start_held = False
            self._links.say("START is withdrawn")

    def _reset(self) -> None:
        self._drop_start()
        self._on_reset(None)
        self._settled_s = self.now_s + self._settings.settle_s
        self.emit(topics.RESET, None)
        self._links.say("reset")
        if remote := tuple(stop for stop in self._reporter.stops.latched if not stop.local):
            self._links.send([reports.stops(Stops(remote))])

    def _refuse(self, cause: str, line: str | None = None) -> None:
        self._sum_up_refusals()
        if not self._refusals:
            self._refusals_end_s = self.now_s + 1
        self._refusals += 1
        if self._refusals <= REFUSALS_PER_S:
            if line is not None:
                self.emit(topics.TABLET_RX, line)
            self._links.say(f"refused: {cause}")
            # The page has drawn its edit already.
            self._links.send_extended(self._layout.lines())

    def _sum_up_refusals(self) -> None:
        if self.now_s >= self._refusals_end_s:
            if (unanswered := self._refusals - REFUSALS_PER_S) > 0:
                self._links.say(f"refused: {unanswered} more lines in one second")
                self.log(Level.WARN, f"{unanswered} lines were refused without a reply each")
            self._refusals = 0
