import shutil
import stat
import subprocess
import sys
import threading
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
from real_fleet import Api, until
from sqlalchemy import MetaData, func, select
from typer.testing import CliRunner
from wire_cart import V2Cart, site_map

from paddock_cli.fleet.command import app
from paddock_core.errors import InputError
from paddock_fleet_server.storage import backup
from paddock_fleet_server.storage.backup import back_up, restore
from paddock_fleet_server.storage.database import open_database
from paddock_fleet_server.storage.rotation import Keep, scratch


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def new_database(request, whole_postgres_database):
    return whole_postgres_database if request.param == "postgresql" else lambda: None


def row_counts(database, folder):
    engine, schema = open_database(database, folder), MetaData()
    with engine.connect() as connection:
        schema.reflect(connection)
        count = select(func.count())
        counts = {n: connection.scalar(count.select_from(t)) for n, t in schema.tables.items()}
    engine.dispose()
    return counts


def test_backup_taken_under_load_restores_whole(serve, join, radio, tmp_path, new_database):
    database, file = new_database(), tmp_path / "fleet.zip"
    server = serve(database=database, admin_token=None, limits={"messages_per_s": 100_000})
    token = (tmp_path / "data/admin-token").read_text().strip()
    api = Api(server.api.url, token)
    version = api.send("POST", "maps", content=site_map(a=[(0, 0), (90, 0)])).json()["version"]
    api.post(f"maps/{version}/publish")
    api.post(
        "/api/users", {"name": "kim", "password": "a long password", "roles": {"east": "viewer"}}
    )
    cart, done = join(api, V2Cart, "c"), threading.Event()
    stop, setting = (
        api.give(cart, "emergency_stop"),
        api.give(cart, "set_speed_reduction", percent=7),
    )

    def drive():
        while not done.is_set():
            cart.at(cart.seq / 100)

    driver = threading.Thread(target=drive)
    driver.start()
    try:
        before = until(lambda: (stored := api.get("stats")["stored"]) > 300 and stored)
        back_up(tmp_path / "data", database, file)
        until(lambda: api.get("stats")["stored"] > before + 100)
    finally:
        done.set()
        driver.join()
    track = api.items("carts/c/track", limit=1000)
    server.stop()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    second = new_database()
    restore(file, tmp_path / "new", second)
    filled = {name for name, rows in row_counts(database, tmp_path / "data").items() if rows}
    assert filled == {name for name, rows in row_counts(second, tmp_path / "new").items() if rows}
    api = Api(serve("new", database=second, admin_token=None, mqtt_port=None).api.url, token)
    restored = api.items("carts/c/track", limit=1000)
    assert len(restored) >= before
    assert restored == track[: len(restored)]
    # One moment's picture: each position has its raw message, and the other way round.
    raw = api.items("traffic", limit=1000)
    assert sum(each["topic"].endswith("position") for each in raw) == len(restored)
    view = api.get("carts/c")
    assert (view["stopped"], view["wanted"]["set_speed_reduction"]) == (True, {"percent": 7})
    assert {stop["id"], setting["id"]} <= {each["id"] for each in api.items("commands")}
    assert api.send("GET", f"maps/{version}").content == site_map(a=[(0, 0), (90, 0)])
    # The cart finds the broker on its old port, with its old password, and the track goes on.
    cart.air = radio()
    assert cart.connect(cart.air) == "Success"
    cart.at(500)
    until(lambda: len(api.items("carts/c/track", limit=1000)) == len(restored) + 1)


def test_backup_and_restore_replace_nothing_and_name_what_is_wrong(tmp_path):
    data, file, new = tmp_path / "data", tmp_path / "fleet.zip", tmp_path / "new"
    data.mkdir()
    with pytest.raises(InputError, match="no fleet database"):
        back_up(data, None, file)
    open_database(None, data).dispose()
    with pytest.raises(InputError, match=r"cannot write .*: No such file"):
        back_up(data, None, tmp_path / "none/fleet.zip")
    back_up(data, None, file)
    with pytest.raises(InputError, match="there already"):
        back_up(data, None, file)
    with pytest.raises(InputError, match="a restore replaces none"):
        restore(file, data, None)
    with pytest.raises(InputError, match="holds a sqlite database"):
        restore(file, new, "postgresql://127.0.0.1:1/none")

    whole, bad = file.read_bytes(), tmp_path / "bad.zip"
    for content in (b"", whole[:-30], whole[:300] + bytes(50) + whole[350:]):
        bad.write_bytes(content)
        with pytest.raises(InputError, match="damaged, or no backup"):
            restore(bad, new, None)
    with ZipFile(bad, "w") as archive:
        archive.writestr("paddock-backup.json", '{"version": 2}')
        archive.writestr("database", "")
    with pytest.raises(InputError, match="has version 2"):
        restore(bad, new, None)
    restore(file, new, None)
    assert [path.name for path in new.iterdir()] == ["fleet.db"]


def backups_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    open_database(None, tmp_path / "data").dispose()
    return tmp_path / "data"


@pytest.fixture
def backups(tmp_path):
    """A folder with 15 backups of 1 MB, and a file that is none."""
    (folder := tmp_path / "backups").mkdir()
    for name in ["notes.zip", *(f"fleet-202001{day:02}-030000.zip" for day in range(1, 16))]:
        with (folder / name).open("wb") as file:
            file.truncate(10**6)
    return folder


def disk_of(monkeypatch, total_mb, free_mb):
    usage = SimpleNamespace(total=total_mb * 10**6, free=free_mb * 10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)


@pytest.mark.parametrize(
    ("total_mb", "keep", "old_ones"),
    [(1000, None, 13), (14, None, 3), (1000, Keep(2), 1), (1000, Keep(mb=0), 0)],
)
def test_folder_of_backups_is_held_to_a_number_and_a_quarter_of_its_disk(
    data, backups, monkeypatch, total_mb, keep, old_ones
):
    disk_of(monkeypatch, total_mb, total_mb)
    before = backups_in(backups)
    written = back_up(data, None, backups, keep)
    assert backups_in(backups) == [*before[15 - old_ones : 15], written.name, "notes.zip"]


def test_backup_that_would_fill_the_disk_takes_the_place_of_old_ones_or_is_refused(
    data, backups, monkeypatch
):
    before = backups_in(backups)
    disk_of(monkeypatch, 1000, 30)
    with pytest.raises(InputError, match="has 30 MB free"):
        back_up(data, None, backups)
    assert backups_in(backups) == before
    disk_of(monkeypatch, 1000, 45)
    written = back_up(data, None, backups)
    assert backups_in(backups) == [*before[6:15], written.name, "notes.zip"]


def test_copy_of_a_killed_backup_goes_with_the_next_but_that_of_a_running_one_stays(data, backups):
    for folder, name in [(".paddock-12345678", "database"), (".paddock-settings", "mine")]:
        (backups / folder).mkdir()
        (backups / folder / name).touch()
    with scratch(backups) as running:
        back_up(data, None, backups / "one.zip")
        assert {path.name for path in backups.glob(".*")} == {running.name, ".paddock-settings"}


def test_backup_that_is_told_to_end_leaves_nothing(data, tmp_path):
    ended_at_the_last_moment = (
        "import os, signal; os.fsync = lambda _: signal.raise_signal(signal.SIGTERM); "
        "from paddock_cli.main import main; main()"
    )
    line = ["fleet", "backup", "--data", data, "-o", tmp_path / "fleet.zip"]
    assert subprocess.run([sys.executable, "-c", ended_at_the_last_moment, *line]).returncode == 130
    assert backups_in(tmp_path) == ["data"]


def test_backup_copies_the_database_that_the_server_uses(serve, tmp_path, data):
    url, file = f"sqlite:///{tmp_path}/real.db", tmp_path / "fleet.zip"
    serve(database=url).api.post("carts", {"id": "c"})
    stale = {"PADDOCK_DATABASE": f"sqlite:///{data}/fleet.db"}
    line = ["backup", "--data", str(data), "-o", str(file)]
    assert CliRunner().invoke(app, line, env=stale).exit_code == 0
    restore(file, tmp_path / "new", None)
    assert row_counts(None, tmp_path / "new")["credentials"] == 1


@pytest.mark.parametrize("joint", [" ", "="])
def test_backup_finds_the_password_in_the_units_options_and_the_folder_holds_none(
    serve, postgres, monkeypatch, tmp_path, joint
):
    url, used = postgres.new_database().replace("@", ":hush@"), []
    serve(database=url)
    assert "hush" not in (tmp_path / "data/database-address").read_text()
    monkeypatch.setattr(backup, "back_up", lambda _, database, *__: used.append(database))
    environment = {"PADDOCK_OPTIONS": f"--facility east --database{joint}{url}"}
    CliRunner().invoke(
        app, ["backup", "--data", str(tmp_path / "data"), "-o", "x"], env=environment
    )
    assert used == [url]


def test_folder_that_is_missing_is_not_taken_for_the_name_of_a_file(tmp_path):
    result = CliRunner().invoke(app, ["backup", "--data", str(tmp_path), "-o", f"{tmp_path}/all/"])
    assert "no such folder" in str(result.exception)
