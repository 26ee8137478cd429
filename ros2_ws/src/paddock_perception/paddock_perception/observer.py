"""Confirms the symbol on the face that the mission asks for, and reports sightings of cards."""

import math
from collections import deque
from dataclasses import replace

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Arena
from paddock_core.arena.observation import Observation, Photo
from paddock_core.arena.plan import View
from paddock_core.arena.start import task1_start
from paddock_core.arena.task1 import FrameVerdict, ObservationRequest, Sighting, Task1State
from paddock_core.arena.task2 import Arrow, Task2State
from paddock_core.geometry import Pose
from paddock_core.pose_history import PoseHistory
from paddock_core.settings import Settings
from paddock_core.signals import Health, Odometry, StampedPose
from paddock_core.vision import Detection, Frame, Intrinsics
from paddock_perception.detector.reading import Detect, enlargement, second_look
from paddock_perception.photographs import annotated, jpeg
from paddock_perception.task1.alignment import BlockFace, LocatedCard, Picture, located
from paddock_perception.task1.association import Match, associate
from paddock_perception.task1.dead_reckoning import DeadReckoning
from paddock_perception.task1.identity import Identities, surprise_of
from paddock_perception.task1.projection import Expected, Projection
from paddock_perception.task1.votes import VoteCounter
from paddock_perception.task2 import ArrowPhotos, spot
from paddock_ros import topics
from paddock_ros.component import Component

_HEARTBEAT_S = 0.1
_MAX_WAITING = 8
_VOTE_OFF_NORMAL_RAD = math.radians(50)
_SIGHTING_OFF_NORMAL_RAD = math.radians(60)
_STANDING_MPS = 0.02
_DOUBTS = 7
"""Frames at rest, after which more of the same would settle nothing."""
_OUTPUTS = (
    topics.DOUBT,
    topics.OBSERVATION,
    topics.ANNOTATED,
    topics.OBSERVATION_DEBUG,
    topics.SIGHTINGS,
    topics.SURPRISES,
    topics.CARDS,
    topics.PERCEPTION_HEALTH,
)


class Observer(Component):
    def __init__(self, settings: Settings, detect: Detect) -> None:
        super().__init__("perception", _HEARTBEAT_S, _OUTPUTS)
        self._settings = settings.perception
        self._vehicle = settings.vehicle
        self._frozen_after_s = settings.camera.frozen_after_s
        self._detect = detect
        self._projection: Projection | None = None
        self._arena = Arena()
        self._start = self._map_to_odom = task1_start(settings)
        self._odometry = PoseHistory()
        self._identities: Identities | None = None
        self._arrow_photos = ArrowPhotos()
        self._near1_m: float | None = None
        self._running = self._in_task2 = False
        self._request = ObservationRequest(0, 0, None)
        self._votes, self._doubts = VoteCounter(self._settings.votes), 0
        self._confirmed = False
        self._waiting: deque[tuple[float, Frame]] = deque()
        self._newest: Frame | None = None
        self._newest_heard_s = -math.inf
        self.listen(topics.IMAGE, self._on_frame)
        self.listen(topics.CAMERA_INFO, self._on_lens)
        self.listen(topics.ODOM, self._on_odometry)
        self.listen(topics.MAP_TO_ODOM, self._on_map_to_odom)
        self.listen(topics.ARENA, self._on_arena)
        self.listen(topics.OBSERVE, self._on_request)
        self.listen(topics.TASK1_STATE, self._on_state)
        self.listen(topics.TASK2_STATE, self._on_task2)
        self.listen(topics.ARROW, self._on_arrow)

    def on_tick(self) -> None:
        self._serve()
        if self._newest is None:
            fault = "no frame has arrived"
        elif self.now_s - self._newest_heard_s > self._frozen_after_s:
            fault = f"no new frame for {self._frozen_after_s:g} s"
        else:
            fault = self._lens_fault(self._newest)
        self.emit(topics.PERCEPTION_HEALTH, Health(not fault, fault))

    def _on_lens(self, lens: Intrinsics) -> None:
        # An uncalibrated ROS camera driver publishes a matrix of zeros.
        known = lens.fx > 0 and lens.fy > 0
        self._projection = Projection(lens, self._vehicle.camera_height_m) if known else None

    def _on_arena(self, arena: Arena) -> None:
        if self._identities and arena != self._arena:
            self._identities = Identities(self._identities.reckoning)
        self._arena = arena

    def _on_state(self, state: Task1State) -> None:
        self._running, self._in_task2 = state.phase.running, False
        if not self._running:
            self._identities = None

    def _on_task2(self, state: Task2State) -> None:
        if state.phase.running and not self._in_task2:
            self._arrow_photos = ArrowPhotos()
        self._running = self._in_task2 = state.phase.running
        self._near1_m = state.measured.near1_m

    def _on_arrow(self, arrow: Arrow) -> None:
        self._arrow_photos.owe(arrow)
        self._photograph_arrows()

    def _on_request(self, request: ObservationRequest) -> None:
        if replace(self._request, enlarge=request.enlarge) != request:
            self._votes, self._doubts = VoteCounter(self._settings.votes), 0
        is_new = (request.run, request.look) != (self._request.run, self._request.look)
        if is_new or request.view is None:
            self._confirmed = False
        self._request = request

    def _on_map_to_odom(self, pose: Pose) -> None:
        if math.isfinite(pose.x + pose.y + pose.yaw):
            self._map_to_odom = pose

    def _on_odometry(self, sample: Odometry) -> None:
        before = self._odometry.latest or sample
        if self._identities:
            self._identities.reckoning.drive(before.pose.distance_to(sample.pose))
        elif self._running and not self._in_task2:
            self._identities = Identities(DeadReckoning(self._settings, self._start, sample.pose))
        self._odometry.add(StampedPose(sample.stamp_s, sample.pose))
        self._serve()

    def _on_frame(self, frame: Frame) -> None:
        if self._newest is not None and frame.stamp_s <= self._newest.stamp_s:
            self._verdict(frame, "its stamp did not advance")
            return
        self._newest, self._newest_heard_s = frame, self.now_s
        if len(self._waiting) == _MAX_WAITING:
            self._verdict(self._waiting.popleft()[1], "a newer frame took its place")
        self._waiting.append((self.now_s, frame))
        self._serve()

    def _serve(self) -> None:
        """Read the newest frame whose pose has come.

        If each frame displaced the one that waits for its pose, late poses would starve them all.
        """
        latest, ready = self._odometry.latest, None
        while self._waiting:
            heard_s, frame = self._waiting[0]
            has_pose = latest is not None and latest.stamp_s >= frame.stamp_s
            overdue = self.now_s - heard_s > self._settings.pose_wait_s
            if self._running and not has_pose and not overdue:
                break
            self._waiting.popleft()
            if ready is not None:
                self._verdict(ready, "a newer frame took its place")
            ready = frame
        if ready is not None:
            self._read(ready)

    def _lens_fault(self, frame: Frame) -> str:
        if self._projection is None:
            return "the camera's intrinsics are unknown"
        lens, (rows, columns) = self._projection.lens, frame.image.shape[:2]
        if (columns, rows) != (lens.width, lens.height):
            return f"frames are {columns}×{rows}, but the intrinsics {lens.width}×{lens.height}"
        return ""

    def _read(self, frame: Frame) -> None:
        odometry, projection = self._odometry.at(frame.stamp_s), self._projection
        fault = self._lens_fault(frame) if self._running else "the mission is not running"
        if fault or odometry is None or projection is None:
            self._verdict(frame, fault or "there is no pose at its stamp")
            return
        pose = self._map_to_odom.compose(odometry)
        if self._in_task2:
            self._spot_cards(frame, pose, projection)
            return
        eye = self._vehicle.camera_pose(pose)
        cards = projection.expected(self._arena, eye)
        target = self._target(frame, pose, cards)
        if target is None and not any(map(self._is_landmark, cards)):
            return
        found = self._detect(frame, None)
        if target is not None and self._request.enlarge:
            crop = enlargement(target.box, projection.lens)
            found = second_look(found, self._detect(frame, crop), crop)
        matches = associate(found, cards, projection, self._settings.face_gate_m)
        certain = self._identify(frame, odometry, projection, found, matches, target)
        if surprise := surprise_of(frame.stamp_s, certain, eye, self._arena, projection):
            self.emit(topics.SURPRISES, surprise)
        else:
            for match in matches:
                self._sight(frame, match)
        if target is not None:
            self._vote(frame, target, next((m for m in matches if m.card is target), None))

    def _identify(
        self,
        frame: Frame,
        odometry: Pose,
        projection: Projection,
        found: list[Detection],
        matches: list[Match],
        target: Expected | None,
    ) -> dict[LocatedCard, BlockFace]:
        velocity = self._odometry.velocity_at(frame.stamp_s)
        if self._identities is None or velocity is None:
            return {}
        sure = (card for card in found if card.confidence >= self._settings.confidence)
        readings = [r for card in sure if (r := located(card, projection, velocity.yaw_rate_rps))]
        eye = self._vehicle.camera_pose(self._identities.reckoning.pose(odometry))
        picture = Picture(self._arena, projection, eye, readings, [card.box for card in found])
        likely = {match.detection: _face_of(match.card) for match in matches}
        voting = _face_of(target) if target else None
        return self._identities.see(frame.stamp_s, picture, likely, voting)

    def _spot_cards(self, frame: Frame, pose: Pose, projection: Projection) -> None:
        velocity, eye = self._odometry.velocity_at(frame.stamp_s), self._vehicle.camera_pose(pose)
        # Every card faces the carpark, so there is nothing to read on the way home.
        if velocity is None or math.sin(eye.yaw) <= 0:
            return
        for found in self._detect(frame, None):
            card = spot(found, projection, frame.stamp_s, eye, velocity.yaw_rate_rps)
            if card and card.confidence >= self._settings.confidence:
                self.emit(topics.CARDS, card)
                self._arrow_photos.see(frame, found, card, self._near1_m)
        self._photograph_arrows()

    def _photograph_arrows(self) -> None:
        for arrow, (frame, found) in self._arrow_photos.take():
            card = replace(found, confidence=arrow.confidence)
            self._photograph(frame, card, arrow.obstacle, arrow.run, arrow.obstacle)

    def _target(self, frame: Frame, pose: Pose, cards: list[Expected]) -> Expected | None:
        """The card on which this frame may vote."""
        view = self._request.view
        if view is None:
            return None
        card = next((c for c in cards if (c.obstacle, c.face) == (view.obstacle, view.face)), None)
        if reason := self._car_objection(view, pose, frame.stamp_s) or self._face_objection(card):
            self._verdict(frame, reason)
            return None
        return card

    def _car_objection(self, view: View, pose: Pose, stamp_s: float) -> str:
        if self._confirmed:
            return "the card is already confirmed"
        if all(obstacle.id != view.obstacle for obstacle in self._arena.obstacles):
            return "the obstacle is not in the layout"
        if (distance_m := pose.distance_to(view.pose)) > self._settings.near_view_m:
            return f"the car is {distance_m:.2f} m from the view"
        if (velocity := self._odometry.velocity_at(stamp_s)) is None:
            return "the car's speed is unknown"
        if abs(velocity.speed_mps) > self._settings.slow_mps:
            return f"the car is too fast, at {abs(velocity.speed_mps):.2f} m/s"
        return ""

    def _face_objection(self, card: Expected | None) -> str:
        if card is None:
            return "the face is out of sight"
        if (bearing_deg := abs(math.degrees(card.bearing_rad))) > self._settings.bearing_deg:
            return f"the face is {bearing_deg:.0f}° off the axis"
        if card.off_normal_rad > _VOTE_OFF_NORMAL_RAD:
            return f"the face is turned {math.degrees(card.off_normal_rad):.0f}° away"
        return "" if card.unhidden else "another obstacle hides part of the card"

    def _is_landmark(self, card: Expected) -> bool:
        return (
            card.unhidden
            and card.off_normal_rad <= _SIGHTING_OFF_NORMAL_RAD
            and math.hypot(*card.pose.point) <= self._settings.sighting_range_m
        )

    def _sight(self, frame: Frame, match: Match) -> None:
        card, seen = match.card, match.seen
        sure = not match.doubt and match.detection.confidence >= self._settings.confidence
        if sure and self._is_landmark(card):
            bearing_rad = math.atan2(seen.y, seen.x)
            sighting = Sighting(frame.stamp_s, card.obstacle, card.face, bearing_rad, seen.x)
            self.emit(topics.SIGHTINGS, sighting)

    def _vote(self, frame: Frame, target: Expected, match: Match | None) -> None:
        if match is None:
            self._verdict(frame, "no card lies on the face")
            return
        card, least = match.detection, self._settings.confidence
        if match.doubt:
            self._verdict(frame, f"a card lies near the face, but {match.doubt}", card)
        elif card.confidence < least:
            self._verdict(frame, f"the confidence is below {least:.2f}", card)
        else:
            support, needed = self._votes.cast(card)
            if support >= needed and (doubt := self._doubt(card, target)):
                self._verdict(frame, f"a card lies on the face, but {doubt}", card)
                self._count_doubt(frame)
                return
            self._verdict(frame, f"vote {support} of {needed}", card, voted=True)
            if support >= needed:
                self._confirmed = True
                self._photograph(
                    frame, card, target.obstacle, self._request.run, self._request.look
                )

    def _doubt(self, card: Detection, target: Expected) -> str:
        """A bullseye is never reported, so a neighbour's costs only time."""
        if card.symbol == BULLSEYE:
            return ""
        if self._identities is None:
            return "the run's start is unknown"
        return self._identities.doubt(card, _face_of(target))

    def _count_doubt(self, frame: Frame) -> None:
        velocity = self._odometry.velocity_at(frame.stamp_s)
        self._doubts += velocity is not None and abs(velocity.speed_mps) < _STANDING_MPS
        if self._doubts >= _DOUBTS:
            self._doubts = 0
            self.emit(topics.DOUBT, self._request)

    def _photograph(
        self, frame: Frame, card: Detection, obstacle: int, run: int, look: int
    ) -> None:
        raw, marked = jpeg(frame.image), jpeg(annotated(frame.image, card, obstacle))
        observation = Observation(run, look, card.symbol, card.confidence, raw, marked)
        self.emit(topics.OBSERVATION, observation)
        self.emit(topics.ANNOTATED, Photo(frame.stamp_s, marked))

    def _verdict(
        self, frame: Frame, reason: str, card: Detection | None = None, voted: bool = False
    ) -> None:
        if (view := self._request.view) is not None:
            symbol, confidence = (0, 0.0) if card is None else (card.symbol, card.confidence)
            verdict = FrameVerdict(frame.stamp_s, view.obstacle, voted, reason, symbol, confidence)
            self.emit(topics.OBSERVATION_DEBUG, verdict)


def _face_of(card: Expected) -> BlockFace:
    return BlockFace(card.obstacle, card.face)
