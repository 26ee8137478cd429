"""Small clubs in other shapes than the shipped one, and a day on them in this process."""

import random
import tempfile
from pathlib import Path

from paddock_core.settings.change import changed
from paddock_core.settings.profiles import profile_settings
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.site_map_file import parse_site_map
from paddock_fleet_server.domain.limits import Limits
from paddock_sim.fleet.plan import Day, Plan
from paddock_sim.fleet.rehearsal import Rehearsal
from paddock_sim.fleet.score import score_of
from paddock_sim.geojson import collection, drawn
from paddock_sim.route.golf_site import rounded

FRAME = LocalFrame(52.4, 13.1)
COURSES = {
    "west": [(0, 0), (0, 50), (-60, 100), (-110, 40), (-70, -70), (0, -70), (0, 0)],
    "east": [(0, 0), (0, 62), (60, 110), (130, 40), (90, -90), (0, -90), (0, 0)],
}
BARN = [(0, -58), (0, -45), (40, -45), (40, 25), (0, 25), (0, 42)]
LAY_BY = [(9, -45), (15, -45), (25, -55), (54, -55), (54, -40), (40, -26), (40, -20)]
CHARGERS = {"exit": (22, 25), "lay-by": (38, -55)}


def small_club(loops=False, noise_m=0.0, home=True, charger="exit", seed=0):
    """Two courses of three holes share a road. The barn is short.

    The charger blocks its exit, or lies in a lay-by before home.
    """
    rng, features = random.Random(seed), []
    roads = {"barn": BARN} | ({"lay-by": LAY_BY} if charger == "lay-by" else {})
    for name, corners in (COURSES | roads).items():
        line, loop = rounded(corners), loops and name in COURSES
        steps = round(line.length_m / 2)
        points = [line.pose_at(line.length_m * n / steps) for n in range(steps + 1 - loop)]
        noisy = [p.to_parent(0, rng.gauss(0, noise_m)) for p in points]
        features.append(drawn(FRAME, noisy, kind="course", name=name, loop=loop))
    site = parse_site_map(collection("small", FRAME, features))
    for name in COURSES:
        line = site.courses[name].line
        hole_m = (line.length_m - 190) / 3
        stretches = [("hole", 80 + n * hole_m, hole_m - 5, {"number": n + 1}) for n in range(3)]
        stretches += [("waiting_zone", 85, 10, {})] * (name == "east")
        for kind, from_m, length_m, more in stretches:
            points = [line.pose_at(from_m + length_m * n / 40).point for n in range(41)]
            where = {"course": name, "from_m": from_m, "to_m": from_m + length_m}
            features.append(drawn(FRAME, points, kind=kind, **where, **more))
    features += [drawn(FRAME, [(40, -2)], kind="stop", name="barn", home=True)] * home
    if charger:
        features.append(drawn(FRAME, [CHARGERS[charger]], kind="charger", name="plug"))
    return collection("small", FRAME, features)


def plan_of(map_file=None, changes={}, **day):  # noqa: B006
    settings = changed(profile_settings("cart"), changes)
    day = {"carts": 3, "play_s": 20, "interval_s": 20} | day
    return Plan(Day(**day), map_file or small_club(), settings, Limits())


def rehearse(plan, naps=True):
    """The day as it has ended, and its score."""
    with tempfile.TemporaryDirectory() as folder, Rehearsal(plan, Path(folder), naps) as run:
        run.run()
        return run, score_of(run)
