"""Shows the camera's frame to a person, who alone knows which way is up."""

import tempfile
from typing import Protocol

import cv2
from rich.color import Color
from rich.style import Style
from rich.text import Text

from paddock_cli.doctor.finding import Finding, Verdict, fail, ok
from paddock_core.vision import Image

_COLUMNS = 72
_TURNS_DEG = {"top": 0, "left": 90, "bottom": 180, "right": 270}


class Viewer(Protocol):
    def show(self, picture: Text) -> None: ...

    def ask(self, question: str, answers: tuple[str, ...]) -> str: ...


def check_upright(image: Image, rotate_deg: int, viewer: Viewer | None) -> Finding:
    """`image` has been turned by `rotate_deg`. Upside down, a left arrow reads as a right one."""
    with tempfile.NamedTemporaryFile(prefix="paddock-frame-", suffix=".jpg", delete=False) as file:
        file.write(cv2.imencode(".jpg", image)[1].tobytes())
    if viewer is None:
        advice = "Look at it. If it is not upright, set camera.rotate_deg, or arrows are misread."
        return Finding(
            "upright", Verdict.SKIP, f"nobody was asked; the frame is {file.name}", advice
        )
    viewer.show(in_characters(image))
    question = f"This frame is also in {file.name}. Towards which of its edges is the ceiling?"
    if not (more_deg := _TURNS_DEG[viewer.ask(question, tuple(_TURNS_DEG))]):
        return ok("upright", f"with camera.rotate_deg at {rotate_deg}")
    lie = "upside down" if more_deg == 180 else "on its side"
    advice = f"Set camera.rotate_deg to {(rotate_deg + more_deg) % 360}."
    return fail("upright", f"the frame is {lie}, so arrows would be misread", advice)


def in_characters(image: Image) -> Text:
    """Two pixels to a character, so that it shows over SSH. The longer side has `_COLUMNS`."""
    scale = _COLUMNS / max(image.shape[:2])
    size = max(round(image.shape[1] * scale), 1), 2 * max(round(image.shape[0] * scale / 2), 1)
    rows = cv2.resize(image, size, interpolation=cv2.INTER_AREA)[:, :, ::-1].tolist()
    text = Text()
    for upper, lower in zip(rows[::2], rows[1::2], strict=True):
        for above, below in zip(upper, lower, strict=True):
            text.append("▀", Style(color=Color.from_rgb(*above), bgcolor=Color.from_rgb(*below)))
        text.append("\n")
    return text
