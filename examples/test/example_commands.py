"""The real commands, as a user types them."""

import json
import subprocess
from pathlib import Path

DEMO = Path(__file__).parents[2] / "sim/arenas/demo.json"


def run_json(folder, *words, status=0):
    """What the command prints with `--json`. Its runs are recorded under `folder`."""
    command = [*map(str, words), "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)
