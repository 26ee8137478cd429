"""Secrets stay off the network in plain text, and out of files that other users can read."""

import os
from contextlib import nullcontext
from pathlib import Path

import pytest

from paddock_core.errors import InputError
from paddock_fleet_protocol.link import Broker
from paddock_fleet_server.options import Options, check_exposure
from paddock_fleet_server.storage.backup import back_up, restore
from paddock_fleet_server.tls import Certificate

TLS = Certificate(Path("chain.pem"), Path("key.pem"))
FAR = {"broker": "mqtt://broker.example", "broker_password": "hush"}


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        ({}, None),
        ({"listen": "::1", "admin_token": "x"}, None),
        ({"listen": "0.0.0.0"}, "--tls-cert .* --insecure"),
        ({"listen": "::"}, "--insecure"),
        ({"listen": "192.0.2.7"}, "--insecure"),
        ({"listen": "0.0.0.0", "insecure": True}, None),
        ({"listen": "0.0.0.0", "certificate": TLS}, None),
        ({"listen": "0.0.0.0", "certificate": TLS, "admin_token": "x"}, "16 characters"),
        (FAR, "PADDOCK_BROKER_PASSWORD in plain text"),
        (FAR | {"insecure": True}, None),
        (FAR | {"broker": "mqtts://broker.example"}, None),
        (FAR | {"broker": "localhost"}, None),
    ],
)
def test_logins_cross_the_network_in_plain_text_only_if_that_is_asked_for(options, refusal):
    given = Options(Path(), ("east",), **options)
    outside = given.broker and Broker.from_url(given.broker)
    with pytest.raises(InputError, match=refusal) if refusal else nullcontext():
        check_exposure(given, outside, given.admin_token or "a token that is long enough")


def test_server_does_not_start_on_an_open_port_without_tls(serve):
    with pytest.raises(InputError, match="--insecure"):
        serve(published_on="0.0.0.0")


def open_to_others(folder):
    return [path.name for path in folder.rglob("*") if path.stat().st_mode & 0o077]


def test_no_file_is_open_to_others_in_a_folder_that_is(serve, tmp_path, cleanup):
    cleanup.callback(os.umask, os.umask(0o022))
    data, new = tmp_path / "data", tmp_path / "new"
    data.mkdir()
    new.mkdir()
    server = serve(admin_token=None)
    assert (data / "fleet.db-wal").exists()
    assert open_to_others(data) == []
    restore(back_up(data, None, tmp_path / "fleet.zip"), new, None)
    assert open_to_others(new) == []
    server.stop()
    for name in ("fleet.db", "stops-east.jsonl", "admin-token"):  # as an earlier version left them
        (data / name).chmod(0o644)
    server.start()
    assert open_to_others(data) == []
