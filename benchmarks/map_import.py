"""How each track reader's time and memory grow with its file, and what a refusal costs.

Each figure is of one fresh process, less that of one which reads a file of ten points.
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import reduce
from operator import xor
from pathlib import Path

import osmium

Places = list[tuple[float, float]]
WAY_POINTS = 20
READ = """
import re, sys, time
from pathlib import Path
from paddock_core.errors import InputError
from paddock_maps.readers.read_track import read_tracks
began_s = time.process_time()
try:
    outcome = sum(len(track.lats) for track in read_tracks(Path(sys.argv[1]).read_bytes()).tracks)
except InputError as error:
    outcome = error
peak_kb = re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]
print(time.process_time() - began_s, int(peak_kb) / 1000, outcome)
"""


def ways_of(places: Places) -> list[range]:
    """One path, cut into ways that meet."""
    starts = range(0, len(places) - 1, WAY_POINTS)
    return [range(start, min(start + WAY_POINTS + 1, len(places))) for start in starts]


def csv(places: Places) -> str:
    return "lat,lon\n" + "".join(f"{lat},{lon}\n" for lon, lat in places)


def gpx(places: Places) -> str:
    body = "".join(f'<trkpt lat="{lat}" lon="{lon}"/>\n' for lon, lat in places)
    return f"<gpx><trk><trkseg>{body}</trkseg></trk></gpx>"


def kml(places: Places) -> str:
    line = " ".join(f"{lon},{lat},0" for lon, lat in places)
    return f"<kml><Placemark><LineString><coordinates>{line}</coordinates></LineString></Placemark></kml>"  # noqa: E501


def osm(places: Places) -> str:
    nodes = (f'<node id="{n}" lat="{lat}" lon="{lon}"/>\n' for n, (lon, lat) in enumerate(places))
    refs = ("".join(f'<nd ref="{n}"/>' for n in way) for way in ways_of(places))
    ways = (
        f'<way id="{n}">{each}<tag k="golf" v="cartpath"/></way>' for n, each in enumerate(refs)
    )
    return f'<osm version="0.6">{"".join(nodes)}{"".join(ways)}</osm>'


def pbf(places: Places) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        with osmium.SimpleWriter(file := Path(folder, "site.osm.pbf")) as writer:
            osmium.apply(osmium.io.FileBuffer(osm(places).encode(), "osm"), writer)
        return file.read_bytes()


def overpass(places: Places) -> str:
    lines = ([{"lat": places[n][1], "lon": places[n][0]} for n in way] for way in ways_of(places))
    return json.dumps({"elements": [{"type": "way", "geometry": line} for line in lines]})


def geojson(places: Places) -> str:
    lines = [{"type": "LineString", "coordinates": [places[n] for n in w]} for w in ways_of(places)]
    return json.dumps({"type": "GeometryCollection", "geometries": lines})


def nmea(places: Places) -> str:
    gga = "GNGGA,1200{:02}.00,10{:08.5f},N,020{:08.5f},E,4,12,0.8,5,M,,,,"
    bodies = (gga.format(n % 60, y % 1 * 60, x % 1 * 60) for n, (x, y) in enumerate(places))
    return "".join(f"${body}*{reduce(xor, body.encode()):02X}\r\n" for body in bodies)


WRITERS: list[Callable[[Places], str | bytes]] = [csv, gpx, kml, geojson, osm, pbf, overpass, nmea]


def cost(file: Path, content: str | bytes) -> tuple[float, float, str]:
    """CPU-seconds, the peak in MB, and the points that were read or the refusal."""
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    said = subprocess.run([sys.executable, "-c", READ, file], check=True, capture_output=True)
    cpu_s, peak_mb, outcome = said.stdout.decode().split(maxsplit=2)
    return float(cpu_s), float(peak_mb), outcome.strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=30_000, help="and then ten times as many")
    usual = parser.parse_args().points
    counts = 10, usual, 10 * usual
    places = [(round(20 + n * 2e-6, 7), round(10 + n % 97 * 1e-6, 7)) for n in range(counts[-1])]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "track")
        for write in WRITERS:
            least, *costs = (cost(file, write(places[:count])) for count in counts)
            figures = (
                f"{n} points {s - least[0]:.2f} s, {mb - least[1]:.0f} MB" for s, mb, n in costs
            )
            print(f"{write.__name__}: {'; '.join(figures)}")
        least = cost(file, csv(places[:10]))
        for what, content in (
            ("45 MB of commas", b"lat,lon\n" + b"," * 45_000_000),
            ("1 GB in gzip", gzip.compress(b" " * 10**7) * 100),
        ):
            cpu_s, peak_mb, cause = cost(file, content)
            print(f"{what}: {cpu_s:.2f} s, {peak_mb - least[1]:.0f} MB: {cause}")


if __name__ == "__main__":
    main()
