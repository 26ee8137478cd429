"""`paddock serve`, called as pyesonekyaw/CZ3004-SC2079-MDP-RaspberryPi and its forks call it."""

import io
import json
import math
import random
import re
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache

import cv2
import httpx
import numpy as np
import pytest
from http_rig import serving
from PIL import Image

from paddock_cli.serving import host
from paddock_cli.serving.paths import PathPlanner
from paddock_cli.serving.routes import TeamRoutes
from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Face
from paddock_core.blocks import Block, Card
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.vision import Intrinsics
from paddock_perception.detector.loading import load_detector
from paddock_sim.render.renderer import Renderer

SIMULATOR = "http://localhost:3000"
OBSTACLES = [
    {"x": 5, "y": 11, "id": 1, "d": 4},
    {"x": 14, "y": 5, "id": 2, "d": 6},
    {"x": 12, "y": 16, "id": 3, "d": 2},
]
LAYOUT = {"obstacles": OBSTACLES, "robot_x": 1, "robot_y": 1, "robot_dir": 0}
THEIR_KEYS = {"mode": "0", "big_turn": "0", "retrying": False}
TILE_PX = 492, 414


@pytest.fixture(scope="module")
def said():
    return []


@pytest.fixture(scope="module")
def client(said):
    with serving(TeamRoutes(Settings(), said.append).routes, said.append, [SIMULATOR]) as client:
        yield client


@cache
def photograph(*symbols):
    """Of blocks in a row, 30 cm away."""
    wests = [0.95 + 0.16 * (n - (len(symbols) - 1) / 2) for n in range(len(symbols))]
    blocks = [
        Block((west, 1.5, west + 0.1, 1.6), 0.15, (Card(symbol, Face.S),))
        for west, symbol in zip(wests, symbols, strict=True)
    ]
    lens = Intrinsics.from_field_of_view(640, 480, math.radians(62.2))
    frame = Renderer(blocks, lens, 0.1, 5).render(Pose(1.0, 1.2, math.pi / 2))
    return cv2.imencode(".jpg", frame)[1].tobytes()


def snap(client, obstacle, *symbols, side="C"):
    name = f"1700000000_{obstacle}_{side}.jpg"
    return client.post("/image", files={"file": (name, photograph(*symbols))}).json()["image_id"]


def plan(client, layout=LAYOUT):
    answer = client.post("/path", json=layout).json()
    assert answer["error"] is None
    return answer["data"]


def on_sheet(client):
    """The card that the detector finds in each tile of a single row."""
    reply = client.get("/stitch.jpg")
    if reply.status_code == 404:
        return []
    assert reply.headers["content-type"] == "image/jpeg"
    sheet = cv2.imdecode(np.frombuffer(reply.content, np.uint8), cv2.IMREAD_COLOR)
    assert sheet.shape[0] == TILE_PX[1]
    tiles = [np.ascontiguousarray(t[:280]) for t in np.hsplit(sheet, sheet.shape[1] // TILE_PX[0])]
    for tile in tiles:
        assert cv2.inRange(tile, (0, 200, 0), (80, 255, 80)).sum() / 255 > 300, "it has no box"
    return [load_detector().detect(tile)[0].symbol for tile in tiles]


def test_status_is_ok_however_the_slashes_were_joined(client):
    for route in "/status", "/status/", f"{client.base_url}//status":
        assert client.get(route).json() == {"result": "ok"}


def test_path_has_one_place_for_each_move_and_marks_those_with_a_photograph(client):
    data = plan(client, LAYOUT | THEIR_KEYS)
    places = iter(data["path"])
    here, snapped, length_m = next(places), [], 0.0
    assert here == {"x": 1, "y": 1, "d": 0, "s": -1}
    assert data["commands"][-1] == "FIN"
    for command in data["commands"][:-1]:
        if command.startswith("SNAP"):
            obstacle, side = command.removeprefix("SNAP").split("_")
            assert (here["s"], side in "CLR") == (int(obstacle), True)
            snapped.append(here["s"])
        else:
            here, amount = next(places), int(command[2:])
            is_straight = command[1] == "W"
            length_m += amount / 100 if is_straight else math.radians(amount) * data["radius_m"]
    assert (next(places, None), sorted(snapped)) == (None, [1, 2, 3])
    assert [place["s"] for place in data["path"] if place["s"] != -1] == snapped
    assert data["distance"] == pytest.approx(length_m, abs=1e-3)
    assert data["notes"] == ["these keys are not used: 'mode', 'big_turn'"]


def test_numbers_as_text_and_the_other_arena_forms_give_the_same_list(client):
    as_text = [{key: str(value) for key, value in each.items()} for each in OBSTACLES]
    wanted = plan(client, {"obstacles": OBSTACLES})["commands"]
    for body in (
        json.dumps({"obstacles": as_text, "retrying": "False"}),
        json.dumps({"cat": "obstacles", "value": {"obstacles": OBSTACLES}}),
        json.dumps({"obstacles": OBSTACLES}).encode("utf-16"),
        "ALG|1,55,115,S|2,145,55,W|3,125,165,E",
        "\ufeffid,x,y,face\r\n1,5,11,S\r\n2,14,5,W\r\n3,12,16,E\r\n",
    ):
        assert client.post("/path", content=body).json()["data"]["commands"] == wanted


def test_a_block_with_d_8_is_avoided_and_not_visited(client):
    ahead = {"x": 1, "y": 12, "id": 1, "d": 4}
    free = plan(client, LAYOUT | {"obstacles": [ahead]})
    barred = plan(client, LAYOUT | {"obstacles": [ahead, {"x": 1, "y": 6, "id": 2, "d": "8"}]})
    assert [place["s"] for place in barred["path"] if place["s"] != -1] == [1]
    assert barred["distance"] > free["distance"] + 0.05
    assert plan(client, LAYOUT | {"obstacles": [ahead | {"d": 8}]})["commands"] == ["FIN"]


def retry_of(data, obstacles):
    end = data["path"][-1]
    start = {"robot_x": end["x"], "robot_y": end["y"], "robot_dir": end["d"]}
    return {"obstacles": obstacles, "retrying": True} | start


def driven(pose, data):
    x, y, yaw = pose
    for command in data["commands"]:
        if command[:2] in ("FW", "BW", "FL", "FR", "BL", "BR"):
            amount = int(command[2:]) * (1 if command[0] == "F" else -1)
            if command[1] == "W":
                x, y = x + amount / 100 * math.cos(yaw), y + amount / 100 * math.sin(yaw)
                continue
            side = 1 if command[1] == "L" else -1
            radius_m, after = side * data["radius_m"], yaw + side * math.radians(amount)
            x += radius_m * (math.sin(after) - math.sin(yaw))
            y, yaw = y - radius_m * (math.cos(after) - math.cos(yaw)), after
    return x, y, yaw


def test_a_retry_goes_on_from_where_the_car_is_and_not_from_its_rounded_cell(client):
    first = plan(client)
    again = plan(client, retry_of(first, [OBSTACLES[0], OBSTACLES[1] | {"d": 8}]))
    x, y, yaw = driven(driven((0.15, 0.075, math.pi / 2), first), again)
    middle = Pose(x, y, yaw).advance(0.075)
    end = again["path"][-1]
    assert (middle.x // 0.1, middle.y // 0.1, end["s"]) == (end["x"], end["y"], 1)
    assert "exactly where" in again["notes"][0]
    assert again["notes"][1] == "obstacle 3 is not listed again, but is still avoided"


def test_image_gives_both_ids_as_text(client):
    reply = client.post("/image", files={"file": ("1700000000_7_C.jpg", photograph(39))}).json()
    assert (reply["obstacle_id"], reply["image_id"]) == ("7", "39")


def test_a_full_frame_of_the_pis_camera_is_read_too(client):
    Image.open(io.BytesIO(photograph(39))).resize((3280, 2464)).save(file := io.BytesIO(), "JPEG")
    assert client.post("/image", **upload(file.getvalue())).json()["image_id"] == "39"


def test_no_card_and_a_bullseye_are_both_not_an_answer(client):
    assert (snap(client, 1), snap(client, 1, BULLSEYE)) == ("NA", "NA")


def test_the_side_in_the_name_chooses_between_cards_that_are_as_near(client):
    client.get("/stitch")
    assert [snap(client, 1, 20, 21, side=side) for side in "LR"] == ["20", "21"]


def test_the_plan_tells_the_card_that_it_aimed_at_from_a_nearer_one(client):
    data = plan(client, LAYOUT | {"obstacles": OBSTACLES[:1]})
    camera = Pose(*driven((0.15, 0.075, math.pi / 2), data)).advance(0.18)
    depth_m, left_m = camera.to_local(0.55, 1.1)
    # The other card is at 0.65 of that depth, and at the other edge of the frame.
    near_m = 0.65 * depth_m
    blocks = [
        Block((x - 0.03, y, x + 0.03, y + 0.01), 0.13, (Card(symbol, Face.S),))
        for symbol, x, y in [
            (20, -left_m, depth_m),
            (21, math.copysign(0.3, left_m) * near_m, near_m),
        ]
    ]
    lens = Intrinsics.from_field_of_view(640, 480, math.radians(62.2))
    frame = Renderer(blocks, lens, 0.1, 5).render(Pose(0, 0, math.pi / 2))
    picture, side = cv2.imencode(".jpg", frame)[1].tobytes(), data["commands"][-2][-1]
    replies = [client.post("/image", **upload(picture, f"0_{n}_{side}.jpg")) for n in (1, 9)]
    assert [reply.json()["image_id"] for reply in replies] == ["20", "21"]


def test_the_sheet_has_the_newest_card_of_each_obstacle_of_this_run(client):
    plan(client)
    assert on_sheet(client) == []
    for obstacle, *symbols in (3, 22), (1, 20), (1, 21), (3,), (2,):
        snap(client, obstacle, *symbols)
    assert on_sheet(client) == [21, 22]
    done = [each | {"d": 8} for each in OBSTACLES if each["id"] != 2]
    first = {"path": [{"x": 9, "y": 9, "d": 0}]}
    plan(client, retry_of(first, [OBSTACLES[1], *done]))
    snap(client, 2, 39)
    assert client.get("/stitch").json() == {"result": "ok"}
    assert on_sheet(client) == [21, 39, 22]
    snap(client, "Small", 39)
    assert on_sheet(client) == [39]
    plan(client)
    assert on_sheet(client) == []


def test_a_browser_that_asks_for_the_stitch_ends_no_run(client):
    plan(client)
    snap(client, "Small", 39)
    client.get("/stitch", headers={"User-Agent": "Mozilla/5.0"})
    snap(client, "Large", 20)
    assert on_sheet(client) == [39, 20]


def png(columns, rows):
    Image.new("1", (columns, rows)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def upload(data, name="1_2_C.jpg", field="file"):
    return {"files": {field: (name, data)}}


def one(**fields):
    return {"json": {"obstacles": [OBSTACLES[0] | fields]}}


@pytest.mark.parametrize(
    ("route", "request_", "status", "cause"),
    [
        ("/path", {}, 400, "the body is empty"),
        ("/path", {"content": '{"obstacles": ['}, 400, "not valid JSON"),
        ("/path", {"content": "[" * 100_000}, 400, "nested too deeply"),
        ("/path", {"content": b"\xff\xfe{"}, 400, "not UTF-8"),
        ("/path", {"content": '{"\\ud800": 1, "\\ud800": 2}'}, 400, "given twice"),
        ("/path", {"content": '{"k": 1, "k": 2}'.replace("k", "k" * 9999)}, 400, "kk...kk"),
        ("/path", {"json": {"obstacles": []}}, 400, "no obstacles"),
        ("/path", {"json": {"obstacles": OBSTACLES * 5}}, 400, "the most is 12"),
        ("/path", {"json": LAYOUT | {"retrying": "perhaps"}}, 400, "use true or false"),
        ("/path", {"json": LAYOUT | {"robot_x": 5, "robot_y": 11}}, 400, "where the car starts"),
        ("/path", one(x=20), 400, "x is 20, outside"),
        ("/path", one(d=3), 400, "d is 3"),
        ("/path", {"content": b" " * 1_000_001}, 413, "over 1 MB"),
        ("/path", {"content": [b" " * 600_000] * 2}, 413, "over 1 MB"),
        ("/path", upload(b"1 2 N"), 415, "as the body itself"),
        ("/image", {"content": b"x"}, 415, "multipart form"),
        ("/image", upload(b"x", field="image"), 400, "the file `file`"),
        ("/image", upload(b"x", name="card.jpg"), 400, "TIME_OBSTACLE"),
        ("/image", upload(b""), 400, "not an image"),
        ("/image", upload(png(300, 300)[:60]), 400, "damaged"),
        ("/image", upload(png(8000, 7000)), 400, "over 50 megapixels"),
        ("/image", upload(bytes(20_000_000)), 413, "over 20 MB"),
        ("/image", {"headers": {"Content-Type": "multipart/form-data"}}, 400, "boundary"),
        ("/status", {}, 405, "GET /status, POST /path"),
        ("/navigate", {}, 404, "no such route"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(client, said, route, request_, status, cause):
    reply = client.post(route, **request_)
    assert (reply.status_code, reply.json()["data"]) == (status, None)
    assert cause in reply.json()["error"]
    assert cause in said[-1]


def test_damaged_requests_never_get_a_server_error(client):
    rng = random.Random(0)
    form = client.build_request("POST", "/image", **upload(png(8, 8)))
    layout = json.dumps(LAYOUT | {"obstacles": OBSTACLES[:1]} | THEIR_KEYS).encode()
    kind = {"Content-Type": form.headers["Content-Type"]}
    for route, body, headers in [("/image", form.read(), kind), ("/path", layout, {})] * 40:
        damaged = bytearray(body)
        damaged[rng.randrange(len(body))] = rng.choice(b'\0\xff\n"-8e[')
        assert client.post(route, content=bytes(damaged), headers=headers).status_code in (200, 400)


def test_only_an_allowed_page_may_call_from_a_browser(client):
    for origin in "https://elsewhere.example", "null", "http://127.0.0.1:1":
        reply = client.post("/path", json=LAYOUT, headers={"Origin": origin})
        assert (reply.status_code, "--allow-origin" in reply.text) == (403, True)
    assert client.get("/stitch.jpg", headers={"Host": "rebound.example"}).status_code == 403
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "a"}
    for reply in (
        client.options("/path", headers={"Origin": SIMULATOR} | asking),
        client.post("/path", content="?", headers={"Origin": SIMULATOR}),
    ):
        assert reply.headers["access-control-allow-origin"] == SIMULATOR


def test_status_answers_beside_a_long_plan_and_a_crowd_that_stalls(monkeypatch):
    begun, release, answer = threading.Event(), threading.Event(), PathPlanner.answer

    def slowly(self, body):
        begun.set()
        release.wait(60)
        return answer(self, body)

    monkeypatch.setattr(PathPlanner, "answer", slowly)
    with ExitStack() as stack:
        client = stack.enter_context(serving(TeamRoutes(Settings(), len).routes, len))
        planning = stack.enter_context(ThreadPoolExecutor(1)).submit(plan, client)
        assert begun.wait(60)
        for _ in range(2 * host.MOST_CONNECTIONS):
            stalled = socket.create_connection(("127.0.0.1", client.base_url.port))
            stack.enter_context(stalled).sendall(b"POST /path HTTP/1.1\r\nHost: a\r\nContent-Le")
        assert client.get("/status").json() == {"result": "ok"}
        assert not planning.done()
        release.set()
        assert planning.result()["commands"][-1] == "FIN"


@pytest.mark.slow
def test_the_command_keeps_to_loopback_and_ends_quietly_in_the_middle_of_a_request():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(["paddock", "serve", "--port", "0"], **pipes) as server:
        try:
            line = next(line for line in server.stdout if line.startswith("Serving"))
            address, port = re.match(r"Serving on (http://127.0.0.1:(\d+)) until", line).groups()
            with socket.create_connection(("127.0.0.1", int(port))) as stalled:
                stalled.sendall(b"POST /path HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{")
                assert httpx.post(f"{address}/path", json=LAYOUT, trust_env=False).is_success
                server.send_signal(signal.SIGINT)
                assert (server.communicate(timeout=60)[1], server.returncode) == ("", 130)
        finally:
            server.kill()
