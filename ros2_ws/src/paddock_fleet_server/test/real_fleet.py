"""A real server, broker and PostgreSQL on loopback, and paho as the cart."""

import asyncio
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
import uuid
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import httpx
import paho.mqtt.client as paho
import psycopg

from paddock_fleet_server.broker.mosquitto import find_mosquitto
from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.options import Options
from paddock_fleet_server.server import running
from paddock_fleet_server.tls import Certificate

TOKEN = "the-administrator"
PATIENCE_S = 60


def until(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "the condition never came true"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def accepts(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def certify(folder, *protection):
    folder.mkdir()
    made = Certificate(folder / "chain.pem", folder / "key.pem")
    request = [
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-subj",
        "/CN=localhost",
    ]
    request += ["-addext", "subjectAltName=DNS:localhost", *(protection or ["-noenc"])]
    command = ["openssl", *request, "-out", made.chain, "-keyout", made.key]
    subprocess.run(command, check=True, capture_output=True)
    return made


class Api:
    """Paths are within the facility `east`, unless they start with a slash."""

    def __init__(self, url, token=TOKEN):
        self.url = url
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(headers=headers, timeout=PATIENCE_S, verify=False, trust_env=False)

    def send(self, method, path, body=None, **more):
        path = path if path.startswith("/") else f"/api/facilities/east/{path}"
        return self.http.request(method, self.url + path, json=body, **more)

    def get(self, path, **params):
        return _body(self.send("GET", path, params=params))

    def post(self, path, body=None, **more):
        return _body(self.send("POST", path, body, **more))

    def items(self, path, **params):
        page = self.get(path, **params)
        rest = self.items(path, **params | {"cursor": page["next"]}) if page["next"] else []
        return page["items"] + rest

    def give(self, cart, name, **args):
        return self.post(f"carts/{cart.name}/commands", {"name": name, "args": args})

    def state(self, command):
        return self.get(f"commands/{command['id']}")["state"]

    def online(self, cart):
        reply = self.send("GET", f"/api/facilities/{cart.facility}/carts/{cart.name}")
        return reply.status_code == 200 and reply.json()["online"]

    def healthy(self):
        with suppress(httpx.TransportError):
            return self.send("GET", "/healthz").status_code == 200
        return False


def _body(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()


class ServerThread:
    """The server in this process, which saves the seconds that its imports take."""

    def __init__(self, data, facilities=("east", "west"), limits=None, **options):
        limits = Limits(**{"batch_wait_s": 0.05} | (limits or {}))
        options = {"http_port": 0, "mqtt_port": free_port(), "admin_token": TOKEN} | options
        self.options = Options(data, facilities, limits=limits, **options)
        self.failure = None

    def start(self):
        started = Future()

        async def serve():
            try:
                async with running(self.options) as server:
                    await server.services.ingest.begun.wait()
                    self._loop, self._end = asyncio.get_running_loop(), asyncio.Event()
                    started.set_result(server)
                    await self._end.wait()
            except Exception as error:
                self.failure = error
                if not started.done():
                    started.set_exception(error)

        self.thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
        self.thread.start()
        self.server = started.result(PATIENCE_S)
        self.api = Api(self.server.url)
        return self

    def stop(self):
        with suppress(AttributeError, RuntimeError):  # it never started, or has ended
            if self.options.certificate:  # the server would wait for this client's TLS farewell
                self.api.http.close()
            self._loop.call_soon_threadsafe(self._end.set)
        self.thread.join(PATIENCE_S)
        assert not self.thread.is_alive()

    def call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE_S)

    def kill_broker(self):
        os.kill(int((self.options.data / "broker/mosquitto.pid").read_text()), signal.SIGKILL)


class Radio:
    """One paho connection, as the `air` of a WireCart. It does not reconnect by itself."""

    def __init__(self):
        self.sent, self.retained, self.client = [], [], None

    def connect(self, port, client_id, username=None, password=None, topics=(), will=None):
        """The broker's answer."""
        client = paho.Client(
            paho.CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False
        )
        self.client, answer, subscribed = client, Future(), threading.Event()
        client.username_pw_set(username, password)
        if will:
            client.will_set(*will, qos=1)
        client.on_connect = lambda _, __, ___, code, ____: answer.set_result(code)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = self._hear
        client.connect("127.0.0.1", port)
        client.loop_start()
        if answer.result(PATIENCE_S) == "Success" and topics:
            client.subscribe([(topic, 1) for topic in topics])
            assert subscribed.wait(PATIENCE_S)
        return str(answer.result())

    def now_ms(self):
        return round(time.time() * 1000)

    def publish(self, topic, payload, retain=False):
        self.last_uplink = topic, payload
        self.client.publish(topic, payload, 1, retain).wait_for_publish(PATIENCE_S)

    def cut(self):
        """End the connection as a lost one ends, so that the broker sends the will."""
        self.client.socket().shutdown(socket.SHUT_RDWR)

    def close(self):
        if self.client is not None:
            self.client.disconnect()

    def _hear(self, _, __, message):
        (self.retained if message.retain else self.sent).append((message.topic, message.payload))


class OpenBroker:
    """Somebody else's Mosquitto, which lets everybody do everything unless it has `settings`."""

    def __init__(self, folder, settings="allow_anonymous true\n"):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        config = folder / "open.conf"
        config.write_text(f"listener {self.port} 127.0.0.1\n{settings}user root\nlog_dest none\n")
        self.process = subprocess.Popen([find_mosquitto(), "-c", config], cwd=folder)
        until(lambda: accepts(self.port))

    def stop(self):
        self.process.terminate()
        self.process.wait()


class Postgres:
    def __init__(self):
        # It refuses to run as root, and another user cannot enter pytest's own folders.
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="paddock-pg-")), free_port()
        self._prefix, self._bin = [], Path(shutil.which("initdb")).resolve().parent
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            # In a user namespace root only looks like nobody, and still reads a home of mode 700.
            disguise = ["unshare", f"--map-user={nobody.pw_uid}", f"--map-group={nobody.pw_gid}"]
            become = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}"]
            become.append("--clear-groups")
            reachable = (
                subprocess.run([*become, "test", "-x", self._bin / "initdb"]).returncode == 0
            )
            self._prefix = become if reachable else disguise
            if reachable:
                os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        initdb = [self._bin / "initdb", "-D.", "-Upaddock", "-Atrust", "-EUTF8", "--no-sync"]
        initdb.append("--no-locale")
        subprocess.run(
            [*self._prefix, *initdb], cwd=self.folder, check=True, stdout=subprocess.PIPE
        )
        self.process = None
        self.start()

    def start(self):
        if self.process is None:
            server = [
                self._bin / "postgres",
                "-D.",
                "-h127.0.0.1",
                f"-p{self.port}",
                "-F",
                "-k",
                "",
            ]
            self.process = subprocess.Popen(
                [*self._prefix, *server], cwd=self.folder, stderr=subprocess.DEVNULL
            )
            until(self._answers)

    def stop(
        self,
    ):
        if self.process is not None:
            self.process.send_signal(signal.SIGINT)
            self.process.wait()
            self.process = None

    def url(self, user="paddock"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/postgres"

    def execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)

    def until_unlocked(self):
        """A session's locks outlast its client for a moment, and all tests' schemas share them."""
        with psycopg.connect(self.url(), autocommit=True) as connection:
            held = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory'"
            until(lambda: not connection.execute(held).fetchone())

    def new_database(self):
        self.start()
        name = f"t{uuid.uuid4().hex}"
        # A user finds their own schema first, and a whole database is a copy of 300 files.
        self.execute(f"CREATE SCHEMA {name}")
        self.execute(f"CREATE ROLE {name} SUPERUSER LOGIN")
        return self.url(name)

    def _answers(self):
        assert self.process.poll() is None, "PostgreSQL did not start"
        with suppress(psycopg.OperationalError):
            self.execute("SELECT 1")
            return True
        return False
