import os
import shutil
import subprocess
import sys
import uuid
from contextlib import ExitStack

import pytest
from real_fleet import TOKEN, Api, OpenBroker, Postgres, Radio, ServerThread, free_port
from virtual_fleet import VirtualFleet, fate
from virtual_yard import Yard
from wire_cart import V1Cart, V2Cart


@pytest.fixture
def sim():
    return VirtualFleet()


@pytest.fixture(params=[V1Cart, V2Cart], ids=["v1", "v2.1"])
def kind(request):
    return request.param


@pytest.fixture
def cart(sim, kind):
    return kind(sim, "c1")


@pytest.fixture
def v1(sim):
    return V1Cart(sim, "old")


@pytest.fixture
def v2(sim):
    return V2Cart(sim, "new")


@pytest.fixture
def driving():
    yard = Yard()
    assert fate(yard.order("set_course", 5, course="loop")) == ("done", None)
    assert yard.vehicle.speed_mps > 0
    return yard


@pytest.fixture(scope="session")
def shared_postgres():
    server = Postgres()
    yield server
    server.stop()
    shutil.rmtree(server.folder)


@pytest.fixture
def postgres(shared_postgres):
    shared_postgres.start()
    shared_postgres.until_unlocked()
    return shared_postgres


@pytest.fixture
def locks_released(request, database):
    """Waits until the database has noticed that a server is gone."""
    if database.startswith("sqlite"):
        return lambda: None
    return request.getfixturevalue("postgres").until_unlocked


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/shared.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def whole_postgres_database(request):
    """Makes one that `pg_dump` and `pg_restore` can have to themselves, and gives its URL."""

    def make():
        postgres, name = request.getfixturevalue("postgres"), f"d{uuid.uuid4().hex}"
        postgres.execute(f"CREATE DATABASE {name}")
        return postgres.url().removesuffix("postgres") + name

    return make


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(tmp_path, cleanup):
    def start(folder="data", **options):
        server = ServerThread(tmp_path / folder, **options)
        cleanup.callback(server.stop)
        return server.start()

    return start


@pytest.fixture
def open_broker(tmp_path, cleanup):
    broker = OpenBroker(tmp_path)
    cleanup.callback(broker.stop)
    return broker


@pytest.fixture
def radio(cleanup):
    def make():
        made = Radio()
        cleanup.callback(made.close)
        return made

    return make


@pytest.fixture
def join(radio):
    """Registers a cart, and connects it with only what the reply says."""

    def register(api, kind, name, facility="east"):
        cart = kind(radio(), name, facility)
        reply = api.post(f"/api/facilities/{facility}/carts", {"id": name})
        cart.credentials, cart.guide = reply["credentials"], reply["guide"]

        def connect(air=cart.air, will=None):
            login = [cart.credentials[key] for key in ("client_id", "username", "password")]
            topics = cart.guide["dialects"][cart.dialect]["subscribe"]
            return air.connect(cart.guide["port"], *login, topics, will or cart.will_message())

        cart.connect = connect
        assert connect() == "Success"
        return cart

    return register


@pytest.fixture
def command(tmp_path, cleanup):
    def start(*arguments, folder="data", **options):
        port = free_port()
        line = ["fleet", "serve", "--data", tmp_path / folder, "--facility", "east", "west"]
        line += ["--http-port", port, *arguments]
        if "--broker" not in arguments and not (tmp_path / folder).exists():
            line += ["--mqtt-port", 0]
        process = subprocess.Popen(
            [sys.executable, "-m", "paddock_cli.main", *map(str, line)],
            env=os.environ | {"PADDOCK_ADMIN_TOKEN": TOKEN},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        process.api = Api(f"http://127.0.0.1:{port}")
        return process

    return start
