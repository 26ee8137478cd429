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
def demo():
    line = [sys.executable, "-m", "paddock_cli.main", "fleet", "demo", "--carts", "8"]
    environment = os.environ | {"PADDOCK_ADMIN_TOKEN": "t"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, env=environment, text=True, **pipes) as process:
        yield process
        process.terminate()


@pytest.mark.slow
def test_demo_drives_every_dialect_in_two_facilities_and_a_stop_holds_only_one(demo):
    url = next(found[0] for line in demo.stdout if (found := re.search(r"http://\S+", line)))
    headers = {"Authorization": "Bearer t"}
    http = httpx.Client(base_url=f"{url}/api/facilities", headers=headers, trust_env=False)

    def carts_once(facility, condition):
        deadline_s = time.monotonic() + 120
        while True:
            carts = http.get(f"/{facility}/carts", timeout=60).json()["items"]
            if all(cart["position"] and condition(cart) for cart in carts):
                return carts
            assert time.monotonic() < deadline_s, carts
            time.sleep(0.2)

    def driving(cart):
        return cart["position"]["speed_mps"] > 1 and cart["headway"] and not cart["stopped"]

    for facility in ("north", "south"):
        assert {cart["dialect"] for cart in carts_once(facility, driving)} == {
            "v1",
            "v2.1",
            "vda5050",
        }
    http.post("/north/commands", json={"name": "emergency_stop"}, timeout=60).raise_for_status()
    carts_once("north", lambda cart: cart["stopped"] and cart["position"]["speed_mps"] == 0)
    carts_once("south", driving)
    assert http.get("/north/stats", timeout=60).json()["dropped"] == {}
    demo.send_signal(signal.SIGINT)
    assert (demo.communicate(timeout=60)[1], demo.returncode) == ("", 0)
