import gzip
import json
import os
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from map_shapes import as_csv, course, hairpin, imported, oval, sampled, site, stretch
from real_fleet import Api, ServerThread, until
from wire_cart import V2Cart

from paddock_fleet_server.storage.database import open_database
from paddock_fleet_server.storage.maps import add_map
from paddock_fleet_server.storage.tables import maps

pytestmark = pytest.mark.slow
ROAD, TIGHT = site(course([(0, 0), (20, 0)])), site(course(hairpin(2, 15)))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    started = ServerThread(tmp_path_factory.mktemp("maps")).start()
    yield started
    started.stop()
    assert not workers()


def workers():
    children = psutil.Process(os.getpid()).children()
    return [c for c in children if c.status() != "zombie" and "spawn_main" in " ".join(c.cmdline())]


def in_use(api):
    return [each["version"] for each in api.items("maps") if each["in_use"]]


def test_a_conflict_is_not_even_stored(server):
    holes = stretch("hole", 0, 9, number=1), stretch("hole", 5, 19, number=2)
    before = server.api.items("maps")
    reply = server.api.send("POST", "maps", content=site(course([(0, 0), (20, 0)]), *holes))
    (problem,) = reply.json()["problems"]
    assert (reply.status_code, problem["layer"], problem["at_m"]) == (422, "conflict", 5)
    assert server.api.items("maps") == before


def test_a_draft_that_fails_the_check_is_kept_but_not_published(server):
    api = server.api
    good, bad = (api.post("maps", content=body)["version"] for body in (ROAD, TIGHT))
    api.post(f"maps/{good}/publish")
    refusal = api.send("POST", f"maps/{bad}/publish")
    findings = api.post("maps/check", content=TIGHT)
    assert (refusal.status_code, findings["ok"], in_use(api)) == (422, False, [good])
    assert refusal.json()["problems"] == findings["problems"]
    assert [problem["layer"] for problem in findings["problems"]] == ["drive"]


def test_a_map_that_was_in_use_before_there_was_a_check_can_be_rolled_back_to(server):
    engine = open_database(None, server.options.data)
    version = add_map(engine, "west", "old", TIGHT, "somebody", 1)
    with engine.begin() as connection:
        connection.execute(maps.update().where(maps.c.facility == "west").values(published_ms=2))
    engine.dispose()
    reply = server.api.post(f"/api/facilities/west/maps/{version}/publish")
    assert reply == {"version": version, "warnings": []}


def test_a_file_is_imported_or_refused_with_its_cause(server):
    text = as_csv(sampled(oval(), 0.04))
    assert len(text) > 64 * 1024
    made = server.api.post("maps/import", content=text, params={"source": "lake"})
    assert [(each["name"], each["loop"]) for each in made["courses"]] == [("lake", True)]
    assert server.api.post("maps/check", made["map"])["ok"]
    refusal = server.api.send("POST", "maps/import", content="<gpx/>")
    assert (refusal.status_code, "no track" in refusal.json()["detail"]) == (422, True)


def test_a_packed_file_is_imported_as_on_the_command_line(server):
    made = server.api.post("maps/import", content=gzip.compress(as_csv(oval()).encode()))
    assert made["map"]["features"] == json.loads(imported(as_csv(oval()), None).body)["features"]


def test_a_carts_stored_track_becomes_a_course_and_its_map_is_counted(server, join):
    api, cart = server.api, join(server.api, V2Cart, "surveyor")
    for x in range(0, 41, 2):
        cart.at(x, speed=2)
    until(lambda: len(api.items("carts/surveyor/track")) == 21)
    (made,) = api.post("maps/import", params={"cart": "surveyor"})["courses"]
    assert (made["name"], made["length_m"]) == ("surveyor", pytest.approx(40, abs=0.1))
    refusal = api.send("POST", "maps/import", params={"cart": "surveyor", "until_ms": 5})
    assert (refusal.status_code, "0 points" in refusal.text) == (422, True)
    version = api.post("maps", content=ROAD)["version"]
    cart.say("status", {"map_version": version})
    until(lambda: api.items("maps")[0]["carts"] == 1)


def test_a_stop_is_answered_while_a_check_hangs_and_a_dead_worker_is_replaced(server):
    api = server.api
    api.post("maps/check", content=ROAD)
    (worker,) = workers()
    worker.suspend()
    with ThreadPoolExecutor(7) as pool:
        ask = Api(api.url).send
        checks = [pool.submit(ask, "POST", "maps/check", content=ROAD) for _ in range(7)]
        until(lambda: any(check.done() for check in checks))
        assert api.post("commands", {"name": "emergency_stop"})["id"]
        assert sum(check.done() for check in checks) == 1
        worker.kill()
    assert sorted(check.result().status_code for check in checks) == [200] * 5 + [429, 503]


def test_a_publish_that_would_replace_another_version_than_it_means_to_is_refused(server):
    api = server.api
    first, second, third = (api.post("maps", content=ROAD)["version"] for _ in range(3))
    api.post(f"maps/{first}/publish")
    api.post(f"maps/{second}/publish", params={"replaces": first})
    refusal = api.send("POST", f"maps/{third}/publish", params={"replaces": first})
    assert (refusal.status_code, in_use(api)) == (409, [second])
    assert f"version {second} was published meanwhile" in refusal.text


def test_a_caller_that_hangs_up_during_the_check_publishes_nothing(server):
    api = server.api
    old, new = (api.post("maps", content=ROAD)["version"] for _ in range(2))
    api.post(f"maps/{old}/publish")
    (worker,) = workers()
    worker.suspend()
    with pytest.raises(httpx.ReadTimeout):
        api.send("POST", f"maps/{new}/publish", timeout=0.2)
    until(is_asked)
    worker.resume()
    api.post(f"maps/{old}/publish")  # waits its turn behind the other
    assert [each["published_ms"] for each in api.items("maps") if each["version"] == new] == [None]


def test_a_server_that_stops_during_a_publish_says_so_and_logs_nothing(serve, caplog):
    others, server = set(workers()), serve()
    version = server.api.post("maps", content=ROAD)["version"]
    (worker,) = set(workers()) - others
    worker.suspend()
    with ThreadPoolExecutor(1) as pool:
        publish = pool.submit(Api(server.api.url).send, "POST", f"maps/{version}/publish")
        until(is_asked)
        server.stop()
    assert (publish.result().status_code, "stopping" in publish.result().text) == (503, True)
    assert not caplog.text


def is_asked():
    """Whether some server in this process waits for its worker's answer."""
    stacks = map(traceback.extract_stack, sys._current_frames().values())
    return any(frame.name == "ask" for stack in stacks for frame in stack)
