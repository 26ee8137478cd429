"""The commands of the checklist's page, as they stand there."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from laptop import Laptop

from paddock_cli.launch.launch_file import find_launch_file, read_launch_file

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/start/checklist.md").read_text("utf-8")
ROWS = re.findall(r"^\| ([AB]\..*?):.*?\|(.*)\|(.*)\|$", PAGE, re.MULTILINE)
SIMULATED = {items: cell.split("`")[1].split() for items, _, cell in ROWS}


def words_of(item):
    return [ROOT / word if word.startswith("sim/") else word for word in SIMULATED[item]]


@pytest.fixture
def windows(tmp_path):
    return Laptop("win32", tmp_path)


def test_every_item_has_a_row():
    named = re.findall(r"[ABC]\.\d+", " ".join(re.findall(r"^\| (.*?):", PAGE, re.MULTILINE)))
    counts = {"A": 5, "B": 3, "C": 10}
    due = [f"{part}.{number + 1}" for part, count in counts.items() for number in range(count)]
    assert sorted(named) == sorted(due)


def test_each_launch_on_the_car_has_a_tablet_and_a_board():
    names = re.findall(r"`paddock launch (\w+)`", PAGE)
    assert "bullseye" in names
    for name in names:
        nodes = {node.name for node in read_launch_file(find_launch_file(name), {})}
        assert {"tablet_bridge", "serial_bridge"} <= nodes


@pytest.mark.slow
@pytest.mark.parametrize("item", ["A.3", "A.4"])
def test_the_straight_and_the_turn_are_within_6_per_cent(windows, item):
    (move,) = windows.json(*words_of(item))["moves"]
    assert move["true"] == pytest.approx(move["asked"], rel=0.06)


@pytest.mark.slow
def test_the_symbol_is_found_behind_the_block_and_the_run_replays(windows):
    run = windows.json(*words_of("A.5"))
    assert (run["clean"], run["block"]["face"], run["reported"]) == (True, "back", run["symbol"])
    assert (windows.home / run["photo"]).read_bytes().startswith(b"\xff\xd8")
    assert windows.json("bag", "replay", run["run_dir"])["same"]


@pytest.mark.slow
def test_the_pages_file_places_the_block(tmp_path):
    (placement,) = re.findall(r"`(\{.*?\})`", PAGE)
    (tmp_path / "block.json").write_text(placement, "utf-8")
    command = [*words_of("A.5"), "block.json", "--perception", "geometric", "--json"]
    run = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert run["block"].items() >= json.loads(placement).items()


@pytest.mark.slow
def test_the_tour_is_animated(windows):
    windows.run(*words_of("B.3"))
    assert (windows.home / "tour.gif").read_bytes().startswith(b"GIF")
