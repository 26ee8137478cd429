"""Joins lines whose ends meet, where no third line ends too.

Shapely's `line_merge` would lose each line's name, and turn one-way lines round.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

from paddock_maps.track import Track

_DECIMALS = 7  # about 1 cm, as in OpenStreetMap
_Place = tuple[float, float]
_Link = tuple[int, int]
"""A piece's index, and 1 if it is driven as it was drawn, or -1."""


@dataclass(frozen=True, slots=True)
class Piece:
    name: str
    line: Track
    direction: int  # 1 if it may be driven only as it was drawn, -1 only against that, else 0

    def shape(self) -> bytes:
        """The same for two pieces that are driven along the same points."""
        steps = (self.direction,) if self.direction else (1, -1)
        return min(bytes(self.line.lats[::step]) + bytes(self.line.lons[::step]) for step in steps)

    def end(self, side: int) -> _Place:
        """The last point for 1, and the first for -1."""
        at = -1 if side == 1 else 0
        return round(self.line.lats[at], _DECIMALS), round(self.line.lons[at], _DECIMALS)


def joined(given: Sequence[Piece], changes: Counter[str]) -> list[Track]:
    """Each runs as its one-way pieces do, or else as the first of its pieces was drawn."""
    tracks = [_track([(piece, 1)]) for piece in given if len(piece.line.lats) < 2]
    distinct: dict[bytes, Piece] = {}
    for piece in given:
        if len(piece.line.lats) >= 2:
            distinct.setdefault(piece.shape(), piece)
    pieces = list(distinct.values())
    changes["repeated"] += len(given) - len(tracks) - len(pieces)
    ends: defaultdict[_Place, list[_Link]] = defaultdict(list)
    for index, piece in enumerate(pieces):
        for side in (-1, 1):
            ends[piece.end(side)].append((index, side))
    changes["forks"] += sum(len(meeting) > 2 for meeting in ends.values())
    used: set[int] = set()
    for index in range(len(pieces)):
        if index not in used:
            chain = _chain(index, pieces, ends, used)
            changes["joined"] += len(chain) if len(chain) > 1 else 0
            changes["turned"] += sum(way == -1 for _, way in chain)
            tracks.append(_track([(pieces[at], way) for at, way in chain]))
    return tracks


def _chain(
    first: int, pieces: list[Piece], ends: dict[_Place, list[_Link]], used: set[int]
) -> list[_Link]:
    chain, forced = deque([(first, 1)]), pieces[first].direction
    used.add(first)
    for onward, grow in ((1, chain.append), (-1, chain.appendleft)):
        index, side = first, onward
        while len(meeting := ends[pieces[index].end(side)]) == 2:
            index, entered = next(link for link in meeting if link != (index, side))
            way = -entered * onward
            needed = pieces[index].direction * way
            if index in used or needed * forced < 0:
                break
            used.add(index)
            grow((index, way))
            side, forced = -entered, forced or needed
    return [(index, -way) for index, way in reversed(chain)] if forced < 0 else list(chain)


def _track(chain: list[tuple[Piece, int]]) -> Track:
    track = Track(next((piece.name for piece, _ in chain if piece.name), ""))
    for piece, way in chain:
        for values in (track.lats, track.lons, track.times_s):
            del values[-1:]  # the next piece begins with the same point
        track.extend(piece.line, backwards=way == -1)
    return track
