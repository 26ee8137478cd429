"""The centre lines of the digits and letters, so that drawing them needs no font.

A glyph's lines run from y = 0 at its top to y = 1 at its foot, and x has the same scale.
"""

import math

from paddock_core.geometry import Point

Stroke = list[Point]


def _line(*xy: float) -> Stroke:
    return list(zip(xy[::2], xy[1::2], strict=True))


def _arc(x: float, y: float, rx: float, ry: float, from_deg: float, to_deg: float) -> Stroke:
    """Part of an ellipse. Angles run anticlockwise on the page, from the right."""
    angles = (math.radians(from_deg + (to_deg - from_deg) * step / 20) for step in range(21))
    return [(x + rx * math.cos(angle), y - ry * math.sin(angle)) for angle in angles]


def _turned(strokes: list[Stroke]) -> list[Stroke]:
    return [[(-x, 1 - y) for x, y in stroke] for stroke in strokes]


_SIX = [_arc(0.3, 0.68, 0.28, 0.32, 0, 360), _arc(0.32, 0.52, 0.32, 0.52, 50, 215)]
_HAND_SIX = [_arc(0.31, 0.7, 0.31, 0.3, 0, 360), _arc(0.75, 0.72, 0.75, 0.78, 115, 180)]

PLAIN: dict[str, list[Stroke]] = {
    "1": [_line(0.04, 0.27, 0.2, 0.17, 0.33, 0, 0.33, 1)],
    "2": [_arc(0.3, 0.25, 0.28, 0.25, 165, -40) + _line(0.1, 0.83, 0.02, 1, 0.6, 1)],
    "3": [_arc(0.28, 0.23, 0.25, 0.23, 155, -85), _arc(0.29, 0.73, 0.3, 0.27, 85, -160)],
    "4": [_line(0.52, 1, 0.52, 0, 0, 0.75, 0.66, 0.75)],
    "5": [
        _line(0.14, 0, 0.54, 0),
        _line(0.14, 0, 0.06, 0.46) + _arc(0.29, 0.68, 0.3, 0.32, 130, -155),
    ],
    "6": _SIX,
    "7": [_line(0, 0, 0.6, 0) + _arc(1.2, 1, 1, 1.25, 128, 180)],
    "8": [_arc(0.3, 0.23, 0.25, 0.23, 0, 360), _arc(0.3, 0.73, 0.3, 0.27, 0, 360)],
    "9": _turned(_SIX),
    "A": [_line(0, 1, 0.44, 0, 0.88, 1), _line(0.2, 0.72, 0.68, 0.72)],
    "B": [
        _line(0, 0, 0, 1),
        _line(0, 0) + _arc(0.45, 0.235, 0.24, 0.235, 90, -90) + _line(0, 0.47),
        _line(0, 0.47) + _arc(0.48, 0.735, 0.27, 0.265, 90, -90) + _line(0, 1),
    ],
    "C": [_arc(0.42, 0.5, 0.42, 0.5, 42, 318)],
    "D": [_line(0, 0, 0, 1), _line(0, 0) + _arc(0.34, 0.5, 0.42, 0.5, 90, -90) + _line(0, 1)],
    "E": [_line(0, 0, 0, 1), _line(0, 0, 0.66, 0), _line(0, 0.48, 0.6, 0.48), _line(0, 1, 0.68, 1)],
    "F": [_line(0, 0, 0, 1), _line(0, 0, 0.62, 0), _line(0, 0.49, 0.52, 0.49)],
    "G": [_arc(0.46, 0.5, 0.46, 0.5, 45, 322) + _line(0.84, 0.57), _line(0.84, 0.57, 0.56, 0.57)],
    "H": [_line(0, 0, 0, 1), _line(0.72, 0, 0.72, 1), _line(0, 0.47, 0.72, 0.47)],
    "S": [_arc(0.35, 0.24, 0.31, 0.24, 20, 255) + _arc(0.35, 0.75, 0.35, 0.25, 75, -165)],
    "T": [_line(0, 0, 0.76, 0), _line(0.38, 0, 0.38, 1)],
    "U": [_line(0, 0) + _arc(0.36, 0.66, 0.36, 0.34, 180, 360) + _line(0.72, 0)],
    "V": [_line(0, 0, 0.4, 1, 0.8, 0)],
    "W": [_line(0, 0, 0.27, 1, 0.57, 0, 0.87, 1, 1.14, 0)],
    "X": [_line(0, 0, 0.72, 1), _line(0.72, 0, 0, 1)],
    "Y": [_line(0, 0, 0.38, 0.56, 0.76, 0), _line(0.38, 0.6, 0.38, 1)],
    "Z": [_line(0.05, 0, 0.68, 0), _line(0.64, 0.04, 0.04, 0.96), _line(0, 1, 0.72, 1)],
}
"""The old design's shapes, drawn with square ends."""

HANDWRITTEN: dict[str, list[Stroke]] = PLAIN | {
    "1": [_line(0.02, 0.2, 0.24, 0, 0.24, 1), _line(0.02, 1, 0.46, 1)],
    "6": _HAND_SIX,
    "7": [_line(0, 0, 0.7, 0, 0.42, 0.46, 0.2, 1)],
    "9": _turned(_HAND_SIX),
    "A": [_line(0, 1, 0.52, 0, 0.74, 1), _line(0.2, 0.66, 0.64, 0.58)],
    "B": [_line(0, 1, 0, 0) + _arc(0.14, 0.24, 0.42, 0.24, 90, -80)
          + _arc(0.1, 0.74, 0.54, 0.26, 75, -95)],
    "C": [_arc(0.48, 0.55, 0.48, 0.55, 55, 180) + _arc(0.36, 0.62, 0.36, 0.38, 185, 320)],
    "D": [_line(0, 0.94, 0, 0) + _arc(-0.05, 0.62, 0.77, 0.62, 80, 0)
          + _arc(0.27, 0.64, 0.45, 0.36, 0, -120)],
    "G": [_arc(0.46, 0.58, 0.46, 0.58, 55, 180) + _arc(0.38, 0.6, 0.38, 0.4, 185, 365)
          + _line(0.34, 0.58)],
    "Y": [_line(0, 0, 0.36, 0.56), _line(0.68, 0, 0.2, 1)],
}  # fmt: skip
"""The new design's shapes, drawn with round ends."""
