"""Lines in metres, and the maps and track files that are made of them."""

import json
import math

import numpy as np
import shapely

from paddock_core.site.geodesy import LocalFrame
from paddock_maps.importing.importer import import_tracks
from paddock_maps.polyline import points_at, stations_of
from paddock_maps.readers.read_track import read_tracks

FRAME = LocalFrame(37.1, 127.1)


def bend(x, y, radius_m, from_deg, to_deg, points=12):
    angles = np.radians(np.linspace(from_deg, to_deg, points + 1))
    return [(x + radius_m * math.cos(a), y + radius_m * math.sin(a)) for a in angles]


def oval(straight_m=40, radius_m=12):
    ends = bend(straight_m, radius_m, radius_m, -90, 90), bend(0, radius_m, radius_m, 90, 270)
    return [(0, 0), *ends[0], *ends[1]]


def hairpin(radius_m, leg_m=40):
    return [(0, 0), *bend(leg_m, radius_m, radius_m, -90, 90), (0, 2 * radius_m)]


def sampled(line, step_m, laps=1.0):
    points = np.array(line, float)
    stations_m = stations_of(points)
    wanted_m = np.arange(0, laps * stations_m[-1], step_m) % stations_m[-1]
    return points_at(points, stations_m, wanted_m)


def positions(points, frame=FRAME):
    return [[round(each, 8) for each in frame.to_geodetic(*point)[::-1]] for point in points]


def feature(kind, shape=None, coordinates=None, **properties):
    geometry = shape and {"type": shape, "coordinates": coordinates}
    return {"type": "Feature", "properties": {"kind": kind, **properties}, "geometry": geometry}


def course(points, name="east", loop=False, **more):
    return feature("course", "LineString", positions(points), name=name, loop=loop, **more)


def stretch(kind, from_m, to_m, on="east", **more):
    return feature(kind, course=on, from_m=from_m, to_m=to_m, **more)


def site(*features):
    head = {"type": "FeatureCollection", "name": "test", "origin": [FRAME.lon, FRAME.lat]}
    return json.dumps({**head, "features": features}).encode()


def as_csv(points, frame=FRAME):
    return "lat,lon\n" + "".join(f"{lat:.8f},{lon:.8f}\n" for lon, lat in positions(points, frame))


def imported(text, name="east"):
    return import_tracks(read_tracks(text if isinstance(text, bytes) else text.encode()), name)


def line_of(made, frame=FRAME):
    coordinates = json.loads(made.body)["features"][0]["geometry"]["coordinates"]
    return [frame.to_local(lat, lon) for lon, lat in coordinates]


def apart_m(a, b):
    return shapely.LineString(a).hausdorff_distance(shapely.LineString(b))
