"""How carts and commands look in a reply."""

from typing import Any

import msgspec
from pydantic import BaseModel, ConfigDict

from paddock_fleet_server.domain.cart import Cart
from paddock_fleet_server.domain.records import State


class CommandView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    cart: str
    name: str
    args: dict[str, Any]
    state: State
    reason: str | None
    issued_by: str
    issued_ms: int
    updated_ms: int


class PositionView(BaseModel):
    lat: float
    lon: float
    speed_mps: float | None
    heading_deg: float | None
    hole: int | None
    age_s: float


class CartView(BaseModel):
    id: str
    dialect: str | None
    online: bool
    stopped: bool
    skew_ms: int | None
    heard_age_s: float | None
    position: PositionView | None
    course: str | None
    headway: dict[str, Any] | None
    reported: dict[str, Any]
    wanted: dict[str, dict[str, Any]]
    commands: list[CommandView]


def cart_view(cart: Cart, now_s: float) -> CartView:
    position = (
        None
        if cart.position is None
        else PositionView(
            **msgspec.structs.asdict(cart.position), age_s=round(now_s - cart.position_at_s, 3)
        )
    )
    return CartView(
        id=cart.id,
        dialect=cart.dialect.name if cart.dialect else None,
        online=cart.online,
        stopped=cart.stopped,
        skew_ms=cart.skew_ms,
        heard_age_s=None if cart.heard_at_s is None else round(now_s - cart.heard_at_s, 3),
        position=position,
        course=cart.course,
        headway=msgspec.to_builtins(cart.headway),
        reported=cart.reported,
        wanted=cart.wanted,
        commands=[CommandView.model_validate(order.record) for order in cart.orders.values()],
    )
