"""How far the checklist's straights and turns truly go, on rough cars and on the default one."""

import argparse
import math

from paddock_cli.car.move_words import read_moves
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.move_drive import MoveDrive, Travel
from paddock_sim.move_drive import simulate_moves

MOVES = "FW:800", "FW:1200", "TL:90", "TR:90", "TL:360", "TR:360"


def error_share(word: str, settings: Settings) -> float:
    (move,) = read_moves([word], None, settings)
    true = Travel.of(simulate_moves(settings, MoveDrive(settings, [move.arc])).tracks[0])
    if move.arc.curvature:
        return abs(math.degrees(true.turn_rad) / move.turn_deg - 1)
    return abs(true.ahead_m / move.arc.length_m - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100, help="rough cars, none calibrated")
    seeds = range(1, parser.parse_args().seeds + 1)
    cars = [changed(Settings(), {"sim.world": "rough", "sim.seed": seed}) for seed in seeds]
    print(f"{'move':<8}{'default':>9}{'rough: median':>15}{'worst':>8}")
    for word in MOVES:
        plain, rough = error_share(word, Settings()), sorted(error_share(word, c) for c in cars)
        print(f"{word:<8}{plain:>9.1%}{rough[len(rough) // 2]:>15.1%}{rough[-1]:>8.1%}")


if __name__ == "__main__":
    main()
