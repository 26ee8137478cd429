import errno
import socket
import threading

import numpy as np
import pytest

from paddock_cli.serving import host
from paddock_cli.serving.guard import parse_origin
from paddock_cli.serving.pictures import Subject, subject_of
from paddock_cli.serving.run_cards import MOST_CARDS, RUN_S, Continuation, RunCards, Shot
from paddock_core.errors import InputError
from paddock_core.vision import Box, Detection
from paddock_perception.photographs import fitted


@pytest.mark.parametrize(
    ("name", "subject"),
    [
        ("1700000000_3_L.jpg", Subject("3", 1 / 6)),
        ("1700000000.25_3_r.JPEG", Subject("3", 5 / 6)),
        ("1700000000_3.jpg", Subject("3", None)),
        ("3_1700000000.jpeg", Subject("3", None)),
        ("1700000000_Small_Near_C.jpg", Subject("Small", 0.5)),
        ("/home/pi/my_cam/1_3_C.jpg", Subject("3", 0.5)),
        ("..\\my_cam\\1_<b>_C.jpg", Subject("<b>", 0.5)),
    ],
)
def test_a_file_name_gives_the_obstacle_and_the_side(name, subject):
    assert subject_of(name) == subject


def test_the_forms_own_field_overrules_the_name():
    assert subject_of("file", "4").obstacle == subject_of("1_2.jpg", "4").obstacle == "4"


@pytest.mark.parametrize("name", ["", "1__C.jpg", "1_\x1b[2J_C.jpg", f"1_{'x' * 999}_C.jpg"])
def test_a_name_with_no_fit_obstacle_is_refused(name):
    with pytest.raises(InputError, match="obstacle"):
        subject_of(name)


def with_cards(*obstacles, cards=None, now_s=0.0):
    cards = cards or RunCards()
    for obstacle in map(str, obstacles):
        cards.photographed(obstacle, Shot(obstacle, 20, np.zeros(0)), now_s)
    return cards


def kept(cards):
    return [shot.obstacle for shot in cards.shots]


def test_a_picture_long_after_the_last_begins_a_run():
    cards = with_cards(10, cards=with_cards(2), now_s=RUN_S)
    assert kept(cards) == ["2", "10"]
    assert kept(with_cards(3, cards=cards, now_s=2 * RUN_S + 1)) == ["3"]


def test_a_stitch_ends_no_run_whose_plan_has_more_to_come():
    cards = RunCards()
    cards.planned([1, 2], Continuation.NONE, 0)
    with_cards(1, cards=cards).stitched()
    with_cards(2, cards=cards).stitched()
    assert kept(cards) == ["1", "2"]
    assert kept(with_cards(2, cards=cards)) == ["2"]


@pytest.mark.parametrize(
    ("continuation", "stitched", "left"),
    [
        (Continuation.NONE, False, []),
        (Continuation.REST, False, ["1"]),
        (Continuation.REST, True, []),
        (Continuation.RETRY, True, ["1"]),
    ],
)
def test_a_plan_keeps_only_the_cards_that_its_own_run_is_done_with(continuation, stitched, left):
    cards = with_cards(1, 2)
    if stitched:
        cards.stitched()
    cards.planned([2], continuation, 1)
    assert kept(cards) == left


def test_only_the_newest_cards_are_kept():
    assert kept(with_cards(*range(100))) == [*map(str, range(100 - MOST_CARDS, 100))]


def test_an_upright_picture_is_fitted_with_its_box_undistorted():
    card = Detection(20, 0.9, Box(99.5, 199.5, 299.5, 399.5))
    picture, card = fitted(np.full((960, 600, 3), 9, np.uint8), card, 640, 480)
    assert (picture.shape, np.count_nonzero(picture[..., 0])) == ((480, 640, 3), 480 * 300)
    assert card.box == Box(49.5, 99.5, 149.5, 199.5)


def test_an_origin_is_taken_as_people_copy_it():
    assert parse_origin(" HTTP://Localhost:3000/sim ") == "http://localhost:3000"
    assert parse_origin("https://team.example:443/") == "https://team.example"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--allow-origin", "*"], "not as http://localhost:3000"),
        (["--allow-origin", "localhost:3000"], "not as http://localhost:3000"),
        (["--listen", ""], "--listen is empty"),
    ],
)
def test_a_bad_flag_is_refused(paddock, flags, cause):
    answer = paddock("serve", *flags)
    assert (answer.status, cause in answer.err) == (2, True)


def test_a_taken_port_is_named_with_its_cure(paddock):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        answer = paddock("serve", "--port", port)
    assert answer.status == 2
    assert answer.err == f"paddock: port {port} is taken; choose another with --port\n"


def test_the_default_port_names_what_takes_it_on_macos(paddock, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EADDRINUSE, "in use")

    monkeypatch.setattr(socket, "create_server", refuse)
    assert "AirPlay Receiver" in paddock("serve").err


def test_a_paused_terminal_holds_nobody_up_and_counts_what_it_lost():
    paused, resumed, drained, ended = (threading.Event() for _ in range(4))
    lines = []

    def terminal(line):
        paused.set()
        resumed.wait(60)
        lines.append(line)
        if len(lines) > 1000:
            (ended if drained.is_set() else drained).set()

    say = host.in_background(terminal)
    say("first")
    assert paused.wait(60)
    for _ in range(1005):
        say("more")
    resumed.set()
    assert drained.wait(60)
    say("last")
    assert ended.wait(60)
    assert lines[-1] == "(5 lines left out)\nlast"
