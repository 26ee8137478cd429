"""`paddock floor watch` sends nothing, and here it hears only the test, over loopback."""

import hmac
import json
import os
import socket
import subprocess
import sys

import pytest

KEY = "a key for this test"


def beat(serial, number=1, key=KEY, **changes):
    fields = {"gruppe": "standort", "kennung": serial, "boot": 7, "nr": number, "ort": None}
    body = json.dumps(fields | {"mittel": None, "phase": None, "seit": 5} | changes).encode()
    return hmac.digest(key.encode(), body, "sha256").hex().encode() + b"." + body


def watch(datagrams, *options, **variables):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    floor = {"SCHLUESSEL": KEY, "ANSCHLUSS": str(address[1]), "ADRESSEN": "127.0.0.1"} | variables
    environment = os.environ | {f"FLOTTE_{name}": value for name, value in floor.items()}
    command = [sys.executable, "-m", "paddock_cli.main", "floor", "watch", "--seconds", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, *options], env=environment, **pipes) as process:
        notices = ""
        while "Listening" not in notices and (line := process.stderr.readline()):
            notices += line
        with socket.socket(type=socket.SOCK_DGRAM) as udp:
            for datagram in datagrams:
                udp.sendto(datagram, address)
        output = process.stdout.read()
    return process.returncode, output, notices


CLAIM = {"mittel": "punkt:EG/[red]Büro", "phase": "besetzt"}
HEARD = [beat("1007", **CLAIM), beat("999"), beat("999"), beat("1", key="x"), b"x" * 5000]


def test_it_reports_devices_master_and_drops():
    status, output, _ = watch([*HEARD, beat("2", gruppe="lager")], "--json", KENNUNG="999")
    report = json.loads(output)
    claims = [(d["serial"], d["resource"], d["phase"]) for d in report["devices"]]
    assert claims == [("999", None, None), ("1007", *CLAIM.values())]
    assert (status, report["master"], report["key_set"]) == (0, "999", True)
    reasons = ("bad_signature", "other_group", "replay", "malformed")
    assert report["dropped"] == dict.fromkeys(reasons, 1)


@pytest.mark.slow
def test_its_table_shows_names_as_text_and_names_twins():
    twins = [beat("5", number, boot=boot) for number in range(4) for boot in (1, 2)]
    _, output, _ = watch([*HEARD, *twins])
    assert all(text in output for text in (CLAIM["mittel"], "master: 5", "serial number 5"))


@pytest.mark.slow
def test_without_a_key_it_says_so_and_believes_nobody():
    status, output, notices = watch([beat("1", key="")], "--json", SCHLUESSEL="")
    report = json.loads(output)
    assert (status, report["key_set"], report["master"], report["devices"]) == (0, False, None, [])
    assert "FLOTTE_SCHLUESSEL is not set" in notices


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "variables", "name"),
    [((), {"TAKT_MS": "2 s"}, "FLOTTE_TAKT_MS"), (("--seconds", "nan"), {}, "--seconds")],
)
def test_bad_input_is_named(options, variables, name):
    status, output, notices = watch([], *options, **variables)
    assert (status, output, name in notices, "Traceback" in notices) == (2, "", True, False)
