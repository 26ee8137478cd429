import json

import pytest

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_fleet_bridge.bridge import FleetBridge
from paddock_fleet_bridge.carried_map import load_map
from paddock_fleet_bridge.identity import Credentials, load_credentials


@pytest.mark.parametrize("fleet", [{"cart": "a/#"}, {"facility": ""}, {"dialect": "v3"}])
def test_a_bad_identity_is_refused_by_its_setting_s_name(fleet):
    given = {f"fleet.{k}": v for k, v in ({"facility": "f", "cart": "c"} | fleet).items()}
    with pytest.raises(InputError, match=f"fleet.{next(iter(fleet))}"):
        FleetBridge(changed(Settings(), given), "boot")


def test_credentials_come_from_the_registration_s_reply(tmp_path):
    file, secrets = tmp_path / "c.json", {"username": "f.c", "password": "p", "token": "t"}
    for document in (secrets, {"id": "c", "credentials": secrets}):
        file.write_text(json.dumps(document), "utf-8-sig")
        assert load_credentials(file) == Credentials(**secrets)


@pytest.mark.parametrize(
    "text", ["[]", '{"token": "SECRET"}', '{"password": "SECRET",}', '{"password": "SECRET\\n"}']
)
def test_bad_credentials_are_refused_without_showing_them(tmp_path, text):
    (tmp_path / "c.json").write_text(text)
    with pytest.raises(InputError, match=r"c\.json") as refusal:
        load_credentials(tmp_path / "c.json")
    assert "SECRET" not in str(refusal.value)


def test_a_missing_map_is_named(tmp_path):
    with pytest.raises(InputError, match=r"none\.json: cannot be read"):
        load_map(tmp_path / "none.json")


@pytest.mark.parametrize(
    "document",
    [
        {"credentials": {"password": "p", "server": "https://fleet:8443"}},
        {"credentials": {"password": "p"}, "guide": {"api": "https://fleet:8443"}},
    ],
)
def test_the_credentials_name_the_cart_s_own_server(tmp_path, document):
    (tmp_path / "c.json").write_text(json.dumps(document))
    assert load_credentials(tmp_path / "c.json").server == "https://fleet:8443"
