"""Counts wrong ids among blocks that stand side by side, after a bad start or a push.

The runs take the kinds in turn. The baseline trusts its odometry, and allows for no
push. Exits with 1 if an id is wrong outside the baseline.
"""

import argparse
import random
from collections import Counter, defaultdict

from paddock_core.arena.layout import CELLS, Arena, Face, Obstacle
from paddock_core.arena.layout_file import Layout
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.estimation.estimator import warm_up
from paddock_planning.task1.planner import Planner
from paddock_sim.seeds import Purpose, random_stream
from paddock_sim.sweep import local_workers, try_stage
from paddock_sim.task1.arenas import STEPS, Spot, is_free, room_before
from paddock_sim.task1.stage import Task1Stage
from paddock_sim.vehicle.geometric import describe_detector

KINDS = "bad start", "push", "bad start and push", "neither"
_LATEST_PUSH_S = 12.0
_SAME_WAY = 0.85


def generate_rows(seed: int) -> Arena:
    """Rows of two to five blocks, whose cards mostly look the same way, and some lone blocks.

    One row in four has gaps of a cell, and one in four runs aslant.
    """
    rng = random_stream(seed, Purpose.ARENA)
    count = int(rng.integers(4, 9))
    spots: list[Spot] = []
    while len(spots) < count:
        length = min(
            int(rng.choice([1, 2, 2, 3, 3, 4, 5] if spots else [2, 3, 4, 5])), count - len(spots)
        )
        x, y = rng.integers(0, CELLS, 2).tolist()
        face = list(Face)[rng.integers(4)]
        out_x, out_y = STEPS[face]
        along, out = [(1, 0), (1, 0), (2, 0), (1, 1)][rng.integers(4)]
        row = [
            (
                x + n * (along * out_y + out * out_x),
                y + n * (along * out_x + out * out_y),
                face if rng.random() < _SAME_WAY else list(Face)[rng.integers(4)],
            )
            for n in range(length)
        ]
        if all(is_free(spot, spots, 3) and room_before((*spot[:2], face)) >= 5 for spot in row):
            spots += row
    return Arena(tuple(Obstacle(number, *spot) for number, spot in enumerate(spots, 1)))


def case_of(kind: str, seed: int, settings: Settings) -> Task1Stage:
    rng, changes = random.Random(seed), dict[str, object]({"sim.seed": seed})
    if "bad start" in kind:
        changes |= {"world.start_error_m": 0.03, "world.start_error_deg": 6}
    if "push" in kind:
        changes["faults.push_at_s"] = round(rng.uniform(0, _LATEST_PUSH_S), 2)
        changes["faults.push_m"] = rng.choice([-0.1, 0.1])
    return Task1Stage(changed(settings, changes), Layout(generate_rows(seed), {}), kind)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS[:2])
    parser.add_argument("--camera", action="store_true", help="the real detector; much slower")
    parser.add_argument("--world", default="default")
    parser.add_argument("--baseline", action="store_true")
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    settings = changed(Settings(), {"sim.geometric": not given.camera})
    settings = changed(settings, {"sim.world": given.world})
    if given.baseline:
        settings = changed(settings, {"perception.push_m": 0})
    seeds = range(given.first_seed, given.first_seed + given.runs)
    cases = [case_of(given.kinds[seed % len(given.kinds)], seed, settings) for seed in seeds]
    Planner(settings).warm_up()
    warm_up()

    totals = defaultdict[str, Counter[str]](Counter)
    with local_workers(given.jobs) as workers:
        trials = workers.map(try_stage, cases)
        for number, (case, trial) in enumerate(zip(cases, trials, strict=True), 1):
            run = trial.verdict
            totals[case.name].update(
                runs=1,
                clean=run.clean,
                wrong=run.wrong,
                read=run.cards_read,
                cards=run.cards,
                unreadable=sum(target["excused"] for target in run.details["targets"]),
                touching=bool(run.contacts),
                ms=round(1000 * run.time_s),
            )
            if run.wrong or (case.name == "neither" and not run.clean):
                print(
                    f"{case.name}, seed {case.settings.sim.seed}: {'; '.join(run.blemishes)}",
                    flush=True,
                )
            if number % 100 == 0:
                so_far = sum(totals.values(), Counter[str]())
                read = f"{so_far['read']} of {so_far['cards']} cards read"
                print(f"{number} runs: {so_far['wrong']} wrong, {read}", flush=True)

    print(f"Detector: {describe_detector(settings)}")
    print("| kind | runs | wrong ids | cards read | with no view | clean | touching | mean time |")
    print("| --- " * 8 + "|")
    for kind, t in totals.items():
        read = f"{t['read']} of {t['cards']} ({t['read'] / t['cards']:.0%})"
        cells = t["runs"], t["wrong"], read, t["unreadable"], t["clean"], t["touching"]
        print("|", kind, "|", " | ".join(map(str, cells)), f"| {t['ms'] / t['runs'] / 1e3:.1f} s |")
    raise SystemExit(not given.baseline and any(t["wrong"] for t in totals.values()))


if __name__ == "__main__":
    main()
