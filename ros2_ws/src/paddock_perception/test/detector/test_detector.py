import csv
import math
import shutil

import cv2
import numpy as np
import pytest
from training.sightings import sightings

from paddock_core.arena.cards import NAMES
from paddock_core.arena.layout import Face
from paddock_core.blocks import Block, Card
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.vision import Intrinsics
from paddock_perception.detector.loading import DEFAULT_MODEL, load_detector, nearest
from paddock_perception.image_file import read_image
from paddock_sim.render.renderer import Renderer

LENS = Intrinsics.from_field_of_view(640, 480, math.radians(62.2))
RIGHT, LEFT = 38, 39


@pytest.fixture(scope="module")
def detector():
    return load_detector()


def view(symbol, seed, distance_m, aslant_deg=0.0, bearing_deg=0.0, others=()):
    block = Block((0.95, 1.5, 1.05, 1.6), 0.15, (Card(symbol, Face.S),))
    outwards = block.face_pose(Face.S).compose(Pose(yaw=math.radians(aslant_deg)))
    camera = outwards.compose(Pose(distance_m, 0, math.radians(180 + bearing_deg)))
    (truth,) = sightings([block, *others], LENS, 0.1, camera)
    return Renderer([block, *others], LENS, 0.1, seed).render(camera), truth.box


def confident(detector, image):
    return [card for card in detector.detect(image) if card.confidence >= 0.5]


def symbols(detector, image):
    return [card.symbol for card in confident(detector, image)]


@pytest.mark.parametrize("symbol", NAMES)
def test_every_card_is_read_and_boxed_from_a_usual_view(detector, symbol):
    image, box = view(symbol, symbol, 0.18 + symbol % 5 * 0.05, symbol % 7 * 10 - 30)
    (card,) = confident(detector, image)
    assert card.symbol == symbol
    assert math.dist(card.box.centre, box.centre) < 0.04 * box.height
    assert card.box.height == pytest.approx(box.height, rel=0.06)


@pytest.mark.slow
@pytest.mark.parametrize("distance_m", [0.2, 0.5, 0.9])
def test_boxes_are_unbiased_at_each_distance(detector, distance_m):
    errors = []
    for symbol in NAMES:
        image, box = view(symbol, 100 + symbol, distance_m, symbol % 7 * 10 - 30, symbol - 26)
        for card in confident(detector, image):
            if card.box.overlap(box) > 0.5:
                errors.append(
                    np.subtract((card.box.centre[0], card.box.height), (box.centre[0], box.height))
                    / box.height
                )
    assert len(errors) >= len(NAMES) - 1
    assert np.mean(errors, axis=0) == pytest.approx([0, 0], abs=0.015)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("distance_m", "aslant_deg"), [(1.2, 0), (0.4, 55)])
def test_mirror_swaps_left_and_right_arrows(detector, seed, distance_m, aslant_deg):
    image, _ = view(RIGHT, seed, distance_m, aslant_deg)
    assert symbols(detector, image) == [RIGHT]
    assert symbols(detector, image[:, ::-1]) == [LEFT]


def test_small_crop_and_large_picture_are_read_in_their_own_pixels(detector):
    image, box = view(21, 0, 1.0)
    left, top = (round(axis) - 50 for axis in box.centre)
    (card,) = confident(detector, image[top : top + 100, left : left + 100])
    assert (card.symbol, card.box.centre) == (21, pytest.approx((50, 50), abs=2))
    (card,) = confident(detector, cv2.resize(image, None, fx=3, fy=3))
    assert card.box.centre == pytest.approx([3 * axis + 1 for axis in box.centre], abs=5)


@pytest.mark.parametrize("name", "8BEHWX")
def test_card_cut_by_the_frame_is_never_misread(detector, name):
    symbol = next(symbol for symbol in NAMES if NAMES[symbol] == name)
    image, box = view(symbol, symbol, 0.3)
    for share in (0.2, 0.35, 0.5):
        for part in (
            image[: round(box.bottom - share * box.height)],
            image[:, round(box.left + share * box.width) :],
            image[:, : round(box.right - share * box.width)],
        ):
            assert set(symbols(detector, part)) <= {symbol}


@pytest.mark.parametrize("name", "8BEHWX")
def test_card_partly_behind_a_block_is_not_misread(detector, name):
    symbol = next(symbol for symbol in NAMES if NAMES[symbol] == name)
    for share in (0.2, 0.35, 0.5):
        in_front = Block((0.9, 1.38, 0.985 + 0.033 * share, 1.45), 0.15)
        assert set(symbols(detector, view(symbol, symbol, 0.3, others=[in_front])[0])) <= {symbol}


def test_room_with_bare_blocks_has_no_cards(detector):
    for seed in range(8):
        renderer = Renderer([Block((0.95, 1.5, 1.05, 1.6), 0.15)], LENS, 0.1, seed)
        assert symbols(detector, renderer.render(Pose(1, 1.1, 1.2 + seed / 10))) == []


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (13, 17), (480, 640)])
def test_blank_picture_of_any_size_has_no_cards(detector, shape):
    assert detector.detect(np.zeros((*shape, 3), np.uint8)) == []


@pytest.mark.parametrize(
    "image", [np.zeros((9, 9), np.uint8), np.zeros((0, 9, 3), np.uint8), np.zeros((9, 9, 3))]
)
def test_what_is_not_a_colour_picture_is_refused(detector, image):
    with pytest.raises(InputError, match="rows × columns × 3 bytes"):
        detector.detect(image)


@pytest.mark.parametrize(
    ("runtime", "name"),
    [("onnx", "reader.onnx"), ("ncnn", "finder.ncnn.param"), ("ncnn", "reader.ncnn.bin")],
)
def test_missing_or_cut_part_of_a_model_is_named(tmp_path, runtime, name):
    path = shutil.copytree(DEFAULT_MODEL, tmp_path / "model") / name
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"{name}: not "):
        load_detector(path.parent, runtime=runtime)
    path.unlink()
    with pytest.raises(InputError, match=f"{name}: no such file"):
        load_detector(path.parent, runtime=runtime)


def test_swapped_halves_and_another_format_version_are_refused(tmp_path):
    model = shutil.copytree(DEFAULT_MODEL, tmp_path / "model")
    with pytest.raises(InputError, match="half of a model"):
        load_detector(model / "finder.onnx")
    shutil.copy(model / "reader.onnx", model / "finder.onnx")
    with pytest.raises(InputError, match="not a finder"):
        load_detector(model)
    (model / "model.json").write_text('{"format": 3}')
    with pytest.raises(InputError, match="format is 3, but must be 2"):
        load_detector(model)


@pytest.mark.slow
def test_ncnn_reads_what_onnx_runtime_reads(detector):
    ncnn = load_detector(runtime="ncnn")
    for symbol in NAMES:
        image, _ = view(symbol, symbol, 0.25)
        (ours,), (theirs,) = confident(detector, image), confident(ncnn, image)
        assert (theirs.symbol, theirs.box.overlap(ours.box) > 0.97) == (ours.symbol, True)


def test_shipped_model_is_under_15_mb():
    assert sum(path.stat().st_size for path in DEFAULT_MODEL.iterdir()) < 15e6


def test_no_threads_is_refused():
    with pytest.raises(InputError, match="at least 1 thread"):
        load_detector(threads=0)


@pytest.mark.reference
def test_real_photographs_are_read(detector, reference_data):
    with (reference_data / "photos/labels.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    answers, mirrored = [], []
    for row in rows:
        image = read_image(reference_data / "photos" / row["file"])
        if largest := nearest(detector.detect(image), 0.5):
            answers.append(largest.symbol == int(row["id"]))
            if {largest.symbol, int(row["id"])} == {LEFT, RIGHT}:
                mirrored.append(row["file"])
    assert answers.count(True) >= 0.95 * len(rows)
    assert answers.count(False) <= 1
    assert mirrored == []
