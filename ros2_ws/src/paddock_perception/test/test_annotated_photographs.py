import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.vision import Box, Detection
from paddock_perception.photographs import annotated

CARD = 200, 90, 30


@given(st.integers(20, 220), st.floats(0, 1), st.floats(0, 1))
def test_a_card_anywhere_stays_whole_and_shows_large_with_its_box(side, across, down):
    left, top = round(across * (640 - side)), round(down * (480 - side))
    image = np.full((480, 640, 3), 90, np.uint8)
    image[top : top + side, left : left + side] = CARD
    picture = annotated(image, Detection(20, 0.9, Box(left, top, left + side, top + side)), 3)
    assert (picture[top : top + side, left : left + side] == CARD).all()
    assert (picture == CARD).all(axis=2).sum() >= 110 * 110
    assert (picture == (0, 255, 0)).all(axis=2).sum() > 4 * side
