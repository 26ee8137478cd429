"""A scratch copy of the firmware and its command, which a test may edit and build."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def system_environment():
    """For Debian's programs, which must not load the libraries of the ROS wheels."""
    return {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}


class Checkout:
    """Its `scripts/run` is the tests' own Python, so that no environment is installed."""

    def __init__(self, root):
        self.root, self.board = root, root / "firmware/stm32"
        self.image = self.board / "build/paddock.bin"
        for folder in ("firmware/core", "firmware/stm32"):
            shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("build"))
        (root / "scripts").mkdir()
        shutil.copy(ROOT / "scripts/firmware", root / "scripts")
        run = root / "scripts/run"
        run.write_text(f'#!/bin/sh\nshift\nexec {shlex.quote(sys.executable)} "$@"\n')
        run.chmod(0o755)

    def run(self, *arguments, **environment):
        return subprocess.run(
            [self.root / "scripts/firmware", *arguments],
            env=system_environment() | environment,
            cwd=self.root.parent,
            capture_output=True,
            text=True,
        )
