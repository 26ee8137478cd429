"""Databases and backups of the release with database version 3 open whole.

That release wrote each `released/*.zip` with `fleet backup`, after a short day with three carts.
The JSON beside it has the secrets that it gave out, and what its API then answered.
"""

import json
import re
import subprocess
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile
from zoneinfo import ZoneInfo

import pytest
from real_fleet import Api, until
from sqlalchemy import MetaData, NullPool, create_engine, select
from typer.testing import CliRunner
from wire_cart import V2Cart

from paddock_cli.fleet.command import app
from paddock_fleet_server.domain.commands.command_states import OPEN
from paddock_fleet_server.storage.backup import restore
from paddock_fleet_server.storage.database import database_address, open_database

RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def backup(request):
    return RELEASED / f"{request.param}.zip"


@pytest.fixture
def url(backup, whole_postgres_database):
    return None if backup.stem == "sqlite" else whole_postgres_database()


def test_database_keeps_every_value_of_every_row(backup, url, tmp_path):
    with ZipFile(backup) as archive:
        dump = Path(archive.extract("database", tmp_path))
    if url is None:
        dump.rename(tmp_path / "fleet.db")
    else:
        subprocess.run(["pg_restore", "--no-owner", f"--dbname={url}", dump], check=True)
    engine, schema = create_engine(database_address(url, tmp_path), poolclass=NullPool), MetaData()
    schema.reflect(engine)

    def contents():
        with engine.connect() as connection:
            return {
                name: connection.execute(select(table).order_by(*table.primary_key)).all()
                for name, table in schema.tables.items()
            }

    before = contents()
    assert before.pop("alembic_version") == [("0003",)]
    assert all(before.values())
    open_database(url, tmp_path).dispose()
    after = contents()
    assert after.pop("alembic_version") > [("0003",)]
    assert after == before


def test_restored_server_answers_as_before_and_every_secret_works(
    backup, url, tmp_path, serve, radio
):
    known = json.loads(backup.with_suffix(".json").read_text())
    restore(backup, tmp_path / "data", url)
    server = serve(database=url, admin_token=None, limits={"traffic_days": 3650})
    api = Api(server.api.url, (tmp_path / "data/admin-token").read_text().strip())
    for path, items in known["answers"].items():
        now = api.items(path, limit=1000)
        for item in items:
            if item.get("state") in OPEN:  # the server takes it up again
                item = {key: item[key] for key in item.keys() - {"state", "reason", "updated_ms"}}
            assert any(item.items() <= each.items() for each in now), (path, item)
    carts = {cart["id"]: cart for cart in api.items("carts")}
    assert {name: cart["stopped"] for name, cart in carts.items()} == {"new": True, "old": False}
    assert carts["old"]["wanted"]["set_speed_reduction"] == {"percent": 20}
    assert len(api.items("carts/gone/track")) == 3
    stop = next(each for each in api.items("commands", cart="new") if "stop" in each["name"])
    zone = ZoneInfo(api.get("/api/facilities/east")["time_zone"])
    day = datetime.fromtimestamp(stop["issued_ms"] / 1000, zone).date()
    assert api.get("report", day=day)["totals"]["stops"] > 0
    assert api.post("messages", {"text": "Rain"})["id"] == api.items("audit")[0]["target"]

    def log_in(name, whose):
        return api.send("POST", "/api/login", {"name": name, "password": f"password of {whose}"})

    for name, role in [("Olga", "administrator"), ("olga", "viewer"), ("김 민수", "operator")]:
        me = Api(api.url, log_in(name, name).json()["token"]).get("/api/me")
        assert (me["name"], me["roles"]) == (name, {"east": role})
    assert log_in("Olga", "olga").status_code == 401
    login = known["carts"]["new"]
    for token in (known["program"], known["screen"], login["token"]):
        assert Api(api.url, token).get("carts/new")["stopped"]
    cart = V2Cart(radio(), "new")
    user = [login[key] for key in ("client_id", "username", "password")]
    assert cart.air.connect(server.options.mqtt_port, *user, cart.down_topics()) == "Success"
    cart.at()
    assert until(cart.names)[0] == "emergency_stop"


def test_restore_names_whose_secrets_work_again_and_as_of_when(tmp_path):
    line = ["restore", str(RELEASED / "sqlite.zip"), "--data", str(tmp_path / "data")]
    words = " ".join(CliRunner().invoke(app, line, catch_exceptions=False).output.split())
    assert re.search(r"on 20\d\d-\d\d-\d\d at .* revoked since then works again", words)
    assert words.endswith("Accounts: Olga, booking, olga, 김 민수 Carts: east.new, east.old")
