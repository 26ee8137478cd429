"""Somebody else's dialect, with every fault that we could think of, beside Paddock's own."""

import json
import math

import pytest
from virtual_fleet import FACILITIES, VirtualFleet, fate
from wire_cart import V2Cart

from paddock_core.errors import InputError
from paddock_fleet_protocol.definition import Command, Event, Position, Status
from paddock_fleet_protocol.dialect import Dialect, Traits
from paddock_fleet_protocol.dialects import OWN_DIALECTS, Dialects, installed_dialects, load_dialect
from paddock_fleet_protocol.messages import Packet, Uplink

STOP = "emergency_stop"


class Other(Dialect):
    name, traits = "other", Traits(commands=frozenset({STOP, "resume"}))
    up, down = "other/{0}/{1}/up", "other/{0}/{1}/down"

    def uplink_topics(self, facility, cart):
        return [self.up.format(facility, cart)]

    def downlink_topics(self, facility, cart):
        return [self.down.format(facility, cart)]

    def decode_up(self, topic, payload):
        number = json.loads(payload)
        return Uplink(Position(1, 2, speed_mps=0), str(number), seq=number, ts_ms=0)

    def encode_down(self, facility, cart, data, stamp):
        if isinstance(data, Command):
            return Packet(self.down.format(facility, cart), data.name.encode(), 0)
        return None


def other(**changes):
    dialect = Other()
    vars(dialect).update(changes)
    return dialect


def fail(*_):
    raise KeyError("oops")


class Mixed(VirtualFleet):
    """Has the cart `odd` of the other dialect, which is also the `cart` of `give`."""

    name, facility, expects_faults = "odd", "east", True

    def __init__(self, **changes):
        self.other = other(**changes)
        self.dialects = Dialects(*OWN_DIALECTS, self.other)
        super().__init__()

    def say(self, number):
        return self.publish("other/east/odd/up", str(number).encode())

    def faults(self):
        self.commit()
        return [
            (row["cart"], row["detail"]) for row in self.rows if row["reason"] == "dialect_error"
        ]


def test_stop_goes_out_at_qos_1_whatever_the_dialect_asks():
    sim = Mixed()
    assert sim.say(1) is None
    assert fate(sim.give(sim, STOP)) == ("sent", None)
    packet = sim.packets[-1][1]
    assert (packet.topic, packet.qos) == ("other/east/odd/down", 1)


@pytest.mark.parametrize(
    ("decode", "reason"),
    [
        (fail, "dialect_error"),
        (lambda *_: None, "dialect_error"),
        (lambda *_: json.loads("{"), "malformed"),
        (lambda *_: Uplink(Position(1, 2)), "dialect_error"),
        (lambda *_: Uplink(Command("k", 1, STOP), "m", seq=1, stream="event"), "dialect_error"),
        (lambda *_: Uplink(Event("\ud800"), "m", seq=1), "dialect_error"),
        (lambda *_: Uplink(Event("a\0"), "m", seq=1), "invalid"),
        (lambda *_: Uplink(Position(91, 2), "m", seq=1), "invalid"),
        (lambda *_: Uplink(Position(1, math.nan), "m", seq=1), "invalid"),
        (lambda *_: Uplink(Position("1", 2), "m", seq=1), "malformed"),
        (lambda *_: Uplink(Position(1, 2), "m", seq=1, ts_ms=10**30), "invalid"),
        (lambda *_: Uplink(Position(1, 2), "m", seq=1, status=Status(500)), "invalid"),
    ],
)
def test_message_that_a_dialect_gets_wrong_is_counted_and_the_next_is_taken(decode, reason):
    sim = Mixed(decode_up=decode)
    assert sim.say(1) == reason
    sim.commit()
    assert [(row["cart"], row["reason"]) for row in sim.rows] == [("odd", reason)]
    del sim.other.decode_up
    assert (sim.say(2), sim.cart(sim).online) == (None, True)


def test_topic_alone_says_whose_a_message_is():
    claim = Uplink(Position(1, 2), "m", seq=1, dialect="v2.1", facility="west", cart="victim")
    sim = Mixed(decode_up=lambda *_: claim)
    sim.say(1)
    assert (list(sim.site.carts), sim.fleet.facilities["west"].carts) == (["odd"], {})
    sim = Mixed(address=lambda _: ("east", "victim"))
    assert (sim.say(1), sim.site.carts) == ("malformed", {})


@pytest.mark.parametrize(
    "encode",
    [
        fail,
        lambda *_: None,
        lambda *_: "stop",
        lambda *_: Packet("other/east/odd/#", b"", 1),
        lambda *_: Packet("fleet/v2/east/good/down/command", b"", 1),
        lambda *_: Packet("other/east/odd/down", "text", 1),
        lambda *_: Packet("other/east/odd/down", bytes(2**21), 1),
    ],
)
def test_dialect_that_cannot_write_a_stop_holds_up_no_other_cart_s(encode):
    sim = Mixed()
    sim.say(1)
    good = V2Cart(sim, "good")
    good.at()
    sim.site.admit("unheard")
    sim.other.encode_down = encode
    _, odd, *rest = sim.stop_all()
    assert fate(odd) == ("publish_failed", "the cart's dialect could not write it; see the traffic")
    assert [fate(each) for each in rest] == [("sent", None)] * 2
    assert [each["name"] for each in good.commands()] == [STOP]
    assert "the dialect other failed" in dict(sim.faults())["odd"]
    alarms = [(alarm.cart, alarm.severity) for alarm in sim.site.alarms]
    assert alarms == [("odd", "critical")]
    del sim.other.encode_down
    sim.wait(0.25)
    assert fate(odd) == ("sent", None)


class Adapter:
    def __init__(self, broken):
        self.complete = self.heard = self.command = self.tick = lambda *_: True
        setattr(self, broken, fail)


@pytest.mark.parametrize("broken", ["complete", "heard", "command", "tick"])
def test_adapter_that_raises_is_named_in_the_traffic_and_the_others_are_stopped(broken):
    sim = Mixed(adapters=lambda _: lambda _: Adapter(broken))
    assert sim.say(1) == ("dialect_error" if broken == "complete" else None)
    good = V2Cart(sim, "good")
    good.at()
    sim.stop_all()
    sim.wait(3)
    assert [each["name"] for each in good.commands()] == [STOP]
    assert 1 <= len(sim.faults()) <= 4
    assert all(cart == "odd" and "KeyError('oops')" in text for cart, text in sim.faults())


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"up": "cart/{0}/{1}/up"}, "v1 and other both claim cart/"),
        ({"down": "{0}/{1}/#"}, "v2.1 and other both claim"),
        ({"up": "other/{0}/up"}, "not its own to write"),
        ({"up": "other/{1}/up"}, "not its own to write"),
        ({"up": "other/{0}/{1}/#"}, "not its own to write"),
        ({"down": "other/{0}/down"}, "two carts would read"),
        ({"up": "other/{0}/cart-{1}/up"}, "whole level"),
        ({"up": "other/{0}/{1}/up/#/x"}, "# the last"),
        ({"downlink_topics": lambda *_: []}, "no stop could reach"),
        ({"traits": Traits(commands=frozenset({"resume"}))}, "must include emergency_stop"),
    ],
)
def test_dialect_that_shares_a_topic_or_has_no_stop_is_refused_at_the_start(changes, cause):
    with pytest.raises(InputError, match=cause):
        Dialects(*OWN_DIALECTS, other(**changes))


def test_built_in_dialects_are_loaded_by_their_entry_points_and_vda_5050_only_with_a_prefix():
    assert list(installed_dialects({}, FACILITIES).named)[:2] == ["v2.1", "v1"]
    assert "vda5050" not in installed_dialects({}, FACILITIES).named
    assert "vda5050" in installed_dialects({"vda5050": ["uagv/v2/a=east"]}, FACILITIES).named


@pytest.mark.parametrize(
    ("offered", "cause"),
    [
        (Dialect, "abstract"),
        (Other(), "not callable"),
        (type("Other", (Other,), {"traits": None}), "commands"),
        (type("Other", (Other,), {"uplink_topics": fail}), "oops"),
    ],
)
def test_dialect_that_fails_as_it_is_loaded_is_refused_by_name(monkeypatch, offered, cause):
    monkeypatch.setattr("paddock_fleet_protocol.dialects.load_plugin", lambda *_: offered)
    with pytest.raises(InputError, match=f"the dialect other cannot be used: .*{cause}"):
        load_dialect("other")


def test_dialect_that_fails_to_give_its_adapters_is_refused_by_name():
    with pytest.raises(InputError, match=r"the dialect 'other' failed: KeyError\('oops'\) in "):
        Mixed(adapters=fail)


@pytest.mark.parametrize(("name", "cause"), [("v1", "takes no options"), ("v9", "no dialect 'v9'")])
def test_option_that_no_dialect_takes_is_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        installed_dialects({name: ["x"]}, FACILITIES)
