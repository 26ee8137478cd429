"""Whether a block stands between the camera and a card."""

from paddock_core.arena.layout import CELL_M
from paddock_planning.kernels.compiling import Flags, Floats, inner, kernel

Stance = tuple[float, float, float, float]
"""A pose as x, y, and the cosine and sine of its yaw."""

_FLUSH_M = 0.015 - CELL_M / 2


@inner
def is_hidden(blocks: Floats, face: Stance, seen_m: float, x: float, y: float) -> bool:
    """`seen_m` each side of the face's middle must show. A block is its middle and half its side.

    Blocks stand square to every face, and none is so narrow as to hide only a card's middle.
    """
    face_x, face_y, cos, sin = face
    for block in range(len(blocks)):
        out_m = (blocks[block, 0] - face_x) * cos + (blocks[block, 1] - face_y) * sin
        half_m = blocks[block, 2]
        # The face's own block, and its neighbours in a row, hide nothing.
        for end in range(2 if out_m > _FLUSH_M else 0):
            along_m = seen_m * (2 * end - 1)
            half_x, half_y = (face_x - along_m * sin - x) / 2, (face_y + along_m * cos - y) / 2
            to_x, to_y = x + half_x - blocks[block, 0], y + half_y - blocks[block, 1]
            if (
                abs(to_x) < half_m + abs(half_x)
                and abs(to_y) < half_m + abs(half_y)
                and abs(to_x * half_y - to_y * half_x) < half_m * (abs(half_x) + abs(half_y))
            ):
                return True
    return False


@kernel
def mark_unhidden(
    blocks: Floats, face: Stance, seen_m: float, cameras: Floats, unhidden: Flags
) -> None:
    """The cameras' x and y are in the face's frame."""
    x, y, cos, sin = face
    for row in range(len(cameras)):
        out_m, aside_m = cameras[row, 0], cameras[row, 1]
        east_m, north_m = cos * out_m - sin * aside_m, sin * out_m + cos * aside_m
        unhidden[row] = not is_hidden(blocks, face, seen_m, x + east_m, y + north_m)
