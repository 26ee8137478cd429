import json
import re
from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.arena import Arena, Face, Obstacle
from paddock_core.arena_file import load_arena, parse_arena
from paddock_core.errors import InputError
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


REFUSALS = [
    (second(id=1), "the id 1 is repeated"),
    (second(x=5, y=9), "obstacles 1 and 2 share the cell (5, 9)"),
    (second(x=20), "entry 2 of the obstacles: x is 20, outside the arena"),
    (second(y=-1), "entry 2 of the obstacles: y is -1, outside the arena"),
    (second(x=2, y=3), "obstacle 2 in cell (2, 3) is on the car's start pose"),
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
    ("ALG|1,55,95,S\n|2,105,5,N", "follows the ALG line"),
    ("ALG|1,55,95,S\nALG|2,105,5,N", "there are 2 ALG lines"),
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
    ("- 1\n" * 200_000, "more than 20000 values"),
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


@pytest.mark.reference
def test_every_teams_layout_is_read_as_it_is_written(reference_data):
    files = sorted((reference_data / "arenas").glob("*.json"))
    assert files
    for file in files:
        written = json.loads(file.read_text())["obstacles"]
        assert set(load_arena(file, Vehicle()).arena.obstacles) == {
            Obstacle(row["id"], row["x"], row["y"], Face(row["face"])) for row in written
        }
