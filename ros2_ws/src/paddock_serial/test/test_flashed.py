"""A board that was flashed with other values than robot.yaml has, with the firmware's own core."""

from dataclasses import fields

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.board import BoardSettings
from paddock_core.settings.change import DECLARATIONS, changed, value_of
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import Health, Velocity
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_serial.bridge import UART, SerialBridge
from paddock_serial.flashed import VEHICLE_SETTINGS, Flashed
from paddock_serial.protocol import MAX_LINE_BYTES, parse_line
from paddock_sim.vehicle import uart
from paddock_sim.vehicle.world import World

DEFAULT = Flashed.of(Vehicle(), BoardSettings())


def drive(settings, flashed_with):
    """The distance that it gets in a second, and the link's last word."""
    world = World(flashed_with, [], Pose())
    bus, links, start = Bus([SerialBridge(settings)]), [], world.pose
    bus.subscribe(topics.SERIAL_LINK, links.append)
    uart.wire_uart(bus, UART, world)
    for _ in range(100):
        bus.publish(topics.CMD_VEL, Velocity(0.3))
        uart.step(bus, UART, world)
    return world.pose.distance_to(start), links[-1]


@pytest.mark.parametrize("key", VEHICLE_SETTINGS)
def test_a_board_with_another_value_is_not_driven_and_the_value_is_named(key):
    name = f"vehicle.{key}"
    old = value_of(Settings(), name)
    new = type(old)(old * 1.01)
    ours = changed(Settings(), {name: new})
    travel_m, link = drive(ours, Settings())
    assert (travel_m, link.ok) == (0, False)
    assert f"({name} is {new:g}, but the board has {old:g})" in link.reason
    assert drive(ours, ours)[0] > 0.1


def test_a_lower_top_speed_needs_no_flashing():
    travel_m, link = drive(changed(Settings(), {"vehicle.top_speed_mps": 0.4}), Settings())
    assert (travel_m > 0.1, link.ok, link.bad_lines) == (True, True, 0)


@pytest.mark.parametrize("key", [field.name for field in fields(BoardSettings)])
def test_any_other_board_setting_is_noticed(key):
    declaration = DECLARATIONS[f"board.{key}"]
    other = declaration.choices[1] if declaration.choices else declaration.default + 1
    settings = Settings(board=BoardSettings(**{key: other}))
    assert "the section `board` differs" in DEFAULT.complaint(settings)
    assert DEFAULT.complaint(Settings()) == ""


def heard(*lines):
    bus, said, links = Bus([SerialBridge(Settings())]), [], []
    bus.subscribe(topics.ROSOUT, lambda line: said.append(line.text))
    bus.subscribe(topics.SERIAL_LINK, links.append)
    bus.publish(UART.state, Health(True))
    for line in lines:
        for _ in range(250):
            bus.advance(bus.now_s + 0.025)
            bus.publish(UART.received, line + b"TLM:0.0,0.0,0.0,0.0,0.0,0.0,0,1\r\n")
    return said, links[-1]


def test_the_link_comes_up_once_the_board_is_flashed_again():
    lines = (Flashed.of(Vehicle(track_m=0.2)), DEFAULT)
    said, link = heard(*(f"{flashed.line}\r\n".encode() for flashed in lines))
    assert (len(said), said[-1], link.ok) == (2, "The link to the board is up", True)


def test_an_older_firmware_drives_with_one_warning():
    (warning,), link = heard(b"")
    assert ("does not say what it was flashed with" in warning, link.ok) == (True, True)


@given(st.integers(0, len(DEFAULT.line) - 1), st.binary(max_size=1))
def test_a_damaged_line_is_never_taken_for_other_settings(at, instead):
    line = DEFAULT.line.encode()
    assert parse_line(line[:at] + instead + line[at + 1 :]) in (None, DEFAULT)


@given(
    st.fixed_dictionaries(
        {key: st.floats(*DECLARATIONS[f"vehicle.{key}"].limits) for key in VEHICLE_SETTINGS}
    )
)
def test_any_vehicle_fits_a_line_and_its_own_settings(values):
    settings = Settings(vehicle=Vehicle(**values))
    line = Flashed.of(settings.vehicle, settings.board).line.encode()
    assert len(line) + 2 <= MAX_LINE_BYTES
    assert parse_line(line).complaint(settings) == ""


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"trigger_pin": "PC7", "echo_pin": "pb15"}, "servo_pin and board.echo_pin are both PB15"),
        ({"servo_pin": "PC7", "trigger_pin": "PC7"}, "servo_pin and board.trigger_pin are both"),
        ({"battery_pin": "PA2"}, "left_ir_pin and board.battery_pin are both PA2"),
        ({"right_motor": " a"}, "left_motor and board.right_motor are both A"),
        ({"right_motor": "C"}, "sockets A and C, which need the same timer"),
        ({"servo_pin": "PD8"}, "board.servo_pin is 'PD8'; use PB15 or PB14"),
        ({"servo_centre": 90}, "servo_centre must lie between"),
        ({"gyro_sign": 0}, "board.gyro_sign is 0; use 1 or -1"),
    ],
)
def test_wiring_that_cannot_work_is_refused_by_name(changes, words):
    with pytest.raises(InputError, match=words):
        changed(Settings(), {f"board.{key}": value for key, value in changes.items()})
