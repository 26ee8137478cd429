"""`paddock detect`: the nearest card in each photograph, or before the camera."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import track

from paddock.detection import Detector, fields
from paddock_bags.terminal import printable
from paddock_cli.options import AsJson, Changes, Config, Profile, notices, screen, settings_from
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed

_LIVE_PORT = 5001


def detect(
    images: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="IMAGE...",
            help="Photographs, or folders of them. With --live, a camera's number or a video.",
        ),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A model's folder, or YOLOv8 weights or their export."),
    ] = None,
    annotate: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save copies with the cards marked.")
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Show the camera in a browser, until Ctrl-C.")
    ] = False,
    sim: Annotated[bool, typer.Option("--sim", help="With --live: a simulated camera.")] = False,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="With --live.", show_default=str(_LIVE_PORT)),
    ] = None,
    listen: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="With --live: 0.0.0.0 lets the whole network watch."),
    ] = None,
    as_json: AsJson = False,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
) -> None:
    """Read the nearest card in each photograph, or watch the camera."""
    flags = {"perception.model": model and str(model)}
    settings = settings_from(config, changes, flags, profile=profile)
    if live:
        if annotate or as_json:
            raise InputError("--annotate and --json are for photographs, and not for --live")
        _watch(_with_source(settings, images or [], sim), sim, listen, port)
        return
    if sim or port is not None or listen is not None:
        raise InputError("--sim, --port and --listen need --live")
    if not images:
        raise InputError("give photographs, or --live for the camera")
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


def _with_source(settings: Settings, given: list[Path], sim: bool) -> Settings:
    from paddock_perception.camera.libcamera import LIBCAMERA, is_number

    if len(given) + sim > 1:
        raise InputError("--live shows one source: a camera's number, a video, or --sim")
    if sim:
        # The rendered frames are upright, and have no distortion.
        return changed(settings, {"camera.rotate_deg": 0, "camera.calibration": ""})
    if not given:
        return settings
    source = str(given[0])
    if not is_number(source) and source != LIBCAMERA:
        if not given[0].exists() or given[0].is_dir():
            raise InputError(f"{source}: there is no such video or camera")
        source = str(given[0].absolute())
    return changed(settings, {"camera.device": source})


def _watch(settings: Settings, sim: bool, listen: str | None, port: int | None) -> None:
    import cv2

    from paddock_cli.camera_link import filming
    from paddock_cli.serving import guard, host
    from paddock_cli.serving.live import LiveView
    from paddock_ros.bus import Bus

    source, listen = None, "127.0.0.1" if listen is None else listen
    if sim:
        from paddock_cli.serving.simulated_camera import SimulatedCapture

        source = partial(SimulatedCapture, settings)
    # OpenCV would complain at each try to open a camera that is missing.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    with host.listen(listen, _LIVE_PORT if port is None else port) as bound:
        bus, say = Bus([]), host.in_background(screen.print)
        view = LiveView(settings, bus, say, sim)
        with filming(settings, bus, source):
            links = " or ".join(f"{address}/" for address in host.addresses(bound))
            screen.print(f"Open {links} to watch. Ctrl-C ends it.")
            host.HttpServer(guard.guarded(view.routes, listen, (), say), bound).run()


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
