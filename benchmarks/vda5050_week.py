"""Drives a VDA 5050 vehicle round a loop for a simulated week, and stops it at random moments.

The vehicle keeps every instant action until its next order, as the standard says, and sends no
`visualization`. The baseline is what the same stops and resumes would leave in its state if it
never got a new order. The exit status is 1 if a stop was missed or a message dropped.
"""

import argparse
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "ros2_ws/src/paddock_fleet_server/test"))
from vda5050_endurance import STOP_WITHIN_S, endure  # type: ignore[import-not-found]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=float, default=7.0)
    parser.add_argument("--stop-every-s", type=int, default=600, help="on average")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    outcome = endure(24 * options.days, options.stop_every_s, seed=options.seed)
    print(f"driven: {outcome.driven_m / 1000:.0f} km in {options.days:g} days")
    print(f"stops: {outcome.stops}; not confirmed in {STOP_WITHIN_S} s: {outcome.missed_stops}")
    print(f"largest state: {outcome.largest_state_bytes} bytes, {outcome.most_actions} actions")
    print(f"baseline, with no new order: {2 * outcome.stops} actions")
    print(f"dropped messages: {outcome.dropped}; CPU time: {time.process_time():.0f} s")
    return 1 if outcome.missed_stops or outcome.dropped else 0


if __name__ == "__main__":
    sys.exit(main())
