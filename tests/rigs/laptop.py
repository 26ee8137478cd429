"""Runs Paddock's commands as on Windows or macOS. What those lack is read from typeshed."""

import ast
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

STUBS = Path(find_spec("mypy").origin).parent / "typeshed/stdlib"


@cache
def _statements(module):
    file = STUBS / f"{module}.pyi"
    file = file if file.exists() else STUBS / module / "__init__.pyi"
    return ast.parse(file.read_bytes()).body if file.exists() else []


def _names(statements, platform):
    facts = {"sys": SimpleNamespace(platform=platform, version_info=sys.version_info)}
    for statement in statements:
        match statement:
            case ast.If(test, body, orelse):
                holds = eval(compile(ast.Expression(test), "typeshed", "eval"), facts)
                yield from _names(body if holds else orelse, platform)
            case ast.ImportFrom(module, [ast.alias("*")], 0):
                yield from _names(_statements(module), platform)
            case ast.ImportFrom(names=aliases):
                yield from (each.asname for each in aliases if each.asname == each.name)
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.AnnAssign(ast.Name(name)):
                yield name
            case ast.Assign([ast.Name(name)]):
                yield name


@cache
def lacking(platform):
    """The modules of Linux that `platform` lacks, and the names that it lacks in the others."""
    modules, names = [], {}
    for file in [*STUBS.glob("[a-z]*.pyi"), *STUBS.glob("[a-z]*/__init__.pyi")]:
        if b"sys.platform" in file.read_bytes():
            module = file.relative_to(STUBS).parts[0].removesuffix(".pyi")
            here, there = (
                {name for name in _names(_statements(module), each) if name[0] != "_"}
                for each in ("linux", platform)
            )
            if here and not there:
                modules.append(module)
            elif here - there:
                names[module] = sorted(here - there)
    return {"platform": platform, "modules": modules, "names": names}


class Laptop:
    def __init__(self, platform, folder):
        self._notes, self.home = folder / "system", folder / "Zoë 김"
        for each in self._notes, self.home:
            each.mkdir()
        (self._notes / "system.json").write_text(json.dumps(lacking(platform)))
        path = [str(Path(__file__).with_name("other_system")), os.environ["PYTHONPATH"]]
        self._environment = os.environ | {
            "PADDOCK_OTHER_SYSTEM": str(self._notes),
            "PYTHONPATH": os.pathsep.join(path),
            "HOME": str(self.home),
            "MPLCONFIGDIR": os.environ.get("MPLCONFIGDIR", str(Path.home() / ".cache/matplotlib")),
        }
        if platform == "win32":
            self._environment |= {"PYTHONIOENCODING": "cp1252", "PYTHONWARNDEFAULTENCODING": "1"}

    def noted(self, name):
        """The `processes` that have started, or what was `refused`, since the last call."""
        file = self._notes / name
        lines = file.read_text().splitlines() if file.exists() else []
        file.unlink(missing_ok=True)
        return lines

    def start(self, *command, **streams):
        words = [str(word) for word in command]
        place = {"cwd": self.home, "env": self._environment}
        return subprocess.Popen(words, encoding="utf-8", errors="replace", **place, **streams)

    def run(self, *command, status=0):
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        out, err = process.communicate()
        assert not (refused := self.noted("refused")), refused
        assert (process.returncode, "Traceback" in err) == (status, False), out + err
        return SimpleNamespace(out=out, err=err)

    def json(self, *command):
        return json.loads(self.run(*command, "--json").out)

    @contextmanager
    def serving(self, *command, says=r"http://[^\s,]+[^\s,.]"):
        """Gives what it says once it is ready, and ends it with Ctrl-C."""
        log = self._notes / f"{time.monotonic_ns()}.log"
        with log.open("w") as output:
            process = self.start(*command, stdout=output, stderr=output)
        try:
            while not (found := re.search(says, log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            yield found[0]
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(60)
            finally:
                process.kill()
        assert not (refused := self.noted("refused")), refused
        assert process.returncode in (0, 130), log.read_text()
        assert "Traceback" not in log.read_text(), log.read_text()
