"""Teaches a trained model a user's pictures, mixed with rendered ones so that it forgets none."""

import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from paddock_core.arena.cards import NAMES
from paddock_core.errors import InputError
from paddock_core.vision import Box, Image
from paddock_perception.detector.coding import resized
from paddock_perception.detector.loading import Detector, load_detector, nearest
from paddock_perception.image_file import read_image
from training.clutter import log_uniform
from training.descent import descend
from training.export import load_model, save_model
from training.finder_lessons import finder_loss
from training.own_pictures import OwnPicture
from training.reader_lessons import ReaderLessons
from training.recipe import draw_tiles
from training.tiles import Label, Tile, cut

_PEAK_RATE = 4e-4
_MAX_OWN_SHARE = 0.3
_OWN_SHARE_PER_CARD = 0.1
_HELD_OUT_SHARE = 0.2
_LONGEST_SIDE_PX = 1280
_THRESHOLD = 0.5
_UNSURE = 0.85
"""So visible, a card is neither legible nor spoilt, and no lesson uses it."""


def fine_tune(
    pictures: Sequence[OwnPicture], base: Path, out: Path, steps: int, seed: int, device: str
) -> None:
    rng = np.random.default_rng(seed)
    finder, reader = (network.to(device) for network in load_model(base))
    before = load_detector(base)
    shuffled = [pictures[index] for index in rng.permutation(len(pictures))]
    held_out = shuffled[: int(_HELD_OUT_SHARE * len(shuffled))]
    taught = shuffled[len(held_out) :]
    print(f"reading {len(taught)} pictures to learn from, and {len(held_out)} to test on")
    scores = [_score(before, some) for some in (taught, held_out)]

    effort = min(max(steps / 15_000, 0.01), 0.5)
    per_picture = min(max(3000 // len(taught), 2), 40)
    own = [tile for picture in taught for tile in _tiles(picture, before, per_picture, rng)]
    if not own:
        raise InputError("no card was found in any picture; box them in a YOLO data set")
    print("drawing the rendered pictures", flush=True)
    tiles = draw_tiles(seed, effort)
    # Shown too often, one card takes over those that look like it.
    kinds = {symbol for picture in taught for symbol, _ in picture.cards}
    share = min(_OWN_SHARE_PER_CARD * max(len(kinds), 1), _MAX_OWN_SHARE)
    count = round(len(tiles) * share / (1 - share))
    tiles += [own[index % len(own)] for index in rng.permutation(max(count, len(own)))[:count]]
    with tempfile.TemporaryDirectory() as scratch:
        loss = partial(finder_loss, finder, tiles)
        descend(finder, loss, steps // 2, seed, Path(scratch, "finder.pt"), _PEAK_RATE)
        lessons = ReaderLessons(tiles, finder, rng)
        lessons.dwell_on_mistakes(reader)
        loss = partial(lessons.loss, reader)
        descend(reader, loss, steps, seed, Path(scratch, "reader.pt"), _PEAK_RATE)
    save_model(finder, reader, out, f"training/run finetune --steps {steps} --seed {seed}")
    after = load_detector(out)
    for name, some, score in zip(("learnt", "held out"), (taught, held_out), scores, strict=True):
        print(f"{name}: {score} of {len(some)} read rightly before, {_score(after, some)} after")


def _image(picture: OwnPicture) -> Image:
    image = read_image(picture.path)
    scale = min(_LONGEST_SIDE_PX / max(image.shape), 1)
    return resized(image, *(max(round(side * scale), 1) for side in image.shape[1::-1]))


def _score(detector: Detector, pictures: Sequence[OwnPicture]) -> int:
    right = 0
    for picture in pictures:
        card = nearest(detector.detect(_image(picture)), _THRESHOLD)
        by_size = sorted(picture.cards, key=lambda c: -c[1].width * c[1].height if c[1] else 0)
        right += (card and card.symbol) == (by_size[0][0] if by_size else None)
    return right


def _tiles(picture: OwnPicture, detector: Detector, count: int, rng: Generator) -> Iterator[Tile]:
    """About the cards, and about whatever the model takes for one."""
    image = _image(picture)
    rows, columns = image.shape[:2]
    found = detector.detect(image)
    labels = []
    for symbol, box in picture.cards:
        if box is not None:
            edges = np.array([box.left, box.top, box.right, box.bottom]) * ((columns, rows) * 2)
            labels.append(Label(symbol, Box(*(edges - 0.5).tolist()), 1.0))
        elif card := nearest(found, 0):
            # The other cards in view are unlabelled, and must not be taught as background.
            labels = [Label(symbol, card.box, 1.0)]
            labels += [Label(c.symbol, c.box, _UNSURE) for c in found if c is not card]
        else:
            print(f"left out {picture.path}: no card was found to call {NAMES[symbol]}")
            return
    boxes = [label.box for label in labels if label.visible == 1]
    if all(box is not None for _, box in picture.cards):
        x, y = rng.uniform(0, (columns, rows)).tolist()
        boxes += [card.box for card in found] + [Box(x, y, x, y + log_uniform(rng, 20, 200))]
    for index in range(count):
        yield Tile(*cut(image, labels, boxes[index % len(boxes)], rng), is_exact=False)
