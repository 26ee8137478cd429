"""Lets each command run once, and turns away those that are stale or not meant for this cart."""

from paddock_core.errors import InputError
from paddock_fleet_protocol.definition import Ack, Body, Command, CommandName, EmergencyStop, Resume
from paddock_fleet_protocol.messages import parse_arguments

REMEMBERED = 4096
# Each undoes the other, so a late one must not overtake either.
_ORDERED_WITH: dict[str, str] = {
    CommandName.RESUME: CommandName.EMERGENCY_STOP,
    CommandName.GO_ON: CommandName.PAUSE,
    CommandName.SET_WAY: CommandName.SET_COURSE,
}


class CommandHistory:
    def __init__(self, boot_id: str) -> None:
        self._boot_id = boot_id
        self.answers: dict[str, Ack | None] = {}  # None while the command is being carried out
        self._last_seqs: dict[str, int] = {}

    def note(self, command_id: str, answer: Ack | None) -> None:
        self.answers[command_id] = answer
        if len(self.answers) > REMEMBERED:
            del self.answers[next(iter(self.answers))]

    def admit(self, command: Command) -> Body:
        """The arguments of a new command that is to run, or an InputError with the refusal."""
        self.note(command.command_id, None)
        kind = _ORDERED_WITH.get(command.name, command.name)
        arguments = parse_arguments(command.name, command.args or {})
        last = self._last_seqs.get(kind, 0)
        if command.command_seq < last and not isinstance(arguments, EmergencyStop):
            raise InputError(f"a later command has overtaken it ({command.command_seq} < {last})")
        if isinstance(arguments, Resume) and arguments.boot_id not in (None, self._boot_id):
            raise InputError("it was meant for another boot")
        self._last_seqs[kind] = max(last, command.command_seq)
        return arguments


def misaddressed(command: Command, retained: bool, broadcast: bool) -> str | None:
    """Why this copy does not count. Another copy, properly sent, still may."""
    if retained:
        return "a retained command tells nothing of now"
    if broadcast and command.name != CommandName.EMERGENCY_STOP:
        return "only an emergency stop may be broadcast"
    return None
