"""Starting, ending and losing parts of a server; the slow tests run the command itself."""

import os
import signal
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from real_fleet import PATIENCE_S, Api, accepts, until
from wire_cart import V2Cart

from paddock_core.errors import InputError
from paddock_fleet_server import writer

STOP = "emergency_stop"


def ending(process):
    said = process.communicate(timeout=PATIENCE_S)[1]
    assert "Traceback" not in said, said
    return process.returncode, said


@pytest.mark.slow
def test_second_ingest_on_one_database_exits_and_says_why(serve, command, database):
    first = serve(database=database)
    status, said = ending(command("--database", database, folder="other"))
    assert (
        status,
        f"facility east: its lock in the database is held by process {os.getpid()}" in said,
    ) == (2, True)
    assert first.api.post("carts", {"id": "c"})["id"] == "c"


@pytest.mark.slow
def test_second_ingest_with_its_own_database_on_the_same_broker_exits_and_says_why(
    serve, command, open_broker, radio
):
    first, ear = serve(broker=open_broker.url), radio()
    ear.connect(open_broker.port, "ear", topics=["#"])
    status, said = ending(command("--broker", open_broker.url, folder="other"))
    assert (status, "announces itself on this broker" in said) == (2, True)
    assert first.api.healthy()
    assert len({body["boot_id"] for body in V2Cart(ear, "c").heard(*dict(ear.sent))}) == 1


@pytest.mark.slow
def test_retained_beacon_stops_no_start_and_an_outside_broker_gets_the_rules(
    command, open_broker, radio
):
    air = radio()
    air.connect(open_broker.port, "anybody")
    beacon = V2Cart(air, "c").body({"instance": "0"})
    air.publish("fleet/v2/east/all/down/server", beacon, retain=True)
    server = command("--broker", open_broker.url)
    said = "".join(iter(server.stdout.readline, "Facilities: east, west\n"))
    assert "user FACILITY.CART\ntopic read fleet/v2/FACILITY/CART/down/#" in said
    assert server.api.healthy()


@pytest.mark.slow
def test_two_servers_share_a_database_and_a_broker_with_a_facility_each(
    serve, open_broker, radio, database
):
    apis = {
        name: serve(facilities=(name,), broker=open_broker.url, database=database).api
        for name in ("east", "west")
    }
    air = radio()
    air.connect(open_broker.port, "anybody")
    for name in apis:
        V2Cart(air, "c", name).at()
    for name, api in apis.items():
        until(lambda api=api, name=name: api.get(f"/api/facilities/{name}/stats")["stored"] == 1)
    assert apis["west"].get("/api/stats")["received"] == 0


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_ends_server_and_broker_and_stores_what_is_pending(command, join, number):
    server = command("--set", "batch_wait_s=60")
    until(server.api.healthy)
    cart = join(server.api, V2Cart, "c")
    for _ in range(3):
        cart.at()
    until(lambda: server.api.get("stats")["received"] == 3)
    server.send_signal(number)
    assert ending(server)[0] == 0
    assert not accepts(cart.guide["port"])
    api = command().api
    until(api.healthy)
    assert (len(api.items("carts/c/track")), cart.connect()) == (3, "Success")


@pytest.mark.slow
def test_stop_given_while_the_database_is_down_outlives_a_killed_server(command, join, postgres):
    url = postgres.new_database()
    server = command("--database", url)
    until(server.api.healthy)
    cart = join(server.api, V2Cart, "c")
    postgres.stop()
    stop = server.api.give(cart, STOP)
    until(cart.names)
    server.kill()
    until(lambda: not accepts(cart.guide["port"]))
    postgres.start()
    api = command("--database", url).api
    until(api.healthy)
    assert api.get("carts/c")["stopped"]
    assert api.get(f"commands/{stop['id']}")["issued_by"] == "admin"


def test_only_a_stop_goes_out_while_the_database_is_down(serve, join, postgres, monkeypatch):
    api = serve(database=postgres.new_database()).api
    cart = join(api, V2Cart, "c")
    cart.at()
    until(lambda: api.get("stats")["stored"] == 1)
    postgres.stop()
    cart.at()
    with monkeypatch.context() as patch:
        patch.setattr(writer, "PATIENCE_S", 0.2)
        refusal = api.send("POST", "carts/c/commands", {"name": "resume"})
    assert (refusal.status_code, "not sent" in refusal.text) == (503, True)
    stop = api.give(cart, STOP)
    assert (stop["state"], until(cart.names)) == ("sent", [STOP])
    until(lambda: api.get("/healthz") == {"ingest": True, "database": False})
    assert api.get("stats")["pending"] == 1
    postgres.start()
    until(lambda: api.get("stats")["stored"] == 2)
    assert (len(api.items("carts/c/track")), api.state(stop)) == (2, "sent")


def test_server_ends_if_another_took_its_facility_while_it_had_lost_the_database(serve, postgres):
    url = postgres.new_database()
    first = serve(database=url)
    user = urlsplit(url).username
    postgres.execute(f"UPDATE {user}.facilities SET holder = 'the usurper'")
    postgres.execute(
        f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '{user}'"
    )
    assert "took the lock on facility east" in str(until(lambda: first.failure))
    assert not accepts(first.options.mqtt_port)


def test_second_server_in_one_folder_disturbs_nothing(serve, join):
    first = serve()
    for facilities in [("west",), ("north",)]:
        with pytest.raises(InputError, match="another ingest is already running"):
            serve(facilities=facilities)
    cart = join(first.api, V2Cart, "c")
    cart.at()
    until(lambda: first.api.online(cart))


def test_second_server_with_another_database_leaves_the_stop_log_alone(serve, tmp_path):
    first = serve()
    first.api.post("commands", {"name": STOP})
    stop_log = first.options.data / "stops-east.jsonl"
    before = stop_log.read_bytes()
    with pytest.raises(InputError, match="another ingest is already running"):
        serve(database=f"sqlite:///{tmp_path}/other.db")
    assert STOP.encode() in before
    assert stop_log.read_bytes() == before


@pytest.mark.parametrize("option", ["http_port", "mqtt_port"])
def test_port_in_use_is_named(serve, option):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(InputError, match=f"port {port}.*--{option.replace('_', '-')}"):
            serve(**{option: port})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"facilities": ("a/b",)}, "no facility id"),
        ({"listen": "everywhere"}, "expected an IP address"),
        ({"broker": "http://127.0.0.1"}, "mqtt://HOST"),
        ({"admin_token": " "}, "PADDOCK_ADMIN_TOKEN"),
    ],
)
def test_bad_option_is_named(serve, options, words):
    with pytest.raises(InputError, match=words):
        serve(**options)


def test_without_options_it_listens_on_loopback_with_a_random_token_in_a_private_file(serve):
    server = serve("with space/and #", admin_token=None)
    file = server.options.data / "admin-token"
    assert file.stat().st_mode & 0o077 == 0
    assert Api(server.api.url, file.read_text().strip()).get("/api/me")["name"] == "admin"
    table = Path("/proc/net/tcp").read_text().splitlines()
    listeners = {row[1] for row in map(str.split, table) if row[3] == "0A"}
    ports = server.options.mqtt_port, int(server.api.url.rpartition(":")[2])
    assert {f"0100007F:{port:04X}" for port in ports} <= listeners
