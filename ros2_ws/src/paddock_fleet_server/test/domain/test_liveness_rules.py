import json

import pytest

from paddock_fleet_server.domain.beacons import (
    OtherServers,
    SecondIngestError,
    instance_id,
)
from paddock_fleet_server.domain.records import AlarmRecord


def test_cart_is_offline_after_15_s_of_silence_and_the_alarm_opens_once(sim, cart):
    cart.at()
    sim.wait(14.75)
    assert sim.cart(cart).online
    sim.wait(0.25)
    assert (sim.cart(cart).online, sim.alarms()) == (False, [("c1", "offline")])
    sim.wait(30)
    cart.at()
    (alarm,) = sim.kept(AlarmRecord)
    assert (sim.cart(cart).online, alarm.closed_ms - alarm.opened_ms) == (True, 30_000)


def test_step_of_the_servers_wall_clock_takes_no_cart_down(sim, cart):
    cart.at()
    sim.wall_offset_ms += 3_600_000
    sim.wait(1)
    assert sim.cart(cart).online


def test_last_heard_and_last_position_are_two_values(sim, v2):
    v2.at()
    sim.wait(20, lambda: v2.say("status", {}))
    known = sim.cart(v2)
    assert (known.online, known.heard_at_s, known.position_at_s) == (True, 20, 0)


def test_will_is_exempt_from_the_duplicate_and_sequence_checks(sim, v2):
    will = v2.will_message()
    for _ in range(2):
        v2.hello()
        assert sim.cart(v2).online
        assert sim.publish(*will) is None
        assert not sim.cart(v2).online


def test_will_from_an_earlier_connection_leaves_the_cart_online(sim, v2):
    v2.hello("first")
    v2.hello("second")
    v2.will("first")
    assert (sim.cart(v2).online, sim.alarms()) == (True, [])
    v2.will("second")
    assert not sim.cart(v2).online


def test_will_in_another_dialect_is_from_an_earlier_connection(sim, v1, v2):
    v1.name = v2.name
    v2.hello()
    v1.will()
    assert sim.cart(v2).online


def test_next_uplink_undoes_a_late_v1_will(sim, v1):
    v1.at()
    v1.will()
    assert not sim.cart(v1).online
    v1.at()
    assert (sim.cart(v1).online, sim.alarms()) == (True, [])


def test_two_carts_with_one_client_id_raise_an_alarm_that_says_so(sim, v2):
    twins = [v2, type(v2)(sim, v2.name)]
    for turn in range(6):
        twins[turn % 2].hello(f"k{turn}")
        assert twins[turn % 2].at() is None
        sim.wait(1)
        twins[turn % 2].will(f"k{turn}")
    (alarm,) = [alarm for alarm in sim.site.alarms if alarm.kind == "reconnecting"]
    assert "one client id" in alarm.text
    # Both are heard on one connection, as behind a bridge, and then the newer is switched off.
    twins[1].at()
    sim.wait(62, v2.at)
    assert (sim.cart(v2).session.boot_id, sim.alarms()) == (v2.boot_id, [])


def test_cart_that_stays_silent_after_a_server_restart_is_reported(sim, cart):
    cart.at()
    sim.restart()
    assert (sim.cart(cart).online, sim.alarms()) == (False, [])
    sim.wait(15)
    sim.restart()
    sim.wait(15)
    assert [alarm.kind for alarm in sim.kept(AlarmRecord)] == ["offline"]


def test_low_battery_alarm_does_not_flicker(sim, v1):
    for charge in (21, 19, 21, 19, 24):
        v1.at(battery=charge)
    assert sim.alarms() == [("old", "low_battery")]
    v1.at(battery=25)
    assert (sim.alarms(), len(sim.kept(AlarmRecord))) == ([], 1)


def test_acknowledged_alarm_stays_until_its_cause_ends(sim, v2):
    v2.say("status", {"battery_pct": 5})
    (alarm,) = sim.site.alarms
    sim.site.alarms.acknowledge(alarm.id, "kim", sim.now)
    assert sim.site.alarms.acknowledge(alarm.id, "lee", sim.now).acknowledged_by == "kim"
    assert sim.alarms() == [("new", "low_battery")]
    v2.say("status", {"battery_pct": 90})
    assert sim.alarms() == []


def test_event_alarm_opens_once_and_ends_when_acknowledged(sim, v2):
    for code, severity in [("TEE", "info"), ("BUMPER", "warning"), ("BUMPER", "critical")]:
        v2.event(code, severity)
    (alarm,) = sim.site.alarms
    assert (alarm.subject, alarm.severity) == ("BUMPER", "critical")
    sim.site.alarms.acknowledge(alarm.id, "kim", sim.now)
    assert sim.alarms() == []


def test_cart_cannot_open_alarms_without_end(sim, v2):
    for number in range(90):
        v2.event(f"E{number}")
    assert len(sim.alarms()) == 33


def test_server_says_every_2_s_that_it_is_alive(sim):
    sim.wait(7)
    beats = [(s, p) for s, p in sim.packets if p.topic == "fleet/v2/west/all/down/server"]
    assert [at_s for at_s, _ in beats] == [0.25, 2, 4, 6]
    assert json.loads(beats[0][1].payload)["data"] == {"instance": "run00000000"}


def test_server_on_an_outside_broker_listens_for_over_a_beat_of_unbroken_link():
    rivals = OtherServers("b", ["east"], alone=False)
    rivals.linked(0)
    rivals.unlinked()
    rivals.tick(9)
    rivals.linked(9)
    rivals.tick(11.5)
    assert not rivals.may_ingest
    with pytest.raises(SecondIngestError, match="facility east"):
        rivals.hear("east", "c", 11.5)
    rivals.tick(12)
    assert rivals.may_ingest


def test_of_two_servers_that_meet_late_the_older_stays():
    older, younger = instance_id(999, "ff"), instance_id(5000, "00")
    assert OtherServers(older, ["east"], alone=True).hear("east", younger, 0)
    assert not OtherServers(older, ["east"], alone=True).hear("east", older, 0)
    with pytest.raises(SecondIngestError):
        OtherServers(younger, ["east"], alone=True).hear("east", older, 0)


def test_server_of_another_facility_is_no_rival_and_is_forgotten_when_silent():
    rivals = OtherServers("b", ["east"], alone=False)
    rivals.hear("north", "a", 0)
    rivals.tick(9)
    assert "north" in rivals.served_elsewhere
    rivals.tick(10)
    assert not rivals.served_elsewhere


def test_will_of_the_boot_before_leaves_a_cart_online_whose_presence_was_lost(sim, v2):
    v2.hello("first")
    will = v2.will_message("first")
    v2.reboot()
    v2.at()
    sim.publish(*will)
    assert (sim.cart(v2).online, sim.alarms()) == (True, [])
    v2.will("second")
    assert not sim.cart(v2).online


def test_event_and_answer_count_however_long_their_text(sim, v2):
    text = "충돌 " * 4000
    assert v2.say("event", {"code": "BUMPER", "severity": "critical", "text": text}) is None
    stop = sim.give(v2, "emergency_stop")
    assert v2.answer(reason=text) is None
    (alarm,) = sim.site.alarms
    assert (stop.record.state, stop.record.reason) == ("done", text[:2000])
    assert alarm.text == f"BUMPER: {text}"[:2000]
