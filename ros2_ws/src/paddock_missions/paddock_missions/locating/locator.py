"""Lays the drifting `odom` frame on the map, by a satellite fix and its heading, or a map pose."""

import math

from paddock_core.geometry import Point, Pose, wrap_angle
from paddock_core.settings import Settings
from paddock_core.signals import Level, Odometry, StampedPose, Stop
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.gnss import flaw_of, yaw_of
from paddock_core.site.route import PLACE, Fix, Heading
from paddock_missions.locating.fix_checks import HeadingCheck, JumpCheck
from paddock_ros import topics
from paddock_ros.component import Component

# A place that is found afresh takes a moment to reach the controller.
_SETTLE_S = 0.3
_JUMPS_TO_BE_LOST = 3


class Locator:
    """One wild fix is ignored. After a gap, the place is found afresh at rest.

    If fixes keep disagreeing with the odometry, or the heading with the travel, `fault` says so,
    and the vehicle is stopped until `clear_stop`: only a person can tell which of the two is right.
    In a fleet `resume` clears that stop. With no broker it is a local one, for `RESET`.
    """

    def __init__(self, mission: Component, settings: Settings) -> None:
        self._mission, self._settings, self._route = mission, settings, settings.route
        self._frame: LocalFrame | None = None
        self._odometry: Odometry | None = None
        self._heading = Heading(-math.inf, None)
        self._placed_s = self._turned_s = self._found_s = -math.inf
        self._jump_check, self._heading_check = JumpCheck(), HeadingCheck(settings)
        self._jumps, self._frame_yaw = 0, 0.0
        self._flaw: str | None = None
        self.fault, self._stopped = "", False
        self.map_to_odom = Pose()
        mission.outputs |= {topics.MAP_TO_ODOM, topics.ESTOP}
        mission.listen(topics.ODOM, self._on_odometry)
        if settings.route.map_pose:
            mission.listen(topics.MAP_POSE, self._on_map_pose)
        else:
            mission.listen(topics.HEADING, self._on_heading)
            mission.listen(topics.FIX, self._on_fix)

    def use_frame(self, frame: LocalFrame) -> None:
        if frame != self._frame:
            self._frame = frame
            self._forget()

    def stop_if_lost(self, released: bool) -> str:
        """Why it has stopped the vehicle, if it has. One that is not `released` may be carried."""
        if self.fault and not self._stopped and released:
            source = PLACE if self._settings.fleet.broker else "route"
            self._stopped = True
            self._mission.emit(topics.ESTOP, Stop(source, self.fault))
        elif self.fault and not self._stopped:
            self._mission.log(Level.WARN, f"Taking the new place while halted: {self.fault}")
            self._forget()
            self.fault = ""
        return self.fault

    def clear_stop(self, _: None = None) -> None:
        """Take the place from the next fix."""
        if self._stopped:
            self.fault, self._stopped = "", False
            self._forget()

    def _on_odometry(self, odometry: Odometry) -> None:
        self._odometry = odometry

    def _on_heading(self, heading: Heading) -> None:
        stamp_s = heading.stamp_s - self._route.fix_delay_s
        self._turn(Heading(stamp_s, yaw_of(heading, self._route)))

    def _on_fix(self, fix: Fix) -> None:
        stamp_s = fix.stamp_s - self._route.fix_delay_s
        self._flaw, odom = flaw_of(fix, self._route), self._odom_at(stamp_s)
        if self._flaw or self.fault or not (fix.point and self._frame and odom):
            return
        seen = self._frame.to_local(*fix.point)
        places = complex(*seen), complex(*odom.point)
        yaw = self.map_to_odom.yaw if self.heading_proven else None
        jump_m = self._jump_check.jump_m(*places, yaw, self.speed_mps) or self._jump_m(seen, odom)
        if self._doubts(f"the satellite fix jumped by {jump_m:.1f} m" if jump_m else ""):
            return
        if self._placed():
            scatter_m = self._jump_check.scatter_m
            if error := self._heading_check.error_rad(
                *places, odom.yaw, self._frame_yaw, scatter_m
            ):
                self.fault = (
                    f"heading and travel differ by {abs(math.degrees(error)):.0f}°: the fix has"
                    " shifted, the antennas are askew, or the driver does not fit route.heading,"
                    f" {self._route.heading} (nmea_navsat_driver needs compass)"
                )
                return
        self._place(stamp_s, seen, odom)

    def _on_map_pose(self, fix: StampedPose) -> None:
        """The same, for a place and a heading that are already in the map's frame."""
        seen, odom = fix.pose, self._odom_at(fix.stamp_s)
        if self.fault or odom is None or not math.isfinite(seen.x + seen.y + seen.yaw):
            return
        turn_deg = abs(math.degrees(wrap_angle(seen.yaw - self.map_to_odom.yaw - odom.yaw)))
        jump = ""
        if jump_m := self._jump_m(seen.point, odom):
            jump = f"the map pose jumped by {jump_m:.1f} m"
        elif turn_deg > self._route.heading_jump_deg:
            jump = f"the map pose turned by {turn_deg:.0f}°"
        if self._doubts(jump):
            return
        self._turn(Heading(fix.stamp_s, seen.yaw))
        self._place(fix.stamp_s, seen.point, odom)

    @property
    def heading_proven(self) -> bool:
        """Whether travel has borne it out. A map pose is one measurement, with no convention."""
        return self._route.map_pose or self._heading_check.proven

    def _forget(self) -> None:
        self._placed_s = -math.inf
        self._jump_check.forget()

    def _jump_m(self, seen: Point, odom: Pose) -> float:
        away_m = math.dist(seen, self.map_to_odom.compose(odom).point)
        return away_m if away_m > self._route.fix_jump_m else 0.0

    def _doubts(self, jump: str) -> bool:
        """Whether to pass over this fix. The first one of all has nothing to jump from."""
        self._jumps = self._jumps + 1 if jump and self._placed_s > -math.inf else 0
        if self._jumps >= _JUMPS_TO_BE_LOST and not self._fresh(self._placed_s):
            self.fault = jump
        return self._jumps > 0

    def _turn(self, heading: Heading) -> None:
        self._heading = heading
        odom = self._odom_at(heading.stamp_s)
        if odom is None or heading.yaw is None or self.fault or not self._placed():
            return
        pose = self.map_to_odom.compose(odom)
        error_rad = wrap_angle(heading.yaw - pose.yaw)
        if abs(error_rad) <= math.radians(self._route.heading_jump_deg):
            turn_rad = error_rad * self._gain(heading.stamp_s - self._turned_s)
            self.map_to_odom = Pose(pose.x, pose.y, pose.yaw + turn_rad).compose(odom.inverse())
            self._turned_s, self._frame_yaw = heading.stamp_s, heading.yaw - odom.yaw

    def _place(self, stamp_s: float, seen: Point, odom: Pose) -> None:
        pose, heading = self.map_to_odom.compose(odom), self._heading
        afresh = self.stands and not self._placed() and self._fresh(heading.stamp_s)
        if afresh and heading.yaw is not None:
            pose, self._turned_s = Pose(*seen, heading.yaw), heading.stamp_s
            self._found_s = self._mission.now_s
            self._frame_yaw = heading.yaw - odom.yaw
            self._heading_check.forget()
        elif self._placed_s > -math.inf:
            pose = pose.towards(Pose(*seen, pose.yaw), self._gain(stamp_s - self._placed_s))
        else:
            return
        self.map_to_odom, self._placed_s = pose.compose(odom.inverse()), stamp_s
        self._mission.emit(topics.MAP_TO_ODOM, self.map_to_odom)

    @property
    def speed_mps(self) -> float:
        return abs(self._odometry.velocity.speed_mps) if self._odometry else math.inf

    @property
    def stands(self) -> bool:
        return self.speed_mps <= self._settings.fleet.standstill_mps

    def pose(self) -> Pose | str:
        """The rear axle on the map, or why that is unknown."""
        if self.fault:
            return self.fault
        if (odom := self._odom_at(self._mission.now_s)) is None:
            return "no fresh odometry"
        if not self._placed() or self._mission.now_s < self._found_s + _SETTLE_S:
            source = "map pose" if self._route.map_pose else "satellite fix with a heading"
            return ": ".join(filter(None, (f"no fresh {source}", self._flaw)))
        return self.map_to_odom.compose(odom)

    def pose_at(self, stamp_s: float) -> Pose | None:
        """The rear axle a moment ago, if `pose` knows where it is now."""
        odom = self._odom_at(stamp_s)
        return odom and self.map_to_odom.compose(odom)

    def _placed(self) -> bool:
        return self._fresh(self._placed_s) and self._fresh(self._turned_s)

    def _fresh(self, stamp_s: float) -> bool:
        return abs(self._mission.now_s - stamp_s) <= self._route.fix_timeout_s

    def _gain(self, elapsed_s: float) -> float:
        return -math.expm1(-max(elapsed_s, 0.0) / self._route.fix_response_s)

    def _odom_at(self, stamp_s: float) -> Pose | None:
        """Carried forwards or back at the present velocity, for the moment between the stamps."""
        last, timeout_s = self._odometry, self._settings.tracker.pose_timeout_s
        now_s = self._mission.now_s
        if last is None or now_s - last.stamp_s > timeout_s or not self._fresh(stamp_s):
            return None
        speed_mps = last.velocity.speed_mps
        if not speed_mps or stamp_s == last.stamp_s:
            return last.pose
        curvature = last.velocity.yaw_rate_rps / speed_mps
        return last.pose.advance(speed_mps * (stamp_s - last.stamp_s), curvature)
