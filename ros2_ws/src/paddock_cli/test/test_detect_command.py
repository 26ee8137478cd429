import math
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from paddock_core.arena.layout import Face
from paddock_core.blocks import Block, Card
from paddock_core.geometry import Pose
from paddock_core.vision import Intrinsics
from paddock_sim.render.renderer import Renderer

LEFT, FAR = 39, 22
PICTURES = Path(__file__).parent / "data/pictures"
ORIENTATION = 0x0112


@pytest.fixture(scope="module")
def photograph():
    """A left arrow, which any wrong turn or mirroring makes another card, and a C behind it."""
    blocks = [
        Block((0.95, 1.5, 1.05, 1.6), 0.15, (Card(LEFT, Face.S),)),
        Block((1.2, 1.9, 1.3, 2.0), 0.15, (Card(FAR, Face.S),)),
    ]
    lens = Intrinsics.from_field_of_view(640, 480, math.radians(62.2))
    frame = Renderer(blocks, lens, 0.1, 5).render(Pose(1.02, 1.2, math.pi / 2))
    return Image.fromarray(frame[..., ::-1])


def ids(answer):
    return [row["id"] for row in answer.json]


def test_the_nearest_card_is_the_answer_and_null_stands_for_none(paddock, photograph):
    photograph.save("both.jpg")
    photograph.crop((400, 0, 640, 480)).save("far.jpg")
    photograph.crop((0, 340, 640, 480)).save("floor.jpg")
    answer = paddock("detect", "both.jpg", "far.jpg", "floor.jpg", "--json")
    assert (answer.status, ids(answer)) == (0, [LEFT, FAR, None])
    first = answer.json[0]
    assert first["file"] == "both.jpg"
    assert first["confidence"] >= 0.5
    assert first["box"] == pytest.approx([231, 151, 337, 257], abs=10)
    assert "both.jpg: left, id 39" in paddock("detect", "both.jpg").out


def test_a_symbol_goes_before_a_bullseye_beside_it_and_cards_lists_both(paddock):
    [row] = paddock("detect", PICTURES / "arrow-beside-bullseye.jpg", "--json").json
    assert (row["id"], [card["name"] for card in row["cards"]]) == (LEFT, ["bullseye", "left"])


def test_a_near_bullseye_goes_before_a_symbol_far_behind_it(paddock):
    blocks = [
        Block((0.95, 1.5, 1.05, 1.6), 0.15, (Card(41, Face.S),)),
        Block((1.2, 1.9, 1.3, 2.0), 0.15, (Card(FAR, Face.S),)),
    ]
    lens = Intrinsics.from_field_of_view(640, 480, math.radians(62.2))
    cv2.imwrite("a.png", Renderer(blocks, lens, 0.1, 5).render(Pose(1.02, 1.2, math.pi / 2)))
    [row] = paddock("detect", "a.png", "--json").json
    assert (row["id"], [card["id"] for card in row["cards"]]) == (41, [41, FAR])


@pytest.mark.parametrize(
    ("name", "right"),
    [("near-card-at-edge-far-card-behind.jpg", {27, None}), ("near-card-at-top.jpg", {11})],
)
def test_a_near_card_at_the_pictures_edge_is_read_or_leaves_no_answer(paddock, name, right):
    assert ids(paddock("detect", PICTURES / name, "--json"))[0] in right


def test_a_camera_that_is_upside_down_is_a_setting(paddock):
    picture = PICTURES / "left-arrow-camera-upside-down.jpg"
    assert ids(paddock("detect", picture, "--json", "--set", "camera.rotate_deg=180")) == [LEFT]


def test_a_model_whose_bullseye_is_10_loads_and_yolov5_is_refused_by_name(paddock):
    picture = PICTURES / "near-card-at-top.jpg"
    assert paddock("detect", picture, "--model", PICTURES / "bullseye-is-10.onnx").status == 0
    refused = paddock("detect", picture, "--model", PICTURES / "yolov5-layout.onnx")
    assert (refused.status, "YOLOv5 is not supported" in refused.err) == (2, True)


@pytest.mark.parametrize(
    "command",
    [
        ["detect"],
        ["plan"],
        ["map", "check"],
        ["map", "import", "-o", "m.geojson"],
        ["sim", "task2"],
    ],
)
def test_an_escape_sequence_in_a_files_name_is_printed_as_text(paddock, photograph, command):
    photograph.save(name := "a\x1b[2J\x9bb.jpg")
    answer = paddock(*command, name)
    assert r"a\x1b[2J\x9bb.jpg" in answer.out + answer.err


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
def test_each_exif_orientation_is_undone(paddock, photograph, suffix):
    for orientation in range(1, 9):
        # Each orientation is its own inverse, but for the two quarter turns.
        turned = photograph.copy()
        turned.getexif()[ORIENTATION] = {6: 8, 8: 6}.get(orientation, orientation)
        exif = Image.Exif()
        exif[ORIENTATION] = orientation
        ImageOps.exif_transpose(turned).save(f"{orientation}{suffix}", exif=exif)
    assert ids(paddock("detect", ".", "--json")) == [LEFT] * 8


def test_grey_alpha_palette_cmyk_and_24_megapixels_are_read(paddock, photograph):
    for mode, suffix in (("L", "jpg"), ("RGBA", "png"), ("LA", "png"), ("P", "gif")):
        photograph.convert(mode).save(f"{mode}.{suffix}")
    photograph.convert("CMYK").save("für Druck.JPG")
    cv2.imwrite("deep.png", np.asarray(photograph.convert("L"), np.uint16) * 257)
    photograph.resize((5664, 4248), Image.Resampling.NEAREST).save("large.jpg")
    assert ids(paddock("detect", ".", "--json")) == [LEFT] * 7


def test_what_is_transparent_is_not_read(paddock, photograph):
    pixels = np.array(photograph.convert("RGBA"))
    pixels[:, :400, 3] = 0
    Image.fromarray(pixels).save("erased.png")
    assert ids(paddock("detect", "erased.png", "--json")) == [FAR]


def test_a_bad_file_is_named_and_the_others_are_still_read(paddock, photograph):
    photograph.save("good.jpg")
    Path("cut.jpg").write_bytes(Path("good.jpg").read_bytes()[:9000])
    Path("[b]text.png").write_text("no picture")
    Image.new("1", (12000, 11000)).save("vast.png")
    answer = paddock("detect", ".", "absent.jpg", "--json")
    assert (answer.status, ids(answer)) == (2, [None, None, LEFT, None, None])
    for cause in (
        "[b]text.png: not an image",
        "cut.jpg: cannot be read: the image is damaged",
        "vast.png: the picture is over 120 megapixels",
        "absent.jpg: cannot be read: No such file",
    ):
        assert cause in answer.err


def test_annotated_copies_overwrite_neither_a_photograph_nor_each_other(paddock, photograph):
    photograph.save("a.jpg")
    photograph.save("a.png")
    original = Path("a.jpg").read_bytes()
    rows = paddock("detect", "a.jpg", "a.png", "--annotate", ".", "--json").json
    assert [row["annotated"] for row in rows] == ["a.cards.jpg", "a-2.cards.jpg"]
    assert Path("a.jpg").read_bytes() == original
    left, top, _, bottom = map(round, rows[0]["box"])
    assert cv2.imread("a.cards.jpg")[(top + bottom) // 2, left].tolist() == pytest.approx(
        [0, 255, 0], abs=90
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--model", "absent.onnx"), "absent.onnx: no such model"),
        (("--model", "broken.onnx"), "broken.onnx: not a usable ONNX model"),
        (("--model", "a.jpg"), "a.jpg: not a model"),
        (("--model", "."), ".: not a model"),
        (("--set", "perception.runtime=tpu"), "use onnx or ncnn"),
    ],
)
def test_a_missing_or_broken_model_is_named(paddock, photograph, flags, cause):
    photograph.save("a.jpg")
    Path("broken.onnx").write_text("no model")
    answer = paddock("detect", "a.jpg", "--json", *flags)
    assert (answer.status, answer.out) == (2, "")
    assert cause in answer.err
