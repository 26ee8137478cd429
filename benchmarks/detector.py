"""Measures the card detector: accuracy, box error and false detections.

The views are rendered from seeds that training never uses. Set PADDOCK_REFERENCE_DATA to measure
on real photographs too: those in `photos/`, and those that `more-photos.tsv` lists, if they have
been put in `more-photos/REPO/COMMIT/PATH` beside it.
"""

import argparse
import csv
import math
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from training.arenas import turning
from training.sightings import VisibleCard, sightings

from paddock_core.arena.cards import BULLSEYE, NAMES
from paddock_core.arena.layout import OBSTACLE_HEIGHT_M, Face
from paddock_core.blocks import Block, Card
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.vision import Detection, Image, Intrinsics
from paddock_perception.detector.loading import Detector, load_detector
from paddock_perception.detector.nearest_card import read_photograph
from paddock_perception.image_file import read_image
from paddock_sim.render.renderer import Renderer

INTRINSICS = Intrinsics.from_field_of_view(640, 480, math.radians(62.2))
CAMERA_HEIGHT_M = 0.1
THRESHOLD = 0.5
EVERY_CARD, ARROWS = tuple(NAMES), (38, 39)
FAR_PLACES = ((0.3, 2.6), (1.0, 2.9), (1.7, 2.5))


@dataclass(frozen=True, slots=True)
class Band:
    name: str
    symbols: tuple[int, ...]
    distance_m: tuple[float, float]
    off_normal_deg: tuple[float, float]
    bearing_deg: tuple[float, float] = (0, 20)
    smear: tuple[float, float] | None = None
    """Motion blur, as a share of the card's height."""


BANDS = (
    Band("all", EVERY_CARD, (0.15, 0.40), (0, 40)),
    Band("all", EVERY_CARD, (0.15, 0.40), (40, 60)),
    Band("all", EVERY_CARD, (0.40, 0.90), (0, 40)),
    Band("all", EVERY_CARD, (0.90, 1.50), (0, 40)),
    Band("left and right", ARROWS, (1.20, 1.20), (0, 20)),
    Band("left and right", ARROWS, (0.20, 1.20), (0, 40)),
    Band("left and right", ARROWS, (0.30, 0.80), (40, 65)),
    Band("left and right", ARROWS, (1.20, 2.00), (0, 20)),
    Band("all, smeared 10–25%", EVERY_CARD, (0.25, 0.90), (0, 40), smear=(0.1, 0.25)),
    Band("all, smeared 25–60%", EVERY_CARD, (0.25, 0.90), (0, 40), smear=(0.25, 0.6)),
)


def block(x: float, y: float, symbol: int) -> Block:
    cards = tuple(Card(symbol if face is Face.S else BULLSEYE, face) for face in Face)
    return Block((x - 0.05, y - 0.05, x + 0.05, y + 0.05), OBSTACLE_HEIGHT_M, cards)


def views(
    band: Band, count: int, seed: int, per_world: int = 1
) -> Iterator[tuple[Image, VisibleCard]]:
    """Each world has its own room and cards, with three more blocks behind the target."""
    rng = np.random.default_rng([seed, BANDS.index(band)])
    for world, first in enumerate(range(0, count, per_world)):
        symbol = band.symbols[world % len(band.symbols)]
        target = block(1.0, 1.8, symbol)
        alone = Block(target.bounds, target.height_m, (Card(symbol, Face.S),))
        blocks = [target, *(block(x, y, int(rng.choice(EVERY_CARD))) for x, y in FAR_PLACES)]
        renderer = Renderer(blocks, INTRINSICS, CAMERA_HEIGHT_M, int(rng.integers(1 << 32)))
        for _ in range(min(per_world, count - first)):
            camera, truth = _stance(band, alone, rng)
            smear_px = rng.uniform(*band.smear) * truth.box.height if band.smear else 0.0
            yield renderer.render(camera, turning(smear_px, INTRINSICS)), truth


def _stance(band: Band, target: Block, rng: np.random.Generator) -> tuple[Pose, VisibleCard]:
    while True:
        off_normal, bearing = (
            math.radians(rng.uniform(*limits) * rng.choice([-1, 1]))
            for limits in (band.off_normal_deg, band.bearing_deg)
        )
        outwards = target.face_pose(Face.S).compose(Pose(yaw=off_normal))
        camera = outwards.compose(Pose(rng.uniform(*band.distance_m), 0, math.pi + bearing))
        if seen := sightings([target], INTRINSICS, CAMERA_HEIGHT_M, camera):
            return camera, seen[0]


def confident(detector: Detector, image: Image) -> list[Detection]:
    return [card for card in detector.detect(image) if card.confidence >= THRESHOLD]


def spread(errors: Sequence[float]) -> str:
    return f"{np.mean(errors):+.1f} ± {np.std(errors):.1f}" if errors else ""


def measure_band(detector: Detector, band: Band, count: int, seed: int) -> None:
    """A view is wrong if any confident detection on the card names another."""
    confusions: Counter[str] = Counter()
    column_px, height_percent = [], []
    for image, truth in views(band, count, seed, per_world=4):
        found = [card for card in confident(detector, image) if card.box.overlap(truth.box) > 0.2]
        if wrong := [card for card in found if card.symbol != truth.symbol]:
            confusions[f"{NAMES[truth.symbol]} as {NAMES[wrong[0].symbol]}"] += 1
        elif found:
            column_px.append(found[0].box.centre[0] - truth.box.centre[0])
            height_percent.append(100 * (found[0].box.height / truth.box.height - 1))
    print(
        f"| {band.name} | {band.distance_m[0]:.2f}–{band.distance_m[1]:.2f} "
        f"| {band.off_normal_deg[0]}–{band.off_normal_deg[1]} | {len(column_px) / count:.1%} "
        f"| {confusions.total()} | {spread(column_px)} | {spread(height_percent)} "
        f"| {', '.join(name for name, _ in confusions.most_common())} |",
        flush=True,
    )


def measure_empty(detector: Detector, count: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    bare = [Block((x, y, x + 0.1, y + 0.1), OBSTACLE_HEIGHT_M) for x, y in FAR_PLACES]
    fooled = 0
    for _ in range(count):
        renderer = Renderer(bare, INTRINSICS, CAMERA_HEIGHT_M, int(rng.integers(1 << 32)))
        for _ in range(4):
            camera = Pose(*rng.uniform((0, 0, -math.pi), (2, 2.4, math.pi)).tolist())
            fooled += bool(confident(detector, renderer.render(camera)))
    print(f"\nFrames with no card: {fooled} of {4 * count} have a detection")


def photographs(reference: Path) -> dict[str, list[tuple[Path, int]]]:
    """Each set's files and their ids, with 0 for no card."""

    def rows(name: str) -> list[dict[str, str]]:
        with (reference / name).open(encoding="utf-8") as file:
            return list(csv.DictReader(file, delimiter="\t"))

    first, more = reference / "photos", reference / "more-photos"
    sets = {
        first.name: [(first / row["file"], int(row["id"])) for row in rows("photos/labels.tsv")]
    }
    if more.is_dir():
        sets[more.name] = [
            (more / row["repo"] / row["commit"] / row["path"], int(row["id"]))
            for row in rows("more-photos.tsv")
        ]
    return sets


def measure_photographs(detector: Detector, reference: Path) -> None:
    """The answer is that of `paddock detect`."""
    sets = photographs(reference)
    for name, labelled in sets.items():
        right: Counter[str] = Counter()
        counts: Counter[str] = Counter()
        missed, wrong = [], []
        for path, symbol in labelled:
            answer = read_photograph(detector, read_image(path), THRESHOLD).answer
            kind = {0: "with no card", BULLSEYE: "bullseyes"}.get(symbol, "symbols")
            label = f"{path.name} ({NAMES.get(symbol, 'no card')})"
            counts[kind] += 1
            if (answer.symbol if answer else 0) == symbol:
                right[kind] += 1
            elif answer:
                wrong.append(f"{label} as {NAMES[answer.symbol]}")
            else:
                missed.append(label)
        scores = ", ".join(f"{right[kind]} of {count} {kind}" for kind, count in counts.items())
        print(f"\n{name}: right are {scores}; missed {missed}; wrong {wrong}")
    if "more-photos" not in sets:
        print(f"\nmore-photos: not measured, as {reference} has no such folder")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", type=Path, help="as for `paddock detect`; default: the shipped one"
    )
    parser.add_argument("--views", type=int, default=250, help="in a row of arrows; half in others")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.views < len(EVERY_CARD) or options.seed < 0:
        parser.error(f"--views must be at least {len(EVERY_CARD)}, and --seed at least 0")
    cv2.setNumThreads(1)
    detector = load_detector(options.model)
    print("| cards | m | ° off normal | right | wrong | column, px | height, % | confusions |")
    print("| --- " * 8 + "|")
    for band in BANDS:
        count = options.views if band.symbols == ARROWS else options.views // 2
        measure_band(detector, band, count, options.seed)
    measure_empty(detector, options.views, options.seed)
    if reference := os.environ.get("PADDOCK_REFERENCE_DATA"):
        measure_photographs(detector, Path(reference))
    else:
        print("\nPhotographs: not measured, as PADDOCK_REFERENCE_DATA is not set")


if __name__ == "__main__":
    try:
        main()
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
