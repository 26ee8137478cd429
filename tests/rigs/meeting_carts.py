"""Carts on the real controller and firmware, whose scanners see each other, and no server.

Run it for a longer sweep than the tests': `python meeting_carts.py FIRST_SEED COUNT`.
"""

import math
import random
import sys
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import shapely
from course_rig import CART, Vehicle, course, site

from paddock_core.geometry import Pose
from paddock_core.site.route import RoutePhase
from paddock_sim.vehicle.scanner import BEARINGS, Scanner

RUN_UP_M = 55.0


class CartScanner(Scanner):
    def __init__(self, settings, others):
        super().__init__(settings)
        self._others = others

    def _ranges_m(self, pose):
        rays = np.exp(1j * (pose.yaw + BEARINGS))[:, None]
        bodies = np.array([[complex(*p) for p in corners(cart)] for cart in self._others])
        bodies -= complex(*pose.to_parent(CART.vehicle.nose_m))
        starts, sides = bodies.ravel(), (np.roll(bodies, -1, 1) - bodies).ravel()
        with np.errstate(divide="ignore", invalid="ignore"):
            across = (rays.conj() * sides).imag
            ranges_m = (starts.conj() * sides).imag / across
            shares = (starts.conj() * rays).imag / across
        hit = (ranges_m > 0) & (shares >= 0) & (shares <= 1)
        return np.minimum(np.where(hit, ranges_m, np.inf).min(1), super()._ranges_m(pose))


def corners(cart):
    return CART.vehicle.corners(cart.world.pose)


class Meeting:
    """Each start is a course and a station. `least_m` is the least gap between two bodies yet."""

    def __init__(self, map_file, starts, seed=0, changes={}):  # noqa: B006
        self.carts, self.least_m = [], math.inf
        for number, (name, station_m) in enumerate(starts):
            place = {"site.course": name, "site.station_m": station_m}
            self.carts.append(Vehicle(map_file, {"sim.seed": 9 * seed + number} | place | changes))
        for cart in self.carts:
            cart.scanner = CartScanner(cart.settings, [c for c in self.carts if c is not cart])

    @property
    def time_s(self):
        return self.carts[0].world.time_s

    def run(self, time_s):
        for _ in range(round(time_s / 0.05)):
            for cart in self.carts:
                cart.run(0.05)
            bodies = shapely.polygons([corners(cart) for cart in self.carts])
            self.least_m = min(self.least_m, *(a.distance(b) for a, b in combinations(bodies, 2)))

    def until(self, condition, within_s=90):
        """Whether it came about."""
        deadline_s = self.time_s + within_s
        while not condition() and self.time_s < deadline_s:
            self.run(0.1)
        return condition()


def merge_map(angle_deg, shape="join"):
    """The side road meets the main one at the origin, and ends, runs on along it, or crosses."""
    side = Pose(0, 0, math.radians(angle_deg))
    onward = {"join": [], "shared": [(80, 0)], "cross": [side.to_parent(80)]}[shape]
    main = course("main", [(-RUN_UP_M, 0), (80, 0)])
    return site(main, course("side", [side.to_parent(-RUN_UP_M), (0, 0), *onward]))


@dataclass(frozen=True)
class Case:
    angle_deg: float
    shape: str = "join"
    starts_m: tuple[float, float] = (0.0, 0.0)  # of the main road's cart, and the side road's
    late_s: float = 0.0  # how much later the side road's cart sets off
    seed: int = 0

    @classmethod
    def drawn(cls, seed):
        """Most meet at top speed within a few lengths; the rest set off from near the merge."""
        rng = random.Random(seed)
        angle_deg = rng.choice([-1, 1]) * rng.choice([20, 90, rng.uniform(20, 90)])
        shape, spread_m = rng.choice(["join", "join", "shared", "cross"]), rng.choice([1, 4, 12])
        if rng.random() < 0.7:
            return cls(
                angle_deg, shape, (rng.uniform(0, spread_m), rng.uniform(0, spread_m)), 0, seed
            )
        nearest_m = RUN_UP_M - 3 - 2.5 / math.sin(math.radians(abs(angle_deg)))
        starts_m = [
            nearest_m - rng.uniform(0, spread_m),
            rng.choice([nearest_m, 10]) - rng.random(),
        ]
        late_s = rng.uniform(0, 9 if starts_m[1] < 11 else 1) * -1
        if rng.random() < 0.5:
            starts_m, late_s = starts_m[::-1], -late_s
        return cls(angle_deg, shape, tuple(starts_m), late_s, seed)

    def play(self, changes={}):  # noqa: B006
        """The least gap, and whether both got past the merge."""
        starts = zip(("main", "side"), self.starts_m, strict=True)
        meeting = Meeting(merge_map(self.angle_deg, self.shape), starts, self.seed, changes)
        main, side = meeting.carts
        main.give_way("m", ("main", 0, RUN_UP_M + 70))
        if self.shape == "join":
            side.give_way("s", ("side", 0, RUN_UP_M), ("main", RUN_UP_M, RUN_UP_M + 70))
        else:
            side.command("set_course", course="side")
        first, second = (main, side) if self.late_s >= 0 else (side, main)
        first.command("resume")
        meeting.run(abs(self.late_s))
        second.command("resume")

        def past():
            driven_m = (cart.state.way_m or cart.state.station_m or 0 for cart in meeting.carts)
            return min(driven_m) > RUN_UP_M + 10 or meeting.least_m == 0

        through = meeting.until(past)
        assert all(cart.state.phase is not RoutePhase.FAILED for cart in meeting.carts)
        return meeting.least_m, through, meeting.time_s


if __name__ == "__main__":
    first_seed, count = map(int, sys.argv[1:3])
    for case in map(Case.drawn, range(first_seed, first_seed + count)):
        print("{:.2f} m, through: {}, {:.0f} s".format(*case.play()), case, flush=True)
