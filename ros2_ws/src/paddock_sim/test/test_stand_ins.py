"""The floor and the fleet's demonstration fit their own parts, and are held to the specs here."""

import pytest
from course_rig import CART
from tour_rig import Floor

from paddock_fleet_bridge.identity import Credentials
from paddock_missions.spec import Node, load_spec, resolve
from paddock_sim.route.demo_site import demo_map
from paddock_sim.route.fleet_demo import DemoCart, SimulatedCart


def cart():
    who = DemoCart("f", "c", "v2.1", Credentials(), "east")
    return SimulatedCart(who, demo_map("f", 37.1, 127.1), CART)


@pytest.mark.parametrize(("name", "build"), [("route", cart), ("tour", lambda: Floor(1).robots[0])])
def test_a_kinematic_vehicle_has_each_of_its_missions_components_but_the_ports(name, build):
    spec, parts = load_spec(name), build().parts
    assert parts.keys() == spec.components - {Node.SERIAL_BRIDGE, Node.TABLET_BRIDGE}
    assert type(parts[Node.MISSION]) is resolve(spec.mission)
