"""The floor's hard case over many seeds and packet losses, beside rank by serial number alone.

With --results, each run is added to that file as it ends, and a second call goes on from there.
Exits with 1 if one of Paddock's runs has a contact.
"""

import argparse
import json
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from paddock_core.settings.change import changed
from paddock_core.settings.profiles import profile_settings
from paddock_core.site.floor_map import parse_floor_map
from paddock_sim.tour.fleet import HARD_CONFIG, FloorFleet
from paddock_sim.tour.score import FloorScorer
from paddock_sim.tour.stage import read_floor

COLUMNS = (
    *("rank", "loss", "runs", "contacts", "closest, m", "stops a minute: mean", "least robot"),
    *("longest gap, s", "wait, s: mean", "worst run", "double occupancies", "fallbacks a run"),
    *("greatest share of them", "CPU s a run"),
)


@dataclass(frozen=True, slots=True)
class Case:
    seed: int
    loss: float
    by_serial: bool
    robots: int
    minutes: float
    map: str


def run(case: Case) -> dict[str, Any]:
    changes = {"tour.stops": "*", "sim.seed": case.seed, "site.map": case.map}
    settings = changed(profile_settings("service"), changes)
    config = replace(HARD_CONFIG, rank_by_serial=case.by_serial)
    floor = parse_floor_map(read_floor(settings))
    fleet, began_s = (
        FloorFleet(settings, floor, case.robots, case.loss, config),
        time.process_time(),
    )
    scorer = FloorScorer(fleet)
    fleet.run(60 * case.minutes, scorer.look)
    score = scorer.score()
    return {"case": asdict(case), **asdict(score), "cpu_s": round(time.process_time() - began_s, 1)}


def row(case: Case, runs: list[dict[str, Any]]) -> str:
    def each(key: str) -> list[Any]:
        return [result[key] for result in runs]

    rates = [n / case.minutes for stops in each("stops_by_robot") for n in stops.values()]
    fallbacks = [list(counts.values()) for counts in each("fallbacks")]
    shares = [max(counts) / sum(counts) for counts in fallbacks if any(counts)]
    cells = (
        *("serial alone" if case.by_serial else "Paddock's", f"{case.loss:.0%}", len(runs)),
        *(
            sum(each("contacts")),
            min(each("closest_m")),
            f"{fmean(rates):.1f}",
            f"{min(rates):.1f}",
        ),
        *(
            max(each("longest_gap_s")),
            f"{fmean(each('mean_wait_s')):.1f}",
            max(each("mean_wait_s")),
        ),
        *(sum(each("double_occupancies")), f"{fmean(map(sum, fallbacks)):.1f}"),
        *(f"{max(shares):.0%}" if shares else "", f"{fmean(each('cpu_s')):.0f}"),
    )
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="runs at each loss")
    parser.add_argument("--baseline-seeds", type=int, default=5, help="runs ranked by serial")
    parser.add_argument("--losses", type=float, nargs="+", default=[0.0, 0.2, 1.0])
    parser.add_argument("--robots", type=int, default=3)
    parser.add_argument("--minutes", type=float, default=10.0)
    parser.add_argument("--map", default="", help="a map file in place of the hard case")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--results", type=Path, help="JSON lines; delete it after a change")
    parser.add_argument("--show", action="store_true", help="only the table of --results so far")
    args = parser.parse_args()
    cases = [
        Case(seed, loss, by_serial, args.robots, args.minutes, args.map)
        for seed in range(1, args.seeds + 1)
        for loss, by_serial in (*((loss, False) for loss in args.losses), (0.0, True))
        if not by_serial or seed <= args.baseline_seeds
    ]
    kept = args.results.read_text() if args.results and args.results.exists() else ""
    done = {Case(**result["case"]): result for result in map(json.loads, kept.splitlines())}
    due = [] if args.show else [case for case in cases if case not in done]
    with ProcessPoolExecutor(args.jobs) as pool:
        for case, result in zip(due, (pool.map if args.jobs > 1 else map)(run, due), strict=True):
            done[case] = result
            print(f"{len(done)} of {len(cases)}: {json.dumps(result)}", file=sys.stderr)
            if args.results:
                with args.results.open("a") as file:
                    file.write(json.dumps(result) + "\n")
    groups: dict[Case, list[dict[str, Any]]] = {}
    for case in filter(done.__contains__, cases):
        groups.setdefault(replace(case, seed=0), []).append(done[case])
    print("| " + " | ".join(COLUMNS) + " |\n" + "| --- " * len(COLUMNS) + "|")
    for case, runs in groups.items():
        print(row(case, runs))
    ours = [result for case, runs in groups.items() if not case.by_serial for result in runs]
    sys.exit(any(result["contacts"] for result in ours))


if __name__ == "__main__":
    main()
