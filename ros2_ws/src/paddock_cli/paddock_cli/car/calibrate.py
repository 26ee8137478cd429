"""`paddock calibrate`: measures a real or a simulated car, and prints the settings that fit it."""

import json
from contextlib import ExitStack
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.table import Table

from paddock_cli.options import AsJson, Changes, Config, Profile, notices, screen, settings_from
from paddock_core.arena.layout import START
from paddock_core.settings import Settings

if TYPE_CHECKING:
    from paddock_control.calibration import Calibrator

_TOLERANCE = 0.05


class Car(StrEnum):
    REAL = "car"
    FAST = "fast"
    GAZEBO = "gazebo"


def calibrate(
    backend: Annotated[
        Car, typer.Option(help="The car on serial.port, or a simulated one on an empty floor.")
    ] = Car.REAL,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before the car moves.")] = False,
    as_json: AsJson = False,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
) -> None:
    """Measure turning radius, top speed and steering lag. Exits with 1 if one is 5% off."""
    from paddock_cli.board_link import run_on_port
    from paddock_control.calibration import Calibrator, Steering

    settings = settings_from(config, changes, profile=profile)
    vehicle, calibrator = settings.vehicle, Calibrator(settings)
    if backend is Car.REAL and not yes:
        ahead_m, side_m = 4 * vehicle.top_speed_mps, 3 * vehicle.min_radius_m + vehicle.width_m
        room = f"The car needs {ahead_m:.1f} m ahead and {side_m:.1f} m on each side. Drive?"
        typer.confirm(room, abort=True, err=True)
    with notices.status("Driving"):
        if backend is Car.REAL:
            run_on_port(settings, [calibrator], lambda: calibrator.finished)
        else:
            _simulate(backend, settings, calibrator)
    found = calibrator.result()
    figures = {
        "turning_radius_m": (found.min_radius_m, vehicle.min_radius_m),
        "top_speed_mps": (found.top_speed_mps, vehicle.top_speed_mps),
        "steering_lag_s": (found.steering.lag_s, Steering.of(settings).lag_s),
    }
    fitting = {
        "vehicle": {
            "min_radius_m": round(found.min_radius_m, 3),
            # The firmware takes no more than the top speed that it was built with.
            "top_speed_mps": round(min(found.top_speed_mps, vehicle.top_speed_mps), 2),
            "steer_time_s": round(found.steering.time_s, 2),
        },
        "tracker": {
            "command_delay_s": round(found.steering.delay_s, 2),
            "servo_response_s": max(round(found.steering.response_s, 2), 0.01),
        },
    }
    ok = all(abs(measured / given - 1) <= _TOLERANCE for measured, given in figures.values())
    if as_json:
        both = {
            name: {"measured": round(m, 4), "profile": round(p, 4)}
            for name, (m, p) in figures.items()
        }
        print(json.dumps({"backend": backend, "ok": ok, **both, "settings": fitting}))
    else:
        table = Table("", "measured", "profile", "off by", box=box.SIMPLE_HEAD)
        for name, (measured, given) in figures.items():
            table.add_row(name, f"{measured:.3f}", f"{given:.3f}", f"{measured / given - 1:+.1%}")
        screen.print(table)
        screen.print("Put these in robot.yaml:\n\n/**:\n  ros__parameters:")
        for section, values in fitting.items():
            screen.print(
                f"    {section}:", *(f"      {k}: {v}" for k, v in values.items()), sep="\n"
            )
    raise typer.Exit(0 if ok else 1)


def _simulate(backend: Car, settings: Settings, calibrator: "Calibrator") -> None:
    from paddock_ros.bus import Bus
    from paddock_serial.bridge import UART, SerialBridge
    from paddock_sim.gazebo.world import GazeboWorld
    from paddock_sim.vehicle import uart
    from paddock_sim.vehicle.faults import FaultyWorld

    with ExitStack() as cleanup:
        world = FaultyWorld(settings, [])
        if backend is Car.GAZEBO:
            world = gazebo = GazeboWorld(settings, [], START, camera=False)
            gazebo.open(cleanup)
        bus = Bus([SerialBridge(settings), calibrator])
        uart.wire_uart(bus, UART, world)
        while not calibrator.finished:
            uart.step(bus, UART, world)
