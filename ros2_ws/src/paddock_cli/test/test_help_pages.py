import re

import pytest

from paddock_bags import commands, debug_cli
from paddock_bags.entry import command_of
from paddock_cli.commands import app


def pages(command, parent, name, capsys):
    context = command.context_class(command, parent=parent, info_name=name)
    command.get_help(context)
    yield context.command_path, capsys.readouterr().out
    for child in command.list_commands(context) if hasattr(command, "list_commands") else ():
        yield from pages(command.get_command(context, child), context, child, capsys)


@pytest.mark.parametrize("program", [app, commands.app, debug_cli.app])
def test_flags_take_no_value_and_usage_lines_have_no_stray_marks(program, capsys):
    for name, page in pages(command_of(program), None, "program", capsys):
        assert "--help" in page, name
        assert not re.findall(r"<bool>|\[\]|\[\[|\.\.\.[\]}]\.\.\.", page), name


@pytest.mark.parametrize("program", [app, commands.app, debug_cli.app])
def test_nothing_is_cut_short_in_80_columns(program, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    shown = pages(command_of(program), None, "program", capsys)
    assert [
        line for _, page in shown for line in page.splitlines() if re.search(r"\w…", line)
    ] == []
