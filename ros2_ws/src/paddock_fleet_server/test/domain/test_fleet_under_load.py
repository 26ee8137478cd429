"""What keeps one cart, or a thousand, from holding up the rest."""

import json
import random
import tracemalloc
from contextlib import closing
from itertools import pairwise

import pytest
from sqlalchemy import func, select
from virtual_fleet import FACILITIES, VirtualFleet
from wire_cart import V1Cart, V2Cart, site_map

from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_fleet_server.storage import tables
from paddock_fleet_server.storage.database import open_database
from paddock_fleet_server.storage.store import Store

MAP = site_map(long=[(0, 0), (2000, 0)], beside=[(0, 1), (2000, 1)])
ODD_VALUES = [
    *(b"null", b"true", b"-0", b"-1", b"0.5", b"1e308", b"1e-320", b"1e999", b"NaN", b"[]", b"{}"),
    *(b"65535", b"2147483648", b"9007199254740992", b"18446744073709551616", b"9" * 5000),
    *(b'""', b'"\\u0000"', b'"\\ud800"', b'"\xff"', b'"\\n"', b'"long"', b'"%b"' % (b"y" * 9000)),
    *(b'"0001-01-01T00:00:00+23:59"', b'"9999-12-31T23:59:60-23:59"', b"[" * 20_000),
    b'{"a":' * 400 + b"1" + b"}" * 400,
]


def test_cart_over_its_limit_is_counted_without_being_decoded(sim, v1, v2, monkeypatch):
    decoded = []
    monkeypatch.setattr(
        sim.fleet, "_ingest", lambda *m: decoded.append(m) or OWN_DIALECTS.ingest(*m)
    )
    for _ in range(300):
        v2.at()
    assert (len(decoded), sim.site.tally.dropped) == (101, {"rate_limited": 200})
    assert v1.at() is None
    sim.ms += 1000
    assert v2.at() is None


def test_bulk_of_one_cart_is_taken_but_kept_only_in_part(sim, v1, v2):
    assert [v2.at(padding="x" * 60_000) for _ in range(20)] == [None] * 20
    sim.publish(v2.topic("status"), b"[" * 60_000)
    v1.say("pos", {"lat": 1, "lon": 1, "padding": "x" * 60_000})
    sim.commit()
    assert [len(row["payload"]) > 1024 for row in sim.rows] == [True] * 8 + [False] * 13 + [True]
    assert ["kept_kb_per_s" in row["detail"] for row in sim.rows[8:21]] == [True] * 13
    assert (sim.rows[20]["reason"], len(sim.places)) == ("malformed", 21)


def test_long_topics_that_a_cart_makes_up_are_not_held_in_memory(sim, v2):
    tracemalloc.start()
    for number in range(300):
        sim.fleet.receive(v2.topic(f"{number:60000}"), b"{}", False, sim.now)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sim.site.tally.dropped == {"malformed": 100, "rate_limited": 200}
    assert held < 2e6


def test_rows_gather_after_a_full_batch_unless_the_backlog_fills():
    sim = VirtualFleet(batch_rows=10, backlog_rows=50)
    cart, backlog = V2Cart(sim, "c"), sim.fleet.backlog
    for count, rests in [(9, False), (10, True)]:
        for _ in range(count):
            cart.at()
        sim.commit()
        assert (backlog.rests(0.49), backlog.rests(0.5)) == (rests, False)
    for _ in range(26):
        cart.at()
    assert not backlog.rests(0.0)


@pytest.fixture
def convoy(sim):
    sim.publish_map(MAP)
    carts = [V2Cart(sim, f"c{number}") for number in range(120)]
    for number, cart in enumerate(carts):
        cart.at(10 * number, speed=3, heading=90, course="long")
    return carts


def test_headway_goes_out_in_short_steps(sim, convoy):
    sent = [len(sim.sent) for _ in sim.fleet.steps(sim.now)]
    assert max(after - before for before, after in pairwise(sent)) == 50
    assert [cart.gaps() for cart in convoy] == [[10]] * 119 + [[None]]


@pytest.mark.parametrize("step", range(1, 5))
@pytest.mark.parametrize("change", ["new cart", "new course", "new map"])
def test_change_between_two_steps_of_headway_gives_no_wrong_verdict(sim, convoy, step, change):
    for number, _ in enumerate(sim.fleet.steps(sim.now), 1):
        if number == step and change == "new cart":
            V1Cart(sim, "late").at(1500, speed=3, heading=90, course="long")
        elif number == step and change == "new course":
            convoy[0].at(0, speed=3, heading=90, course="beside")
        elif number == step:
            sim.publish_map(site_map(long=[(-500, 0), (2000, 0)]), version=2)
    assert [cart.gaps() for cart in convoy[:-1]] == [[10]] * 119
    assert sim.alarms() == []


def damaged(chance, payload):
    """With one value replaced, which often leaves it valid, or with bytes changed."""
    if chance.random() < 0.25:
        at = chance.randrange(len(payload))
        return payload[:at] + chance.randbytes(chance.randrange(4)) + payload[at + 2 :]
    body = json.loads(payload)
    part = chance.choice([body, body.get("data", body)])
    part[chance.choice([*part, "unknown"])] = "HERE"
    return json.dumps(body).encode().replace(b'"HERE"', chance.choice(ODD_VALUES))


def test_no_damaged_message_breaks_the_rules_or_the_database(database, tmp_path):
    chance, sim = random.Random(7), VirtualFleet()
    sim.publish_map(MAP)
    accept = sim.publish
    sim.publish = lambda topic, payload, _: accept(topic, damaged(chance, payload))
    old, new = V1Cart(sim, "old"), V2Cart(sim, "new")
    status = {"battery_pct": 5, "stopped": True, "map_version": 1, "course": "long"}
    acts = [
        lambda: old.at(9, 0, 3, 90, "long", 1, battery=5),
        lambda: new.at(5, 0, 3, 90, "long", 1),
        lambda: new.say("status", status),
        new.hello,
        *(lambda cart=cart: cart.event("X") for cart in (old, new)),
        *(lambda cart=cart: cart.ack(stop.record.id, "refused") for cart in (old, new)),
        *(cart.will for cart in (old, new)),
    ]
    engine = open_database(database, tmp_path)
    with closing(Store(engine, FACILITIES, "first", sim.limits)) as store:
        for _ in range(15):
            stop = sim.stop_all()[0]
            for _ in range(100):
                chance.choice(acts)()
            sim.wait(1)
            store.write(batch := sim.fleet.backlog.take(sim.now))
            sim.fleet.backlog.committed(batch)
    with engine.connect() as connection:
        rows = connection.scalar(select(func.count()).where(tables.traffic.c.direction == "up"))
    engine.dispose()
    tally = sim.site.tally
    assert rows == tally.received == 1500
    assert min(tally.stored, tally.dropped["malformed"], tally.dropped["invalid"]) > 100
