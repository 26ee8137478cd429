"""Bags as other recorders leave them. Each holds 39 s of fixes, and an error at 9 s."""

import json
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags import rosbag2
from rosbags.typesys import Stores, get_typestore
from typer.testing import CliRunner

from paddock_bags import commands
from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.timeline import Selection
from paddock_bags.read import bag_files
from paddock_bags.read.bag_reader import BagReader
from paddock_bags.read.locate import locate
from paddock_core.errors import InputError
from paddock_ros import topics

BAGS = Path(__file__).parent / "data/foreign"


def explained(path):
    analysis = Analysis(locate(path), Selection())
    return analysis.first_problem_s, analysis.bag.duration_s, analysis.warnings


@pytest.mark.parametrize("name", ["split_out_of_order", "zstd_message_mcap", "zstd_file_db3"])
def test_the_error_is_at_9_s_of_39(name):
    assert explained(BAGS / name) == (9, 39, [])


def test_a_split_bag_that_is_partly_compressed_or_unpacked_twice_is_read_once(tmp_path):
    bag = shutil.copytree(BAGS / "split_out_of_order", tmp_path / "theirs")
    for file in sorted(bag.iterdir())[:3]:
        Path(f"{file}.zstd").write_bytes(zstandard.compress(file.read_bytes()))
        if file.name != "a_1.mcap":
            file.unlink()
    assert explained(bag) == (9, 39, [])
    assert Analysis(locate(bag), Selection()).bag.messages == 41


def test_repair_lists_a_split_bags_files_by_time_and_a_part_that_is_then_lost_is_said(tmp_path):
    bag = shutil.copytree(BAGS / "split_out_of_order", tmp_path / "theirs")
    CliRunner().invoke(commands.app, ["repair", str(bag)], catch_exceptions=False)
    with rosbag2.Reader(bag) as reader:
        assert reader.duration // 10**9 == 39
    (bag / "a_3.mcap").unlink()
    assert explained(bag)[2] == ["metadata.yaml lists files that are missing: a_3.mcap"]


@pytest.mark.parametrize("plugin", rosbag2.StoragePlugin)
def test_messages_that_were_written_out_of_order_are_sorted_or_said_to_be(tmp_path, plugin):
    with rosbag2.Writer(tmp_path / "theirs", version=9, storage_plugin=plugin) as writer:
        store = get_typestore(Stores.ROS2_JAZZY)
        link = writer.add_connection("/android/rx", "std_msgs/msg/String", typestore=store)
        for second in 15, 10:
            writer.write(link, second * 10**9, topics.TABLET_RX.codec.encode(f"{second}"))
    reader = BagReader(locate(tmp_path / "theirs").files, [topics.TABLET_RX])
    heard = [(each.t, each.value) for each in reader]
    if plugin is rosbag2.StoragePlugin.SQLITE3:
        assert (heard, reader.problems) == ([(0, "10"), (5, "15")], [])
    else:
        assert "older than one before it" in reader.problems[0]


def as_sqlite(folder):
    packed = (BAGS / "zstd_file_db3/zstd_file_db3.db3.zstd").read_bytes()
    folder.mkdir(exist_ok=True)
    (file := folder / "a.db3").write_bytes(zstandard.decompress(packed, 2**20))
    return file


def test_messages_that_a_kill_left_in_sqlites_log_are_read_and_stay_there(tmp_path):
    with closing(sqlite3.connect(as_sqlite(tmp_path / "live"))) as database:
        database.executescript(
            "PRAGMA journal_mode = WAL; INSERT INTO messages (topic_id, timestamp, data)"
            " SELECT topic_id, max(timestamp) + 1000000000, data FROM messages"
        )
        killed = shutil.copytree(tmp_path / "live", tmp_path / "killed")
    (killed / "a.db3-shm").unlink()
    before = {file: file.read_bytes() for file in killed.iterdir()}
    assert explained(killed) == (9, 40, [])
    assert {file: file.read_bytes() for file in before} == before


def test_sqlite_files_beside_mcap_ones_are_said_to_be_unread(tmp_path):
    as_sqlite(bag := shutil.copytree(BAGS / "zstd_message_mcap", tmp_path / "theirs"))
    assert explained(bag)[2] == ["only its MCAP files are read, and not a.db3"]


def test_the_newest_bag_may_be_one_that_was_killed_before_it_wrote_its_metadata(tmp_path):
    shutil.copytree(BAGS / "zstd_message_mcap", tmp_path / "whole")
    with closing(sqlite3.connect(as_sqlite(tmp_path / "killed"))) as database:
        database.executescript("UPDATE messages SET timestamp = timestamp + 60000000000")
    assert locate(tmp_path).path.name == "killed"


def test_a_bags_metadata_stands_for_the_bag():
    assert explained(BAGS / "zstd_message_mcap/metadata.yaml") == (9, 39, [])


@pytest.mark.parametrize("folder", ["folder_of_bags", "folder_of_bags/plain_mcap"])
def test_the_list_shows_a_bag_that_is_no_run(folder):
    done = CliRunner().invoke(commands.app, ["list", str(BAGS / folder), "--json"])
    [row] = json.loads(done.stdout)
    assert (row["name"], row["duration_s"]) == ("plain_mcap", 39)
    assert row["started"] == "2023-11-14T22:13:20+00:00"


def test_a_file_that_unpacks_without_end_and_a_ros_1_bag_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(bag_files, "MAX_RECORD_BYTES", 2**20)
    (bomb := tmp_path / "a.mcap.zstd").write_bytes(zstandard.compress(bytes(2**23)))
    with pytest.raises(InputError, match="over 1000 times its size"):
        explained(bomb)
    with pytest.raises(ValueError, match="unpacks to over"):
        bag_files.unpacked_message(bomb.read_bytes())
    (old := tmp_path / "old.bag").write_bytes(b"#ROSBAG V2.0\n")
    bomb.unlink()
    for path in old, tmp_path:
        with pytest.raises(InputError, match="a ROS 1 bag"):
            explained(path)


@settings(max_examples=40)
@given(share=st.floats(0, 1), cut=st.booleans())
def test_a_damaged_compressed_file_is_read_with_a_warning_or_refused(tmp_path_factory, share, cut):
    data = bytearray((BAGS / "zstd_file_db3/zstd_file_db3.db3.zstd").read_bytes())
    place = int(share * (len(data) - 1))
    data[place] ^= 0x55
    file = tmp_path_factory.mktemp("bag") / "a.db3.zstd"
    file.write_bytes(data[:place] if cut else data)
    with suppress(InputError):
        warnings = explained(file)[2]
        assert warnings or not cut
