"""The one table of topics, services and actions, with their types and quality of service."""

from dataclasses import replace
from typing import Any

from paddock_core import mission, motion, signals, vision
from paddock_core.arena import estimate, observation, plan, task1, task2
from paddock_core.arena.layout import Arena
from paddock_core.arena.task2 import WayHomeRequest
from paddock_core.geometry import Pose
from paddock_core.path import DrivePath
from paddock_core.site import floor, route, tour
from paddock_core.vehicle_model import ULTRASONIC
from paddock_ros import standard
from paddock_ros.channels import Action, Call, Delivery, Service, Topic
from paddock_ros.codec import as_json, mirror

_STREAM, _EVENT, _LATCHED = Delivery.STREAM, Delivery.EVENT, Delivery.LATCHED
_HEALTH = mirror(signals.Health)

# fmt: off
CMD_VEL = Topic("/cmd_vel", standard.TWIST, _STREAM, "The controller's command to the board.", source="/cmd_vel/_board")
TELEOP = Topic("/cmd_vel/teleop", standard.TWIST, _STREAM, "Driving by hand; it expires unless repeated.")
ESTOP = Topic("/estop", mirror(signals.Stop), _EVENT, "Latches an emergency stop.")
RESUME = Topic("/estop/resume", standard.EMPTY, _EVENT, "Clears the stops of `fleet`, `comms` and `place`.")
STOPS = Topic("/estop/state", mirror(signals.Stops), _LATCHED, "The stops that are latched.")
ODOM = Topic("/odom", standard.ODOMETRY, _STREAM, "Odometry, at 40 Hz.")
MAP_TO_ODOM = Topic("/map_to_odom", mirror(Pose, "PlanarPose"), _LATCHED, "Where the `odom` frame lies on the map.")
ROBOT_POSE = Topic("/robot_pose", standard.MAP_POSE, _STREAM, "The rear axle on the map, at 40 Hz.")
TF = Topic("/tf", standard.TF, _STREAM, "`map` to `odom` to `base_link`.")
TF_STATIC = Topic("/tf_static", standard.MOUNTS, _LATCHED, "Where each sensor is mounted.")
DIAGNOSTICS = Topic("/diagnostics", standard.DIAGNOSTICS, _STREAM, "The health of every part, once a second.")
DESCRIPTION = Topic("/robot_description", standard.TEXT, _LATCHED, "The vehicle's shape, as URDF.")
RANGE_FRONT = Topic("/range/front", standard.range_codec(ULTRASONIC, infrared=False), _STREAM, "Each ultrasonic measurement.")
RANGE_FILTERED = Topic("/range/front/filtered", RANGE_FRONT.codec, _STREAM, "The range that the obstacle stop uses.")
RANGE_LEFT = Topic("/range/left", standard.range_codec("ir_left", infrared=True), _STREAM, "The left IR sensor.")
RANGE_RIGHT = Topic("/range/right", standard.range_codec("ir_right", infrared=True), _STREAM, "The right IR sensor.")
EDGES = Topic("/edges", mirror(signals.Edge), _EVENT, "A side sensor met or lost a face.")
BATTERY = Topic("/battery", standard.BATTERY, _STREAM, "The battery's voltage.")
SERIAL_LINK = Topic("/serial/link", mirror(signals.SerialLink), _STREAM, "The UART's health and counts.")
SCAN = Topic("/scan", standard.SCAN, Delivery.SENSOR, "The laser scanner: on the nose, or all round from the middle.", from_driver=True)
FIX = Topic("/fix", standard.FIX, Delivery.SENSOR, "The satellite fix of the rear axle.", from_driver=True)
MAP_POSE = Topic("/map_pose", standard.MAP_POSE, Delivery.SENSOR, "The rear axle, from an indoor robot's own localisation.", from_driver=True)
HEADING = Topic("/heading", standard.HEADING, Delivery.SENSOR, "The receiver's heading, in the convention of `route.heading`.", from_driver=True)

SPEED_LIMIT = Topic("/motion/speed_limit", standard.NUMBER, _STREAM, "Caps the running motion, which ends unless it is repeated.")
MOTION_HEALTH = Topic("/motion/health", _HEALTH, _STREAM, "Whether the controller can drive.")
MOTION_PROGRESS = Topic("/motion/progress", mirror(motion.MotionProgress), _STREAM, "Distance to go, and from the path.")
MOTION_PATH = Topic("/motion/path", standard.PATH, _LATCHED, "The newest goal of `/follow_path`, as poses.")
MOTION_RESULT = Topic("/motion/result", mirror(motion.MotionResult, "MotionResult"), _EVENT, "How each motion ended.")

TABLET_RX = Topic("/android/rx", standard.TEXT, _EVENT, "Each line from the tablet.")
TABLET_TX = Topic("/android/tx", standard.TEXT, _EVENT, "Each line to the tablet.")
TABLET_STATUS = Topic("/android/status", standard.TEXT, _EVENT, "Text for the tablet's `STATUS` line.")
TABLET_LINK = Topic("/android/link", _HEALTH, _LATCHED, "Whether the tablet's port is open.")

IMAGE = Topic("/camera/image_raw", standard.IMAGE, Delivery.NEWEST, "Frames; recorded only on request.")
CAMERA_INFO = Topic("/camera/camera_info", standard.CAMERA_INFO, _LATCHED, "The camera's intrinsics.")
CAMERA_HEALTH = Topic("/camera/health", _HEALTH, _STREAM, "Whether the frames' stamps advance.")
PERCEPTION_HEALTH = Topic("/perception/health", _HEALTH, _STREAM, "Whether frames reach the detector.")
SIGHTINGS = Topic("/perception/sightings", mirror(task1.Sighting), _STREAM, "Cards seen on known faces.")
DETECTIONS = Topic("/perception/detections", mirror(vision.Detections), _STREAM, "The cards in each frame of a run.")
ENLARGE = Topic("/perception/enlarge", mirror(vision.Box), _STREAM, "A card is expected here: look again, closely, in the next frame.")
PHOTOGRAPH = Topic("/perception/photograph", mirror(observation.PhotoRequest), _EVENT, "Asks for the photographs of a card in a recent frame.")
MISSED_FRAMES = Topic("/perception/missed", as_json(observation.MissedFrame), _EVENT, "Up to six frames of each card that was missed.")
ESTIMATE = Topic("/estimate", mirror(estimate.Estimate), _STREAM, "What the car has learnt of itself and the blocks, and how sure it is.")

ARENA = Topic("/planner/arena", mirror(Arena), _LATCHED, "The layout.")
PLAN = Topic("/planner/plan", mirror(plan.Plan), _LATCHED, "The newest plan of what is left to visit.")
PLAN_PATH = Topic("/planner/path", standard.PATH, _LATCHED, "That plan, as poses.")
LEG = Topic("/planner/leg", mirror(plan.Leg), _LATCHED, "The leg that is being driven.")
PLANNER_HEALTH = Topic("/planner/health", _HEALTH, _LATCHED, "The planner is compiled and ready.")

START = Topic("/mission/start", standard.EMPTY, _EVENT, "Starts the launched task or tour.")
RESET = Topic("/mission/reset", standard.EMPTY, _EVENT, "Back to idle; clears the local stops.")
RESULT = Topic("/mission/result", mirror(mission.RunResult), _EVENT, "How a run ended, and why.")
MISSION_STATE = Topic("/mission/state", as_json(mission.MissionState), _LATCHED, "The phase of a mission from another package.")
TASK1_STATE = Topic("/task1/state", mirror(task1.Task1State), _LATCHED, "The mission's phase and leg.")
TARGET = Topic("/task1/target", mirror(observation.Target), _EVENT, "A symbol, once its photographs are on disk.")
MISS = Topic("/task1/miss", mirror(task1.Miss), _EVENT, "An obstacle that was given up, and why.")
OBSERVE = Topic("/task1/observe", mirror(task1.ObservationRequest), _LATCHED, "The face that the car is on its way to read.")
OBSERVATION = Topic("/task1/observation", mirror(observation.Observation), _EVENT, "A confirmed card, with its photographs.")
OBSERVATION_DEBUG = Topic("/task1/observation_debug", mirror(task1.FrameVerdict), _STREAM, "Why each frame did or did not vote.")
ANNOTATED = Topic("/task1/annotated", standard.JPEG, _EVENT, "The annotated photograph of a confirmed card.")

ROUTE_MAP = Topic("/route/map", standard.TEXT, _LATCHED, "The map that the vehicle carries, as GeoJSON.")
ROUTE_ORDERS = Topic("/route/orders", mirror(route.RouteOrders), _STREAM, "The fleet's course, speed reduction and release.")
PROCEED = Topic("/route/proceed", standard.EMPTY, _EVENT, "Lets the vehicle leave the waiting zone that it is in.")
ROUTE_STATE = Topic("/route/state", mirror(route.RouteState), _STREAM, "The mission's phase, and its place on the course.")
TOUR_EVENT = Topic("/route/tour", mirror(tour.TourEvent), _EVENT, "Each start, served stop, fallback and charge of a tour.")
FLEET_LINK = Topic("/fleet/link", _HEALTH, _LATCHED, "Whether the broker is connected.")
FLEET_COMMANDS = Topic("/fleet/commands", standard.TEXT, _EVENT, "Each new command from the fleet, and each answer to one.")
HEADWAY = Topic("/fleet/headway", mirror(route.GapAhead), _LATCHED, "The gap to the next cart ahead.")

FLOOR_LAYOUT = Topic("/floor/layout", mirror(floor.FloorLayout), _LATCHED, "The stops and chargers of the robot's map.")
FLOOR_WISH = Topic("/floor/wish", mirror(floor.FloorWish), _STREAM, "Where the robot is, and which place it wants.")
FLOOR_ANSWER = Topic("/floor/answer", mirror(floor.FloorAnswer), _LATCHED, "Whether it may go there, and if not, why.")
FLOOR_STATUS = Topic("/floor/status", mirror(floor.FloorStatus), _LATCHED, "Peers, master, claims, waits and drops.")

TASK2_STATE = Topic("/task2/state", mirror(task2.Task2State), _LATCHED, "The sprint's step, and the Task 2 course as measured.")
ARROW = Topic("/task2/arrow", mirror(task2.Arrow), _EVENT, "An arrow, once it is confirmed.")
CARDS = Topic("/task2/cards", mirror(task2.CardSeen), _EVENT, "Each card in each frame of a sprint.")
SPRINT_ROUTE = Topic("/task2/route", mirror(DrivePath), _LATCHED, "The path that is being driven.")

SPLIT_SETTINGS = Topic("/split/settings", standard.TEXT, _LATCHED, "The car's settings that its laptop must have too.")
SPLIT_FRAMES = Topic("/split/frames", standard.JPEG, Delivery.NEWEST_BEST_EFFORT, "Frames for the laptop; never recorded.")
LAPTOP_PERCEPTION = Topic("/split/perception", _HEALTH, Delivery.SENSOR, "Whether the laptop can read the frames.")
LAPTOP_PLANNER = Topic("/split/planner", _HEALTH, Delivery.SENSOR, "Whether the laptop can plan.")
WAY_HOME_REQUEST = Topic("/split/way_home/request", as_json(Call[WayHomeRequest]), _EVENT, "A sprint asks the laptop for its way home.")
WAY_HOME = Topic("/split/way_home", as_json(Call[DrivePath | None]), _EVENT, "The laptop's answer; null where no way is free.")

RUN_FOLDER = Topic("/recorder/run", standard.TEXT, _LATCHED, "The folder of the run that is being recorded.")
JOURNAL = Topic("/replay/journal", standard.BYTES, Delivery.RECENT, "What the controller and the mission heard and said, for `bag replay`.")
ROSOUT = Topic("/rosout", standard.LOG, Delivery.BACKLOG, "Log lines.")

FOLLOW_PATH = Action(
    "/follow_path", "paddock_interfaces/action/FollowPath",
    mirror(motion.PathGoal, "FollowPath_Goal"), mirror(motion.MotionResult, "FollowPath_Result"),
    "Drives a path of arcs.", feedback_codec=mirror(motion.PathFeedback, "FollowPath_Feedback"),
    succeeded=lambda result: result.status is motion.MotionStatus.SUCCEEDED,
    aborted=lambda reason: motion.MotionResult(motion.MotionStatus.ABORTED, reason),
)
EXECUTE_MOVES = Service(
    "/execute_moves", "paddock_interfaces/srv/ExecuteMoves",
    mirror(motion.Moves, "ExecuteMoves_Request"), mirror(motion.MovesResult, "ExecuteMoves_Response"),
    "Drives straights and turns as one path.",
)
PLAN_TOUR = Service(
    "/planner/plan_tour", "paddock_interfaces/srv/PlanTour",
    mirror(plan.PlanRequest, "PlanTour_Request"), mirror(plan.Plan, "PlanTour_Response"),
    "Plans the quickest way to all the views.",
)
PLAN_LEG = Service(
    "/planner/plan_leg", "paddock_interfaces/srv/PlanLeg",
    mirror(plan.LegRequest, "PlanLeg_Request"), mirror(plan.LegReply, "PlanLeg_Response"),
    "Plans one leg again from the live pose.",
)
LAPTOP_TOUR = replace(PLAN_TOUR, name="/split/plan_tour", meaning="The laptop makes a plan.")
LAPTOP_LEG = replace(PLAN_LEG, name="/split/plan_leg", meaning="The laptop plans a leg.")
# fmt: on

TOPICS: tuple[Topic[Any], ...] = tuple(
    v for v in globals().values() if isinstance(v, Topic) and v is not SPLIT_FRAMES
)
"""Those that are recorded and shown. The laptop's frames only repeat `IMAGE`."""
SERVICES: tuple[Service[Any, Any], ...] = tuple(
    v for v in globals().values() if isinstance(v, Service)
)
