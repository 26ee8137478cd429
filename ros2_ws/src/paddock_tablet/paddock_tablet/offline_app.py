"""Builds the tablet page as a static app that installs for offline use, and links by Web Serial."""

import hashlib
import io
import json
from pathlib import Path

from PIL import Image, ImageDraw

from paddock_core.errors import InputError
from paddock_tablet.page_server import page_files

_MANIFEST = "app.webmanifest"
_ICON_SIDES_PX = (192, 512)
_INK, _PAPER, _AMBER = "#14202b", "#f3f5f7", "#f5a623"


def build_offline_app(folder: Path) -> None:
    """Into a new or empty folder, or over an earlier build."""
    is_ours = (folder / _MANIFEST).is_file() and (folder / "edition.js").is_file()
    if folder.is_dir() and any(folder.iterdir()) and not is_ours:
        raise InputError(f"{folder} holds other files; name a new or empty folder")
    files = page_files() | {f"icon-{side}.png": _icon(side) for side in _ICON_SIDES_PX}
    files[_MANIFEST] = _manifest()
    # The service worker imports this, so any change to the app makes browsers fetch it anew.
    version = hashlib.sha256(b"".join(files.values())).hexdigest()[:16]
    edition = json.dumps({"version": version, "files": sorted(files)}, indent=2)
    files["edition.js"] = f"export const OFFLINE_APP = {edition};\n".encode()
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)


def _manifest() -> bytes:
    icons = [
        {"src": f"icon-{side}.png", "sizes": f"{side}x{side}", "purpose": "any maskable"}
        for side in _ICON_SIDES_PX
    ]
    manifest = {
        "name": "Paddock tablet",
        "short_name": "Paddock",
        "start_url": "./",
        "display": "standalone",
        "theme_color": _INK,
        "background_color": _PAPER,
        "icons": icons,
    }
    return json.dumps(manifest, indent=2).encode()


def _icon(side_px: int) -> bytes:
    """An obstacle with its marked face, as on the map."""
    picture, unit = Image.new("RGB", (side_px, side_px), _INK), side_px // 4
    pen = ImageDraw.Draw(picture)
    pen.rectangle((unit, unit, 3 * unit, 3 * unit), _PAPER)
    pen.rectangle((unit, unit, 3 * unit, 3 * unit // 2), _AMBER)
    picture.save(data := io.BytesIO(), "PNG")
    return data.getvalue()
