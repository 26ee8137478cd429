from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.vision import Box
from paddock_perception.detector.coding import (
    CROP_PX,
    box_about,
    crop,
    decode_cells,
    decode_edges,
    encode_cell,
    encode_edges,
    scaled,
)

places, sides = st.floats(-300, 400), st.floats(0.5, 200)


@given(places, places, sides, sides)
def test_any_box_gives_a_square_crop_whose_window_holds_it(x, y, width, height):
    picture, window = crop(np.full((90, 120, 3), 200, np.uint8), box_about(x, y, width, height))
    assert picture.shape == (CROP_PX, CROP_PX, 3)
    assert window.centre == pytest.approx((x, y), abs=1)
    # Two edges that each round by half a pixel make a whole one, and 1.4 × 85 is not quite 119.
    size = round(1.4 * width, 9), round(1.4 * height, 9)
    assert (window.width, window.height) == pytest.approx(size, abs=1)


def test_crop_is_black_beyond_the_picture():
    picture, _ = crop(np.full((90, 120, 3), 200, np.uint8), box_about(-0.5, 45, 40, 40))
    assert (picture[:, :24].max(), picture[:, 24:].min()) == (0, 200)


@given(places, places, st.floats(-4, 4), st.floats(0.8, 1.2))
def test_edges_survive_encoding(x, y, shift, growth):
    box, window = box_about(x + shift, y - shift, 30 * growth, 40), box_about(x, y, 42, 56)
    assert astuple(decode_edges(encode_edges(box, window), window)) == pytest.approx(astuple(box))


@given(st.floats(10, 30), st.floats(10, 30), st.floats(4, 30), st.floats(8, 30))
def test_only_the_peak_cell_gives_its_box_back(x, y, width, height):
    box, cells = box_about(x, y, width, height), np.full((5, 4, 6), -9, np.float32)
    cells[:, 2, 3] = 2, *encode_cell(box, column=3, row=2)
    cells[0, 2, 2] = 1
    (proposal,) = decode_cells(cells, 0.5)
    assert astuple(proposal.box) == pytest.approx(astuple(box), abs=1e-4)


def test_scaling_takes_a_whole_picture_to_a_whole_picture():
    assert scaled(Box(-0.5, -0.5, 319.5, 239.5), 2, 2) == Box(-0.5, -0.5, 639.5, 479.5)
