"""Writes the map files that the simulators draw for themselves."""

import json
from collections.abc import Sequence

from paddock_core.geometry import Point
from paddock_core.site.geodesy import LocalFrame


def feature(shape: str, coordinates: object, **properties: object) -> object:
    geometry = {"type": shape, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def drawn(frame: LocalFrame, points: Sequence[Point], **properties: object) -> object:
    """A line, or a point if there is only one."""
    places = [[round(x, 8), round(y, 8)] for y, x in (frame.to_geodetic(*at) for at in points)]
    if len(places) == 1:
        return feature("Point", places[0], **properties)
    return feature("LineString", places, **properties)


def collection(name: str, frame: LocalFrame, features: Sequence[object]) -> bytes:
    head = {"type": "FeatureCollection", "name": name, "origin": [frame.lon, frame.lat]}
    return json.dumps({**head, "features": features}).encode()
