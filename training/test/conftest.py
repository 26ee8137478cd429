import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def run():
    def command(*arguments, status=0):
        done = subprocess.run(
            [sys.executable, "-m", "training", *map(str, arguments)], capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return command
