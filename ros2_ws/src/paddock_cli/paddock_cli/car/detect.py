"""`paddock detect`: the nearest card in each photograph."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import track

from paddock.detection import Detector, fields
from paddock_bags.terminal import printable
from paddock_cli.options import AsJson, Changes, Config, Profile, notices, screen, settings_from
from paddock_core.errors import InputError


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
    profile: Profile = None,
    changes: Changes = None,
) -> None:
    """Read the nearest card in each photograph."""
    flags = {"perception.model": model and str(model)}
    settings = settings_from(config, changes, flags, profile=profile)
    paths = [path for given in images for path in _expanded(given)]
    detector = Detector(settings=settings)
    if annotate:
        annotate.mkdir(parents=True, exist_ok=True)
    rows, copies = [], set[Path]()
    has_bar = as_json and notices.is_terminal
    for path in track(paths, "reading", console=notices, transient=True, disable=not has_bar):
        copy = annotate and _copy_name(annotate, path, copies)
        try:
            row = detector.read(path, annotate=copy)
        except InputError as error:
            notices.print(f"paddock: {error}", style="red")
            row = {**fields(None), "cards": [], "ms": None, "error": str(error)}
        else:
            if copy:
                copies.add(copy)
                row["annotated"] = str(copy)
            if not as_json:
                screen.print(f"{printable(str(path))}: {_described(row)} ({row['ms']:.0f} ms)")
        rows.append({"file": str(path), **row})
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


def _described(row: dict[str, Any]) -> str:
    if row["id"] is None:
        return "no card is sure"
    return f"{row['name']}, id {row['id']}, confidence {row['confidence']:.2f}"


def _copy_name(folder: Path, image: Path, taken: set[Path]) -> Path:
    """Never the photograph's own name, nor that of another's copy."""
    copy, number = folder / f"{image.stem}.cards.jpg", 1
    while copy in taken:
        number += 1
        copy = folder / f"{image.stem}-{number}.cards.jpg"
    return copy
