"""Routes that say beforehand what a course or a map would do to the carts."""

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel

from paddock_fleet_server import clock
from paddock_fleet_server.api.context import PER_FACILITY, Parts, Viewed, cart_of
from paddock_fleet_server.api.routes.maps import Version
from paddock_fleet_server.domain.commands.courses import (
    course_problem,
    course_warnings,
    map_warnings,
)

router = APIRouter(prefix=PER_FACILITY)


class Warnings(BaseModel):
    warnings: list[str]


class CourseChoice(Warnings):
    name: str
    problem: str | None


class CourseChoices(BaseModel):
    courses: list[CourseChoice]


@router.get("/maps/{version}/warnings", tags=["maps"])
async def warn_of_map(site: Viewed, parts: Parts, version: Version) -> Warnings:
    """Which carts that version would strand, if it were published now."""
    if (found := await parts.maps.site(site, version)) is None:
        raise HTTPException(404, f"{site.name} has no map of version {version}")
    return Warnings(warnings=map_warnings(site.carts.values(), found))


@router.get("/carts/{cart}/courses", tags=["carts"])
async def list_courses(site: Viewed, cart: str) -> CourseChoices:
    """Those of the published map. One with a `problem` would get a 422 now."""
    target, now_s = cart_of(site, cart), clock.now().s
    courses = [
        CourseChoice(
            name=name,
            problem=course_problem(site.site, target, name, now_s),
            warnings=course_warnings(site.site, target, name),
        )
        for name in (site.site.courses if site.site else ())
    ]
    return CourseChoices(courses=courses)
