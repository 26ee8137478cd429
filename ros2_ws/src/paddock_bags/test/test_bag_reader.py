import os
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.writer import CompressionType, Writer
from rosbags import rosbag2
from rosbags.typesys import Stores, get_typestore
from staged_run import StagedRun

from paddock_bags.read.bag_reader import BagReader
from paddock_bags.read.locate import locate
from paddock_core.signals import Health, Level, LogLine
from paddock_ros import cdr, topics

WANTED = {topics.TABLET_RX, topics.ROSOUT, topics.ESTOP, topics.CAMERA_HEALTH}


def read(*files):
    reader = BagReader(files, WANTED)
    return [(heard.t, heard.value) for heard in reader], reader


def write(file, topic, schema, messages, **options):
    with file.open("wb") as stream:
        writer = Writer(stream, **options)
        writer.start()
        channel = writer.register_channel(topic.name, "cdr", writer.register_schema(*schema))
        for second, data in enumerate(messages):
            writer.add_message(channel, second * 10**9, data, 0)
        writer.finish()
    return file


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    file = StagedRun(tmp_path_factory.mktemp("runs")).good_run().close() / "bag/bag_0.mcap"
    return file, read(file)[0]


@settings(max_examples=40)
@given(share=st.floats(0.001, 1))
def test_a_file_cut_anywhere_gives_what_came_before_the_cut(whole, share):
    file, everything = whole
    data = file.read_bytes()
    cut = file.with_suffix(".cut")
    cut.write_bytes(data[: max(8, int(len(data) * share))])
    heard, reader = read(cut)
    assert heard == everything[: len(heard)]
    assert reader.cut_short or heard == everything
    assert heard or share < 0.3


@settings(max_examples=40)
@given(share=st.floats(0.001, 0.999), mask=st.integers(1, 255))
def test_a_changed_byte_never_makes_up_a_message(whole, share, mask):
    file, everything = whole
    data = bytearray(file.read_bytes())
    data[max(8, int(len(data) * share))] ^= mask
    changed = file.with_suffix(".changed")
    changed.write_bytes(data)
    assert {value for _, value in read(changed)[0]} <= {value for _, value in everything}


@pytest.mark.parametrize("compression", CompressionType)
def test_a_file_cut_at_every_byte_gives_a_longer_and_longer_beginning(tmp_path, compression):
    schema, lines = ("std_msgs/msg/String", "ros2msg", b"string data"), ["a", "b", "c"]
    options = {"chunk_size": 1, "compression": compression}
    encoded = map(topics.TABLET_RX.codec.encode, lines)
    file = write(tmp_path / "a.mcap", topics.TABLET_RX, schema, encoded, **options)
    counts = []
    for size in range(file.stat().st_size - 1, 0, -1):
        os.truncate(file, size)
        heard, reader = read(file)
        assert reader.cut_short
        assert [value for _, value in heard] == lines[: len(heard)]
        counts.append(len(heard))
    assert (counts, set(counts)) == (sorted(counts, reverse=True), {0, 1, 2, 3})


@pytest.mark.parametrize("plugin", rosbag2.StoragePlugin)
def test_a_bag_of_rosbags_that_is_cut_in_its_only_chunk_gives_its_beginning(tmp_path, plugin):
    lines, store = [f"line {n:099}" for n in range(2000)], get_typestore(Stores.ROS2_JAZZY)
    with rosbag2.Writer(tmp_path / "theirs", version=9, storage_plugin=plugin) as writer:
        link = writer.add_connection("/android/rx", "std_msgs/msg/String", typestore=store)
        for number, line in enumerate(lines):
            writer.write(link, number, topics.TABLET_RX.codec.encode(line))
    (file,) = locate(tmp_path / "theirs").files
    os.truncate(file, file.stat().st_size // 2)
    heard, reader = read(file)
    assert reader.cut_short
    assert 500 < len(heard) < 2000
    assert [value for _, value in heard] == lines[: len(heard)]


def test_reading_goes_on_after_a_damaged_chunk(tmp_path):
    schema = "std_msgs/msg/String", "ros2msg", b"string data"
    lines = map(topics.TABLET_RX.codec.encode, ["first", "second", "third"])
    plain = {"chunk_size": 1, "compression": CompressionType.NONE}
    file = write(tmp_path / "a.mcap", topics.TABLET_RX, schema, lines, **plain)
    file.write_bytes(file.read_bytes().replace(b"second", b"sekond"))
    heard, reader = read(file)
    assert heard == [(0, "first"), (2, "third")]
    assert reader.problems == ["a.mcap: a damaged chunk was skipped"]


@pytest.mark.parametrize("plugin", rosbag2.StoragePlugin)
def test_a_bag_that_rosbags_wrote_is_read(tmp_path, plugin):
    line = LogLine(1.0, Level.WARN, "theirs", "hello")
    store = get_typestore(Stores.ROS2_HUMBLE)
    with rosbag2.Writer(tmp_path / "theirs", version=9, storage_plugin=plugin) as writer:
        log = writer.add_connection("/rosout", "rcl_interfaces/msg/Log", typestore=store)
        stop = writer.add_connection("/estop", "std_msgs/msg/Bool", typestore=store)
        writer.write(stop, 10**9, cdr.encode("std_msgs/msg/Bool", {"data": True}))
        writer.write(log, 3 * 10**9, topics.ROSOUT.codec.encode(line))
    heard, reader = read(*locate(tmp_path / "theirs").files)
    assert heard == [(2, line)]
    (problem,) = reader.problems
    assert problem.startswith("/estop: 1 of its messages could not be read: the type is std_msgs")


@pytest.mark.parametrize("options", [{"use_chunking": False}, {"compression": CompressionType.LZ4}])
def test_the_schema_in_the_file_counts_and_not_todays(tmp_path, options):
    schema = "paddock_interfaces/msg/Health", "ros2msg", b"uint32 added\nstring reason\nbool ok"
    data = b"\0\1\0\0" + struct.pack("<II4s?", 7, 4, b"why", True)
    file = write(tmp_path / "a.mcap", topics.CAMERA_HEALTH, schema, [data], **options)
    assert read(file)[0] == [(0, Health(True, "why"))]


def test_a_schema_in_idl_is_read(tmp_path):
    idl = "module std_msgs { module msg { struct String { string data; }; }; };"
    schema = (
        "std_msgs/msg/String",
        "ros2idl",
        f"{'=' * 80}\nIDL: std_msgs/msg/String\n{idl}".encode(),
    )
    data = topics.TABLET_RX.codec.encode("START")
    assert read(write(tmp_path / "a.mcap", topics.TABLET_RX, schema, [data]))[0] == [(0, "START")]


def test_files_are_read_in_the_order_of_their_numbers(tmp_path):
    for name in ("b_10.mcap", "b_9.mcap", "._b_9.mcap"):
        (tmp_path / name).touch()
    assert [file.name for file in locate(tmp_path).files] == ["b_9.mcap", "b_10.mcap"]
