"""Integrates a move list's words, and finds its faults. It shares no code with Paddock.

Points are complex numbers, in metres. The car is the reference one.
"""

import cmath
import math
import re

import numpy as np
import shapely

NOSE_M, TAIL_M, HALF_WIDTH_M, OVERHANG_M = 0.18, 0.03, 0.10, 0.10
HALF_FRAME_RAD, HALF_CARD_M = math.radians(62.2 / 2), 0.0305
START = 0.2 + 0.2j, 1j
NORMALS = {"N": 1j, "E": 1, "S": -1j, "W": -1}
_BODY = np.array([NOSE_M, -TAIL_M, -TAIL_M, NOSE_M]) + HALF_WIDTH_M * np.array([1j, 1j, -1j, -1j])
_STEP_M = 0.004


def audit(commands, radius_m, obstacles, start=START):
    """The faults, the obstacles that were photographed, and the place and heading of each stop.

    An obstacle is its id, its cell's x and y, and its face.
    """
    blocks = {
        n: shapely.box(x / 10, y / 10, (x + 1) / 10, (y + 1) / 10) for n, x, y, _ in obstacles
    }
    faults, seen, stops = ["it does not end with FIN"] * (commands[-1] != "FIN"), [], [start]
    for word in commands[:-1]:
        if snap := re.fullmatch(r"SNAP(\d+)_([CLR])", word):
            (obstacle,) = (o for o in obstacles if o[0] == int(snap[1]))
            faults += [f"{word}: {why}" for why in _view(*stops[-1], obstacle, snap[2], blocks)]
            seen.append(obstacle[0])
            continue
        places, headings = _drive(*stops[-1], word, radius_m)
        stops.append((places[-1], headings[-1]))
        corners = places[:, None] + headings[:, None] * _BODY
        corners = np.stack([corners.real, corners.imag], axis=-1)
        bodies = shapely.multipolygons(shapely.polygons(corners))
        faults += [f"{word} touches {n}" for n, b in blocks.items() if b.distance(bodies) < 0.005]
        faults += [f"{word} leaves the arena"] * bool(abs(corners - 1).max() > 1 + OVERHANG_M)
    return faults, seen, stops


def _drive(place, heading, word, radius_m):
    gear, steering, amount = re.fullmatch(r"([FB])([WLR])(0*[1-9]\d*)", word).groups()
    length_m = int(amount) / 100 if steering == "W" else math.radians(int(amount)) * radius_m
    along_m = np.linspace(0, length_m if gear == "F" else -length_m, int(length_m / _STEP_M) + 2)
    if steering == "W":
        return place + heading * along_m, np.full(len(along_m), heading, complex)
    side = 1j if steering == "L" else -1j
    centre, turns = place + heading * side * radius_m, np.exp(side * along_m / radius_m)
    return centre + (place - centre) * turns, heading * turns


def _view(place, heading, obstacle, side, blocks):
    own, x, y, face = obstacle
    camera, normal = place + NOSE_M * heading, NORMALS[face]
    card = complex(x + 0.5, y + 0.5) / 10 + 0.05 * normal
    edges = [card + 1j * normal * aside_m for aside_m in (-HALF_CARD_M, HALF_CARD_M)]
    if not 0.15 <= abs(card - camera) <= 0.40:
        yield f"the card is {abs(card - camera):.3f} m away"
    if abs(cmath.phase((camera - card) / normal)) > math.radians(35):
        yield "the card is too aslant"
    if any(abs(cmath.phase((edge - camera) / heading)) > HALF_FRAME_RAD for edge in edges):
        yield "the card is not all in the frame"
    across = 0.5 - math.tan(cmath.phase((card - camera) / heading)) / math.tan(HALF_FRAME_RAD) / 2
    if side != ("L" if across < 1 / 3 else "R" if across > 2 / 3 else "C"):
        yield f"the card is {across:.2f} of the way across the frame"
    sight = shapely.Polygon([(point.real, point.imag) for point in (camera, *edges)])
    yield from (f"{n} hides it" for n, b in blocks.items() if n != own and b.intersects(sight))
