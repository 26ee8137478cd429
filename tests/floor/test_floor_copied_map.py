"""Two robots whose map files name the same stops under other ids."""

import json
from dataclasses import replace

from paddock_cli.options import SHIPPED_CONFIG, settings_from
from paddock_core.site.floor import Advice, FloorWish
from paddock_core.site.floor_map import parse_floor_map
from paddock_floor.component import RECEIVED, SEND, FloorComponent
from paddock_floor.config import FloorConfig
from paddock_missions.tour.site import TourSite
from paddock_ros import topics
from paddock_sim.tour.stage import draw_map

ROOM = [(-2, -2), (6, -2), (6, 2), (-2, 2)]


def tour_site(map_name, stops):
    document = json.loads(draw_map(map_name, [ROOM], stops))
    for number, feature in enumerate(document["features"]):
        feature["id"] = feature["properties"]["id"] = number
    settings = settings_from(SHIPPED_CONFIG.with_name("service.yaml"), ["tour.stops=*"])
    return TourSite(parse_floor_map(json.dumps(document).encode()), settings)


def test_a_claim_holds_for_the_stop_of_that_name_and_not_for_the_one_with_its_id():
    original = tour_site("eg", {"Büro 2": (0, 0), "Küche": (4, 0)})
    copy = tour_site("EG", {"KÜCHE": (4, 0), " bu\u0308ro 2 ": (0, 0)})
    config = FloorConfig(b"key", "1")
    holder, other = FloorComponent(config, 1), FloorComponent(replace(config, serial="2"), 1)
    said = dict(holder.receive(topics.FLOOR_WISH, FloorWish(1, (original.order[0].resource,)), 0))
    other.receive(RECEIVED, said[SEND], 0)
    advice = {}
    for errand, stop in enumerate(copy.order, 1):
        said = dict(other.receive(topics.FLOOR_WISH, FloorWish(errand, (stop.resource,)), 0))
        advice[round(stop.point[0])] = said[topics.FLOOR_ANSWER].advice
    assert advice == {0: Advice.WAIT, 4: Advice.GO}
