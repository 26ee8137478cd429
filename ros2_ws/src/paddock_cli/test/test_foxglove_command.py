from typer.testing import CliRunner

from paddock_cli.commands import app
from paddock_tablet.pairing import load_pairing
from paddock_telemetry.access import viewer_key


def test_the_address_carries_the_car_s_key_and_none_of_the_tablet_s_secrets(tmp_path):
    file = tmp_path / "pairing.json"
    result = CliRunner().invoke(app, ["foxglove", "--set", f"tablet.pairing_file={file}"])
    pairing = load_pairing(file)
    assert result.stdout == f"ws://127.0.0.1:8765/?key={viewer_key(pairing)}\n"
    assert pairing.key not in result.output
