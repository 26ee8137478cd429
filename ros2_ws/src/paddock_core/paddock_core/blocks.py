"""The solid things on the ground, and the cards that they carry."""

from dataclasses import dataclass

from paddock_core.arena.layout import Face
from paddock_core.geometry import Pose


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

    def face_pose(self, face: Face) -> Pose:
        """The middle of a face, looking outwards."""
        west, south, east, north = self.bounds
        depth_m = north - south if face in (Face.N, Face.S) else east - west
        return Pose((west + east) / 2, (south + north) / 2, face.normal_rad).advance(depth_m / 2)

    def face_width_m(self, face: Face) -> float:
        west, south, east, north = self.bounds
        return east - west if face in (Face.N, Face.S) else north - south

    def card_pose(self, card: Card) -> Pose:
        """The middle of a card in plan, looking outwards."""
        return self.face_pose(card.face).compose(Pose(0.0, card.offset_m))
