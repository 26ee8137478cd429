"""Exports whose network is a constant. training/test has one that Ultralytics trained."""

from dataclasses import astuple

import cv2
import numpy as np
import pytest

from paddock_core.errors import InputError
from paddock_perception.detector.loading import load_detector
from paddock_perception.detector.yolo import ExportedYolo

PICTURE = np.zeros((480, 640, 3), np.uint8)
# Four anchors: a card of class 2, the same card as class 0, a card of class 1, and nothing.
OUTPUT = np.array(
    [
        [32, 32, 16, 16, 0.0, 0.0, 0.9],
        [33, 32, 16, 16, 0.6, 0.0, 0.0],
        [10, 20, 4, 4, 0.0, 0.7, 0.0],
        [50, 50, 8, 8, 0.1, 0.0, 0.0],
    ],
    np.float32,
).T


def field(number, *parts):
    """One field of a protocol buffer."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n % 128 + 128]) + varint(n >> 7)

    if isinstance(parts[0], int):
        return varint(number << 3) + varint(parts[0])
    data = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return varint(number << 3 | 2) + varint(len(data)) + data


def onnx_export(folder, metadata):
    floats = field(2, field(1, field(1, 1)))
    shape = [field(1, side) for side in (1, *OUTPUT.shape)]
    graph = field(
        7,
        field(1, field(1, "answer"), field(2, "output0"), field(4, "Identity")),
        field(5, *shape, field(2, 1), field(8, "answer"), field(9, OUTPUT.tobytes())),
        field(11, field(1, "images"), floats),
        field(12, field(1, "output0"), floats),
    )
    notes = [field(14, field(1, key), field(2, str(value))) for key, value in metadata.items()]
    (folder / "best.onnx").write_bytes(
        b"".join([field(1, 8), field(8, field(2, 17)), graph, *notes])
    )
    return folder / "best.onnx"


def ncnn_export(folder, metadata):
    layers = "Input in0 0 1 in0\nMemoryData answer 0 1 out0 0=4 1=7\n"
    (folder / "model.ncnn.param").write_text(
        f"7767517\n3 3\n{layers.replace('out0', 'kept')}Noop join 2 1 kept in0 out0\n"
    )
    (folder / "model.ncnn.bin").write_bytes(OUTPUT.tobytes())
    (folder / "metadata.yaml").write_text("".join(f"{k}: {v}\n" for k, v in metadata.items()))
    return folder


@pytest.fixture(params=[onnx_export, ncnn_export])
def export(request, tmp_path):
    def make(names=("A", "right", "left"), **changes):
        metadata = {"task": "detect", "imgsz": [64, 64], "names": dict(enumerate(names))}
        return request.param(tmp_path, metadata | changes)

    return make


@pytest.mark.parametrize(
    ("names", "wanted"), [(("A", "right", "left"), [39, 38]), (("39", "20", "Stop"), [40, 20])]
)
def test_classes_are_mapped_by_their_names_and_each_card_is_read_once(export, names, wanted):
    cards = load_detector(export(names)).detect(PICTURE)
    assert [card.symbol for card in cards] == wanted
    assert astuple(cards[0].box) == pytest.approx((239.5, 159.5, 399.5, 319.5))


def test_an_unknown_class_is_refused_until_it_is_renamed(export):
    path = export(("A", "B", "person"))
    with pytest.raises(InputError, match="no card's: 'person'"):
        load_detector(path)
    assert load_detector(path, renames="person=stop").detect(PICTURE)[0].symbol == 40


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"names": ()}, "does not list its class names"),
        ({"names": "AB"}, "not that of a YOLOv8 detector with 2 classes"),
        ({"task": "classify"}, "its task is classify"),
        ({"imgsz": [64, 99999]}, "its imgsz is"),
    ],
)
def test_an_export_that_is_no_card_detector_is_refused_at_once(export, changes, cause):
    with pytest.raises(InputError, match=cause):
        load_detector(export(**changes))


def test_each_file_of_an_export_is_named_when_it_is_cut_short(export, tmp_path):
    path = export()
    for file in tmp_path.iterdir():
        whole = file.read_bytes()
        file.write_bytes(whole[:12])
        with pytest.raises(InputError, match=file.name):
            load_detector(path)
        file.write_bytes(whole)


def test_weights_need_ultralytics_and_the_error_says_what_to_do(tmp_path):
    (tmp_path / "best.pt").touch()
    with pytest.raises(InputError, match="training/run export"):
        load_detector(tmp_path / "best.pt")


@pytest.mark.parametrize("shape", [(480, 640), (900, 300), (100, 100)])
def test_a_box_returns_to_its_place_and_the_network_sees_red_first(shape):
    def find_red(planes):
        left, top, width, height = cv2.boundingRect((planes[0, 0] > 0.5).astype(np.uint8))
        return np.array([[[left, top, left + width, top + height, 0.9, 0]]], np.float32)

    image = np.zeros((*shape, 3), np.uint8)
    image[20:70, 30:90, 2] = 255
    (card,) = ExportedYolo(find_red, [17], 320, 256).detect(image)
    assert astuple(card.box) == pytest.approx((29.5, 19.5, 89.5, 69.5), abs=2)
