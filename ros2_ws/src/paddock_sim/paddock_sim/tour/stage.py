"""The map of a simulated floor, and where its robots start."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from paddock_core.errors import InputError
from paddock_core.geometry import Point, Pose
from paddock_core.settings import Settings
from paddock_core.settings.paths import optional_path
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.site_map_file import read_map_file
from paddock_missions.tour.site import TourSite
from paddock_sim.geojson import collection, feature
from paddock_sim.seeds import Purpose, random_stream

HARD_SIDES_M = (2.52, 2.82, 3.47)
HARD_CLEARANCE_M = 0.9
_HARD_BORDER_M = 2.0
_FRAME = LocalFrame(50.0, 8.0)


def draw_map(
    name: str,
    rings: Sequence[Sequence[Point]],
    stops: Mapping[str, Point],
    chargers: Mapping[str, Point] = {},
) -> bytes:
    """A map file from metres. `rings` are the area's outline, then its holes."""

    def position(point: Point) -> list[float]:
        return [round(degrees, 10) for degrees in _FRAME.to_geodetic(*point)[::-1]]

    closed = [[*map(position, ring), position(ring[0])] for ring in rings]
    features = [feature("Polygon", closed, kind="area")]
    for kind, places in (("stop", stops), ("charger", chargers)):
        features += [feature("Point", position(at), kind=kind, name=n) for n, at in places.items()]
    return collection(name, _FRAME, features)


def hard_case() -> bytes:
    """Three stops so close that three robots always want each other's, in a bare room."""
    a_to_b, b_to_c, c_to_a = HARD_SIDES_M
    x = (a_to_b**2 + c_to_a**2 - b_to_c**2) / (2 * c_to_a)
    y = math.sqrt(a_to_b**2 - x**2)
    low, east, north = -_HARD_BORDER_M, c_to_a + _HARD_BORDER_M, y + _HARD_BORDER_M
    room = [(low, low), (east, low), (east, north), (low, north)]
    stops = {"A": (0.0, 0.0), "B": (x, y), "C": (c_to_a, 0.0)}
    return draw_map("hard case", [room], stops, {"1": (east - 0.8, north - 0.8)})


def read_floor(settings: Settings) -> bytes:
    """`site.map`, or the hard case if that is empty."""
    file = optional_path("site.map", settings.site.map)
    return read_map_file(file) if file else hard_case()


def start_poses(site: TourSite, settings: Settings, robots: int) -> list[Pose]:
    """Anywhere with room, and a way to the stops, drawn from the seed."""
    area, vehicle = site.planner.area, settings.vehicle
    rng = random_stream(settings.sim.seed, Purpose.STAGE)
    radius_m = math.hypot(vehicle.length_m, vehicle.width_m) / 2 + settings.tour.margin_m
    spots = area.places[
        (area.place_rooms_m > radius_m) & (area.walk_m(site.order[0].point) < np.inf)
    ]
    poses: list[Pose] = []
    while len(poses) < robots:
        if not len(spots):
            raise InputError(f"the map's area had room for only {len(poses)} of {robots} robots")
        spot = rng.choice(spots)
        middle = Pose(float(spot.real), float(spot.imag), rng.uniform(-math.pi, math.pi))
        poses.append(middle.advance(vehicle.length_m / 2 - vehicle.nose_m))
        spots = spots[np.abs(spots - spot) > 2 * radius_m]
    return poses
