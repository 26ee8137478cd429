"""Runs seeded histories of a cart, a bad radio and a restarting server, and judges each step.

What the API shows is compared with what the cart truly does. The exit status is 1 if they differ.
`--tell SEED` prints one history. With `--day`, people also give rounds, errands, zones and pauses.
"""

import argparse
import time
from collections import Counter

from history_day import DayHistory
from history_judge import UntrueError
from history_world import History

REPORT_EVERY = 1000


def holds(kind: type[History], seed: int, seen: Counter[str], tell: bool) -> bool:
    history = kind(seed, seen)
    try:
        history.run()
    except UntrueError as error:
        print(
            f"seed {seed} ({history.dialect}) at {history.now_s:.1f} s: {error}"[:300], flush=True
        )
        return False
    finally:
        for at_s, what in history.log if tell else ():
            print(f"{at_s:7.1f} s  {what}")
    return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--tell", type=int, metavar="SEED")
    parser.add_argument("--day", action="store_true")
    given = parser.parse_args()
    tell = given.tell is not None
    seeds = [given.tell] if tell else range(given.first, given.first + given.histories)
    seen, failed = Counter[str](), 0
    for done, seed in enumerate(seeds, 1):
        failed += not holds(DayHistory if given.day else History, seed, seen, tell)
        if done % REPORT_EVERY == 0 or done == len(seeds):
            print(f"{done} histories, {failed} untrue, {time.process_time():.0f} CPU-s", flush=True)
    for what, count in sorted(seen.items()):
        print(f"  {what:20} {count:9}")
    raise SystemExit(1 if failed else 0)
