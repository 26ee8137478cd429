"""A tour's first errand: after START, and when the battery is the last sensor to report."""

import math

import pytest
from tour_rig import Floor, room

from paddock_core.signals import Stop, Stops
from paddock_core.site.floor import Advice
from paddock_core.site.tour import Milestone
from paddock_ros import topics
from paddock_sim.tour.stage import draw_map

MAP = draw_map("eg", room(5.0, 4.0), {"A": (4.0, 2.0)}, {"1": (1.0, 2.0)})


@pytest.mark.parametrize(("first_reading_s", "place"), [(0, "1"), (2, "1"), (math.inf, "A")])
def test_it_waits_a_little_for_its_charge_before_it_sets_off(monkeypatch, first_reading_s, place):
    floor = Floor(1, MAP, changes={"site.battery_pct": 10})
    bus = floor.robots[0].bus
    publish = bus.publish

    def late(channel, value):
        if channel is not topics.BATTERY or bus.now_s >= first_reading_s:
            publish(channel, value)

    monkeypatch.setattr(bus, "publish", late)
    floor.until(lambda: floor.told(Milestone.SET_OFF), 10)
    assert floor.told(Milestone.SET_OFF)[0] == [place]


def test_after_power_up_it_stands_and_claims_nothing_until_start():
    floor = Floor(1, MAP, start=False)
    bus, booted = floor.robots[0].bus, floor.world.pose(0)
    states, answers = floor.listen(0, topics.ROUTE_STATE), floor.listen(0, topics.FLOOR_ANSWER)
    bus.publish(topics.STOPS, Stops((Stop("tablet", "the stop button"),)))
    bus.publish(topics.START, None)
    bus.publish(topics.STOPS, Stops())
    bus.publish(topics.RESET, None)
    floor.run(10)
    assert (floor.world.pose(0), states[-1].detail) == (booted, "waiting for START")
    assert {answer.advice for answer in answers} <= {Advice.IDLE}
    bus.publish(topics.START, None)
    floor.until(lambda: floor.told(Milestone.SET_OFF), 5)
