"""Tracks, sites and bags as other programs write them."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from paddock_bags.record.recorder import Recorder
from paddock_cli.fleet.maps import vehicle_settings
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.tour.site import carried_map
from paddock_ros.topics import FIX

FILES = Path(__file__).parent / "map_files"


def lengths_m(paddock, track, *more):
    answer = paddock("map", "import", track, "-o", "map.json", "--json", *more)
    assert answer.status == 0, answer.err
    return [round(course["length_m"]) for course in answer.json["courses"]]


@pytest.mark.parametrize("name", ["path.kml", "path.osm", "overpass.json", "drive.nmea"])
def test_each_format_gives_its_course(paddock, name):
    assert lengths_m(paddock, FILES / name) == [25]


def test_kmz_gives_its_course(paddock):
    with zipfile.ZipFile("path.kmz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(FILES / "path.kml", "doc.kml")
    assert lengths_m(paddock, "path.kmz") == [25]


def test_ways_that_meet_are_one_cart_path_and_a_line_of_play_is_none(paddock):
    assert lengths_m(paddock, FILES / "split-ways.geojson") == [95]
    assert paddock("map", "check", "map.json").status == 0


def test_a_hemisphere_in_the_heading_is_read(paddock):
    lengths_m(paddock, FILES / "hemisphere-in-heading.csv")
    origin = json.loads(Path("map.json").read_text())["origin"]
    assert origin == pytest.approx([-70.6, -33.4], abs=0.001)


@pytest.mark.parametrize(
    ("track", "what"),
    [
        (FILES / "site.building.yaml", "an Open-RMF building map"),
        (FILES / "site.lif.json", "a LIF layout"),
        (FILES / "ward.yaml", "the YAML of a ROS occupancy grid"),
        ("ward.pgm", "a PGM picture"),
    ],
)
def test_a_site_in_another_format_is_named_beside_what_is_read(paddock, track, what):
    Path("ward.pgm").write_bytes(b"P5\n40 20\n255\n" + b"\xfe" * 800)
    answer = paddock("map", "import", track, "-o", "map.json")
    assert (answer.status, what in answer.err, "reads GPX, KML" in answer.err) == (2, True, True)


def changed_ward(change):
    site = json.loads((FILES / "ward.geojson").read_text())
    change(site["features"])
    Path("ward.json").write_text(json.dumps(site))
    return Path("ward.json").resolve()


@pytest.mark.parametrize("vehicle", ["cart", "service"])
def test_metres_given_as_degrees_are_refused_with_that_cause(paddock, vehicle):
    answer = paddock("map", "check", FILES / "ward-metres-as-degrees.geojson", "--vehicle", vehicle)
    assert (answer.status, "these look like metres" in answer.err) == (2, True)


@pytest.mark.parametrize(
    ("position", "cause"),
    [([50, 8], "longitude comes first"), ([2, 2], "one site"), ([250, 400], "look like metres")],
)
def test_a_far_stop_is_refused_with_its_likely_cause(paddock, position, cause):
    ward = changed_ward(lambda features: features[1]["geometry"].update(coordinates=position))
    answer = paddock("map", "check", ward)
    assert (answer.status, "feature 1: the stop" in answer.err) == (2, True)
    assert cause in answer.err


WARDS = {
    "too large": lambda _: None,
    "two of a name": lambda features: features[2]["properties"].update(name="pharmacy"),
    "no name": lambda features: features[2]["properties"].pop("name"),
    "in a corner": lambda features: features[1]["geometry"].update(
        coordinates=[8.000001, 50.000001]
    ),
    "no area": lambda features: features.pop(0),
}


@pytest.mark.parametrize("fault", WARDS)
def test_the_check_refuses_what_the_robot_refuses_in_its_words(paddock, fault):
    ward = FILES / "ward-large.geojson" if fault == "too large" else changed_ward(WARDS[fault])
    robot = changed(vehicle_settings("service"), {"tour.stops": "*", "fleet.map": str(ward)})
    with pytest.raises(InputError) as refusal:
        carried_map(robot)
    answer = paddock("map", "check", ward, "--vehicle", "service", "--json")
    cause = str(refusal.value).removeprefix(f"{ward}: ")
    assert answer.status == 1
    assert any(cause in problem["message"] for problem in answer.json["problems"])


def test_a_ward_that_the_robot_takes_passes(paddock):
    assert paddock("map", "check", FILES / "ward.geojson", "--vehicle", "service").status == 0


def fix_at(second, status=0):
    """In CDR. It runs north a metre a second."""
    store = get_typestore(Stores.ROS2_JAZZY)
    kind, types = "sensor_msgs/msg/NavSatFix", store.types
    header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](0, 0), "gps")
    quality = types["sensor_msgs/msg/NavSatStatus"](status, 1)
    fix = types[kind](header, quality, 10 + second / 110_608, 20.0, 0.0, np.zeros(9), 0)
    return bytes(store.serialize_cdr(fix, kind))


def write_bag(lengths_by_topic):
    """As `rosbags` 0.11 writes it. Each topic begins with a lost fix."""
    store = get_typestore(Stores.ROS2_JAZZY)
    with Writer(Path("bag"), version=8) as bag:
        for topic, length_m in lengths_by_topic.items():
            connection = bag.add_connection(topic, "sensor_msgs/msg/NavSatFix", typestore=store)
            for second in range(length_m + 2 if length_m else 0):
                bag.write(connection, (1 + second) * 10**9, fix_at(second, 0 if second else -1))


def test_a_bags_only_topic_of_fixes_is_taken_and_named(paddock):
    write_bag({"/gps/fix": 30, "/silent": 0})
    answer = paddock("map", "import", "bag", "-o", "map.json")
    assert "an open course of 30 m" in answer.out
    assert "Took '/gps/fix', the bag's only NavSatFix topic." in answer.out
    assert "Left out 1 point with no fix." in answer.out
    assert lengths_m(paddock, "bag/bag.db3") == [30]


def test_of_two_topics_of_fixes_the_user_chooses(paddock):
    write_bag({"/base/fix": 30, "/rover/fix": 40})
    answer = paddock("map", "import", "bag", "-o", "map.json")
    assert answer.status == 2
    assert "'/base/fix' and '/rover/fix'; choose one with --topic" in answer.err
    assert lengths_m(paddock, "bag", "--topic", "rover/fix") == [40]
    assert paddock("map", "import", "bag", "-o", "map.json", "--topic", "/typo").status == 2


def test_paddocks_own_topic_comes_first_and_the_other_is_named(paddock):
    write_bag({"/fix": 30, "/filtered": 40})
    answer = paddock("map", "import", "bag", "-o", "map.json", "--json")
    assert round(answer.json["courses"][0]["length_m"]) == 30
    assert "Took '/fix', and not '/filtered'; --topic chooses another." in answer.json["notes"]


def test_a_part_that_a_split_bag_has_lost_is_said(paddock):
    write_bag({"/fix": 30})
    listing = Path("bag/metadata.yaml")
    listing.write_text(listing.read_text().replace("- bag.db3", "- bag.db3\n  - bag_1.db3"))
    assert "missing: bag_1.db3" in paddock("map", "import", "bag", "-o", "map.json").out


def test_a_drive_over_the_end_of_the_recorders_hour_is_imported_whole(paddock):
    recorder = Recorder(
        changed(Settings(), {"recorder.runs_dir": "hours"}), lambda _: None, capped=True
    )
    recorder.start(0)
    for second in range(31):
        recorder.record(FIX, fix_at(second), 3590 + second)
        recorder.tick(3590 + second)
    recorder.close(3621, "interrupted")
    answer = paddock("map", "import", recorder.folder, "-o", "map.json")
    assert "of 19 m" in answer.out
    assert "a part of one recording in 2 folders" in answer.out
    assert lengths_m(paddock, "hours") == [30]
