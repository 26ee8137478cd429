"""What checking and importing maps cost, and whether that work delays an emergency stop.

`check`: `paddock map check` on 6 km, start-up included, beside the time that the drive would take.
`import`: a noisy GPX track, beside gpxpy, which only reads and thins it.
`stop`: the server's answer to a facility's stop, idle and while it imports and checks.
"""

import argparse
import asyncio
import json
import math
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx
import numpy as np

from paddock_core.settings.profiles import profile_settings
from paddock_core.site.geodesy import LocalFrame
from paddock_fleet_server.options import Options
from paddock_fleet_server.server import running
from paddock_maps.polyline import Floats, points_at, stations_of

CART = profile_settings("cart")
FRAME = LocalFrame(37.1, 127.1)
LENGTH_M = 6000.0
# A ring with this many waves of this share of its radius.
SHAPES = {"gentle": (9, 0.15), "winding": (60, 0.02)}
GPXPY = "import sys, gpxpy; gpxpy.parse(open(sys.argv[1])).simplify(0.1)"


def ring(shape: str, step_m: float) -> Floats:
    waves, depth = SHAPES[shape]
    angles = np.linspace(0, math.tau, 50_000)
    points = (1 + depth * np.sin(waves * angles))[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    points *= LENGTH_M / stations_of(points)[-1]
    return points_at(points, stations_of(points), np.arange(0, LENGTH_M, step_m))


def map_of(shape: str) -> bytes:
    line = [FRAME.to_geodetic(x, y)[::-1] for x, y in ring(shape, 2.0).tolist()]
    course = {
        "properties": {"kind": "course", "name": shape, "loop": True},
        "geometry": {"type": "LineString", "coordinates": line},
    }
    head = {"type": "FeatureCollection", "name": shape, "origin": [FRAME.lon, FRAME.lat]}
    return json.dumps({**head, "features": [course]}).encode()


def gpx_of(count: int) -> bytes:
    points = np.resize(ring("gentle", 0.5), (count, 2))
    points += np.random.default_rng(1).normal(0, 0.05, points.shape)
    places = (FRAME.to_geodetic(x, y) for x, y in points.tolist())
    body = "".join(f'<trkpt lat="{lat:.7f}" lon="{lon:.7f}"/>\n' for lat, lon in places)
    return f'<gpx version="1.1"><trk><trkseg>\n{body}</trkseg></trk></gpx>'.encode()


def cost(*arguments: object) -> str:
    """Of one Python process, which must succeed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    began_s = time.monotonic()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return f"{cpu_s:.1f} s of CPU, {time.monotonic() - began_s:.1f} s on the clock"


def checks(folder: Path) -> None:
    for shape in SHAPES:
        (folder / "map.json").write_bytes(map_of(shape))
        spent = cost("-m", "paddock_cli.main", "map", "check", folder / "map.json")
        print(f"check, {shape}: {spent}")
    print(f"  the drive itself: over {LENGTH_M / CART.vehicle.top_speed_mps:.0f} s")


def imports(folder: Path, count: int) -> None:
    (track := folder / "track.gpx").write_bytes(gpx_of(count))
    spent = cost("-m", "paddock_cli.main", "map", "import", track, "-o", folder / "map.json")
    print(f"import, {count:,} points: {spent}\n  gpxpy: {cost('-c', GPXPY, track)}")


async def stops(folder: Path, count: int) -> None:
    track, site = gpx_of(count), map_of("winding")
    async with running(Options(folder / "data", ("east",), http_port=0, mqtt_port=0)) as server:
        await server.services.ingest.begun.wait()
        headers = {"Authorization": f"Bearer {server.admin_token}"}
        url = f"{server.url}/api/facilities/east"
        with httpx.Client(base_url=url, headers=headers, timeout=600, trust_env=False) as api:

            def work() -> None:
                api.post("/maps/import", content=track).raise_for_status()
                version = api.post("/maps", content=site).raise_for_status().json()["version"]
                api.post(f"/maps/{version}/publish").raise_for_status()

            def stop_ms() -> float:
                time.sleep(0.05)
                began_s = time.monotonic()
                api.post("/commands", json={"name": "emergency_stop"}).raise_for_status()
                return (time.monotonic() - began_s) * 1000

            await asyncio.to_thread(stop_ms)
            for state, job in (("idle", lambda: time.sleep(5)), ("import and check", work)):
                task, waits_ms = asyncio.ensure_future(asyncio.to_thread(job)), []
                while not task.done():
                    waits_ms.append(await asyncio.to_thread(stop_ms))
                await task
                spread = f"median {median(waits_ms):.0f} ms, worst {max(waits_ms):.0f} ms"
                print(f"stop, {state}: {spread}, of {len(waits_ms)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("check", "import", "stop"))
    parser.add_argument("--points", type=int, default=200_000, help="in the imported track")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if asked.only in (None, "check"):
            checks(Path(name))
        if asked.only in (None, "import"):
            imports(Path(name), asked.points)
        if asked.only in (None, "stop"):
            asyncio.run(stops(Path(name), asked.points))


if __name__ == "__main__":
    main()
