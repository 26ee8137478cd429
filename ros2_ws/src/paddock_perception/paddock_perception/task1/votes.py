"""Counts the frames' votes on one face."""

from collections import deque

from paddock_core.vision import Detection

_MIN_OVERLAP = 0.2
_DISSENT_WEIGHT = 2
_MEMORY = 8
"""In multiples of the votes needed. Misreadings from afar must not block close ones for ever."""


class VoteCounter:
    def __init__(self, votes: int) -> None:
        self._needed = votes
        self._votes: deque[Detection] = deque(maxlen=_MEMORY * votes)

    def cast(self, vote: Detection) -> tuple[int, int]:
        """Add one frame's vote. Returns the votes that its symbol has, and those that it needs."""
        self._votes.append(vote)
        support, box = 0, vote.box
        for earlier in reversed(self._votes):
            if earlier.symbol == vote.symbol and earlier.box.overlap(box) >= _MIN_OVERLAP:
                support, box = support + 1, earlier.box
        dissent = sum(earlier.symbol != vote.symbol for earlier in self._votes)
        return support, self._needed + _DISSENT_WEIGHT * dissent
