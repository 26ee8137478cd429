"""A vehicle whose `map` to `odom` comes from another node, on a virtual clock."""

import math
import random

import pytest
from course_rig import Vehicle, course, site

from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Transforms
from paddock_core.site.route import RoutePhase
from paddock_ros import cdr, topics
from paddock_serial.bridge import SerialBridge

TF = topics.TF.codec


class Localized(Vehicle):
    """With a stand-in for nav2_amcl 1.5.0 in place of a receiver.

    It sends once for each scan, dated 1 s ahead. It corrects only after 0.25 m, and then by a jump.
    """

    def __init__(self):
        self.sends, self.stamp_s, self.error_m = True, None, 0.0
        self._rng, self._corrected_at, self._map_to_odom = random.Random(1), Pose(math.inf), None
        changes = {"route.map_pose": True, "route.map_from_tf": True}
        super().__init__(site(course("east", [(5, 7), (45, 17)])), changes)

    def step(self):
        self.receiver, scans = None, len(self.track) % round(0.1 / self.world.STEP_S) == 0
        super().step()
        if not (scans and self.sends and self.heard[topics.ODOM]):
            return
        true, noise = self.world.pose, self._rng.gauss
        if true.distance_to(self._corrected_at) > 0.25:
            seen = Pose(
                noise(true.x, 0.04), noise(true.y + self.error_m, 0.04), noise(true.yaw, 0.01)
            )
            self._corrected_at = true
            self._map_to_odom = seen.compose(self.heard[topics.ODOM][-1].pose.inverse())
        sent = Transforms(self.stamp_s or self.bus.now_s + 1.0, self._map_to_odom, None)
        self.bus.publish(topics.TF, TF.decode(TF.encode(sent)))


def under_way():
    vehicle = Localized().set_off()
    vehicle.until(lambda: vehicle.world.speed_mps > 1.0)
    return vehicle


def test_it_drives_its_course_by_the_other_nodes_transform_and_publishes_none():
    vehicle = Localized().set_off()
    vehicle.until_phase(RoutePhase.FINISHED)
    assert vehicle.stray_m() < 0.25
    assert math.dist(vehicle.world.pose.point, (45, 17)) < 1.0
    own = [each for each in vehicle.heard[topics.TF] if each.odom_to_base]
    assert own
    assert not any(each.map_to_odom for each in own)


@pytest.mark.parametrize("loss", [{"sends": False}, {"stamp_s": 3.0}], ids=["silent", "frozen"])
def test_a_lost_localizer_halts_the_vehicle(loss):
    vehicle = under_way()
    vars(vehicle).update(loss)
    vehicle.run(vehicle.settings.route.fix_timeout_s + 0.2)
    poses = len(vehicle.heard[topics.ROBOT_POSE])
    vehicle.run(3.0)
    assert vehicle.world.speed_mps == 0
    assert len(vehicle.heard[topics.ROBOT_POSE]) == poses
    assert any("No fresh map to odom" in line.text for line in vehicle.heard[topics.ROSOUT])


def test_a_localizer_that_jumps_far_stops_the_vehicle_on_its_course():
    vehicle = under_way()
    vehicle.error_m = 3.0
    vehicle.run(6.0)
    assert vehicle.world.speed_mps == 0
    assert vehicle.stray_m() < 0.25
    assert "jumped" in vehicle.heard[topics.STOPS][-1].describe()


def test_other_frames_on_tf_are_passed_over():
    def link(parent, child):
        place = {"translation": {"x": 2.0}, "rotation": {"w": 1.0}}
        return {"header": {"frame_id": parent}, "child_frame_id": child, "transform": place}

    def read(*links):
        return TF.decode(cdr.encode(TF.type_name, {"transforms": links}))

    assert read() == read(link("base_link", "wheel")) == Transforms(0.0, None, None)
    assert read(link("a", "b"), link("/map", "odom")).map_to_odom == Pose(2.0)


def test_a_mission_that_would_keep_a_place_of_its_own_is_refused():
    with pytest.raises(InputError, match=r"needs route\.map_pose"):
        SerialBridge(changed(Settings(), {"route.map_from_tf": True}))
