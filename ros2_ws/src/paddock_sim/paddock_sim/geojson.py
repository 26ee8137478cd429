"""Writes the map files that the simulators draw for themselves."""

import json
from collections.abc import Sequence

from paddock_core.site.geodesy import LocalFrame


def feature(shape: str, coordinates: object, **properties: object) -> object:
    geometry = {"type": shape, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def collection(name: str, frame: LocalFrame, features: Sequence[object]) -> bytes:
    head = {"type": "FeatureCollection", "name": name, "origin": [frame.lon, frame.lat]}
    return json.dumps({**head, "features": features}).encode()
