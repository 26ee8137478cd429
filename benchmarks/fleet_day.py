"""Rehearses days through `paddock sim fleet`, and says what each cost.

`days` is ten seeds with no loss and ten with 20%, and three each with the server restarted at noon,
a road closed, a stop of all carts, and headway off. `scale` is one day each of 15 to 200 carts,
which all leave within two hours: at a fixed interval the day grows too, and each cart's cost.
With --results, each day is added to that file as it ends, and a second call goes on from there.
Exits with 1 if a day fails.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

KINDS = {
    "no loss": (10, ""),
    "20% lost": (10, "--loss 0.2"),
    "restart": (3, "--restart-at 12:00"),
    "closed road": (3, "--close-at 11:30"),
    "stop of all": (3, "--stop-at 11:30"),
    "no headway": (3, "--no-headway"),
}
SCALE = 15, 60, 200
COLUMNS = (
    *("day", "completed", "home", "contacts", "least gap, m", "stuck", "flat", "hours"),
    *("CPU s", "MB", "CPU s a cart", "CPU s a cart and hour", "report's worst error"),
)
COMPARED = "distance_m", "charge_used_pct", "charged_pct", "mean_hole_s"


def lines_of(part: str, carts: int) -> list[str]:
    """Each kind has its first seed before any has its second."""
    if part == "scale":
        return [f"--carts {count} --interval {7200 // count}" for count in SCALE]
    days = [(seed, flags) for seeds, flags in KINDS.values() for seed in range(seeds)]
    days.sort(key=lambda day: day[0])
    return [f"--carts {carts} --seed {seed} {flags}".strip() for seed, flags in days]


def run(line: str, map_file: str | None) -> dict[str, Any]:
    command = [sys.executable, "-m", "paddock_cli.main", "sim", "fleet", "--json", *line.split()]
    command += ["--map", map_file] if map_file else []
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as said:
        with subprocess.Popen(command, stdout=out, stderr=said) as process:
            _, status, usage = os.wait4(process.pid, 0)
        out.seek(0)
        said.seek(0)
        if not (printed := out.read()):
            sys.exit(f"{line}: {said.read().decode()}")
    day: dict[str, Any] = json.loads(printed)
    totals, truth = day.pop("report")["totals"], day["truth"]
    errors = [abs(totals[key] / truth[key] - 1) for key in COMPARED if truth[key] and totals[key]]
    del day["reports"]
    cost = {"cpu_s": usage.ru_utime + usage.ru_stime, "mb": usage.ru_maxrss / 1000}
    return day | cost | {"line": line, "map": map_file, "passed": not status, "error": max(errors)}


def row_of(day: dict[str, Any]) -> str:
    hours, each_s = day["day_s"] / 3600, day["cpu_s"] / day["carts"]
    cells = (
        *(f"`{day['line']}`", day["rounds_completed"], day["carts_home"], day["contacts"]),
        *(day["least_gap_m"], len(day["stuck"]), len(day["flat_batteries"]), f"{hours:.1f}"),
        *(f"{day['cpu_s']:.0f}", f"{day['mb']:.0f}", f"{each_s:.2f}", f"{each_s / hours:.2f}"),
        f"{day['error']:.2%}",
    )
    return f"| {' | '.join(map(str, cells))} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("days", "scale"))
    parser.add_argument("--map", help="in place of the golf club")
    parser.add_argument("--carts", type=int, default=60, help="of each of `days`")
    parser.add_argument("--hours", type=float, help="cut each day short, so that it fails")
    parser.add_argument("--first", type=int, metavar="N", help="only so many days")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--results", type=Path, metavar="FILE", help="one line of JSON a day")
    args = parser.parse_args()
    kept = args.results.read_text().splitlines() if args.results and args.results.exists() else []
    known = {day["line"]: day for day in map(json.loads, kept) if day["map"] == args.map}

    def day_of(line: str) -> dict[str, Any]:
        if line not in known:
            known[line] = run(line, args.map)
            if args.results:
                with args.results.open("a") as file:
                    print(json.dumps(known[line]), file=file)
        day: dict[str, Any] = known[line]
        return day

    print(f"| {' | '.join(COLUMNS)} |\n{'| --- ' * len(COLUMNS)}|", flush=True)
    failed, cut = 0, f" --hours {args.hours:g}" if args.hours else ""
    lines = [line + cut for line in lines_of(args.part, args.carts)[: args.first]]
    with ThreadPoolExecutor(args.jobs) as pool:
        for day in pool.map(day_of, lines):
            print(row_of(day), flush=True)
            failed += not day["passed"]
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
