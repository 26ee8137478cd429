"""The forms that all routes share: a word, a request's body, and a page of a list."""

import math
from collections.abc import Callable, Iterable
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Path, Query
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from paddock_fleet_protocol.definition import LAST_MS
from paddock_fleet_server.storage.history import LARGEST_PAGE, Paging


def _whole(value: object) -> object:
    """`time.time() * 1000` has a fraction."""
    return round(value) if isinstance(value, float) and math.isfinite(value) else value


WORD = r"^[A-Za-z0-9_-]{1,64}$"
Word = Annotated[str | None, Query(pattern=WORD)]
Id = Annotated[str, Path(pattern=WORD)]
Ms = Annotated[int, Field(ge=0, le=LAST_MS), BeforeValidator(_whole)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Item = TypeVar("Item")


class RequestBody(BaseModel):
    """A key that is not known is refused: its sender counts on something that will not happen."""

    model_config = ConfigDict(extra="forbid")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None


async def _paging(limit: Annotated[int, Query(ge=1)] = 100, cursor: str | None = None) -> Paging:
    return Paging(min(limit, LARGEST_PAGE), cursor or None)


Paged = Annotated[Paging, Depends(_paging)]


def page_of(
    names: Iterable[str], paging: Paging, view: Callable[[str], Item], backwards: bool = False
) -> Page[Item]:
    """Of a list that is held in memory."""
    if (last := paging.cursor) is not None:
        names = (name for name in names if (name < last if backwards else name > last))
    rest = sorted(names, reverse=backwards)
    cursor = rest[paging.limit - 1] if len(rest) > paging.limit else None
    return Page(items=[view(name) for name in rest[: paging.limit]], next=cursor)
