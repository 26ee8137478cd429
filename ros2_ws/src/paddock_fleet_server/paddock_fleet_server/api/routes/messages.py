"""Routes for messages to the in-cart screens."""

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, ConfigDict

from paddock_fleet_protocol.definition import Severity
from paddock_fleet_protocol.ids import BROADCAST
from paddock_fleet_server import clock
from paddock_fleet_server.api.context import PER_FACILITY, Operated, Parts, Viewed, Who, cart_of
from paddock_fleet_server.api.shapes import Id, Ms, Page, RequestBody

router = APIRouter(prefix=PER_FACILITY, tags=["messages"])


class NewMessage(RequestBody):
    text: str
    cart: str | None = None
    severity: Severity = Severity.WARNING
    until_ms: Ms | None = None


class MessageView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    cart: str | None
    text: str
    severity: Severity
    until_ms: int
    created_by: str
    created_ms: int
    ended_ms: int | None
    ended_by: str | None


@router.post("/messages")
async def send_message(site: Operated, parts: Parts, who: Who, body: NewMessage) -> MessageView:
    """To all screens unless it names a `cart`, and for an hour unless it has `until_ms`."""
    cart = None if body.cart is None or body.cart == BROADCAST else cart_of(site, body.cart).id
    message = parts.messages[site.name].send(
        body.text, cart, body.severity, body.until_ms, who.name, clock.now()
    )
    await parts.writer.flush("the message is on the screens, but it is not stored")
    return MessageView.model_validate(message)


@router.get("/messages")
async def list_messages(site: Viewed, parts: Parts) -> Page[MessageView]:
    """Those on show, newest first."""
    on_show = parts.messages[site.name].on_show(clock.now())
    return Page(items=[MessageView.model_validate(each) for each in on_show], next=None)


@router.delete("/messages/{message_id}")
async def withdraw_message(site: Operated, parts: Parts, who: Who, message_id: Id) -> MessageView:
    if (message := parts.messages[site.name].withdraw(message_id, who.name, clock.now())) is None:
        raise HTTPException(404, f"{site.name} shows no message {message_id!r}")
    await parts.writer.flush("the message is withdrawn, but that is not stored")
    return MessageView.model_validate(message)
