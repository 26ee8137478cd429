"""A simulated satellite receiver, and the place on a site where its vehicle starts."""

import math
from collections import deque

from numpy.random import Generator

from paddock_core.errors import InputError, naming
from paddock_core.geometry import Pose, wrap_angle
from paddock_core.settings import Settings
from paddock_core.settings.fleet import SiteSettings
from paddock_core.settings.paths import setting_path
from paddock_core.signals import StampedPose
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.gnss import mirrored
from paddock_core.site.route import Fix, Heading
from paddock_core.site.site_map import SiteMap
from paddock_core.site.site_map_file import parse_site_map, read_map_file
from paddock_ros import topics
from paddock_ros.channels import Message
from paddock_sim.seeds import Purpose, random_stream
from paddock_sim.vehicle.faults import FaultTimer

_HDOP, _RTK_FIXED_M = 0.9, 0.02


class Receiver:
    """A two-antenna receiver, as `nmea_navsat_driver` 2.0.1 passes on its GGA and HDT sentences.

    - The stamp is the sentence's arrival, so the fix is older than it says.
    - The deviation is HDOP times a constant for the kind of fix, whatever the real noise.
    - With no fix it goes on sending: NaN for the place and the heading.
    - A heading of exactly 0.0° is not sent at all.
    - The heading is a compass angle if `site.heading` says so; `enu` is a driver of REP 103.

    `offset` moves the fixes east and north, and `kind_m` is the driver's constant: 4 for RTK float.
    """

    def __init__(self, settings: Settings, frame: LocalFrame) -> None:
        self._site, self._frame = settings.site, frame
        self._lost_at_s = settings.faults.lose_fix_at_s
        self._rng = random_stream(settings.sim.seed, Purpose.RECEIVER)
        self._timer = FaultTimer()
        self._due_s = -math.inf
        self._past = deque[StampedPose]()
        self.offset, self.kind_m = (0.0, 0.0), _RTK_FIXED_M

    def look(self, truth: StampedPose) -> list[Message]:
        """What it reports now. Call it at each step."""
        stamp_s, site, past = truth.stamp_s, self._site, self._past
        past.append(truth)
        while len(past) > 1 and past[1].stamp_s <= stamp_s - site.fix_delay_s:
            past.popleft()
        if stamp_s < self._due_s:
            return []
        self._due_s = max(self._due_s, stamp_s - 0.5 / site.fix_rate_hz) + 1 / site.fix_rate_hz
        self._timer.watch(truth.pose, stamp_s)
        if self._timer.has_come(self._lost_at_s):
            return [
                Message(topics.FIX, Fix(stamp_s, None)),
                Message(topics.HEADING, Heading(stamp_s, None)),
            ]
        seen = with_noise(past[0].pose, site, self._rng)
        point = self._frame.to_geodetic(seen.x + self.offset[0], seen.y + self.offset[1])
        said: list[Message] = [Message(topics.FIX, Fix(stamp_s, point, _HDOP * self.kind_m))]
        if compass_deg := round(math.degrees(mirrored(seen.yaw)), 2):
            yaw = math.radians(compass_deg) if site.heading == "compass" else seen.yaw
            said.append(Message(topics.HEADING, Heading(stamp_s, yaw)))
        return said


def with_noise(truth: Pose, site: SiteSettings, rng: Generator) -> Pose:
    """As a receiver or an indoor localisation would give it."""
    east, north, turn = rng.standard_normal(3).tolist()
    yaw = wrap_angle(truth.yaw + turn * math.radians(site.heading_noise_deg))
    return Pose(truth.x + east * site.fix_noise_m, truth.y + north * site.fix_noise_m, yaw)


def load_site(site: SiteSettings) -> SiteMap:
    if not site.map:
        raise InputError("site.map is empty; name the map of the simulated site")
    file = setting_path("site.map", site.map)
    with naming(site.map):
        return parse_site_map(read_map_file(file))


def start_pose(site_map: SiteMap, course: str, station_m: float) -> Pose:
    """On the course of that name, or on the first if the name is empty."""
    found = site_map.courses.get(course or next(iter(site_map.courses), ""))
    if found is None:
        names = ", ".join(site_map.courses) or "none"
        raise InputError(f"the map has no course {course!r} to start on; it has {names}")
    if station_m > found.line.length_m and not found.line.loop:
        raise InputError(f"{found.name!r} is {found.line.length_m:.1f} m long, not {station_m:g}")
    return found.line.pose_at(station_m)
