"""One block somewhere ahead of the car, with a symbol on one face and bullseyes on the rest."""

import math
import reprlib
from pathlib import Path
from typing import Literal, Self

import msgspec
from shapely import Polygon

from paddock_core.arena.cards import BULLSEYE, SYMBOLS
from paddock_core.arena.layout import CELL_M, OBSTACLE_HEIGHT_M, Face
from paddock_core.arena.layout_file import lower_keys, parse_document
from paddock_core.arena.layout_rules import parse_number, parse_whole
from paddock_core.blocks import Block, Card
from paddock_core.errors import InputError, naming
from paddock_core.settings import Settings
from paddock_core.text_file import read_text
from paddock_missions.bullseye.mission import START
from paddock_missions.bullseye.ways import OBSTACLE
from paddock_missions.stage import Heard, Note
from paddock_sim.placing import DisplacedStage, displacements
from paddock_sim.seeds import Purpose, random_stream
from paddock_sim.vehicle.true_car import true_start

Side = Literal["front", "right", "back", "left"]
_FACES: dict[Side, Face] = {"front": Face.S, "right": Face.E, "back": Face.N, "left": Face.W}
_AHEAD_M, _BEARING_DEG, _TURN_DEG = (0.3, 1.5), 12.0, 30.0
_RANGES = {
    "ahead_m": (0.05, 10),
    "left_m": (-10, 10),
    "turn_deg": (-45, 45),
    "symbol": (min(SYMBOLS), max(SYMBOLS)),
}
_CHOICES = {"face": (*_FACES, "none"), "bullseyes": ("all", "front", "none")}


class Placement(msgspec.Struct, frozen=True, kw_only=True):
    """From the middle of the bumper to the block's front. The sides are as the car sees them.

    With `bullseyes` as "front", the faces that have neither it nor the symbol are blank.
    """

    ahead_m: float = 1.0
    left_m: float = 0.0
    turn_deg: float = 0.0
    face: Literal[Side, "none"] = "back"
    symbol: int | None = None
    bullseyes: Literal["all", "front", "none"] = "all"


def parse_placement(text: str) -> Placement:
    keys = f"the keys are {', '.join((*_RANGES, *_CHOICES))}"
    if not isinstance(document := parse_document(text), dict):
        raise InputError(f'expected such as {{"ahead_m": 1.2, "face": "left"}}; {keys}')
    fields = lower_keys(document)
    if unknown := [key for key in fields if key not in _RANGES | _CHOICES]:
        raise InputError(f"{reprlib.repr(unknown[0])} is not known; {keys}")
    given = {key: _value(key, value) for key, value in fields.items() if value is not None}
    return msgspec.convert(given, Placement)


def _value(key: str, given: object) -> float | str:
    if choices := _CHOICES.get(key):
        if (word := str(given).strip().lower()) not in choices:
            raise InputError(f"{key} is {reprlib.repr(given)}; use one of {', '.join(choices)}")
        return word
    number = (parse_whole if key == "symbol" else parse_number)(given, key)
    low, high = _RANGES[key]
    if not low <= number <= high:
        raise InputError(f"{key} is {number:g}, outside its range of {low:g} to {high:g}")
    return number


def generate_placement(seed: int) -> Placement:
    """Any four seeds in a row have the symbol on each face once."""
    rng = random_stream(seed, Purpose.ARENA)
    ahead_m, bearing_deg = rng.uniform(*_AHEAD_M), rng.uniform(-_BEARING_DEG, _BEARING_DEG)
    return Placement(
        ahead_m=round(ahead_m, 2),
        left_m=round(ahead_m * math.tan(math.radians(bearing_deg)), 2),
        turn_deg=round(rng.uniform(-_TURN_DEG, _TURN_DEG)),
        face=list(_FACES)[(seed + 1) % len(_FACES)],
    )


class BullseyeStage(DisplacedStage):
    start = START
    file_name = "block.json"

    def __init__(
        self, settings: Settings, placement: Placement | None = None, name: str = "generated"
    ) -> None:
        super().__init__(settings)
        self.name, seed = name, settings.sim.seed
        self.placement = at = placement or generate_placement(seed)
        self.document = msgspec.to_builtins(at)
        symbol = at.symbol or int(random_stream(seed, Purpose.STAGE).choice(SYMBOLS))
        self.symbols = {} if at.face == "none" else {OBSTACLE: symbol}
        cards = tuple(
            Card(symbol if side == at.face else BULLSEYE, face)
            for side, face in _FACES.items()
            if side == at.face or at.bullseyes in ("all", side)
        )
        x, y = START.to_parent(settings.vehicle.nose_m + at.ahead_m, at.left_m)
        bounds = x - CELL_M / 2, y, x + CELL_M / 2, y + CELL_M
        (error,) = displacements(settings, 1)
        block = Block(bounds, OBSTACLE_HEIGHT_M, cards, "the block")
        self.blocks = [block.moved(error.x, error.y, error.yaw + math.radians(at.turn_deg))]
        car = Polygon(settings.vehicle.corners(true_start(settings, START)))
        if car.intersects(Polygon(self.blocks[0].corners)):
            raise InputError("the block would stand on the car; raise ahead_m")

    @classmethod
    def load(cls, file: Path, settings: Settings, note: Note) -> Self:
        with naming(file):
            return cls(settings, parse_placement(read_text(file)), str(file))

    def sweep_keys(self, heard: Heard) -> dict[str, object]:
        return {"layout": self.name, "block": self.document}
