"""Chooses the roads among the lines of a drawn map, and makes tracks of them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from paddock_core.errors import InputError
from paddock_maps.roads.joining import Piece, joined
from paddock_maps.track import Track, TrackSet, counted

MAX_WAYS = 100_000
TOO_MANY_WAYS = f"there are over {MAX_WAYS:,} lines; export a smaller area"
# OpenStreetMap's keys for lines and outlines that are not driven along.
_OTHER_KEYS = (
    "golf", "building", "barrier", "boundary", "waterway", "natural", "landuse", "leisure",
    "amenity", "railway", "power", "man_made", "highway",
)  # fmt: skip
_NO_ROADS = ("steps", "proposed", "construction", "platform")
_ONE_WAY = {"yes": 1, "true": 1, "1": 1, "-1": -1}
_KINDS_NAMED = 6


class Form(Enum):
    LINE = auto()
    OUTLINE = auto()
    RECORDING = auto()  # or a finished course: it is whole, and has its direction


class _Rank(IntEnum):
    """A file's ways of the first rank that it has are taken."""

    CART_PATH = auto()
    ROAD = auto()
    LINE = auto()
    OUTLINE = auto()
    NO_ROAD = auto()


@dataclass(frozen=True, slots=True)
class _Way:
    form: Form
    name: str
    parts: list[Track]
    rank: _Rank
    kind: str  # such as golf=hole
    direction: int


class Ways:
    def __init__(self, track_set: TrackSet) -> None:
        self._track_set, self._parts = track_set, 0
        self._ways: list[_Way] = []

    def __len__(self) -> int:
        return len(self._ways)

    def new_part(self) -> Track:
        self._parts += 1
        if self._parts > MAX_WAYS:
            raise InputError(TOO_MANY_WAYS)
        return Track()

    def add(self, form: Form, name: str, tags: Mapping[str, str], parts: list[Track]) -> None:
        circle = tags.get("junction") == "roundabout"
        direction = _ONE_WAY.get(tags.get("oneway", "yes" if circle else ""), 0)
        self._ways.append(_Way(form, name, parts, *_rank_of(form, tags), direction))

    def as_tracks(self) -> TrackSet:
        track_set, rank = self._track_set, min(way.rank for way in self._ways)
        if rank is _Rank.NO_ROAD:
            kinds = _kinds_of(self._ways)
            raise track_set.refusal(f"it has no cart path or road among its lines ({kinds})")
        taken = [way for way in self._ways if way.rank is rank]
        if others := [way for way in self._ways if way.rank is not rank]:
            took = counted(len(taken), rank.name.lower().replace("_", " "))
            rest = counted(len(others), "other line")
            track_set.notes.append(f"Took {took}, and left out {rest} ({_kinds_of(others)}).")
        # Mappers split a road wherever a tag changes. A person who names two lines means two.
        networks: defaultdict[object, list[Piece]] = defaultdict(list)
        for way in taken:
            if rank <= _Rank.ROAD:
                networks[None] += (Piece(way.name, part, way.direction) for part in way.parts)
            else:
                key = way.name if way.form is Form.LINE else id(way)
                networks[key].append(Piece(way.name, _whole(way), way.direction))
        changes: Counter[str] = Counter()
        for pieces in networks.values():
            for track in joined(pieces, changes):
                track_set.keep(track)
        track_set.notes += _described(changes)
        return track_set


def _rank_of(form: Form, tags: Mapping[str, str]) -> tuple[_Rank, str]:
    if form is Form.RECORDING:
        return _Rank.LINE, "untagged"
    golf, carts, highway = (tags.get(key, "").lower() for key in ("golf", "golf_cart", "highway"))
    kind = next((f"{key}={tags[key][:30]}" for key in _OTHER_KEYS if tags.get(key)), "untagged")
    if carts == "no":
        return _Rank.NO_ROAD, "golf_cart=no"
    if golf == "hole" or highway in _NO_ROADS or (highway and tags.get("area") == "yes"):
        return _Rank.NO_ROAD, kind
    if golf == "cartpath":
        return _Rank.CART_PATH, kind
    # A golf course or a car park may say that carts are welcome, too.
    if carts in ("yes", "designated") and (highway or golf == "path" or kind == "untagged"):
        return _Rank.CART_PATH, kind
    if highway or golf == "path" or kind == "leisure=track":
        return _Rank.ROAD, kind
    if kind != "untagged":
        return _Rank.NO_ROAD, kind
    return (_Rank.OUTLINE, "outline") if form is Form.OUTLINE else (_Rank.LINE, kind)


def _kinds_of(ways: list[_Way]) -> str:
    kinds = Counter(way.kind for way in ways)
    named = [f"{count:,} {kind!r}" for kind, count in kinds.most_common(_KINDS_NAMED)]
    return ", ".join(named) + (", and more" if len(kinds) > _KINDS_NAMED else "")


def _whole(way: _Way) -> Track:
    """One line of its parts: as they meet if they all do, else in their order, with pauses."""
    if len(way.parts) == 1:
        return way.parts[0]
    if way.form is Form.LINE:
        met = joined([Piece("", part, way.direction and 1) for part in way.parts], Counter())
        if len(met) == 1:
            return met[0]
    whole = Track()
    for part in way.parts:
        whole.pause()
        whole.extend(part)
    return whole


def _described(changes: Counter[str]) -> list[str]:
    sentences = {
        "repeated": "Left out {} that repeated another.",
        "joined": "Joined {} where their ends meet.",
        "turned": "Turned round {}, to run the same way as the rest or as its `oneway` says.",
    }
    notes = [
        sentence.format(counted(changes[change], "line"))
        for change, sentence in sentences.items()
        if changes[change]
    ]
    if forks := changes["forks"]:
        notes.append(f"Courses end at {counted(forks, 'junction')}: no line says which way to go.")
    return notes
