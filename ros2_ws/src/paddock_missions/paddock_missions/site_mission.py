"""Which of its two forms the route mission takes, and with which map."""

from paddock_core.settings import Settings
from paddock_missions.route.mission import Route
from paddock_ros.component import Component


def route_mission(settings: Settings) -> Component:
    if not settings.tour.stops:
        return Route(settings)
    # Only a tour needs the planner's kernels, which take seconds to load.
    from paddock_missions.tour.mission import Tour

    return Tour(settings)


def own_map(settings: Settings) -> str | None:
    """The map that the mission must publish itself. Raises InputError if a tour cannot use it."""
    if not settings.tour.stops:
        return None
    from paddock_missions.tour.site import carried_map

    text = carried_map(settings)
    # With a broker, the fleet bridge is the one that says which map is in force.
    return None if settings.fleet.broker else text
