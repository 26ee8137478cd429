import json
import re
from contextlib import suppress

import pytest
import shapely
import yaml
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.arena.layout_file import load_arena, parse_arena
from paddock_core.arena.layout_rules import checked_arena
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings.vehicle import Vehicle

ARENA = Arena((Obstacle(1, 5, 9, Face.S), Obstacle(2, 10, 0, Face.N), Obstacle(3, 0, 19, Face.E)))
FACES = [{"id": o.id, "x": o.x, "y": o.y, "face": o.face.value} for o in ARENA.obstacles]
HEADINGS = [
    {"id": o.id, "x": o.x, "y": o.y, "d": d}
    for o, d in zip(ARENA.obstacles, (4, 0, 2), strict=True)
]
FORMS = {
    "json": json.dumps({"source": "mock", "obstacles": FACES}, indent=1),
    "yaml": "# mock\ndate: 2026-13-45\n" + yaml.safe_dump({"obstacles": FACES}),
    "flow yaml": yaml.safe_dump({"obstacles": FACES}, default_flow_style=True).replace("S", '"S"'),
    "line": "ALG|1,55,95,S|2,105,5,N|3,5,195,E\n",
    "bare list": json.dumps(HEADINGS),
    "bare yaml list": yaml.safe_dump(HEADINGS),
    "list in obstacles": json.dumps({"obstacles": HEADINGS[::-1]}),
    "wrapped list": json.dumps({"cat": "obstacles", "value": {"obstacles": HEADINGS, "mode": "0"}}),
    "quoted numbers": json.dumps([{k: str(v) for k, v in row.items()} for row in HEADINGS]),
    "add lines": "ADD,1,55,95,S\nADD,2,105,5,N\nADD,3,5,195,E\nSTART\n",
    "briefing's lines": "ALG|1,55,95,S\nADD,B2,(10,0)\nADD,B4,(7,7)\nFACE,B2,N\nSUB,B4\n"
    "ADD,3,5,195,E",
    "alg with a colon": "ALG:5,9,S,1;10,0,N,2;0,19,E,3;",
    "rows": "5 9 S\n10\t0\tN\n\n0  19 E\n",
    "counted rows": "3\n5,9,S\n10,0,N\n0,19,E",
    "rows with ids first": "Week 8: mock run\n3;0;19;E\n1;5;9;S\n;;;\n2;10;0;N",
    "rows with ids last": "(0, 19, 'E', 3)\n(5, 9, 'S', 1)\n(10, 0, 'N', 2)",
    "sheet": "Obstacles:,,,\n,,,\ny,x,Obstacle ID,Direction,\n9,5,B1,S,\n0,10,B2,N,\n19,0,B3,E,",
    "sheet of numbers": "id\tx\ty\td\n1\t5\t9\t4\n2\t10\t0\t0\n3\t0\t19\t2",
    "sheet with the face first": "face,id,x,y\nS,1,5,9\nN,2,10,0\nE,3,0,19",
    "add lines from a sheet": 'ADD;1;55;95;S\nADD\t2\t105\t5\tN\n"ADD","3","5","195","E"',
    "lists": json.dumps([[o.x, o.y, o.face.value, o.id] for o in ARENA.obstacles]),
    "dir": json.dumps({"obstacles": FACES}).replace("face", "dir"),
    "x_coord": "ID,Y Coord,x_coord,Image Side\n1,9,5,S\n2,0,10,N\n3,19,0,E",
    "obstacleNumber": json.dumps(HEADINGS[::-1]).replace('"id"', '"obstacleNumber"'),
    "in data": json.dumps({"type": "START_TASK", "data": {"obstacles": FACES}}),
    "python's tuples": "[(5, 9, 'S'),\n (10, 0, 'N'), (0, 19, 'E')]",
    "rows with remarks": "Obstacles and their direction\n5 9 S # near\n10 0 N\n0 19 E#far",
    "padded yaml": yaml.safe_dump(FACES).replace("x: ", "x: 0").replace("y: ", "y: 0"),
}
WORDS = {"N": "North", "E": "EAST", "S": "south"}
SAVINGS = {
    "plain": str,
    "byte-order mark": "\ufeff{}".format,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "lower case": str.lower,
    "upper case": str.upper,
    "spelled out": lambda text: re.sub(r"\b[NES]\b", lambda face: WORDS[face[0]], text),
}


def load(folder, content):
    (file := folder / "mock.txt").write_bytes(content.encode(errors="surrogateescape"))
    return load_arena(file, Vehicle())


def second(**changes):
    return json.dumps({"obstacles": [FACES[0], FACES[1] | changes]})


def row_of(count):
    return json.dumps([{"id": x, "x": x, "y": 10, "d": 0} for x in range(count)])


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_arena(tmp_path, form, saving):
    assert load(tmp_path, SAVINGS[saving](FORMS[form])).arena == ARENA


def test_symbols_are_optional_and_kept_apart_from_the_arena(tmp_path):
    layout = load(tmp_path, second(symbol=17, colour="red"))
    assert (layout.arena.obstacles, layout.symbols) == (ARENA.obstacles[:2], {2: 17})


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("ADD,1,45,125,E\nADD,2,155,65,W\n", [1, 2]),
        ('{"obstacles":[{"id":"00","x":4,"y":12,"dir":"E"}]}', [0]),
        ("4 12 EAST\n15 6 WEST\n", [1, 2]),
        ("ALG:4,12,E,0;15,6,W,1;\n", [0, 1]),
    ],
)
def test_teams_own_forms_keep_their_ids(tmp_path, content, ids):
    places = zip(ids, [(4, 12, Face.E), (15, 6, Face.W)], strict=False)
    assert load(tmp_path, content).arena.obstacles == tuple(Obstacle(n, *at) for n, at in places)


def test_a_stated_start_is_the_middle_of_the_body_and_frees_the_usual_corner(tmp_path):
    stated = {"obstacles": [[2, 2, "N", 1]], "robot_x": 17, "robot_y": 17, "robot_dir": 4}
    layout = load(tmp_path, json.dumps(stated))
    corners = Vehicle().corners(layout.start)
    middle = [sum(values) / 4 for values in zip(*corners, strict=True)]
    assert (*middle, layout.start.yaw) == pytest.approx((1.75, 1.75, Face.S.normal_rad))
    assert layout.notes == ()


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("ALG|1,57,93,S", "x 57 y 93 cm is moved to the middle of its cell: x 55 y 95 cm"),
        ("ADD,1,55,95,S\nADD,1,65,95,S", "line 2 moves obstacle 1"),
        ("Mock run\n1 5 9 S", "line 1, 'Mock run', is not part of the layout"),
        ("5 9 S", "numbered from 1"),
        (second(width=2), "these keys of the obstacles are not used: 'width'"),
        (second(dir="W"), "these keys of the obstacles are not used: 'dir'"),
        ('{"obstacles": [[5, 9, "S", 1]], "mode": 0}', "these keys are not used: 'mode'"),
        ('{"obstacles": [[5, 9, "S", 1]], "robot": [9, 9]}', "'robot' is not taken for the car's"),
        (second(x_pos=3), "these keys of the obstacles are not used: 'x_pos'"),
        ('{"obstacles": [[5, 9, "S", 1]], "robot_x": 1, "robot_y": 1}', "starts facing north"),
    ],
)
def test_what_is_rounded_made_up_or_unused_is_said(tmp_path, content, note):
    [said] = load(tmp_path, content).notes
    assert note in said


REFUSALS = [
    (second(id=1), "the id 1 is repeated"),
    (second(x=5, y=9), "obstacles 1 and 2 share the cell x 5 y 9"),
    (second(x=20), "entry 2 of the obstacles: x is 20, outside the arena"),
    (second(y=-1), "entry 2 of the obstacles: y is -1, outside the arena"),
    (second(x=2, y=3), "obstacle 2 in the cell x 2 y 3 is where the car starts"),
    (second(x=5.5), "entry 2 of the obstacles: x is 5.5, which is not a whole number"),
    (second(x=True), "x is True, which is not a number"),
    (second(x=float("nan")), "x is nan, which is not a number"),
    (second(y=None), "entry 2 of the obstacles: y is missing"),
    (second(face="up"), "entry 2 of the obstacles: the face is 'up'"),
    (second(face=None), "face (or d) is missing"),
    (second(d=2), "face and d disagree"),
    (second(face=None, d=1), "d is 1; use 0, 2, 4 or 6"),
    (second(symbol=41), "the symbol is 41; ids are 11 to 40"),
    (row_of(13), "there are 13 obstacles; the most is 12"),
    ("ALG|1,55,95,S|2,205,95,S", "entry 2 '2,205,95,S': x is 205 cm, outside the arena"),
    ("ALG|1,55,95,S\n|2,105,5,N", "line 2: '|2,105,5,N' is no ALG, ADD, FACE or SUB line"),
    ("ALG|1,55,95,S\nALG|2,105,5,N", "line 2: it would replace the lines above it"),
    ("ADD,1,5,10,N\nADD,2,15,6,W", "x 5 y 10 could be in cells or in centimetres"),
    ("ALG|1,5,10,N", "give its middle in centimetres: x 55 y 105. As centimetres it would be in"),
    ("ADDD,1,45,125,E\nADD,2,155,65,W", "line 1, 'ADDD,1,45,125,E', is no obstacle"),
    ("one 4 12 E\n2 15 6 W", "line 1, 'one 4 12 E', is no obstacle"),
    ("ADD,B1,(5,9)", "obstacle 1 needs a face"),
    ("3\n4,12,E\n15,6,W", "line 1 counts 3 obstacles, but 2 follow"),
    ("4 12 E\n15 6", "line 2: expected id, x, y and face"),
    ("id,row,col,face\n1,12,4,E", "line 1, 'id,row,col,face', does not say which columns are x"),
    ("8 5 1 S\n10 17 2 W", "could be `id x y face` or `x y id face`"),
    ('{"obstacles": [[5, 9, "S"]], "robotX": 5, "robotY": 8}', "is where the car starts"),
    ("1 4 12 2", "line 1: expected id, x, y and face"),
    ("4 12 E\n45 125 E", "line 2: x is 45, outside the arena"),
    ("x,y,face\n4,12,E,7", "line 2: it has 4 values, but the heading names 3"),
    ("4 12 E\n" * 100_000, "the file has over 20000 lines"),
    (second(id=None), "entry 2 of the obstacles: id is missing"),
    (second(face=None, dir=2), "dir is 2, which could count quarter turns, eighths or degrees"),
    ('{"obstacles": [[5, 9, "S"]], "robot_x": 3}', "robot_y is missing"),
    ('{"obstacles": [[5, 9, "S"]], "robot_x": 5, "robot_y": 8}', "is where the car starts"),
    ("", "the file is empty"),
    ('{"obstacles": []}', "there are no obstacles"),
    ('{"blocks": []}', 'expected a list under "obstacles"'),
    ("[[1, 5, 9]]", "entry 1 of the obstacles: expected id, x, y and face"),
    ('{"paddock_arena": 2, "obstacles": []}', "paddock_arena is not 1"),
    ('{"obstacles": [\n{"id" 1}]}', "line 2, column 7: not valid JSON"),
    ('[{"x": 1, "x": 2}]', "the key 'x' is given twice"),
    ("obstacles:\n\t- id: 1", "line 2, column 1: not valid YAML"),
    ("- id: 1\n- x: 1\n  x: 2", "the key 'x' is given twice in the block from line 2"),
    ("- {id: 1, x: 0:10, y: 5, d: 0}", "entry 1 of the obstacles: x is '0:10'"),
    ("a: 1\nb: !!bool perhaps", "line 2: the tag"),
    ("a: &a [1, 1]\nb: &b [*a, *a]\nobstacles: [*b, *b]", "line 2: the alias *a"),
    ("# caf\udce9", "byte 5 is not UTF-8"),
    (second().ljust(1_000_001), "the file is over 1 MB"),
    ("[" * 999_999, "nested too deeply"),
    ("- " * 400_000, "nested more than 32 deep"),
    ("- x: 1\n" * 100_000, "more than 20000 values"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSALS, ids=[cause for _, cause in REFUSALS])
def test_a_refusal_names_the_file_the_place_and_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"mock\.txt: .*{re.escape(cause)}"):
        load(tmp_path, content)


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), ("", "Is a directory")])
def test_a_path_that_is_no_file_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=f"cannot be read: {cause}"):
        load_arena(tmp_path / name, Vehicle())


def test_twelve_obstacles_in_a_megabyte_are_within_the_limits(tmp_path):
    assert len(load(tmp_path, row_of(12).ljust(1_000_000)).arena.obstacles) == 12


@pytest.mark.parametrize(("x", "y"), [(0, 2), (3, 2), (2, 0), (2, 4)])
def test_an_obstacle_may_stand_beside_the_start_pose(tmp_path, x, y):
    assert load(tmp_path, second(x=x, y=y)).arena.obstacle(2) == Obstacle(2, x, y, Face.N)


@given(st.sampled_from(list(FORMS.values())), st.integers(0, 150), st.integers(0, 5), st.text())
def test_a_garbled_file_gives_an_arena_or_an_input_error(text, start, lost, added):
    with suppress(InputError):
        layout = parse_arena(text[:start] + added + text[start + lost :], Vehicle())
        assert all(0 <= o.x < 20 and 0 <= o.y < 20 for o in layout.arena.obstacles)


@given(st.floats(0, 2), st.floats(0, 2), st.floats(-4, 4))
def test_an_obstacle_is_on_the_start_exactly_where_shapely_finds_an_overlap(x, y, yaw):
    start, block = Pose(0.9 + x / 8, 0.9 + y / 8, yaw), Obstacle(1, 11, 11, Face.N)
    body, square = shapely.Polygon(Vehicle().corners(start)), shapely.box(*block.bounds)
    if body.distance(square) > 0:
        checked_arena([block], Vehicle(), start)
    elif body.intersection(square).area > 1e-6:
        with pytest.raises(InputError, match="where the car starts"):
            checked_arena([block], Vehicle(), start)


@pytest.mark.reference
def test_every_teams_layout_is_read_as_it_is_written(reference_data):
    files = sorted((reference_data / "arenas").glob("*.json"))
    assert files
    for file in files:
        written = json.loads(file.read_text())["obstacles"]
        assert set(load_arena(file, Vehicle()).arena.obstacles) == {
            Obstacle(row["id"], row["x"], row["y"], Face(row["face"])) for row in written
        }
