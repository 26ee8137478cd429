"""Lists a user's labelled pictures: in folders named by card, in a YOLO data set, or in runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from paddock_bags.read.bag_reader import BagReader
from paddock_bags.run_folder import BAG, PHOTOS, RUN_INFO
from paddock_core.arena.layout_rules import parse_number, parse_whole
from paddock_core.errors import InputError
from paddock_core.text_file import parse_yaml, read_text
from paddock_core.vision import Box
from paddock_perception.detector.class_names import card_ids, listed_names
from paddock_perception.detector.coding import box_about
from paddock_perception.image_file import images_in
from paddock_ros import topics

NO_CARD = "none"
MAX_PICTURES = 20_000


@dataclass(frozen=True, slots=True)
class OwnPicture:
    """Boxes are in fractions of the picture. A card with no box is the picture's nearest."""

    path: Path
    cards: tuple[tuple[int, Box | None], ...]


def own_pictures(folder: Path, renames: str = "") -> list[OwnPicture]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    runs = [path.parent for path in (folder / RUN_INFO, *sorted(folder.glob(f"*/{RUN_INFO}")))]
    if runs := [run for run in runs if (run / RUN_INFO).exists()]:
        pictures = [picture for run in runs for picture in _of_run(run)]
    elif (folder / "data.yaml").exists():
        pictures = list(_of_data_set(folder, renames))
    else:
        pictures = list(_by_folder(folder, renames))
    if not pictures:
        raise InputError(
            f"{folder}: no labelled pictures; expected folders named by card (A, left, 20, "
            f"{NO_CARD}), a YOLO data set with data.yaml, or runs that confirmed a symbol"
        )
    if len(pictures) > MAX_PICTURES:
        raise InputError(f"{folder}: {len(pictures)} pictures, but the limit is {MAX_PICTURES}")
    return pictures


def data_set_cards(path: Path, renames: str = "") -> tuple[int, ...]:
    try:
        document = parse_yaml(read_text(path))
        names = document.get("names") if isinstance(document, dict) else None
        return card_ids(listed_names(names), renames)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _by_folder(folder: Path, renames: str) -> Iterator[OwnPicture]:
    if loose := images_in(folder):
        raise InputError(
            f"{loose[0]}: has no label; move it into a folder named by its card, such as "
            f"{folder / 'A'}, or into {folder / NO_CARD} if it shows none"
        )
    parts = sorted(part for part in folder.iterdir() if part.is_dir() and part.name[0] != ".")
    named = [part.name for part in parts if part.name.lower() != NO_CARD]
    try:
        cards = dict(zip(named, card_ids(named, renames), strict=True))
    except InputError as error:
        raise InputError(f"{folder}: {error}") from error
    for part in parts:
        shown = ((cards[part.name], None),) if part.name in cards else ()
        yield from (OwnPicture(path, shown) for path in images_in(part))


def _of_run(run: Path) -> Iterator[OwnPicture]:
    """The labels are what the car confirmed."""
    heard = BagReader(sorted((run / BAG).glob("*.mcap")), [topics.TARGET])
    symbols = {each.value.obstacle: each.value.symbol for each in heard if not each.inherited}
    for obstacle, symbol in symbols.items():
        if (path := run / PHOTOS / f"obstacle-{obstacle}-raw.jpg").exists():
            yield OwnPicture(path, ((symbol, None),))


def _of_data_set(folder: Path, renames: str) -> Iterator[OwnPicture]:
    """As in Ultralytics, `images` stands for `labels` in the path of a picture's label."""
    cards = data_set_cards(folder / "data.yaml", renames)
    for part in sorted(path for path in folder.rglob("*") if path.is_dir()):
        names = part.relative_to(folder).parts
        if "images" not in names:
            continue
        labels = folder.joinpath(*("labels" if name == "images" else name for name in names))
        for path in images_in(part):
            if not labels.is_dir():
                raise InputError(f"{labels}: no such folder, so {path} has no label")
            label = labels / f"{path.stem}.txt"
            yield OwnPicture(path, _boxes(label, cards) if label.exists() else ())


def _boxes(path: Path, cards: Sequence[int]) -> tuple[tuple[int, Box], ...]:
    boxes, place = [], str(path)
    try:
        for number, line in enumerate(read_text(path).splitlines(), 1):
            place = f"{path}, line {number}"
            if line.strip():
                boxes.append(_box(line.split(), cards))
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    return tuple(boxes)


def _box(fields: list[str], cards: Sequence[int]) -> tuple[int, Box]:
    if len(fields) < 5 or len(fields) % 2 == 0:
        raise InputError("expected a class, then x, y, width and height, with spaces between")
    index = parse_whole(fields[0], "the class")
    values = [parse_number(field, "a coordinate") for field in fields[1:]]
    if not 0 <= index < len(cards):
        raise InputError(f"the class is {index}, but data.yaml names 0 to {len(cards) - 1}")
    xs, ys = values[::2], values[1::2]
    box = box_about(*values) if len(values) == 4 else Box(min(xs), min(ys), max(xs), max(ys))
    if not all(-0.01 <= value <= 1.01 for value in values) or min(box.width, box.height) <= 0:
        raise InputError("coordinates are fractions of the picture, and a box has a size")
    return cards[index], box
