"""One line of longitudes and latitudes, written in each format as its usual writers do."""

import io
import json
import zipfile
from functools import reduce
from operator import xor
from xml.sax.saxutils import quoteattr

CART_PATH = {"golf": "cartpath"}


def kml(*inner, space="http://www.opengis.net/kml/2.2"):
    marks = "".join(f"<Placemark>{each}</Placemark>" for each in inner)
    return f'<kml xmlns="{space}"><Document><Folder>{marks}</Folder></Document></kml>'


def line_string(places, spelling="{},{},0"):
    coordinates = "\n\t".join(spelling.format(*place) for place in places)
    return f"<LineString><coordinates>\n{coordinates}\n</coordinates></LineString>"


def kml_track(places, prefix="gx:"):
    """None is a moment with no fix, which OpenTracks writes as an empty position."""
    whens = "".join(
        f"<when>2026-01-01T10:{n // 60:02}:{n % 60:02}Z</when>" for n in range(len(places))
    )
    coords = (f"{place[0]} {place[1]} 5" if place else "" for place in places)
    body = "".join(f"<{prefix}coord>{each}</{prefix}coord>" for each in coords)
    return f"<{prefix}Track>{whens}{body}</{prefix}Track>"


def _numbered(ways):
    places = dict.fromkeys(tuple(place) for line, _ in ways for place in line)
    return {place: number for number, place in enumerate(places, 1)}


def osm(*ways, ways_first=False):
    """Each way is its places and its tags. Ids are negative, as in JOSM before an upload."""
    ids = _numbered(ways)
    nodes = "".join(f'<node id="-{n}" lat="{lat}" lon="{lon}"/>\n' for (lon, lat), n in ids.items())
    body = "".join(
        f'<way id="-{number}">'
        + "".join(f'<nd ref="-{ids[tuple(place)]}"/>' for place in line)
        + "".join(f"<tag k={quoteattr(k)} v={quoteattr(v)}/>" for k, v in tags.items())
        + "</way>\n"
        for number, (line, tags) in enumerate(ways, 1)
    )
    return f'<osm version="0.6">{body + nodes if ways_first else nodes + body}</osm>'


def overpass(*ways, geometry=True):
    ids, elements = _numbered(ways), []
    for line, tags in ways:
        way = {"type": "way", "nodes": [ids[tuple(place)] for place in line], "tags": tags}
        inline = {"geometry": [{"lat": lat, "lon": lon} for lon, lat in line]}
        elements.append(way | inline if geometry else way)
    if not geometry:
        elements += [{"type": "node", "id": n, "lat": y, "lon": x} for (x, y), n in ids.items()]
    return json.dumps({"version": 0.6, "elements": elements})


def ways_as_geojson(*ways, shape="LineString", **more):
    features = [
        {"type": "Feature", "properties": tags, "geometry": {"type": shape, "coordinates": line}}
        for line, tags in ways
    ]
    return json.dumps({"type": "FeatureCollection", "features": features, **more})


def ways_as_kml(*ways):
    def data(tags):
        pairs = (f'<Data name="{k}"><value>{v}</value></Data>' for k, v in tags.items())
        return f"<ExtendedData>{''.join(pairs)}</ExtendedData>"

    return kml(*(data(tags) + line_string(line) for line, tags in ways))


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}\r\n"


GGA = "GNGGA,{time},{place},4,12,0.8,5.0,M,0.0,M,,"
RMC = "GNRMC,{time},A,{place},3.1,,010126,,,R,V"  # u-blox ends with the navigational status V


def nmea(places, *bodies, start_s=43_200):
    def minutes(degrees, width, sides):
        whole, rest = divmod(abs(degrees) * 60, 60)
        return f"{whole:0{width}.0f}{rest:012.9f},{sides[int(degrees < 0)]}"

    lines = []
    for day_s, (lon, lat) in enumerate(places, start_s):
        time = f"{day_s // 3600 % 24:02}{day_s // 60 % 60:02}{day_s % 60:02}.00"
        place = f"{minutes(lat, 2, 'NS')},{minutes(lon, 3, 'EW')}"
        lines += [sentence(body.format(time=time, place=place)) for body in bodies or [GGA]]
    return "".join(lines)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return data.getvalue()
