"""Puts the routes together, and turns each kind of failure into its status and one sentence."""

from dataclasses import asdict
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from paddock_core.errors import InputError
from paddock_core.site.site_map_file import MapError
from paddock_fleet_server.api import pages
from paddock_fleet_server.api.auditing import Auditing
from paddock_fleet_server.api.authentication import Authentication
from paddock_fleet_server.api.routes import (
    audit,
    carts,
    commands,
    export,
    feed,
    health,
    history,
    login,
    maps,
    messages,
    people,
    report,
    rounds,
    zones,
)
from paddock_fleet_server.api.strict import refuse_unknown
from paddock_fleet_server.domain.access import LoginLimit
from paddock_fleet_server.services import Services
from paddock_fleet_server.storage.accounts import TakenError
from paddock_fleet_server.storage.database import cause
from paddock_fleet_server.storage.store import DATABASE_ERRORS
from paddock_fleet_server.writer import NotStoredError

_PROBLEMS_SHOWN = 5


class Failure(BaseModel):
    detail: str


def make_app(services: Services) -> FastAPI:
    # The documentation pages would load their scripts from the internet.
    app = FastAPI(
        title="Paddock fleet server",
        version="1",
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": Failure}, 503: {"model": Failure}},
    )
    app.state.services, app.state.logins, app.state.closing = services, LoginLimit(), False
    app.state.overviews = feed.Overviews(services)
    app.add_middleware(Auditing, services=services)
    app.add_middleware(Authentication, accounts=services.accounts, tiles=services.addresses.tiles)
    pages.add_pages(app)
    app.include_router(feed.router)
    app.include_router(health.open_router)
    strict = Depends(refuse_unknown)
    app.include_router(login.open_router, dependencies=[strict])
    # `Authentication` checks the token. This only says so in the OpenAPI document.
    bearer = Depends(HTTPBearer(auto_error=False))
    of_the_day = rounds, zones, messages, report, audit
    for module in (health, login, people, carts, commands, history, export, maps, *of_the_day):
        app.include_router(module.router, dependencies=[bearer, strict])
    of_requests = RequestValidationError, ClientDisconnect, InputError
    for kind in (*of_requests, NotStoredError, *DATABASE_ERRORS):
        app.add_exception_handler(kind, _explain)
    # FastAPI prepares a route when it is first looked for. The first stop must not wait for that.
    app.url_path_for(commands.broadcast.__name__, facility="any")
    return app


async def _explain(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        return JSONResponse({"detail": _invalid(error)}, 422)
    if isinstance(error, ClientDisconnect):
        return JSONResponse({"detail": "the connection ended before the body did"}, 400)
    if isinstance(error, InputError):
        body: dict[str, Any] = {"detail": str(error)}
        if isinstance(error, MapError):
            body["problems"] = [asdict(problem) for problem in error.problems]
        return JSONResponse(body, 409 if isinstance(error, TakenError) else 422)
    known = isinstance(error, NotStoredError)
    return JSONResponse({"detail": str(error) if known else f"storage failed: {cause(error)}"}, 503)


def _invalid(error: RequestValidationError) -> str:
    """FastAPI's own answer repeats the input, which may be a password, or no valid JSON value."""
    if isinstance(error.body, bytes) or error.errors()[0]["type"] == "json_invalid":
        return "send the body as JSON, with the header Content-Type: application/json"
    problems = error.errors()[:_PROBLEMS_SHOWN]
    text = "; ".join(f"{'.'.join(map(str, each['loc']))[:200]}: {_why(each)}" for each in problems)
    return text.encode(errors="replace").decode()


def _why(problem: dict[str, Any]) -> str:
    return "there is no such key" if problem["type"] == "extra_forbidden" else str(problem["msg"])
