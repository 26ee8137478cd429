"""A local stop through a restart and a power cut, with the firmware's own core."""

import errno
import json
from functools import partial
from pathlib import Path

import pytest

from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.devices import SerialSettings
from paddock_core.signals import Stop, Stops, Velocity
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_serial import stops_file
from paddock_serial.bridge import KEEP_STOPS, UART, SerialBridge
from paddock_serial.stops_file import load_stops, stops_path, store_stops
from paddock_sim.vehicle import uart
from paddock_sim.vehicle.world import World

IN_A_FLEET = changed(Settings(), {"fleet.broker": "mqtt://127.0.0.1"})
BUTTON = Stop("tablet", 'the "stop" button\n停止')


class Vehicle:
    """Just powered, unless it is given the `world` of an earlier one."""

    def __init__(self, file, settings=IN_A_FLEET, world=None):
        self.world = world or World(settings, [], Pose())
        self.bus, self.said = Bus([SerialBridge(settings, load_stops(file).latched)]), []
        self.bus.subscribe(KEEP_STOPS, partial(store_stops, file))
        self.bus.subscribe(topics.STOPS, self.said.append)
        uart.wire_uart(self.bus, UART, self.world)

    def drives_after(self, *topics_told):
        start = self.world.pose
        for topic in topics_told:
            self.bus.publish(topic, None)
        for _ in range(80):
            self.bus.publish(topics.CMD_VEL, Velocity(0.3))
            uart.step(self.bus, UART, self.world)
        return self.world.pose != start


@pytest.fixture
def file(tmp_path):
    return tmp_path / "state/paddock/stops.json"


@pytest.mark.parametrize("settings", [IN_A_FLEET, Settings()], ids=["in a fleet", "alone"])
@pytest.mark.parametrize("power_cut", [False, True])
def test_a_local_stop_holds_through_restarts_and_resumes_until_reset(file, settings, power_cut):
    vehicle = Vehicle(file, settings)
    vehicle.bus.publish(topics.ESTOP, BUTTON)
    for _ in range(2):
        vehicle = Vehicle(file, settings, None if power_cut else vehicle.world)
        assert not vehicle.drives_after(topics.RESUME)
        assert vehicle.said[-1].latched == (BUTTON,)
    assert vehicle.drives_after(topics.RESET)
    assert Vehicle(file, settings).drives_after(topics.RESUME)


def test_the_fleets_own_stop_is_not_kept_and_reset_does_not_lift_its_boot_stop(file):
    Vehicle(file).bus.publish(topics.ESTOP, Stop("comms", "lost"))
    assert not file.parent.exists()
    store_stops(file, Stops((BUTTON,)))
    assert not Vehicle(file).drives_after(topics.RESET)


@pytest.mark.parametrize(("fault", "holds"), [("GYRO", True), ("HANG", True), ("ADC", False)])
def test_resume_does_not_lift_a_latch_that_the_board_set_behind_the_fleets(file, fault, holds):
    vehicle = Vehicle(file)
    vehicle.bus.publish(UART.received, f"FAULT:{fault}\r\nSTOP:ESTOP\r\n".encode())
    assert vehicle.drives_after(topics.RESUME) != holds
    assert vehicle.drives_after(topics.RESET)


def test_a_stop_is_on_the_disk_before_any_screen_hears_of_it(file):
    vehicle, kept = Vehicle(file), []
    vehicle.bus.subscribe(topics.STOPS, lambda _: kept.append(load_stops(file)))
    vehicle.bus.publish(topics.ESTOP, BUTTON)
    assert kept == [Stops((BUTTON,))]


def test_format_1_opens(tmp_path):
    document = {"paddock_stops": 1, "stops": [{"source": "switch", "reason": "off"}]}
    (file := tmp_path / "stops.json").write_text(json.dumps(document))
    assert load_stops(file) == Stops((Stop("switch", "off"),))


@pytest.mark.parametrize(
    "data",
    [b"", b"\0" * 90, b'{"paddock_stops": 1, "sto', b'{"paddock_stops": 2, "stops": []}', b"[1]"],
)
def test_a_damaged_or_newer_file_holds_the_vehicle_until_reset(tmp_path, data):
    (file := tmp_path / "stops.json").write_bytes(data)
    vehicle = Vehicle(file)
    assert not vehicle.drives_after(topics.RESUME)
    assert str(file) in vehicle.said[-1].describe()
    assert (vehicle.drives_after(topics.RESET), file.exists()) == (True, False)


def test_on_a_full_disk_the_stop_still_outlasts_a_restart(file, monkeypatch, caplog):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(stops_file, "write_whole", full)
    Vehicle(file).bus.publish(topics.ESTOP, BUTTON)
    assert "No space left" in caplog.text
    assert not Vehicle(file).drives_after(topics.RESUME)


def test_where_no_stop_could_have_been_kept_each_start_needs_a_reset(tmp_path):
    (tmp_path / "no folder").touch()
    vehicle = Vehicle(tmp_path / "no folder/stops.json")
    assert not vehicle.drives_after(topics.RESUME)
    assert "change serial.stops_file" in vehicle.said[-1].describe()
    assert vehicle.drives_after(topics.RESET)


@pytest.mark.parametrize(
    ("port", "setting", "path"),
    [
        ("auto", "auto", "~/.local/state/paddock/stops.json"),
        ("/dev/ttyACM1", "auto", "~/.local/state/paddock/stops.json"),
        ("/tmp/c1-uart", "auto", "/tmp/.c1-uart.stops.json"),
        ("/dev/pts/3", "auto", None),
        ("com12", "auto", "~/.local/state/paddock/stops.json"),
        (r"\\.\COM3", "auto", "~/.local/state/paddock/stops.json"),
        ("auto", "None", None),
        ("/tmp/c1-uart", "~/mine.json", "~/mine.json"),
    ],
)
def test_a_simulated_board_shares_no_file_with_a_real_one_or_another(port, setting, path):
    serial = SerialSettings(port=port, stops_file=setting)
    assert stops_path(serial) == (path and Path(path).expanduser())
