"""The solid things on the ground, and the cards that they carry."""

from dataclasses import dataclass, replace

from paddock_core.arena.layout import Face
from paddock_core.geometry import Point, Pose


@dataclass(frozen=True, slots=True)
class Card:
    """A card at the top edge of a face, `offset_m` to the right of its middle for one facing it."""

    symbol: int
    face: Face
    offset_m: float = 0.0


@dataclass(frozen=True, slots=True)
class Block:
    """An upright box. `bounds` are its west, south, east and north edges in metres."""

    bounds: tuple[float, float, float, float]
    height_m: float
    cards: tuple[Card, ...] = ()
    name: str = ""
    """For a verdict that says what the car touched."""
    turn_rad: float = 0.0
    """Anticlockwise about its middle. `bounds` and the faces' names are those before the turn."""

    @property
    def middle(self) -> Pose:
        west, south, east, north = self.bounds
        return Pose((west + east) / 2, (south + north) / 2, self.turn_rad)

    @property
    def size_m(self) -> tuple[float, float]:
        """From its west face to its east, and from south to north."""
        west, south, east, north = self.bounds
        return east - west, north - south

    @property
    def corners(self) -> list[Point]:
        """In plan, clockwise from the north-west."""
        middle, (width_m, depth_m) = self.middle, self.size_m
        signs = (-1, 1), (1, 1), (1, -1), (-1, -1)
        return [middle.to_parent(x * width_m / 2, y * depth_m / 2) for x, y in signs]

    def moved(self, east_m: float, north_m: float, turn_rad: float) -> "Block":
        west, south, east, north = self.bounds
        bounds = west + east_m, south + north_m, east + east_m, north + north_m
        return replace(self, bounds=bounds, turn_rad=self.turn_rad + turn_rad)

    def face_pose(self, face: Face) -> Pose:
        """The middle of a face, looking outwards."""
        middle, depth_m = self.middle, self.size_m[face in (Face.N, Face.S)]
        return Pose(middle.x, middle.y, face.normal_rad + self.turn_rad).advance(depth_m / 2)

    def face_width_m(self, face: Face) -> float:
        return self.size_m[face in (Face.E, Face.W)]

    def card_pose(self, card: Card) -> Pose:
        """The middle of a card in plan, looking outwards."""
        return self.face_pose(card.face).compose(Pose(0.0, card.offset_m))
