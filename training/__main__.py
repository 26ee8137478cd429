"""The one command that draws the pictures, trains both networks and exports them."""

import argparse
import sys
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch

from paddock_core.errors import InputError
from paddock_perception.detector import DEFAULT_MODEL
from training.arenas import arena_tiles
from training.collage import Collage
from training.descent import descend
from training.finder_lessons import finder_loss
from training.inks import FONTS, font
from training.networks import Finder, Reader, export
from training.reader_lessons import ReaderLessons
from training.tiles import Tile

COLLAGE_TILES = 64_000
ARENA_TILES = 20_000
VARIETY = 1_400
FINDER_STEPS = 14_000
DRAFT_STEPS = 8_000
READER_STEPS = 30_000
MIN_EFFORT, MAX_EFFORT = 0.01, 4.0


def draw_tiles(seed: int, effort: float) -> list[Tile]:
    collage_rng, arena_rng = np.random.default_rng(seed).spawn(2)
    collage = Collage(collage_rng, round(VARIETY * effort))
    tiles = [collage.tile() for _ in range(round(COLLAGE_TILES * effort))]
    return tiles + list(islice(arena_tiles(arena_rng), round(ARENA_TILES * effort)))


def train(seed: int, effort: float, checkpoints: Path, out: Path) -> None:
    if seed < 0:
        raise InputError(f"--seed must be 0 or more, not {seed}")
    if not MIN_EFFORT <= effort <= MAX_EFFORT:
        raise InputError(f"--effort must be from {MIN_EFFORT} to {MAX_EFFORT}, not {effort}")
    for name in FONTS:
        font(name, 160)
    checkpoints /= f"seed-{seed}-effort-{effort:g}"
    checkpoints.mkdir(parents=True, exist_ok=True)
    out.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    finder, reader = Finder(), Reader()
    print("drawing the pictures", flush=True)
    tiles = draw_tiles(seed, effort)
    steps = round(FINDER_STEPS * effort)
    descend(finder, partial(finder_loss, finder, tiles), steps, seed, checkpoints / "finder.pt")
    lessons = ReaderLessons(tiles, finder, np.random.default_rng(seed))
    reader_loss = partial(lessons.loss, reader)
    descend(reader, reader_loss, round(DRAFT_STEPS * effort), seed, checkpoints / "draft.pt")
    lessons.dwell_on_mistakes(reader)
    descend(reader, reader_loss, round(READER_STEPS * effort), seed, checkpoints / "reader.pt")
    export(finder, "finder", out)
    export(reader, "reader", out)
    print(f"wrote the model to {out}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=float, default=1.0, help="scales pictures and steps alike")
    parser.add_argument(
        "--checkpoints", type=Path, default=Path("build/training"), help="a run resumes from here"
    )
    parser.add_argument(
        "--out", type=Path, default=DEFAULT_MODEL, help="default: the shipped model"
    )
    options = parser.parse_args()
    try:
        train(options.seed, options.effort, options.checkpoints, options.out)
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("stopped; the same command resumes from the last checkpoint")


if __name__ == "__main__":
    main()
