"""Results and photographs over a poor link: on a virtual clock, and once over a real pty."""

import queue
import random
import threading
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lossy_link import BLUETOOTH_BYTES_PER_S, LossyLink
from photo_receiver import PhotoReceiver

from paddock_core.arena.layout import Face
from paddock_core.arena.observation import Observation, Target
from paddock_core.arena.task1 import Task1State
from paddock_core.mission import Phase
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Health, Stop, Stops, Velocity
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Priority
from paddock_ros.serial_device import SerialDevice
from paddock_tablet.bridge import TABLET, TabletBridge
from paddock_tablet.links import PAGE_JOINED, PAGE_LEFT, PAGE_RECEIVED, PAGE_SEND, PageBytes

STEP_S, KERNEL_BYTES = 0.01, 4096
either_app = pytest.mark.parametrize("confirming", [False, True], ids=["paced", "confirming"])


def halves(obstacle, size, run=1):
    jpeg, symbol = random.Random(obstacle).randbytes(size), 10 + obstacle
    return (
        (topics.OBSERVATION, Observation(run, obstacle, symbol, 0.9, b"raw", jpeg)),
        (topics.TARGET, Target(run, obstacle, symbol, 0.9, Face.N, "")),
    )


def find(bus, obstacles, size):
    """Has the mission report these, and returns what the tablet should come to hold."""
    expected = {}
    for obstacle in obstacles:
        photo, target = halves(obstacle, size)
        bus.publish(*photo)
        bus.publish(*target)
        expected[obstacle] = (target[1].symbol, photo[1].annotated_jpeg)
    return expected


class Link:
    """The bridge behind a queue of bytes that drains at the link's speed and never reorders."""

    def __init__(self, confirming=False, bytes_per_s=BLUETOOTH_BYTES_PER_S, changes=None):
        bridge = TabletBridge(changed(Settings(), changes or {}))
        self.bus, self.out = Bus([bridge]), defaultdict(list)
        self.app, self.answers = PhotoReceiver(confirming), True
        self.queued, self._step_bytes = bytearray(), round(bytes_per_s * STEP_S)
        for channel in bridge.outputs:
            self.bus.subscribe(channel, self.out[channel].append)
        self.bus.subscribe(TABLET.send, self._write)
        self.reconnect()
        self.wait(0.5)

    def _write(self, write):
        if write.priority is Priority.NORMAL or len(self.queued) <= KERNEL_BYTES:
            self.queued += write.data

    def reconnect(self):
        self.bus.publish(TABLET.state, Health(False, "out of range"))
        self.queued.clear()
        self.bus.publish(TABLET.state, Health(True))
        self.bus.publish(TABLET.received, self.app.connect())

    def send(self, line):
        self.bus.publish(TABLET.received, f"{line}\n".encode())

    def step(self):
        self.bus.advance(self.bus.now_s + STEP_S)
        crossed = bytes(self.queued[: self._step_bytes])
        del self.queued[: self._step_bytes]
        if (answer := self.app.hear(crossed)) and self.answers:
            self.bus.publish(TABLET.received, answer)

    def wait(self, seconds):
        for _ in range(round(seconds / STEP_S)):
            self.step()

    def until(self, condition, within_s=120):
        """Returns how long it took."""
        start_s = self.bus.now_s
        while not condition():
            assert self.bus.now_s < start_s + within_s
            self.step()
        return self.bus.now_s - start_s

    def heard(self, start):
        return [line for line in self.app.lines if line.startswith(start)]


def test_a_photograph_is_announced_sent_and_never_repeated_once_acknowledged():
    link = Link()
    (topic, seen), target = halves(2, 0)
    link.bus.publish(topic, replace(seen, annotated_jpeg=b"123456789"))
    link.app.lines.clear()
    link.bus.publish(*target)
    link.wait(30)
    assert link.app.lines == [
        "TARGET,2,12",
        "T1_TARGET,2,12,2,0.90,N",
        "T1_RESULT,1,2,12,9,1,cbf43926",
        "T1_PHOTO,1,2,0,MTIzNDU2Nzg5",
    ]


@pytest.mark.parametrize("late_s", [0.2, 5])
def test_a_photograph_may_come_after_its_result(late_s):
    link, (photo, target) = Link(), halves(1, 900)
    link.bus.publish(*target)
    link.wait(late_s)
    link.bus.publish(*photo)
    link.wait(1)
    assert link.app.results == {1: (11, photo[1].annotated_jpeg)}


def test_two_obstacles_with_one_symbol_each_get_their_own_photograph():
    link, ((topic, seen), (_, target)) = Link(), halves(1, 10)
    for obstacle, jpeg in ((1, b"first"), (2, b"second")):
        link.bus.publish(topic, replace(seen, symbol=41, annotated_jpeg=b"a bullseye"))
        link.bus.publish(topics.TARGET, replace(target, obstacle=obstacle))
        link.bus.publish(topic, replace(seen, annotated_jpeg=jpeg))
    link.wait(2)
    assert link.app.results == {1: (11, b"first"), 2: (11, b"second")}


@either_app
def test_with_photographs_switched_off_results_are_still_acknowledged(confirming):
    link = Link(confirming, changes={"tablet.photos": False})
    find(link.bus, [1], 900)
    link.wait(10)
    assert link.heard("T1_RESULT") == ["T1_RESULT,1,1,11,0,0,00000000"]
    assert link.out[topics.TABLET_RX][-1] == "T1_ACK,1,1"


@pytest.mark.parametrize(
    ("confirming", "bytes_per_s", "within_s"),
    [(False, BLUETOOTH_BYTES_PER_S, 0.1), (True, BLUETOOTH_BYTES_PER_S, 0.16), (True, 2000, 0.9)],
)
def test_a_stop_acts_at_once_and_other_lines_overtake_chunks(confirming, bytes_per_s, within_s):
    link = Link(confirming, bytes_per_s)
    expected, count = find(link.bus, [1, 2], 20_000), 0
    while link.app.results != expected:
        count += 1
        link.send("STP")
        assert len(link.out[topics.ESTOP]) == count
        link.bus.publish(topics.STOPS, Stops((link.out[topics.ESTOP][-1],)))  # as the latch would
        link.bus.publish(topics.TABLET_STATUS, f"{count}")
        link.until(lambda line=f"STATUS,{count}": line in link.app.lines, within_s)
        link.wait(0.13)
    assert count > 15


@either_app
@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from(["drop", "spoil", "cut", "mute"]), st.floats(0, 0.6))))
def test_whatever_befalls_the_link_every_photograph_arrives_whole(confirming, mishaps):
    link = Link(confirming)
    expected = find(link.bus, [1, 2, 3], 3000)
    for mishap, after_s in mishaps[:6]:
        link.wait(after_s)
        link.answers = mishap != "mute"
        if mishap == "drop":
            link.reconnect()
        elif mishap == "spoil" and len(link.queued) > 100:
            link.queued[100] ^= 1
        elif mishap == "cut":
            link.queued.clear()
    link.answers = True
    link.until(lambda: link.app.results == expected)


def test_a_link_far_slower_than_the_pace_still_gets_its_photograph():
    link = Link(bytes_per_s=1000)
    expected = find(link.bus, [1], 8000)
    link.until(lambda: link.app.results == expected)
    assert len(link.queued) <= KERNEL_BYTES + 1100


def test_a_reconnect_brings_only_the_missing_photographs_and_hello_all():
    link = Link()
    expected = find(link.bus, [1, 2], 5000)
    link.until(lambda: link.heard("T1_PHOTO,1,2,3,"))
    link.app.lines.clear()
    link.reconnect()
    link.wait(5)
    assert (link.app.results, link.heard("TARGET")) == (expected, ["TARGET,1,11", "TARGET,2,12"])
    assert [line[:13] for line in link.heard("T1_RESULT")] == ["T1_RESULT,1,2"]
    link.app.results.clear()
    link.send("HELLO")
    link.until(lambda: link.app.results == expected, 5)


def test_a_flood_of_requests_for_a_photograph_gets_one_answer():
    link = Link()
    expected = find(link.bus, [1], 900)
    link.wait(1)
    link.app.results.clear()
    link.send("T1_RESEND,1,1\n" * 50)
    link.wait(10)
    assert (link.app.results, len(link.heard("T1_RESULT"))) == (expected, 2)


def test_an_app_that_never_answers_is_told_again_ever_more_rarely_and_holds_up_nothing():
    link = Link()
    link.answers = False
    find(link.bus, [1], 8000)
    link.wait(120)
    assert 5 <= len(link.heard("TARGET,1,11")) == len(link.heard("T1_RESULT")) <= 7
    link.until(lambda: link.app.arriving, 300)
    expected = find(link.bus, [2], 8000)
    link.until(lambda: link.app.results.get(2) == expected[2], 3)
    assert not {"CAR", "CLEAR", "ALIVE", "STOPS"} & {x.split(",")[0] for x in link.app.lines}
    assert link.out[topics.TABLET_TX].count("TARGET,1,11") == 1


@pytest.mark.parametrize("end", [(topics.RESET, None), (topics.TASK1_STATE, 2)], ids=str)
def test_a_reset_or_a_new_run_ends_the_transfer_and_clears_the_page(end):
    link = Link(confirming=True)
    find(link.bus, [1], 20_000)
    link.wait(0.5)
    link.app.lines.clear()
    link.bus.publish(end[0], end[1] and Task1State(Phase.PLANNING, end[1]))
    link.wait(10)
    assert (link.app.results, link.heard("CLEAR")) == ({}, ["CLEAR"])


def test_a_page_has_its_own_lines_and_photographs_beside_the_serial_port():
    link, page = Link(), PhotoReceiver(confirming=True)

    def say(data):
        link.bus.publish(PAGE_RECEIVED, PageBytes(7, data))

    link.bus.subscribe(PAGE_SEND, lambda sent: say(page.hear(sent.data)))
    link.bus.publish(TABLET.received, b"ADD,1,55,")
    link.bus.publish(PAGE_JOINED, 7)
    say(page.connect())
    link.send("95,S")
    expected = find(link.bus, [1], 20_000)
    link.until(lambda: page.results == expected, 0.5)
    link.until(lambda: link.app.results == expected)
    assert {"CAR,21,20,3,28,0.75", "ALG|1,55,95,S", "STOPS,", "ALIVE"} <= set(page.lines)
    assert not any(line.startswith("T1_GOT") for line in link.out[topics.TABLET_RX])


def test_a_stop_that_changes_nothing_is_still_confirmed_to_the_page():
    link = Link(confirming=True)
    link.bus.publish(topics.STOPS, Stops((Stop("tablet", "the stop button"),)))
    link.send("STOP")
    link.wait(0.2)
    assert link.heard("STOPS,t") == ["STOPS,tablet: the stop button"] * 2


def test_the_car_stops_when_the_page_that_drives_it_is_lost_but_not_for_another():
    link = Link()
    for page in (1, 2):
        link.bus.publish(PAGE_JOINED, page)
    link.bus.publish(PAGE_RECEIVED, PageBytes(1, b"VEL:0.2,0\n"))
    link.bus.publish(PAGE_LEFT, 2)
    assert link.out[topics.TELEOP] == [Velocity(0.2, 0)]
    link.bus.publish(PAGE_LEFT, 1)
    assert link.out[topics.TELEOP] == [Velocity(0.2, 0), Velocity()]


@either_app
def test_over_a_slow_pty_that_drops_out_and_spoils_a_chunk_all_arrives(tmp_path, confirming):
    bus, app = Bus([TabletBridge(Settings())]), PhotoReceiver(confirming)
    inbox, done, stops = queue.SimpleQueue(), threading.Event(), []
    ends = [
        lambda value, end=end: inbox.put((end, value)) for end in (TABLET.state, TABLET.received)
    ]
    device = SerialDevice(str(tmp_path / "rfcomm"), 115_200, *ends)
    bus.subscribe(TABLET.send, device.write)
    bus.subscribe(topics.ESTOP, lambda _: stops.append(set(app.results)))
    bus.subscribe(topics.ESTOP, lambda stop: bus.publish(topics.STOPS, Stops((stop,))))
    expected, deadline_s = find(bus, [1, 2], 6000), time.monotonic() + 120

    def until(condition):
        while not condition():
            assert time.monotonic() < deadline_s
            while not inbox.empty():
                bus.publish(*inbox.get())
            bus.advance(time.monotonic())
            radio.write(app.hear(radio.read()))

    with closing(LossyLink(tmp_path / "rfcomm")) as radio:
        bus.subscribe(TABLET.state, lambda link: link.ok and radio.write(app.connect()))
        thread = threading.Thread(target=device.serve, args=[done])
        thread.start()
        try:
            for obstacle, mishap in ((1, radio.drop_out), (2, radio.spoil_a_chunk)):
                until(lambda o=obstacle: (a := app.arriving) and a.obstacle == o and a.parts)
                radio.write(b"STP\n")
                until(lambda o=obstacle: len(stops) == o)
                assert obstacle not in stops[-1], "the stop waited for the photograph"
                mishap()
            until(lambda: app.results == expected)
        finally:
            done.set()
            thread.join()
    for obstacle in expected:
        assert sum(line.startswith(f"T1_RESULT,1,{obstacle},") for line in app.lines) >= 2
