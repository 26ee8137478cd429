"""The forms that all routes share: a word, a request's body, and a page of a list."""

from collections.abc import Callable, Iterable
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel, ConfigDict

from paddock_fleet_server.storage.history import LARGEST_PAGE, Paging

WORD = r"^[A-Za-z0-9_-]{1,64}$"
Word = Annotated[str | None, Query(pattern=WORD)]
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


def page_of(names: Iterable[str], paging: Paging, view: Callable[[str], Item]) -> Page[Item]:
    """Of a list that is held in memory."""
    rest = sorted(name for name in names if paging.cursor is None or name > paging.cursor)
    cursor = rest[paging.limit - 1] if len(rest) > paging.limit else None
    return Page(items=[view(name) for name in rest[: paging.limit]], next=cursor)
