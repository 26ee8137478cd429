import re

import cv2
import numpy as np
import pytest
import torch
from benchmarks.detector import BANDS, INTRINSICS, views
from training import descent
from training.finder_lessons import finder_loss
from training.networks import new_finder
from training.recipe import draw_tiles
from training.sightings import sightings

from paddock_core.arena.layout import Face
from paddock_core.blocks import Block, Card
from paddock_core.geometry import Pose
from paddock_perception.detector.loading import load_detector, nearest
from paddock_sim.render.renderer import Renderer

EFFORT = 0.002


@pytest.fixture(scope="module")
def tiles():
    return draw_tiles(3, EFFORT)


def test_the_seed_alone_decides_the_pictures(tiles):
    for one, other in zip(tiles, draw_tiles(3, EFFORT), strict=True):
        assert (one.labels, one.picture.tobytes()) == (other.labels, other.picture.tobytes())
    assert tiles[0].picture.tobytes() != draw_tiles(4, EFFORT)[0].picture.tobytes()
    assert any(not tile.labels for tile in tiles)


def test_a_stopped_run_resumes_to_the_same_weights(tiles, tmp_path, monkeypatch):
    monkeypatch.setattr(descent, "_STEPS_PER_CHECKPOINT", 2)

    def trained(name, stop_at=None):
        torch.manual_seed(0)
        finder, steps = new_finder(), iter(range(9))

        def loss(rng):
            if next(steps) == stop_at:
                raise KeyboardInterrupt
            return finder_loss(finder, tiles, rng)

        descent.descend(finder, loss, 6, 0, tmp_path / name)
        return finder.state_dict()

    with pytest.raises(KeyboardInterrupt):
        trained("stopped.pt", stop_at=3)
    torch.testing.assert_close(trained("stopped.pt"), trained("whole.pt"), rtol=0, atol=0)


@pytest.mark.timeout(900)
def test_fine_tuning_learns_a_new_design_and_keeps_the_others(run, tmp_path):
    """This team's B is the usual one mirrored."""
    rng = np.random.default_rng(0)
    for kind in ("images", "labels"):
        (tmp_path / kind).mkdir()
    (tmp_path / "data.yaml").write_text("names: [B]")
    for number in range(20):
        block = Block((0.95, 1.5, 1.05, 1.6), 0.15, (Card(21, Face.S),))
        camera = Pose(*rng.uniform((0.95, 1.1, 1.5), (1.05, 1.3, 1.65)).tolist())
        box = sightings([block], INTRINSICS, 0.1, camera)[0].box
        frame = Renderer([block], INTRINSICS, 0.1, number).render(camera)
        cv2.imwrite(tmp_path / f"images/{number}.jpg", frame[:, ::-1])
        x, y = box.centre
        label = f"0 {1 - x / 640} {y / 480} {box.width / 640} {box.height / 480}"
        (tmp_path / f"labels/{number}.txt").write_text(label)
    done = run("finetune", tmp_path, "--steps", 150, "--out", tmp_path / "model")
    before, after = re.search(r"held out: (\d) of 4 .* before, (\d) after", done.stdout).groups()
    assert int(before) < int(after) == 4
    detectors = [load_detector(tmp_path / "model", runtime=name) for name in ("onnx", "ncnn")]
    for image, truth in views(BANDS[0], 31, 0):
        assert {nearest(each.detect(image), 0.5).symbol for each in detectors} == {truth.symbol}
