"""Which of its two forms a simulated site takes."""

from typing import TYPE_CHECKING

from paddock_core.settings import Settings
from paddock_sim.route.site import CourseSite

if TYPE_CHECKING:
    from paddock_sim.tour.site import FloorSite


def simulated_site(settings: Settings) -> "CourseSite | FloorSite":
    if settings.site_world == "course":
        return CourseSite(settings)
    # Only a floor needs compiled kernels, which take seconds to load.
    from paddock_sim.tour.site import FloorSite

    return FloorSite(settings)
