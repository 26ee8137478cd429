"""A card that has been read, and its photographs, in either task."""

from dataclasses import dataclass

from paddock_core.arena.layout import Face
from paddock_core.vision import Detection


@dataclass(frozen=True, slots=True)
class PhotoRequest:
    """Asks for the photographs of a card in the frame of that stamp. `look` names the request."""

    run: int
    look: int
    obstacle: int
    stamp_s: float
    card: Detection


@dataclass(frozen=True, slots=True)
class Observation:
    run: int
    look: int
    symbol: int
    confidence: float
    raw_jpeg: bytes
    annotated_jpeg: bytes


@dataclass(frozen=True, slots=True)
class Target:
    """A confirmed symbol. `photo` is the annotated file, or empty if it could not be saved."""

    run: int
    obstacle: int
    symbol: int
    confidence: float
    face: Face
    photo: str


@dataclass(frozen=True, slots=True)
class Photo:
    stamp_s: float
    jpeg: bytes


@dataclass(frozen=True, slots=True)
class MissedFrame:
    """A frame from where the car tried to read an obstacle's card, and never did."""

    obstacle: int
    stamp_s: float
    jpeg: bytes
