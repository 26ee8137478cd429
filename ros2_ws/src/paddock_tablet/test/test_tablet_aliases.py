import json
import random

import pytest
from linked_tablet import Tablet

from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.arena.task1 import Task1State
from paddock_core.errors import InputError
from paddock_core.mission import Phase
from paddock_core.motion import MoveCommand
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.robot_yaml import dump_settings, load_settings
from paddock_ros import topics
from paddock_tablet.aliases.translator import Translator
from paddock_tablet.bridge import TABLET
from paddock_tablet.links import MAX_WAITING, PAGE_JOINED, PAGE_RECEIVED, PAGE_SEND, PageBytes

PLACE = "OBSTACLE,{id},{x cm},{y cm},{face} -> ADD"
GO = "GO{each}({id},{x cell},{y cell},{face 0 -90 180 90}){end} -> ALG && START"


def linked(*rules):
    return Tablet(changed(Settings(), {"tablet.aliases": "\n".join(rules)}))


def ours(rules, line):
    return list(Translator(Settings(), rules).to_ours(line).lines)


def theirs(rules, line):
    return Translator(Settings(), rules).to_theirs(line, Arena((Obstacle(3, 5, 9, Face.S),)))


def layout(tablet):
    return tablet.actions[topics.ARENA][-1].obstacles


@pytest.mark.parametrize(
    ("rule", "line", "expected"),
    [
        (PLACE, "obstacle, 3, 50, 120, East", "ADD,3,55,125,E"),
        ("P {id} {x cell+1} {y 19-cell} -> ADD", "P 3 6 7", "ADD,3,(5,12)"),
        ("P {id} {x cell-2} {y 20 - cell} -> add", "P 3 3 8", "ADD,3,(5,12)"),
        ("X{id},{any},-1 -> SUB", "X3,200,200,-1", "SUB,3"),
        ("F{id}={face up right down left} -> FACE", "F3=LEFT", "FACE,3,W"),
        ("ST {each}({x cell},{y cell},{face 0 1 2 3}){end} -> ALG", "ST (5,9,1);", "ALG:5,9,E,1;"),
        (
            "L{each}{x cell};{y cell};{face}{end}// -> ALG",
            "L5;9;N | 8;8;S//",
            "ALG:5,9,N,1;8,8,S,2;",
        ),
        ("FW{distance cm} -> FW", "FW010", "FW:100"),
        ("BR{angle} -> BR", "BR090", "BR:090"),
        ('{"type":"go","v":{"mm":{distance mm}}} -> BW', '{"type": "go", "v": {"mm": 5}}', "BW:5"),
        ("CLEAR -> ALG|", "clear", "ALG|"),
        (PLACE, "HELLO", "HELLO"),
    ],
)
def test_a_rule_gives_our_line(rule, line, expected):
    assert ours(rule, line) == [expected]


def test_any_layout_arrives_as_it_was_meant():
    draw = random.Random(1)
    words = dict(zip(Face, ("0", "-90", "180", "90"), strict=True))
    tablet = linked(GO.removesuffix(" && START"))
    for _ in range(100):
        cells = draw.sample([(x, y) for x in range(5, 20) for y in range(20)], draw.randint(1, 12))
        meant = [Obstacle(n, x, y, draw.choice([*Face])) for n, (x, y) in enumerate(cells)]
        entries = [f"({o.id:02},{o.x:02}, {o.y},{words[o.face]})" for o in meant]
        tablet.send("GO" + draw.choice(["", "/", "; "]).join(entries))
        assert list(layout(tablet)) == meant


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("GO(1,5,20,0)", "y is 20"),
        ("GO(1,5.5,9,0)", "not a whole number"),
        ("GO(1,5,9,0)(2,5,9,90)", "share"),
        ("GO(1,5,9,0)(2,7,9,45)", "not a command"),
        ("GO(1,5,9,0)(2,7", "not a command"),
    ],
)
def test_no_start_follows_a_layout_that_is_refused(line, cause):
    tablet = linked(GO)
    tablet.send("ALG:9,9,N,1")
    assert cause in tablet.send(line)[0]
    tablet.wait(1)
    assert topics.START not in tablet.actions
    assert layout(tablet) == (Obstacle(1, 9, 9, Face.N),)


def test_messages_that_arrive_joined_are_parted():
    tablet = linked(PLACE, "CLEAR -> ALG|", "BEGIN -> START")
    tablet.write(b"OBSTACLE,7,90,90,WESTCLEAROBSTACLE,1,50,120,NORTHOBSTACLE,2,70,120,SOUTHBEGIN")
    tablet.wait(0.3)
    assert layout(tablet) == (Obstacle(1, 5, 12, Face.N), Obstacle(2, 7, 12, Face.S))
    assert topics.START in tablet.actions


@pytest.mark.parametrize("line", ["fr", "ff", "BEGINNER", "BEGIN,2"])
def test_a_line_that_only_begins_like_a_rule_moves_nothing(line):
    tablet = linked("f -> FW:100", "r -> BW:100", "BEGIN -> START")
    assert "is not a command" in tablet.send(line)[0]
    tablet.wait(1)
    assert not tablet.actions


def test_two_quick_taps_are_not_taken_for_a_third_button():
    tablet = linked("f -> FW:100", "r -> BW:100", "fr -> TR:90")
    for tap in b"f", b"r":
        tablet.write(tap)
        tablet.wait(0.15)
    asked = [call.value.commands for call in tablet.actions[topics.EXECUTE_MOVES.request]]
    assert asked == [(MoveCommand("FC", 10),), (MoveCommand("BC", 10),)]


def test_a_list_that_arrives_in_pieces_is_waited_for():
    tablet = linked(GO)
    tablet.write(b"GO(1,5,9,0)")
    tablet.wait(0.3)
    tablet.write(b"(2,7,9,180)")
    tablet.wait(1)
    assert [len(arena.obstacles) for arena in tablet.actions[topics.ARENA]] == [2]


@pytest.mark.parametrize("sent", [[b"s"], [b"OBSTACLE,1,5", b"s"], [b"STOP"], [b"MOVE/STOP"]])
def test_a_stop_is_never_hidden_or_held(sent):
    tablet = linked("s -> STOP", "STOP -> START", "MOVE/{any} -> ignore", PLACE)
    for data in sent:
        tablet.write(data)
    tablet.wait(0.05)
    assert list(tablet.actions) == [topics.ESTOP]


@pytest.mark.parametrize(
    "line",
    ["MOVE/UP/HALT", "OBSTACLE,1,5halt", '{"cat":"new"}{"cat":"end"}', '{"a":}{"cat":"end"}'],
)
def test_an_apps_stop_counts_when_it_arrives_behind_a_bad_message(line):
    tablet = linked("HALT -> STOP", '{"cat":"end"} -> STOP', PLACE)
    tablet.write(line.encode())
    tablet.wait(0.05)
    assert list(tablet.actions) == [topics.ESTOP]


def test_a_second_tap_on_start_does_not_begin_the_run_again_from_where_the_car_is():
    tablet = linked("BEGIN -> RESET && START")
    tablet.tell(topics.TASK1_STATE, Task1State(Phase.DRIVING, 1))
    assert "a run is under way" in tablet.send("BEGIN")[0]
    tablet.wait(1)
    assert not tablet.actions
    tablet.tell(topics.TASK1_STATE, Task1State(Phase.DONE, 1))
    tablet.send("BEGIN")
    tablet.wait(1)
    assert list(tablet.actions) == [topics.START, topics.RESET]


def test_the_recording_has_each_line_once_as_the_app_sent_it():
    tablet = linked(GO, "ROBOT,{any} -> ignore")
    tablet.send("ROBOT,0,0,NORTH", "GO(1,5,9,0)")
    assert tablet.out[topics.TABLET_RX] == ["ROBOT,0,0,NORTH", "GO(1,5,9,0)"]


def test_the_page_keeps_its_own_lines():
    tablet = linked("HELLO -> START", "s:{text} <- STATUS")
    tablet.tell(PAGE_JOINED, 1)
    tablet.tell(PAGE_RECEIVED, PageBytes(1, b"HELLO\nALG:9,9,N,1\n"))
    tablet.wait(1)
    assert topics.START not in tablet.actions
    assert b"STATUS,layout accepted" in b"".join(sent.data for sent in tablet.out[PAGE_SEND])


@pytest.mark.parametrize(
    ("rule", "line", "expected"),
    [
        ("image-rec;{id};{symbol} <- TARGET", "TARGET,3,11", ["image-rec;3;11\n"]),
        ("CAM {x cell}_{y cell}_{symbol}\\ <- TARGET", "TARGET,3,11", ["CAM 5_9_11"]),
        ("CAM {x cell}_{y cell}_{symbol} <- TARGET", "TARGET,4,11", []),
        ("R|{y 19-cell},{x cell+1},{face 0 2 4 6} <- robot", "ROBOT,4,7,W", ["R|12,5,6\n"]),
        ("R {x cm} {face} <- ROBOT", "ROBOT,4,7,W", ["R 45 W\n"]),
        ("info;{text} <- STATUS", "STATUS,refused: a; b", ["info;refused: a b\n"]),
        ("FINISH <- DONE", "SENSORS,1,2,3", []),
    ],
)
def test_a_report_reaches_the_app_in_its_words(rule, line, expected):
    assert theirs(rule, line) == expected


def test_a_status_cannot_break_out_of_an_apps_json():
    (line,) = theirs('{"cat":"info","value":"{text}"} <- STATUS', 'STATUS,a"} \\ {"cat":"x')
    assert json.loads(line) == {"cat": "info", "value": "a cat x"}


def test_an_app_gets_one_line_in_each_write_and_a_flood_leaves_no_long_queue():
    tablet = linked("s;{text} <- STATUS")
    tablet.bus.publish(TABLET.received, b"ALG:9,9,N,1\n" * 500)
    counts = [len(tablet.wait(0.05)) for _ in range(MAX_WAITING + 5)]
    assert counts == [1] * MAX_WAITING + [0] * 5


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("BEGIN = START", "is no rule"),
        ("BEGIN -> GO", "'GO' is not a command"),
        ("a -> START b -> STOP", "several arrows"),
        ("O,{id},{x},{y} -> ADD", "name the unit: {x cm} or {x cell}"),
        ("O,{id},{x cm} -> ADD", "ADD needs the field {y}"),
        ("O,{id} -> SUB,{id}", "only the keyword"),
        ("O,{x cm},{y cm},{face} -> ALG", "between {each} and {end}"),
        ("O,{id},{id} -> SUB", "stands twice"),
        ("O,{number} -> SUB", "no field {number}"),
        ("O{each}{id} -> ALG", "{each} and {end}"),
        ("O,{id},{face 0 1 1 3} -> FACE", "four different words"),
        ("O{any}{id} -> SUB", "fixed text after it"),
        ("F{distance} -> FW", "name the unit"),
        ("T,{text} <- TARGET", "TARGET has no field {text}"),
        ("P <- POSE", "cannot go to an app"),
        ("x" * 1000 + " -> START", "the most is"),
    ],
)
def test_a_wrong_rule_is_refused_with_its_line_and_cause(rule, cause):
    with pytest.raises(InputError, match=r"^tablet\.aliases, line 3: ") as refusal:
        linked("# ours", "", rule)
    assert cause in str(refusal.value)


def test_rules_survive_the_settings_that_a_run_stores(tmp_path):
    settings = changed(Settings(), {"tablet.aliases": f'{GO}\n{{"é": "{{text}}"}} <- STATUS\n'})
    (tmp_path / "robot.yaml").write_text(dump_settings(settings), "utf-8")
    assert load_settings(tmp_path / "robot.yaml") == settings


def test_no_bytes_raise_or_start_a_run():
    draw = random.Random(2)
    tablet = linked(PLACE, GO.removesuffix(" && START"), "A{any},{any},{any},{id}. -> SUB")
    parts = [
        "OBSTACLE",
        "GO",
        "A",
        ",",
        "(",
        ")",
        "1",
        "-90",
        "9" * 30,
        "N",
        "{",
        "}",
        '"',
        "[",
        "é",
    ]
    for _ in range(1500):
        tablet.send("".join(draw.choices(parts, k=draw.randint(1, 12))))
    for long in "A" + "," * 4000, "GO" + ";" * 4000, '{"a":' + "[" * 4000:
        tablet.send(long)
    assert {*tablet.actions} <= {topics.ARENA}


OBSTACLES = [{"x": 5, "y": 10, "id": 1, "d": 2}]


def json_line(cat, value):
    return json.dumps({"cat": cat, "value": value})


@pytest.mark.parametrize(
    "value",
    [
        OBSTACLES,
        {"obstacles": OBSTACLES, "mode": "0"},
        {"obstacles": [{"x": 5, "y": 10, "id": "1", "d": "E"}]},
        {"robot_x": 1, "robot_y": 1, "robot_dir": 0, "obstacles": OBSTACLES},
    ],
)
def test_json_lines_need_no_setting_and_no_ending(value):
    tablet = Tablet()
    tablet.write((json_line("obstacles", value) + json_line("control", "start")).encode())
    tablet.wait(0.3)
    assert layout(tablet) == (Obstacle(1, 5, 10, Face.E),)
    assert topics.START in tablet.actions


def test_json_clears_the_layout_stops_and_resets():
    tablet = Tablet()
    tablet.send(json_line("obstacles", OBSTACLES), json_line("obstacles", {"obstacles": []}))
    tablet.send(json_line("control", "stop"), json_line("Control", "Reset"))
    assert layout(tablet) == ()
    assert list(tablet.actions) == [topics.ARENA, topics.RESET, topics.ESTOP]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (json_line("obstacles", {"robot_x": 9, "robot_y": 1, "obstacles": OBSTACLES}), "starts"),
        (
            json_line(
                "obstacles", {"robot_x": 1, "robot_y": 1, "robot_dir": 2, "obstacles": OBSTACLES}
            ),
            "starts",
        ),
        (json_line("obstacles", [{"x": 5, "y": 10, "id": 1, "d": 3}]), "d is 3"),
        (json_line("manual", "FW10"), "tablet.aliases"),
        (json_line("control", "start")[:-1], "JSON"),
    ],
)
def test_other_json_is_refused_with_its_cause(line, cause):
    tablet = Tablet()
    assert cause in tablet.send(line)[0]
    tablet.wait(1)
    assert not tablet.actions
