"""Floors drawn in metres, and fleets of `service` robots on them."""

from collections import defaultdict
from pathlib import Path

from paddock_cli.options import SHIPPED_CONFIG
from paddock_core.settings.change import changed
from paddock_core.settings.robot_yaml import load_settings
from paddock_core.site.floor_map import parse_floor_map
from paddock_sim.tour.fleet import HARD_CONFIG, FloorFleet
from paddock_sim.tour.score import FloorScorer
from paddock_sim.tour.stage import hard_case

SERVICE = load_settings(SHIPPED_CONFIG.with_name("service.yaml"))
OFFICE = (Path(__file__).parents[2] / "sim/sites/office.geojson").read_bytes()


def room(width_m, depth_m):
    return [[(0, 0), (width_m, 0), (width_m, depth_m), (0, depth_m)]]


class Floor(FloorFleet):
    def __init__(self, robots, map_file=None, loss=0.0, config=HARD_CONFIG, changes={}, **how):  # noqa: B006
        settings = changed(SERVICE, {"tour.stops": "*"} | changes)
        super().__init__(
            settings, parse_floor_map(map_file or hard_case()), robots, loss, config, **how
        )
        self.scorer = FloorScorer(self)

    def listen(self, robot, channel):
        heard = []
        self.robots[robot].bus.subscribe(channel, heard.append)
        return heard

    def told(self, milestone):
        """The places, by the robot's number."""
        places = defaultdict(list)
        for logged in self.scorer.events:
            if logged.event.milestone is milestone:
                places[int(logged.serial) - int(self.robots[0].serial)].append(logged.event.place)
        return places

    def until(self, condition, within_s):
        deadline_s = self.world.time_s + within_s
        while not condition():
            assert self.world.time_s < deadline_s, self.scorer.events[-8:]
            self.run(0.2, self.scorer.look)
        assert not self.world.contacts
