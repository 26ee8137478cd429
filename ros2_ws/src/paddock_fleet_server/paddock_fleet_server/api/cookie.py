"""A browser's login, and the guard that keeps other sites from acting through it."""

from starlette.requests import HTTPConnection
from starlette.responses import Response

from paddock_fleet_server.accounts import LOGIN_LASTS_MS

# No other origin can send a header of our own: the browser would ask first, and is never told yes.
CONSOLE_HEADER = "X-Paddock-Console"


def from_console(request: HTTPConnection) -> bool:
    return CONSOLE_HEADER in request.headers


def token_in(request: HTTPConnection) -> str:
    return request.cookies.get(_name(request), "")


def objection(request: HTTPConnection) -> str | None:
    """Why the cookie does not count. SameSite alone lets in other ports and sibling hosts."""
    headers = request.headers
    if request.scope["type"] == "websocket":
        ours = headers.get("origin", "").partition("://")[2] == headers.get("host")
    else:
        ours = request.scope["method"] in ("GET", "HEAD") or from_console(request)
    if ours and headers.get("sec-fetch-site", "none") in ("same-origin", "none"):
        return None
    return "a login's cookie counts only on the console's own pages; a program sends a token"


def give(request: HTTPConnection, response: Response, token: str) -> None:
    response.set_cookie(
        _name(request),
        token,
        max_age=LOGIN_LASTS_MS // 1000,
        secure=request.url.is_secure,
        httponly=True,
        samesite="strict",
    )


def take_back(request: HTTPConnection, response: Response) -> None:
    response.delete_cookie(_name(request), httponly=True, samesite="strict")


def _name(request: HTTPConnection) -> str:
    """Browsers keep cookies by host alone, and one host may run several servers."""
    return f"paddock_{request.scope['server'][1]}"
