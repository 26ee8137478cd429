"""Programs that know nothing of Paddock read its metrics and try its OpenAPI document."""

import subprocess
import sys

import pytest
from prometheus_client.parser import text_string_to_metric_families
from real_fleet import TOKEN, until
from wire_cart import V2Cart, site_map

# Known names, or nearly every request would end at "no such facility".
SETTINGS = """
[parameters]
"path.facility" = "east"
"path.cart" = "c"
"""


def test_prometheus_reads_the_metrics(serve, join):
    api = serve().api
    cart = join(api, V2Cart, "c")
    cart.at()
    until(lambda: api.get("stats")["stored"])
    api.give(cart, "emergency_stop")
    values = {
        (sample.name, sample.labels.get("facility")): sample.value
        for family in text_string_to_metric_families(api.send("GET", "/metrics").text)
        for sample in family.samples
    }
    for name in ("messages_stored_total", "carts_online", "carts_stopped"):
        assert (values[f"paddock_{name}", "east"], values[f"paddock_{name}", "west"]) == (1, 0)
    assert values["process_resident_memory_bytes", None] > 0


@pytest.mark.slow
def test_schemathesis_finds_no_crash(serve, join, tmp_path):
    api = serve(dialect_options={"vda5050": ["uagv/v2/acme=east"]}).api
    join(api, V2Cart, "c").at()
    api.send("POST", "maps", content=site_map(a=[(0, 0), (90, 0)]))
    (tmp_path / "schemathesis.toml").write_text(SETTINGS)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {TOKEN}", "--checks", "not_a_server_error"]
    command += ["--phases", "fuzzing", "--max-examples", "20", "--seed", "1", "--no-shrink"]
    # Streams never end, and a cart that is retired would hide every later route.
    command += [
        "--exclude-path-regex",
        "/(live|stream)$",
        "--exclude-operation-id-regex",
        "^retire",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert api.healthy()
    assert len(api.items("commands")) > 0
