"""The map that a robot with no fleet publishes itself."""

from paddock_core.settings import Settings
from paddock_missions.tour.site import carried_map
from paddock_ros import topics
from paddock_ros.channels import Topic


def own_map(settings: Settings) -> dict[Topic[str], str]:
    """Raises InputError if a tour cannot use it."""
    text = carried_map(settings)
    # With a broker, the fleet bridge is the one that says which map is in force.
    return {topics.ROUTE_MAP: text} if text and not settings.fleet.broker else {}
