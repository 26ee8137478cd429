"""`paddock detect`: the nearest card in each photograph."""

import json
import time
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.progress import track

from paddock_bags.terminal import printable
from paddock_cli.options import AsJson, Changes, Config, notices, screen, settings_from
from paddock_core.arena.cards import NAMES
from paddock_core.errors import InputError

if TYPE_CHECKING:
    from paddock_core.vision import Detection


def detect(
    images: Annotated[
        list[Path], typer.Argument(metavar="IMAGE...", help="Photographs, or folders of them.")
    ],
    model: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A model's folder, or YOLOv8 weights or their export."),
    ] = None,
    annotate: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save copies with the cards marked.")
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
    changes: Changes = None,
) -> None:
    """Read the nearest card in each photograph."""
    from paddock_core.vision import rotated
    from paddock_perception.detector.loading import load_configured
    from paddock_perception.detector.nearest_card import read_photograph
    from paddock_perception.image_file import read_image
    from paddock_perception.photographs import jpeg, marked

    settings = settings_from(config, changes, {"perception.model": model and str(model)})
    paths = [path for given in images for path in _expanded(given)]
    detector = load_configured(settings.perception)
    if annotate:
        annotate.mkdir(parents=True, exist_ok=True)
    rows, copies = [], set[Path]()
    has_bar = as_json and notices.is_terminal
    for path in track(paths, "reading", console=notices, transient=True, disable=not has_bar):
        try:
            image = rotated(read_image(path), settings.camera.rotate_deg)
        except InputError as error:
            notices.print(f"paddock: {error}", style="red")
            rows.append(_row(path, None, [], None) | {"error": str(error)})
            continue
        began_s = time.perf_counter()
        reading = read_photograph(detector, image, settings.perception.confidence)
        spent_ms = round(1000 * (time.perf_counter() - began_s), 1)
        card, cards = reading.answer, reading.cards
        rows.append(_row(path, card, cards, spent_ms))
        if annotate:
            copy = _copy_name(annotate, path, copies)
            copy.write_bytes(jpeg(marked(image, cards, card)))
            copies.add(copy)
            rows[-1]["annotated"] = str(copy)
        if not as_json:
            screen.print(f"{printable(str(path))}: {_described(card)} ({spent_ms:.0f} ms)")
    if as_json:
        print(json.dumps(rows))
    if any("error" in row for row in rows):
        raise typer.Exit(2)


def _expanded(given: Path) -> list[Path]:
    from paddock_perception.image_file import images_in

    if not given.is_dir():
        return [given]
    if not (paths := images_in(given)):
        raise InputError(f"{given}: the folder holds no images")
    return paths


def _row(
    path: Path, answer: "Detection | None", cards: "list[Detection]", spent_ms: float | None
) -> dict[str, object]:
    return {"file": str(path), **_fields(answer), "cards": [*map(_fields, cards)], "ms": spent_ms}


def _fields(card: "Detection | None") -> dict[str, object]:
    return {
        "id": card and card.symbol,
        "name": card and NAMES[card.symbol],
        "confidence": card and round(card.confidence, 3),
        "box": card and [round(edge, 1) for edge in astuple(card.box)],
    }


def _described(card: "Detection | None") -> str:
    if card is None:
        return "no card is sure"
    return f"{NAMES[card.symbol]}, id {card.symbol}, confidence {card.confidence:.2f}"


def _copy_name(folder: Path, image: Path, taken: set[Path]) -> Path:
    """Never the photograph's own name, nor that of another's copy."""
    copy, number = folder / f"{image.stem}.cards.jpg", 1
    while copy in taken:
        number += 1
        copy = folder / f"{image.stem}-{number}.cards.jpg"
    return copy
