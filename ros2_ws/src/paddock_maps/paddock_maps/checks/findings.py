"""What the check of a map finds: problems, each with a layer, a place and a plain sentence."""

from dataclasses import dataclass
from typing import Literal

from paddock_core.site.site_map import Course, SiteMap
from paddock_core.site.site_map_file import MapProblem

Layer = Literal["conflict", "connectivity", "drive"]


@dataclass(frozen=True, slots=True)
class Problem(MapProblem):
    """`at_m` is its worst place on `course`, and `from_m` to `to_m` its extent."""

    layer: Layer = "conflict"
    course: str | None = None
    at_m: float | None = None
    from_m: float | None = None
    to_m: float | None = None
    lat: float | None = None
    lon: float | None = None
    message: str = ""  # `text`, under the name that `map check --json` gives it

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", self.text)


@dataclass(frozen=True, slots=True)
class CourseSummary:
    name: str
    length_m: float
    loop: bool


@dataclass(frozen=True, slots=True)
class Findings:
    ok: bool
    name: str
    courses: tuple[CourseSummary, ...]
    problems: tuple[Problem, ...]
    warnings: tuple[Problem, ...] = ()


@dataclass(frozen=True, slots=True)
class Marker:
    """Places one layer's problems on one course."""

    layer: Layer
    site: SiteMap
    course: Course

    def mark(
        self, code: str, text: str, from_m: float, to_m: float, at_m: float | None = None
    ) -> Problem:
        at_m = from_m if at_m is None else at_m
        lat, lon = self.site.frame.to_geodetic(*self.course.line.pose_at(at_m).point)
        places = round(at_m, 1), round(from_m, 1), round(to_m, 1), round(lat, 8), round(lon, 8)
        return Problem(code, text, None, self.layer, self.course.name, *places)


def summarise(course: Course) -> CourseSummary:
    return CourseSummary(course.name, round(course.line.length_m, 2), course.line.loop)
