"""Settings of perception, the planner and the two tasks."""

from dataclasses import dataclass

from paddock_core.settings.declare import choice, setting


@dataclass(frozen=True, slots=True, kw_only=True)
class PerceptionSettings:
    model: str = setting("", "A model's folder, or YOLOv8 weights; empty for the shipped one.")
    runtime: str = setting("onnx", "Runs Paddock's own models: onnx or ncnn.")
    class_names: str = setting("", "What a YOLO's unusual names stand for: 99=bullseye,L=left.")
    threads: int = setting(1, "Threads that the detector may use.", "", (1, 64))
    confidence: float = setting(0.5, "Least confidence of a vote.", "", (0.25, 1))
    votes: int = setting(2, "Frames that must agree on a symbol.", "", (2, 20))
    face_gate_m: float = setting(0.06, "How far a card may lie from its face.", "m", (0.01, 0.3))
    range_m: float = setting(1.2, "Vote only on a card that is this near.", "m", (0.2, 3))
    near_view_m: float = setting(0.0, "Vote only this near the view; 0 is anywhere.", "m", (0, 1))
    bearing_deg: float = setting(30.0, "Vote only with the face this near the axis.", "°", (5, 60))
    exposure_s: float = setting(0.025, "The camera's longest exposure.", "s", (0.001, 0.1))
    smear: float = setting(0.3, "Vote only below this blur, as a share of a card.", "", (0.05, 1))
    slow_mps: float = setting(1.0, "Vote only below this speed.", "m/s", (0.02, 2))
    sighting_range_m: float = setting(3.0, "Farthest card that corrects drift.", "m", (0.1, 3))
    pose_wait_s: float = setting(0.2, "How long a frame waits for its pose.", "s", (0.02, 1))
    start_error_m: float = setting(0.03, "The car may start this far off.", "m", (0, 0.5))
    start_error_deg: float = setting(6.0, "And turned by this much.", "°", (0, 20))
    push_m: float = setting(0.10, "It may slide this far unnoticed, at any time.", "m", (0, 0.5))


@dataclass(frozen=True, slots=True, kw_only=True)
class EstimatorSettings:
    """How far the car may be from its settings. Each is a standard deviation."""

    gyro_scale_sd: float = setting(0.012, "Doubt of vehicle.gyro_scale.", "", (0.0001, 0.1))
    wheel_scale_sd: float = setting(0.017, "Doubt of vehicle.wheel_scale.", "", (0.0001, 0.1))
    slip_sd_deg: float = setting(1.1, "Doubt of vehicle.slip_deg.", "°", (0.01, 10))
    tilt_sd_deg: float = setting(7.0, "Doubt of camera.tilt_deg.", "°", (0.01, 10))
    turn_sd_deg: float = setting(1.8, "Doubt of camera.yaw_deg and roll_deg.", "°", (0.01, 10))
    left_sd_m: float = setting(0.009, "Doubt of camera.left_m.", "m", (0.0001, 0.1))


@dataclass(frozen=True, slots=True, kw_only=True)
class Task1Settings:
    time_limit_s: float = setting(360.0, "The run ends as a timeout after this.", "s", (1, 3600))
    look_s: float = setting(2.0, "Look this long before enlarging the face.", "s", (0.2, 60))
    enlarged_look_s: float = setting(1.0, "Then this long, before another view.", "s", (0.2, 60))
    views_per_face: int = setting(3, "Views tried before a face is given up.", "", (1, 20))
    replans: int = setting(4, "Failed drives allowed for one obstacle.", "", (0, 50))
    planner_timeout_s: float = setting(20.0, "Longest wait for the planner.", "s", (0.5, 600))
    silent_after_s: float = setting(0.5, "A node is dead after this silence.", "s", (0.2, 10))
    correct_drift: bool = setting(True, "Correct odometry from sightings of obstacles.")
    start_x_m: float = setting(0.2, "The rear axle at the start, from the west.", "m", (-1, 3))
    start_y_m: float = setting(0.2, "The same, from the south.", "m", (-1, 3))
    start_deg: float = setting(90.0, "The heading there: 0 is east, 90 north.", "°", (-360, 360))
    zone_west_m: float = setting(0.0, "The start zone's west edge.", "m", (-3, 3))
    zone_south_m: float = setting(0.0, "Its south edge.", "m", (-3, 3))
    zone_side_m: float = setting(0.4, "Its side. The whole car must start inside.", "m", (0.1, 2))


@dataclass(frozen=True, slots=True, kw_only=True)
class Task2Settings:
    mode: str = choice("planned rails", "The quickest route from anywhere, or fixed rails.")
    measure: str = choice("auto bullseyes sweep", "How obstacle 2 is measured.")
    time_limit_s: float = setting(180.0, "The run ends as a timeout after this.", "s", (1, 3600))
    margin_m: float = setting(0.06, "Planned gap beside an obstacle.", "m", (0.02, 0.1))
    votes: int = setting(3, "Frames that must agree on an arrow.", "", (2, 20))
    read_by_m: float = setting(0.30, "Nearest that the camera goes to arrow 1.", "m", (0.28, 0.6))
    look_s: float = setting(3.0, "Look this long before each back-off.", "s", (0.7, 60))
    back_off_m: float = setting(0.05, "Length of one back-off.", "m", (0.02, 0.3))
    back_offs: int = setting(5, "Back-offs for one card.", "", (0, 50))
    fallback_side: str = choice("none left right", "The side to take if an arrow stays unread.")
    sweep_mps: float = setting(0.3, "Speed of the IR sweep.", "m/s", (0.05, 0.5))
    sweeps: int = setting(3, "IR sweeps before giving up.", "", (1, 20))
    replans: int = setting(4, "Failed drives allowed before the last approach.", "", (0, 50))
    park_retries: int = setting(3, "Further tries at parking.", "", (0, 20))
    rails_straight_mps: float = setting(0.70, "Speed on straight rails.", "m/s", (0.05, 30))
    rails_turn_mps: float = setting(0.35, "Speed in their turns.", "m/s", (0.05, 30))
    silent_after_s: float = setting(0.5, "A node is dead after this silence.", "s", (0.2, 10))
    start_inside_m: float = setting(
        0.25, "From the carpark's mouth back to the rear axle, at the start.", "m", (0.05, 0.5)
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class PlannerSettings:
    plugin: str = setting("quickest", "Task 1's planner, from the entry points paddock.planners.")
    vantages: int = setting(20, "The most candidate views of one face.", "", (1, 64))
    read_s: float = setting(
        0.45, "A card that is read on the move stays in view this long.", "s", (0.05, 1.2)
    )
    clearance_m: float = setting(
        0.04, "Margin to obstacles. A half, then a quarter, is used where needed.", "m", (0.01, 0.2)
    )
    clear_ahead_m: float = setting(
        0.12, "Kept empty ahead of the bumper when driving forwards.", "m", (0.01, 0.14)
    )
    lane_width_m: float = setting(0.10, "The width of that empty strip.", "m", (0.01, 1))
    overhang_m: float = setting(0.10, "How far the body may cross the boundary.", "m", (0, 0.2))
    radius_factor: float = setting(
        1.1, "Radius of planned arcs, over the least: the rest is the tracker's.", "", (1, 2)
    )
    least_piece_m: float = setting(0.03, "The shortest drive beside a cusp.", "m", (0.005, 0.1))
    search_budget: int = setting(
        1000, "Hybrid A* expansions after which detours are presumed 1 s slower.", "", (1, 10**9)
    )
    reach_m: float = setting(
        0.015, "The tracker can join a path that starts this far from the car.", "m", (0, 0.05)
    )
    reach_deg: float = setting(3.0, "The same, for the heading.", "°", (0, 15))
    begin_s: float = setting(0.26, "Time model: from START to the first leg.", "s", (0, 5))
    start_s: float = setting(0.10, "Time model: setting off on a leg.", "s", (0, 5))
    cusp_s: float = setting(0.0, "Time model: the pause at a cusp.", "s", (0, 5))
    cusp_swing_s: float = setting(0.35, "Time model: steering that a cusp hides.", "s", (0, 5))
    servo_lag_s: float = setting(0.19, "Time model: added to each swing of the servo.", "s", (0, 5))
    turn_share: float = setting(0.93, "Time model: speed in a turn, of its limit.", "", (0.1, 1))
    seam_share: float = setting(0.5, "Time model: share lost of a swing between legs.", "", (0, 2))
    look_s: float = setting(0.1, "Time model: reading one card.", "s", (0, 10))
