import os
import re
import signal
import subprocess
import sys
import time

import httpx
import pytest


def test_command_line_starts_without_the_servers_libraries():
    heavy = {"alembic", "fastapi", "psycopg", "sqlalchemy", "uvicorn"}
    code = "import sys, paddock_cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert heavy.isdisjoint(loaded)


def test_server_setting_out_of_range_stops_start_up(paddock):
    answer = paddock("fleet", "serve", "--data", "d", "--facility", "a", "--set", "batch_rows=0")
    assert (answer.status, "batch_rows is 0" in answer.err) == (2, True)


@pytest.fixture
def demo(request):
    line = [sys.executable, "-m", "paddock_cli.main", "fleet", "demo", *request.param.split()]
    environment = os.environ | {"PADDOCK_ADMIN_TOKEN": "t"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, env=environment, text=True, **pipes) as process:
        yield process
        process.terminate()


EVERY_DIALECT = {"v1", "v2.1", "vda5050"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("demo", "north"),
    [("--carts 8 --loops", EVERY_DIALECT), ("--carts 8", {"v2.1"})],
    indirect=["demo"],
    ids=["loops", "golf"],
)
def test_demo_drives_every_dialect_in_two_facilities_and_a_stop_holds_only_one(demo, north):
    url = next(found[0] for line in demo.stdout if (found := re.search(r"http://\S+", line)))
    headers = {"Authorization": "Bearer t"}
    http = httpx.Client(base_url=f"{url}/api/facilities", headers=headers, trust_env=False)

    def carts_once(facility, condition, of_them=all):
        deadline_s = time.monotonic() + 120
        while True:
            carts = http.get(f"/{facility}/carts", timeout=60).json()["items"]
            if all(cart["position"] for cart in carts) and of_them(map(condition, carts)):
                return carts
            assert time.monotonic() < deadline_s, carts
            time.sleep(0.2)

    def driving(cart):
        return cart["position"]["speed_mps"] > 1 and cart["headway"] and not cart["stopped"]

    # On a golf day they leave in turn.
    in_north = carts_once("north", driving, all if north == EVERY_DIALECT else any)
    assert {cart["dialect"] for cart in in_north} == north
    assert {cart["dialect"] for cart in carts_once("south", driving)} == EVERY_DIALECT
    http.post("/north/commands", json={"name": "emergency_stop"}, timeout=60).raise_for_status()
    carts_once("north", lambda cart: cart["stopped"] and cart["position"]["speed_mps"] == 0)
    carts_once("south", driving)
    assert http.get("/north/stats", timeout=60).json()["dropped"] == {}
    demo.send_signal(signal.SIGINT)
    assert (demo.communicate(timeout=60)[1], demo.returncode) == ("", 0)
