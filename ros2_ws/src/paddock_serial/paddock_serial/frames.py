"""Where the `odom` frame lies on the map: as a mission says, or as another node says on `/tf`."""

import math

from paddock_core.arena.start import task1_start
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.signals import Level, Odometry, StampedPose, Transforms
from paddock_ros import topics
from paddock_ros.component import Component


class MapFrame:
    """Takes `map` to `odom` from the mission, and publishes it."""

    def __init__(self, owner: Component, settings: Settings) -> None:
        self._owner = owner
        self._from_mission = task1_start(settings)
        owner.listen(topics.MAP_TO_ODOM, self._on_mission)

    @property
    def map_to_odom(self) -> Pose | None:
        """None while that is unknown."""
        return self._from_mission

    def transforms(self, odometry: Odometry) -> Transforms:
        """What goes on `/tf`."""
        return Transforms(odometry.stamp_s, self._from_mission, odometry.pose)

    def hear_odometry(self, odometry: Odometry) -> None:
        if map_to_odom := self.map_to_odom:
            pose = map_to_odom.compose(odometry.pose)
            self._owner.emit(topics.ROBOT_POSE, StampedPose(odometry.stamp_s, pose))

    def _on_mission(self, pose: Pose) -> None:
        if _is_finite(pose):
            self._from_mission = pose
        else:
            self._owner.log(Level.ERROR, f"/map_to_odom is not finite, so it is ignored: {pose}")


class LocalizerFrame(MapFrame):
    """Takes it from `/tf`. Without a fresh one there is no `/robot_pose`, so the vehicle halts.

    AMCL (Nav2 1.5) sends nothing until it has a first pose, and then once for each scan. It dates
    each `transform_tolerance` ahead, so the age counts from the arrival of a new stamp. Its
    corrections are jumps: they go out as `/map_pose`, for a mission to judge and smooth as it does
    any other. While the mission answers, the vehicle drives on that smoothed frame.
    """

    def __init__(self, owner: Component, settings: Settings) -> None:
        super().__init__(owner, settings)
        self._timeout_s = settings.route.fix_timeout_s
        self._newest = Transforms(math.nan, None, None)
        self._heard_s = self._mission_heard_s = -math.inf
        self._passed_on = self._known = True
        owner.outputs |= {topics.MAP_POSE}
        owner.listen(topics.TF, self._on_transforms)

    @property
    def map_to_odom(self) -> Pose | None:
        oldest_s = self._owner.now_s - self._timeout_s
        if self._heard_s < oldest_s:
            return None
        return self._newest.map_to_odom if self._mission_heard_s < oldest_s else self._from_mission

    def transforms(self, odometry: Odometry) -> Transforms:
        return Transforms(odometry.stamp_s, None, odometry.pose)

    def hear_odometry(self, odometry: Odometry) -> None:
        super().hear_odometry(odometry)
        known = self.map_to_odom is not None
        if known and not self._passed_on and self._newest.map_to_odom:
            self._passed_on, pose = True, self._newest.map_to_odom.compose(odometry.pose)
            self._owner.emit(topics.MAP_POSE, StampedPose(odometry.stamp_s, pose))
        if known and not self._known:
            self._owner.log(Level.INFO, "Following map to odom on /tf")
        elif self._known and not known:
            self._owner.log(Level.WARN, "No fresh map to odom on /tf, so the vehicle stands")
        self._known = known

    def _on_transforms(self, heard: Transforms) -> None:
        pose = heard.map_to_odom
        if pose and _is_finite(pose) and heard.stamp_s != self._newest.stamp_s:
            self._newest, self._heard_s, self._passed_on = heard, self._owner.now_s, False

    def _on_mission(self, pose: Pose) -> None:
        super()._on_mission(pose)
        self._mission_heard_s = self._owner.now_s


def map_frame(owner: Component, settings: Settings) -> MapFrame:
    if not settings.route.map_from_tf:
        return MapFrame(owner, settings)
    # Any other mission has a place of its own, and would plan in one frame and drive in another.
    if not settings.route.map_pose:
        raise InputError("route.map_from_tf needs route.map_pose, by which a mission follows it")
    return LocalizerFrame(owner, settings)


def _is_finite(pose: Pose) -> bool:
    return math.isfinite(pose.x + pose.y + pose.yaw)
