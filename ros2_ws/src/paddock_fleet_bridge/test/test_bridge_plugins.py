"""The bridge with somebody else's dialect, which gets things wrong."""

from dataclasses import replace

import pytest
from bridged_cart import Cart

from paddock_fleet_bridge import channels
from paddock_fleet_protocol.definition import Command, Headway, Position, Result
from paddock_fleet_protocol.messages import Packet
from paddock_fleet_protocol.v2 import V2

STOP = "emergency_stop"


def fail(*_):
    raise KeyError("oops")


@pytest.fixture
def cart(monkeypatch):
    """It drives. Its dialect is v2.1, but is trusted no more than any plug-in."""
    plugin = type("Plugin", (V2,), {"traits": replace(V2.traits, self_checked=False)})
    monkeypatch.setattr("paddock_fleet_protocol.dialects.load_plugin", lambda *_: plugin)
    return Cart().drive()


@pytest.mark.parametrize(
    ("decode", "reason"),
    [
        (fail, "dialect_error"),
        (lambda *_: None, "dialect_error"),
        (lambda *_: Position(1, 2), "dialect_error"),
        (lambda *_: Command("k", None, "resume"), "malformed"),
        (lambda *_: Command("k", 500, "resume", ["x"]), "malformed"),
        (lambda *_: Headway("none", None), "malformed"),
    ],
)
def test_message_that_the_dialect_gets_wrong_is_counted_and_lifts_no_stop(cart, decode, reason):
    cart.command(STOP)
    cart.bridge.identity.dialect.decode_down = decode
    cart.command("resume")
    cart.run(1)
    assert (cart.bridge.dropped, cart.stops) == ({reason: 1}, {"fleet"})
    del cart.bridge.identity.dialect.decode_down
    assert cart.results(cart.command("resume")) == [Result.DONE]


@pytest.mark.parametrize("encode", [fail, lambda *_: Packet("fleet/v2/f/other/up/ack", b"", 1)])
def test_stop_holds_though_its_answer_cannot_be_written_and_its_repeat_is_answered(cart, encode):
    cart.bridge.identity.dialect.encode_up = encode
    cart.heard[channels.SEND].clear()
    stop = cart.command(STOP)
    cart.run(1)
    assert (cart.stops, cart.heard[channels.SEND], cart.bridge.will()) == ({"fleet"}, [], None)
    assert set(cart.bridge.dropped) == {"dialect_error"}
    del cart.bridge.identity.dialect.encode_up
    cart.send(stop)
    assert cart.results(stop) == [Result.DONE]
