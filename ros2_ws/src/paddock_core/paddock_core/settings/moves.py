"""Settings of move lists, for firmware that drives one move at a time."""

# ruff: noqa: RUF009 (it cannot see that an AutoNumber is immutable)

from dataclasses import dataclass

from paddock_core.errors import InputError
from paddock_core.settings.declare import AutoNumber, auto_number, setting

_NAMES = "forward", "backward", "forward_left", "forward_right", "backward_left", "backward_right"
_LONGEST = 40


@dataclass(frozen=True, slots=True, kw_only=True)
class MoveSettings:
    forward: str = setting("FW", "Goes before the centimetres of a straight move forwards.")
    backward: str = setting("BW", "The same, backwards.")
    forward_left: str = setting("FL", "Goes before the degrees of a turn forwards, steering left.")
    forward_right: str = setting("FR", "The same, steering right.")
    backward_left: str = setting("BL", "The same backwards, steering left.")
    backward_right: str = setting("BR", "The same backwards, steering right.")
    snap: str = setting("SNAP{id}_{side}", "Takes a photograph. {side} may be left out.")
    finish: str = setting("FIN", "Ends the list.")
    digits: int = setting(0, "Each number has just this many digits; 0 is any.", "", (0, 6))
    step_cm: int = setting(1, "Each straight move is a multiple of this.", "cm", (1, 20))
    step_deg: int = setting(1, "Each turn is a multiple of this.", "°", (1, 90))
    most_cm: int = setting(300, "The longest straight move.", "cm", (10, 300))
    most_deg: int = setting(360, "The largest turn.", "°", (10, 360))
    bare_turns: bool = setting(False, "Each turn is one step_deg, and has no number.")
    radius_m: AutoNumber = auto_number(
        "The rear axle's radius in a turn; auto is that of tracker.move_radius.", "m", (0.1, 30)
    )
    stop_s: float = setting(1.5, "What the stop after each move costs.", "s", (0.1, 10))
    turn_error_deg: float = setting(
        0.5, "Deviation of one turn. With more, lists keep further from blocks.", "°", (0, 5)
    )

    @property
    def names(self) -> tuple[str, ...]:
        """The two straight moves, and then the four turns."""
        return tuple(getattr(self, name) for name in _NAMES)

    @property
    def longest_cm(self) -> int:
        return self._fitting(self.most_cm)

    @property
    def largest_deg(self) -> int:
        return self.step_deg if self.bare_turns else self._fitting(self.most_deg)

    def _fitting(self, most: int) -> int:
        return min(most, int("9" * self.digits)) if self.digits else most

    def check(self) -> None:
        """Refuses values that contradict each other."""
        seen: dict[str, str] = {}
        for key in (*_NAMES, "snap", "finish"):
            word = getattr(self, key)
            if not (word.strip() and word.isprintable() and len(word) <= _LONGEST):
                raise InputError(f"moves.{key} must be 1 to {_LONGEST} printable characters")
            if seen.setdefault(word, key) != key:
                raise InputError(f"moves.{seen[word]} and moves.{key} are both {word!r}")
        rest = self.snap.replace("{id}", "").replace("{side}", "")
        if "{id}" not in self.snap or {"{", "}"} & set(rest):
            raise InputError(f"moves.snap is {self.snap!r}; it needs {{id}}, and may have {{side}}")
        if self.digits == 1:
            raise InputError("moves.digits is 1, which is too few for a move; use 0, or 2 to 6")
        if self.step_cm > self.longest_cm:
            raise InputError("moves.step_cm must not be above moves.most_cm")
        if self.step_deg > self.most_deg:
            raise InputError("moves.step_deg must not be above moves.most_deg")
        if self.bare_turns and self.step_deg == 1:
            raise InputError("moves.bare_turns needs moves.step_deg, the angle of every turn")
