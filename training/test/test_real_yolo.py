"""Trains a small YOLOv8 in Ultralytics, as a team might, and reads with it in each runtime."""

import json

import cv2
import numpy as np
import pytest
from training.own_pictures import own_pictures

from paddock_core.errors import InputError
from paddock_core.vision import Box
from paddock_perception.detector.loading import load_detector, nearest
from paddock_sim.render import shapes

pytestmark = pytest.mark.timeout(900)

CLASSES = {"Stop": 40, "left_arrow": 39, "id20": 20}
NARROW_YOLO = """
nc: 3
backbone:
  - [-1, 1, Conv, [16, 3, 2]]
  - [-1, 1, Conv, [32, 3, 2]]
  - [-1, 1, Conv, [32, 3, 2]]
  - [-1, 1, Conv, [48, 3, 2]]
  - [-1, 1, C2f, [48, True]]
head:
  - [[4], 1, Detect, [nc]]
"""


def scene(symbol, rng, rows=64, columns=64):
    side = round(rng.uniform(0.4, 0.6) * max(rows, columns))
    top, left = rng.integers(1, (rows - side, columns - side)).tolist()
    image = np.full((rows, columns, 3), rng.integers(90, 200), np.uint8)
    ink = cv2.resize(
        shapes.ink(symbol, handwritten=False), (side, side), None, 0, 0, cv2.INTER_AREA
    )
    image[top : top + side, left : left + side] = ink[..., None]
    return image, Box(left, top, left + side, top + side)


@pytest.fixture(scope="module")
def weights(run, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("team"), np.random.default_rng(0)
    for part, count in (("train", 960), ("val", 15)):
        for kind in ("images", "labels"):
            (folder / kind / part).mkdir(parents=True)
        for number in range(count):
            image, box = scene([*CLASSES.values()][number % 3], rng)
            cv2.imwrite(folder / "images" / part / f"{number}.png", image)
            values = np.array([*box.centre, box.width, box.height]) / 64
            label = " ".join(map(str, (number % 3, *values)))
            (folder / "labels" / part / f"{number}.txt").write_text(label)
    data, architecture = folder / "data.yaml", folder / "narrow.yaml"
    data.write_text(f"train: images/train\nval: images/val\nnames: {[*CLASSES]}")
    architecture.write_text(NARROW_YOLO)
    options = "--weights", architecture, "--size", 64, "--epochs", 6, "--out", folder / "out"
    run("yolo", data, *options)
    assert "finished run" in run("yolo", data, *options, status=2).stderr
    return folder / "out" / "weights"


def test_the_three_runtimes_agree_and_map_classes_by_name(weights):
    detectors = [load_detector(weights / n) for n in ("best.pt", "best.onnx", "best_ncnn_model")]
    rng = np.random.default_rng(1)
    for symbol in [*CLASSES.values()] * 6:
        image, box = scene(symbol, rng, *rng.permutation([480, 640]).tolist())
        cards = [nearest(detector.detect(image), 0.5) for detector in detectors]
        assert [card and card.symbol for card in cards] == [symbol] * 3
        assert cards[0].box.overlap(box) > 0.6
        assert all(card.box.overlap(cards[0].box) > 0.9 for card in cards)


def test_detect_prints_only_json_with_ultralytics(run, weights, tmp_path):
    cv2.imwrite(tmp_path / "a.png", scene(39, np.random.default_rng(2), 480, 640)[0])
    done = run("detect", tmp_path / "a.png", "--model", weights / "best.pt", "--json")
    assert [row["id"] for row in json.loads(done.stdout)] == [39]


def test_weights_cut_short_are_refused(weights, tmp_path):
    (tmp_path / "cut.pt").write_bytes((weights / "best.pt").read_bytes()[:5000])
    with pytest.raises(InputError, match=r"cut\.pt: not usable Ultralytics weights"):
        load_detector(tmp_path / "cut.pt")


def test_the_labels_of_drawn_scenes_lie_on_their_cards(run, tmp_path):
    run("scenes", "--count", 30, "--out", tmp_path)
    detector, agree = load_detector(), []
    for picture in own_pictures(tmp_path):
        for card in detector.detect(cv2.imread(picture.path)):
            box = Box(
                *np.array([card.box.left, card.box.top, card.box.right, card.box.bottom]) / 320
            )
            if card.confidence > 0.8:
                agree.append(
                    any(s == card.symbol and b.overlap(box) > 0.5 for s, b in picture.cards)
                )
    assert len(agree) > 20
    assert np.mean(agree) > 0.9
