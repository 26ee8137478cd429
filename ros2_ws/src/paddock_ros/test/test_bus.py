import pytest

from paddock_ros.bus import Bus
from paddock_ros.channels import Channel
from paddock_ros.component import Component

IN, OUT, TICKED = Channel("in"), Channel("out"), Channel("ticked")


class Echo(Component):
    def __init__(self):
        super().__init__("echo", 0.1, [OUT, TICKED])
        self.listen(IN, lambda value: self.emit(OUT, value))

    def on_tick(self):
        self.emit(TICKED, round(self.now_s, 2))


def heard(bus, channel):
    values = []
    bus.subscribe(channel, values.append)
    return values


def test_a_component_ticks_at_its_start_and_then_every_period():
    bus = Bus([Echo()])
    ticks = heard(bus, TICKED)
    for step in range(31):
        bus.advance(step * 0.01)
    assert ticks == [0.0, 0.1, 0.2, 0.3]


def test_a_jump_of_the_clock_brings_one_tick_and_no_burst():
    bus = Bus([Echo()])
    ticks = heard(bus, TICKED)
    for now_s in (0.0, 5.0, 5.01, 5.1):
        bus.advance(now_s)
    assert ticks == [0.0, 5.0, 5.1]


def test_delayed_messages_come_late_and_in_order():
    bus = Bus([Echo()], {OUT: 0.05})
    values = heard(bus, OUT)
    bus.publish(IN, "b")
    bus.publish(IN, "a")
    bus.advance(0.04)
    assert values == []
    bus.advance(0.05)
    assert values == ["b", "a"]


def test_a_killed_component_neither_hears_nor_ticks():
    echo = Echo()
    bus = Bus([echo])
    values, ticks = heard(bus, OUT), heard(bus, TICKED)
    bus.kill(echo)
    bus.publish(IN, 1)
    bus.advance(1.0)
    assert values == ticks == []


def test_an_undeclared_output_is_refused():
    with pytest.raises(LookupError, match="echo does not declare the output in"):
        Echo().emit(IN, 1)
