"""Measures the card detector: accuracy, box error, false detections and CPU time.

The views are rendered from seeds that training never uses. Set PADDOCK_REFERENCE_DATA to measure
on real photographs too.
"""

import argparse
import csv
import math
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from paddock_core.arena import OBSTACLE_HEIGHT_M, Face
from paddock_core.cards import BULLSEYE, NAMES
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.vision import Detection, Image, Intrinsics
from paddock_perception.detector import Detector, load_detector
from paddock_sim.render import Block, Card, Renderer, Sighting, sightings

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


BANDS = (
    Band("all", EVERY_CARD, (0.15, 0.25), (0, 20)),
    Band("all", EVERY_CARD, (0.15, 0.25), (20, 40)),
    Band("all", EVERY_CARD, (0.25, 0.40), (0, 20)),
    Band("all", EVERY_CARD, (0.25, 0.40), (20, 40)),
    Band("all", EVERY_CARD, (0.15, 0.40), (40, 60)),
    Band("all", EVERY_CARD, (0.15, 0.40), (60, 85)),
    Band("all, at the edge", EVERY_CARD, (0.20, 0.40), (0, 40), (25, 33)),
    Band("all", EVERY_CARD, (0.40, 0.65), (0, 40)),
    Band("all", EVERY_CARD, (0.65, 0.90), (0, 40)),
    Band("all", EVERY_CARD, (0.90, 1.50), (0, 40)),
    Band("left and right", ARROWS, (1.20, 1.20), (0, 20)),
    Band("left and right", ARROWS, (0.30, 0.80), (40, 65)),
    Band("bullseye", (BULLSEYE,), (0.30, 1.50), (0, 40)),
)


def block(x: float, y: float, symbol: int) -> Block:
    cards = tuple(Card(symbol if face is Face.S else BULLSEYE, face) for face in Face)
    return Block((x - 0.05, y - 0.05, x + 0.05, y + 0.05), OBSTACLE_HEIGHT_M, cards)


def views(band: Band, count: int, seed: int) -> Iterator[tuple[Image, Sighting]]:
    """Each in a world of its own, with three more blocks behind the target."""
    rng = np.random.default_rng([seed, BANDS.index(band)])
    for index in range(count):
        symbol = band.symbols[index % len(band.symbols)]
        target = block(1.0, 1.8, symbol)
        alone = Block(target.bounds, target.height_m, (Card(symbol, Face.S),))
        blocks = [target, *(block(x, y, int(rng.choice(EVERY_CARD))) for x, y in FAR_PLACES)]
        seen: list[Sighting] = []
        while not seen:
            off_normal, bearing = (
                math.radians(rng.uniform(*limits) * rng.choice([-1, 1]))
                for limits in (band.off_normal_deg, band.bearing_deg)
            )
            outwards = target.face_pose(Face.S).compose(Pose(yaw=off_normal))
            camera = outwards.compose(Pose(rng.uniform(*band.distance_m), 0, math.pi + bearing))
            seen = sightings([alone], INTRINSICS, CAMERA_HEIGHT_M, camera)
        renderer = Renderer(blocks, INTRINSICS, CAMERA_HEIGHT_M, int(rng.integers(1 << 32)))
        yield renderer.render(camera), seen[0]


def confident(detector: Detector, image: Image) -> list[Detection]:
    return [card for card in detector.detect(image) if card.confidence >= THRESHOLD]


def spread(errors: Sequence[float]) -> str:
    return f"{np.mean(errors):+.1f} ± {np.std(errors):.1f}" if errors else ""


def measure_band(detector: Detector, band: Band, count: int, seed: int) -> None:
    """A view is wrong if any confident detection on the card names another."""
    confusions: Counter[str] = Counter()
    column_px, height_percent = [], []
    for image, truth in views(band, count, seed):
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
        f"| {', '.join(confusions)} |",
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


def measure_photographs(detector: Detector, folder: Path) -> None:
    """The answer is the largest confident card."""
    with (folder / "labels.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    missed, wrong = [], []
    for row in rows:
        image = np.asarray(cv2.imread(folder / row["file"]), np.uint8)
        cards = confident(detector, image)
        largest = max(cards, key=lambda card: card.box.width * card.box.height, default=None)
        label = f"{row['file']} ({NAMES[int(row['id'])]})"
        if largest is None:
            missed.append(label)
        elif largest.symbol != int(row["id"]):
            wrong.append(f"{label} as {NAMES[largest.symbol]}")
    right = len(rows) - len(missed) - len(wrong)
    print(f"\nPhotographs: {right} of {len(rows)} right; missed {missed}; wrong {wrong}")


def cpu_ms(work: Callable[[int], object], count: int) -> str:
    spent_ms = []
    for index in range(count):
        start_s = time.process_time()
        work(index)
        spent_ms.append(1000 * (time.process_time() - start_s))
    return (
        f"median {np.median(spent_ms):.1f} ms, 95th percentile {np.percentile(spent_ms, 95):.1f} ms"
    )


def measure_time(detector: Detector, frames: Sequence[Image]) -> None:
    """The baseline is OpenCV's QR code detector, which also finds and reads square markers."""
    baseline = cv2.QRCodeDetector()
    renderer = Renderer([block(x, y, 11) for x, y in FAR_PLACES], INTRINSICS, CAMERA_HEIGHT_M, 0)
    print("\nCPU time for a 640 × 480 frame, on one thread:")
    for name, work in (
        ("card detector", lambda index: detector.detect(frames[index])),
        ("baseline, cv2.QRCodeDetector", lambda index: baseline.detectAndDecode(frames[index])),
        ("rendering it", lambda index: renderer.render(Pose(1.0, 1.0 + index / 100, math.pi / 2))),
    ):
        print(f"  {name}: {cpu_ms(work, len(frames))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="a model's folder; default: the shipped one")
    parser.add_argument("--views", type=int, default=310, help="in each row of the table")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.views < len(EVERY_CARD) or options.seed < 0:
        parser.error(f"--views must be at least {len(EVERY_CARD)}, and --seed at least 0")
    cv2.setNumThreads(1)
    detector = load_detector(options.model)
    print("| cards | m | ° off normal | right | wrong | column, px | height, % | confusions |")
    print("| --- " * 8 + "|")
    for band in BANDS:
        measure_band(detector, band, options.views, options.seed)
    measure_empty(detector, options.views, options.seed)
    measure_time(detector, [image for image, _ in views(BANDS[3], 100, options.seed)])
    if reference := os.environ.get("PADDOCK_REFERENCE_DATA"):
        measure_photographs(detector, Path(reference) / "photos")
    else:
        print("\nPhotographs: not measured, as PADDOCK_REFERENCE_DATA is not set")


if __name__ == "__main__":
    try:
        main()
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
