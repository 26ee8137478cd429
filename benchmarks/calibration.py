"""How closely `paddock calibrate` finds the errors of cars of the rough world.

The baseline is the uncalibrated settings: how many cars are within each tolerance anyway. A refused
calibration counts as outside them all.
"""

import argparse
import math
import time
from collections import defaultdict
from statistics import median

from rich.console import Console
from rich.progress import track
from rich.table import Table
from shapely import Polygon

from paddock_core.arena.layout import SIDE_M
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed, parse_changes
from paddock_missions.calibration.drive import CalibrationDrive
from paddock_missions.calibration.findings import QUANTITIES, stated
from paddock_missions.calibration.fit import fit_drive
from paddock_sim.calibration import block_by_eye, read_tape_m, simulate_drive, true_values
from paddock_sim.rough import without_truth

# Those of the radii are shares.
TOLERANCES = {
    "vehicle.gyro_scale": 0.002,
    "vehicle.wheel_scale": 0.005,
    "camera.tilt_deg": 0.5,
    "camera.yaw_deg": 0.5,
    "camera.roll_deg": 0.5,
    "vehicle.steer_trim_deg": 0.5,
    "vehicle.left_radius_m": 0.03,
    "vehicle.right_radius_m": 0.03,
}


def within(values: dict[str, float], true: dict[str, float]) -> set[str]:
    return {
        name
        for name, tolerance in TOLERANCES.items()
        if abs(values.get(name, math.inf) - true[name])
        <= tolerance * (true[name] if QUANTITIES[name].relative else 1)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cars", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1, help="of the first car")
    parser.add_argument("--perception", choices=("geometric", "camera"), default="geometric")
    parser.add_argument("--backend", choices=("fast", "gazebo"), default="fast")
    parser.add_argument("--no-tape", action="store_true")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    gazebo, notices = options.backend == "gazebo", Console(stderr=True)
    world = {"sim.world": "rough", "sim.geometric": options.perception == "geometric"}
    errors, costs = defaultdict(list), defaultdict(list)
    before, after = list[set[str]](), list[set[str]]()
    for seed in track(range(options.seed, options.seed + options.cars), "Driving", console=notices):
        settings = changed(Settings(), world | {"sim.seed": seed} | parse_changes(options.set))
        block, true = block_by_eye(settings), true_values(settings, gazebo)
        drive = CalibrationDrive(without_truth(settings), in_arena=True, needs_block=True)
        began_s = time.process_time()
        driven = simulate_drive(settings, drive, [block], gazebo)
        try:
            found = fit_drive(
                drive, None if options.no_tape else read_tape_m(settings, block)
            ).found
        except InputError as refusal:
            notices.print(f"seed {seed}: {refusal}", markup=False)
            found = {}
        costs["cpu"].append(time.process_time() - began_s)
        costs["driving"].append(drive.now_s)
        bodies = [settings.vehicle.corners(pose) for pose in driven.track[::4]]
        costs["edge"].append(min(min(m, SIDE_M - m) for body in bodies for at in body for m in at))
        costs["block"].append(min(Polygon(block.corners).distance([*map(Polygon, bodies)])))
        before.append(within({name: stated(settings, name) for name in true}, true))
        after.append(within({name: each.value for name, each in found.items()}, true))
        for name, each in found.items():
            errors[name].append((each.value - true[name], each.sd))

    table = Table("", "before", "after", "shown", "rms error", "worst", "within 2 sd")
    for name in QUANTITIES:
        shares = [str(sum(name in car for car in cars)) for cars in (before, after)]
        sizes = [abs(error) for error, _ in errors[name]]
        if not errors[name]:
            continue
        table.add_row(
            name,
            *(shares if name in TOLERANCES else ("", "")),
            str(len(errors[name])),
            f"{math.hypot(*sizes) / math.sqrt(len(sizes)):.2g}",
            f"{max(sizes):.2g}",
            str(sum(abs(error) <= 2 * sd for error, sd in errors[name])),
        )
    Console(width=100).print(table)
    whole = [sum(car == TOLERANCES.keys() for car in cars) for cars in (before, after)]
    print(f"Within every tolerance: {whole[1]} of {options.cars} cars; uncalibrated, {whole[0]}.")
    print(f"The longest drive took {max(costs['driving']):.0f} s.")
    print(f"No car came nearer than {min(costs['edge']):.2f} m to the arena's edge", end=", ")
    print(f"or {min(costs['block']):.2f} m to the block.")
    print(f"A car costs this process {median(costs['cpu']):.2f} s of CPU.")


if __name__ == "__main__":
    main()
