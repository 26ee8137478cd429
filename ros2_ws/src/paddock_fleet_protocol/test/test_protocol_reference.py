import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from paddock_fleet_protocol import reference

DOCS = Path(__file__).parents[4] / "docs"
NEW_FIELD = '    slope_pct: Annotated[Percent | None, about("How steep it is", "%")] = None\n'
USE_IT = """
from paddock_fleet_protocol.definition import Position
from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_fleet_protocol.messages import Stamp

position = Position(1, 2, speed_mps=5, slope_pct=7)
for dialect in OWN_DIALECTS:
    packet = dialect.encode_up("f", "c", position, Stamp("m", "b", 1, 0))
    back = OWN_DIALECTS.ingest(packet.topic, packet.payload).data
    print(dialect.name, back.speed_mps, back.slope_pct)
    if dialect.name == "v2.1":
        print(OWN_DIALECTS.ingest(packet.topic, packet.payload.replace(b":7", b":101")).reason)
"""


def schemas(docs):
    return {file.name: file.read_text("utf-8") for file in (docs / reference.SCHEMAS).iterdir()}


def test_the_schemas_are_current(tmp_path):
    reference.write_schemas(tmp_path)
    assert schemas(DOCS) == schemas(tmp_path), "run: scripts/run python docs/generate.py"


def test_an_added_field_reaches_codec_schema_and_page(tmp_path):
    package = shutil.copytree(Path(reference.__file__).parent, tmp_path / "paddock_fleet_protocol")
    definition, before = package / "definition.py", "    heading_deg:"
    definition.write_text(
        definition.read_text("utf-8").replace(before, NEW_FIELD + before), "utf-8"
    )
    path = os.pathsep.join([str(tmp_path), str(DOCS), *sys.path])

    def python(*arguments):
        command, env = [sys.executable, *arguments], os.environ | {"PYTHONPATH": path}
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    python("-m", "paddock_fleet_protocol.reference", ".")
    assert python("-c", USE_IT).splitlines() == ["v2.1 5.0 7.0", "invalid", "v1 5.0 None"]
    schema = json.loads((tmp_path / "fleet-protocol/up-position.schema.json").read_bytes())
    assert schema["$defs"]["Position"]["properties"]["slope_pct"]["x-unit"] == "%"
    row = "| `slope_pct` |  | number, 0 to 100 or null | % | cart | How steep it is |"
    assert row in python("-c", "import fleet_protocol_page as page; print(*page.lines())")
    changed = dict(schemas(tmp_path).items() - schemas(DOCS).items())
    assert list(changed) == ["up-position.schema.json"]
