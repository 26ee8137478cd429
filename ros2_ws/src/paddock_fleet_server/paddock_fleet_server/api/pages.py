"""Serves the console and the in-cart screen. Their files hold no secret, so need no token."""

import html
import json
import mimetypes
from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from paddock_fleet_server.options import tile_origin

_WEB = Path(__file__).parent.parent / "web"
_PAGES = {"/": "console.html", "/cart": "cart.html"}
_FOLDERS = {"/web": _WEB, "/leaflet": Path(str(files("xstatic.pkg.leaflet"))) / "data"}
_ASK_EACH_TIME = {"Cache-Control": "no-cache"}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        """After an upgrade, no old module may meet a new one."""
        response = await super().get_response(path, scope)
        response.headers.update(_ASK_EACH_TIME)
        return response


def is_page(path: str) -> bool:
    return path in _PAGES or any(path.startswith(f"{folder}/") for folder in _FOLDERS)


def add_pages(app: FastAPI) -> None:
    mimetypes.add_type("text/javascript", ".js")

    async def page(request: Request) -> Response:
        text = (_WEB / _PAGES[request.scope["path"]]).read_text("utf-8")
        dialects = request.app.state.services.acl_writer.dialects
        titles = json.dumps({each.name: each.traits.only_pauses for each in dialects})
        return HTMLResponse(text.replace("{pausing}", html.escape(titles)), headers=_ASK_EACH_TIME)

    for path in _PAGES:
        app.add_route(path, page, include_in_schema=False)
    for path, folder in _FOLDERS.items():
        app.mount(path, _Files(directory=folder, follow_symlink=True))


def guard_headers(tiles: str | None) -> dict[str, str]:
    """For every reply. The browser itself then keeps the pages from any other host."""
    images = "'self' data:" + (f" {tile_origin(tiles)}" if tiles else "")
    return {
        "Content-Security-Policy": (
            f"default-src 'none'; script-src 'self'; style-src 'self'; img-src {images}; "
            "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        ),
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "strict-origin",
        "Cross-Origin-Opener-Policy": "same-origin",
        "Cache-Control": "no-store",
    }
