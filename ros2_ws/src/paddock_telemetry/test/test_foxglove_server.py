"""The real server against Foxglove's own client, with no ROS."""

import socket
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import count

import numpy as np
import pytest
from foxglove_viewer import free_port, viewer_on

from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.arena.observation import Photo
from paddock_core.arena.plan import Leg, Plan, View
from paddock_core.arena.task1 import ObservationRequest
from paddock_core.geometry import Pose
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.change import DECLARATIONS, changed
from paddock_core.signals import Stop, Transforms, Velocity
from paddock_core.vision import Frame
from paddock_ros import cdr, topics
from paddock_tablet.pairing import pairing_file, write_new_pairing
from paddock_telemetry.access import Access, access_without_key, viewer_key
from paddock_telemetry.commands import ALLOWED
from paddock_telemetry.server import BACKLOG, PORTS, Server
from paddock_telemetry.view_topics import DERIVED, SERVED

VIEW = View(7, Face.S, Pose(0.55, 0.5, 1.5))
LEG = Leg(VIEW, DrivePath(Pose(0.2, 0.2, 1.0), (Arc(0.4, 2.5),)), 2.5, 0.04)
TWIST = {"linear": {"x": 0.25, "y": 0, "z": 0}, "angular": {"x": 0, "y": 0, "z": -1}}

COMMANDS = "/mission/start", "/mission/reset", "/cmd_vel/teleop", "/estop"


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


def new_key():
    return viewer_key(write_new_pairing(pairing_file(Settings().tablet)))


class Rig:
    """The relay's clock stands still. The server's leaps, so that no complaint is held back."""

    def __init__(self, changes):
        self.published = []
        settings = changed(Settings(), {"foxglove.port": free_port(), **(changes or {})})
        self.server = Server(settings, self.published.append, count(step=2).__next__)

    def say(self, topic, value):
        self.server.relay.hear(topic, topic.codec.encode(value), 1.0)

    def tick(self):
        self.server.tick(1.0)


@contextmanager
def serving(changes=None):
    rig = Rig(changes)
    rig.port = rig.server.open("test")
    try:
        yield rig
    finally:
        rig.server.close()


@contextmanager
def watching(changes=None):
    with serving(changes) as rig, viewer_on(rig.port, rig.tick, new_key()) as viewer:
        yield rig, viewer


def subscribe(rig, viewer, names):
    viewer.do("subscribe", topics=names)
    viewer.parameters()
    rig.tick()


def test_each_late_joiner_gets_the_arena_and_the_plan():
    with serving() as rig:
        rig.say(topics.ARENA, Arena((Obstacle(7, 5, 9, Face.S),)))
        rig.say(topics.PLAN, Plan((LEG,)))
        rig.tick()
        names = ["/planner/arena", "/planner/plan", "/view/arena", "/view/views"]
        with ExitStack() as stack:
            for _ in range(2):
                viewer = stack.enter_context(viewer_on(rig.port, rig.tick))
                viewer.do("subscribe", topics=names)
                arena, plan, drawn, views = map(viewer.hear_all(names).get, names)
                assert arena == {"obstacles": [{"id": 7, "x": 5, "y": 9, "face": "S"}]}
                assert plan["legs"][0]["view"]["pose"] == {"x": 0.55, "y": 0.5, "yaw": 1.5}
                assert (drawn["markers"][-1]["text"], views["markers"][-1]["text"]) == ("7", "1")


def test_foxglove_s_decoder_reads_every_advertised_topic():
    with watching() as (rig, viewer):
        assert sorted(viewer.topics) == sorted(topic.name for topic in SERVED)
        subscribe(rig, viewer, viewer.topics)
        for topic in set(SERVED) - set(DERIVED):
            rig.server.relay.hear(topic, cdr.encode(topic.codec.type_name, {}), 1.0)
        rig.say(topics.PLAN, Plan((LEG,)))
        rig.say(topics.OBSERVE, ObservationRequest(1, 1, VIEW))
        rig.say(topics.TF, Transforms(1.0, Pose(), Pose(1, 1)))
        rig.say(topics.IMAGE, Frame(1.0, np.zeros((48, 64, 3), np.uint8)))
        rig.server.tick(2.0)
        heard = viewer.hear_all(viewer.topics)
    assert heard["/view/camera"]["data"]["first"] == [0xFF, 0xD8]
    assert heard["/view/votes"]["values"][0]["key"] == "obstacle 7, face S"
    assert heard["/fleet/headway"]["gap_m"] == []


@pytest.mark.parametrize("encoding", ["json", "cdr"])
def test_the_four_commands_pass(encoding):
    with watching() as (rig, viewer):
        viewer.publish("/mission/start", {}, encoding)
        viewer.publish("/cmd_vel/teleop", TWIST, encoding)
        viewer.publish("/estop", {"source": "fleet", "reason": "a foot"}, encoding)
        viewer.publish("/mission/reset", {}, encoding)
        viewer.parameters()
    assert rig.published == [
        (topics.START, None),
        (topics.TELEOP, Velocity(0.25, -1)),
        (topics.ESTOP, Stop("foxglove", "a foot")),
        (topics.RESET, None),
    ]


def test_publishing_on_any_other_topic_is_refused_aloud(caplog):
    others = [topic.name for topic in (*topics.TOPICS, *DERIVED) if topic not in ALLOWED]
    others += ["/new", "estop", "/mission/start/"]
    with watching() as (rig, viewer):
        for name in others:
            viewer.publish(name, {})
        viewer.parameters()
    assert rig.published == []
    assert len(viewer.warnings()) == len(others)
    assert "'/cmd_vel': a viewer may publish only on /mission/start" in viewer.warnings()[0]
    assert viewer.warnings()[0] in caplog.text


def test_a_viewer_without_control_can_only_stop():
    with watching({"foxglove.control": "never"}) as (rig, viewer):
        for name in COMMANDS:
            viewer.publish(name, {})
        after = viewer.parameters("set", name="foxglove.jpeg_quality", value=20)
    assert [message.channel for message in rig.published] == [topics.ESTOP]
    assert after["foxglove.jpeg_quality"] == 70
    assert ["foxglove.control" in text for text in viewer.warnings()] == [True] * 4


def try_every_command(rig, viewer):
    """The stop goes last, and the server takes a viewer's messages in order."""
    rig.published.clear()
    for name in COMMANDS:
        viewer.publish(name, {})
    while topics.ESTOP not in (passed := [message.channel for message in rig.published]):
        time.sleep(0.01)
    return passed


@pytest.mark.parametrize("offer", ["", "0" * 32, "%C3%A9%00"])
def test_by_default_a_viewer_without_the_key_may_only_watch_and_stop(offer):
    with watching() as (rig, _), viewer_on(rig.port, rig.tick, offer) as stranger:
        assert try_every_command(rig, stranger) == [topics.ESTOP]
        after = stranger.parameters("set", name="foxglove.jpeg_quality", value=20)
        assert after["foxglove.jpeg_quality"] == 70
        assert "`paddock foxglove`" in stranger.warnings()[-1]


def test_on_a_car_that_was_never_paired_no_key_lets_a_viewer_in():
    with serving() as rig, viewer_on(rig.port, rig.tick, "0" * 32) as viewer:
        assert try_every_command(rig, viewer) == [topics.ESTOP]


def test_a_page_of_another_site_sees_nothing_and_may_only_stop_unless_it_has_the_key(caplog):
    site = "https://site.example"
    with serving() as rig:
        with viewer_on(rig.port, rig.tick, origin=site) as page:
            assert try_every_command(rig, page) == [topics.ESTOP]
            page.wait(lambda event: "status" in event)
            assert page.info["capabilities"] == ["clientPublish"]
            assert not any(event.get("advertised") for event in page.events)
        assert f"it is a page of '{site}'" in caplog.text
        with viewer_on(rig.port, rig.tick, new_key(), site) as page:
            assert len(try_every_command(rig, page)) == len(COMMANDS)


@pytest.mark.parametrize(
    ("origin", "watches"),
    [
        ("", True),
        ("file://", True),
        ("https://app.foxglove.dev", True),
        ("http://localhost:8080", True),
        ("null", False),
        ("http://rebound.example:8765", False),
        ("http://localhost.example", False),
        ("https://app.foxglove.dev.example", False),
    ],
)
def test_only_programs_foxglove_s_site_and_local_pages_watch_without_the_key(origin, watches):
    assert access_without_key(origin) is (Access.WATCH if watches else Access.STOP)


def test_a_new_pairing_cuts_off_a_viewer_that_was_let_in():
    with serving() as rig:
        old = new_key()
        with viewer_on(rig.port, rig.tick, old) as viewer:
            new_key()
            viewer.wait(lambda event: "closed" in event)
        with viewer_on(rig.port, rig.tick, old) as viewer:
            assert try_every_command(rig, viewer) == [topics.ESTOP]


def test_silent_and_garbled_connections_hold_up_no_stop(caplog):
    with serving() as rig, ExitStack() as stack:
        for said in (b"", b"GET /", b"\xff\0\r\n\r\n", b"x" * 100_000):
            stack.enter_context(socket.create_connection(("127.0.0.1", rig.port))).sendall(said)
        with viewer_on(rig.port, rig.tick) as viewer:
            assert try_every_command(rig, viewer) == [topics.ESTOP]
    assert [record for record in caplog.records if record.name == "asyncio"] == []


def test_only_the_picture_s_settings_can_be_changed():
    with watching({"vehicle.top_speed_mps": 0.5}) as (rig, viewer):
        before = viewer.parameters()
        assert (set(before), before["vehicle.top_speed_mps"]) == (set(DECLARATIONS), 0.5)
        for name, value in [
            ("vehicle.top_speed_mps", 3),
            ("foxglove.control", "network"),
            ("foxglove.image_rate_hz", 1000),
            ("foxglove.image_rate_hz", [1]),
        ]:
            assert viewer.parameters("set", name=name, value=value) == before
        after = viewer.parameters("set", name="foxglove.image_rate_hz", value=2)
    assert len(viewer.warnings()) == 4
    assert after == {**before, "foxglove.image_rate_hz": 2}
    assert rig.server.relay.settings.foxglove.image_rate_hz == 2


@pytest.mark.slow
def test_a_stalled_viewer_loses_its_oldest_messages_and_holds_up_no_other_nor_the_end():
    sent = 3 * BACKLOG

    def stall_and_flood():
        stalled.do("stall")
        stalled.wait(lambda event: "stalled" in event)
        for number in range(1, sent + 1):
            rig.say(topics.ANNOTATED, Photo(number, bytes(100_000)))
            rig.tick()

    with watching() as (rig, stalled), viewer_on(rig.port, rig.tick) as other:
        subscribe(rig, stalled, ["/task1/annotated"])
        subscribe(rig, other, ["/android/tx"])
        stall_and_flood()
        rig.say(topics.TABLET_TX, "DONE")
        assert other.hear("/android/tx") == {"data": "DONE"}
        stalled.do("resume")
        stalled.hear("/task1/annotated", lambda photo: photo["header"]["stamp"]["sec"] == sent)
        stall_and_flood()
        rig.server.close()
    # The kernel's buffers hold some more.
    assert BACKLOG <= sum("topic" in event for event in stalled.events) < 2 * BACKLOG


def test_a_busy_port_gives_way_to_the_next_and_ten_are_named():
    with serving() as first, serving({"foxglove.port": first.port}) as second:
        assert first.port < second.port < first.port + PORTS
    with ExitStack() as stack:
        rig = Rig(None)
        port = rig.server.relay.settings.foxglove.port
        for each in range(port, port + PORTS):
            with suppress(OSError):
                stack.enter_context(socket.create_server(("127.0.0.1", each)))
        with pytest.raises(OSError, match=f"ports {port} to {port + PORTS - 1}.*in use"):
            rig.server.open("test")
