"""The shipped ways to run the fleet server keep to one ingest for each facility."""

import re
import shlex
from contextlib import nullcontext
from pathlib import Path

import pytest
import typer
import yaml

from paddock_cli.fleet.command import app
from paddock_core.errors import InputError
from paddock_fleet_server.options import Options, check_exposure

DEPLOY = Path(__file__).parents[2] / "deploy"
COMPOSE = yaml.safe_load((DEPLOY / "compose/compose.yaml").read_text())["services"]
UNITS = {
    path.name: dict(line.split("=", 1) for line in path.read_text().splitlines() if "=" in line)
    for path in DEPLOY.glob("systemd/*.service")
}


def parsed(arguments, **variables):
    filled = re.sub(r"\${(\w+):-(.*?)}", lambda found: variables.get(*found.groups()), arguments)
    name, *options = shlex.split(filled)
    return typer.main.get_command(app).commands[name].make_context(name, options).params


@pytest.fixture
def unit():
    ((name, unit),) = [each for each in UNITS.items() if "fleet serve" in each[1]["ExecStart"]]
    assert "@" not in name
    return unit


@pytest.fixture
def service():
    (service,) = [each for each in COMPOSE.values() if each.get("command", "").startswith("serve")]
    return service


def test_systemd_waits_for_the_old_server_and_its_broker_to_end(unit):
    # Any other mode lets a process of the old server outlive the stop.
    assert unit["KillMode"] == "mixed"
    assert "SendSIGKILL" not in unit
    assert "ExecReload" not in unit
    assert int(unit["TimeoutStopSec"]) >= 30


def test_compose_runs_one_container_and_stops_it_before_it_starts_the_next(service):
    deploy = service["deploy"]
    assert (deploy["replicas"], service["container_name"]) == (1, "paddock-fleet")
    assert deploy["update_config"]["order"] == deploy["rollback_config"]["order"] == "stop-first"
    assert int(service["stop_grace_period"].removesuffix("s")) >= 30


def test_both_give_options_that_the_command_has_and_stay_on_loopback(unit, service):
    options = (DEPLOY / "systemd/fleet.env").read_text().partition("\nPADDOCK_OPTIONS=")[2]
    line = unit["ExecStart"].partition(" fleet ")[2]
    given = parsed(line.replace("$PADDOCK_OPTIONS", options.splitlines()[0]))
    assert (given["listen"], list(given["facility"])) == ("127.0.0.1", ["main"])
    given = parsed(service["command"])
    ports = [
        f"${{PADDOCK_LISTEN:-127.0.0.1}}:{given[p]}:{given[p]}" for p in ("http_port", "mqtt_port")
    ]
    assert service["ports"] == ports
    assert "ports" not in COMPOSE["database"]


@pytest.mark.parametrize(
    ("variables", "starts"),
    [
        ({}, True),
        ({"PADDOCK_LISTEN": "0.0.0.0"}, False),
        ({"PADDOCK_LISTEN": "0.0.0.0", "PADDOCK_OPTIONS": "--insecure"}, True),
    ],
)
def test_compose_opens_its_ports_without_tls_only_when_told_so(service, variables, starts):
    given = parsed(service["command"], **variables)
    options = Options(Path(), (), **{k: given[k] for k in ("listen", "published_on", "insecure")})
    with nullcontext() if starts else pytest.raises(InputError, match="--insecure"):
        check_exposure(options, None, "a token that is long enough")


def test_nightly_backup_goes_into_a_folder_and_so_is_capped():
    unit = UNITS["paddock-fleet-backup.service"]
    given = parsed(unit["ExecStart"].partition(" fleet ")[2].replace("$PADDOCK_BACKUP_OPTIONS", ""))
    assert (str(given["output"]), given["keep"]) == (f"/var/lib/{unit['StateDirectory']}", 14)
