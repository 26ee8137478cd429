"""Refuses the parts of a request that its route would ignore. Nothing spoils a stop, though."""

from collections.abc import Iterator
from contextlib import suppress

from fastapi import Request
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute

from paddock_core.errors import InputError
from paddock_fleet_protocol.definition import CommandName

_NO_BODY = (b"", b"{}", b"null")


async def refuse_unknown(request: Request) -> None:
    """For the query, and a body where none belongs. `RequestBody` does it within a body."""
    route: APIRoute = request.scope["route"]
    if request.query_params and not await _is_stop(request):
        known = sorted(set(_query_names(route.dependant)))
        for name in request.query_params:
            if name not in known:
                offered = f"it has {', '.join(known)}" if known else "it has none"
                raise InputError(f"this route has no parameter {name[:64]!r}; {offered}")
            if len(request.query_params.getlist(name)) > 1:
                raise InputError(f"the parameter {name} is given more than once")
    takes_body = route.body_field is not None or "requestBody" in (route.openapi_extra or {})
    if not takes_body and (await request.body()).strip() not in _NO_BODY:
        raise InputError("this route takes no body")


async def _is_stop(request: Request) -> bool:
    if request.method == "POST" and request.url.path.endswith("/commands"):
        with suppress(ValueError, TypeError, KeyError):
            return bool((await request.json())["name"] == CommandName.EMERGENCY_STOP)
    return False


def _query_names(dependant: Dependant) -> Iterator[str]:
    yield from (parameter.alias for parameter in dependant.query_params)
    for each in dependant.dependencies:
        yield from _query_names(each)
