import json
import sys
from typing import NamedTuple

import pytest

from paddock_cli import main


class Answer(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def paddock(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(main.signal, "signal", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["paddock", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main.main()
        return Answer(end.value.code, *capsys.readouterr())

    return run
