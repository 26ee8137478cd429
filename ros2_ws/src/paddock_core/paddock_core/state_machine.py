"""A state machine that is its table: no state changes but by one of the rows."""

from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Generic, TypeVar

S = TypeVar("S", bound=Enum)
E = TypeVar("E", bound=Enum)


def transitions(*rows: tuple[Iterable[S], E, S]) -> dict[tuple[S, E], S]:
    """Each row reads: in any of these states, this event leads to that one."""
    table: dict[tuple[S, E], S] = {}
    for states, event, target in rows:
        for state in states:
            if table.setdefault((state, event), target) is not target:
                raise ValueError(f"two rows say where {event.name} leads from {state.name}")
    return table


class Machine(Generic[S, E]):
    """`entered_s` is the time of the last transition, from which a state's time limit counts."""

    def __init__(self, table: Mapping[tuple[S, E], S], state: S) -> None:
        self._table, self.state, self.entered_s = table, state, 0.0

    def allows(self, event: E) -> bool:
        return (self.state, event) in self._table

    def fire(self, event: E, now_s: float) -> None:
        if not self.allows(event):
            raise LookupError(f"no row says where {event.name} leads from {self.state.name}")
        self.state, self.entered_s = self._table[self.state, event], now_s
