"""Codecs for the standard ROS message types."""

import math
from typing import Any

import numpy as np

from paddock_core.arena.observation import Photo
from paddock_core.geometry import Pose, clamp
from paddock_core.scan import Scan
from paddock_core.signals import (
    Battery,
    Diagnostic,
    Diagnostics,
    Level,
    LogLine,
    Odometry,
    Range,
    StampedPath,
    StampedPose,
    Transforms,
    Velocity,
)
from paddock_core.site.route import Fix, Heading
from paddock_core.vehicle_model import BASE, CAMERA, LASER, MAP, ODOM, Mount
from paddock_core.vision import Frame, Intrinsics
from paddock_ros.cdr import Fields
from paddock_ros.codec import Codec, mirror


def _time(stamp_s: float) -> Fields:
    sec, microsec = divmod(round(stamp_s * 1e6), 1_000_000)
    return {"sec": sec, "nanosec": microsec * 1000}


def _stamp_s(header: Any) -> float:
    return float(header.stamp.sec + header.stamp.nanosec / 1e9)


def _header(stamp_s: float, frame: str) -> Fields:
    return {"stamp": _time(stamp_s), "frame_id": frame}


def _pose(pose: Pose, place: str = "position", turn: str = "orientation") -> Fields:
    return {
        place: {"x": pose.x, "y": pose.y},
        turn: {"z": math.sin(pose.yaw / 2), "w": math.cos(pose.yaw / 2)},
    }


def _yaw(turn: Any) -> float:
    return math.atan2(2 * turn.w * turn.z, turn.w**2 - turn.z**2)


def _known_yaw(turn: Any) -> float:
    """NaN for a quaternion that was never filled in, which would else read as 0."""
    return _yaw(turn) if 0.5 < math.hypot(turn.w, turn.z) < 1.5 else math.nan


def _read_pose(place: Any, turn: Any) -> Pose:
    return Pose(place.x, place.y, _known_yaw(turn))


def _transform(stamp_s: float, parent: str, child: str, transform: Fields) -> Fields:
    return {"header": _header(stamp_s, parent), "child_frame_id": child, "transform": transform}


def _transforms(value: Transforms) -> Fields:
    links = (MAP, ODOM, value.map_to_odom), (ODOM, BASE, value.odom_to_base)
    return {
        "transforms": [
            _transform(value.stamp_s, parent, child, _pose(pose, "translation", "rotation"))
            for parent, child, pose in links
            if pose
        ]
    }


def _read_transforms(message: Any) -> Transforms:
    """Other nodes send their own frames on `/tf`. Like tf2, this ignores a leading slash."""
    stamp_s, poses = 0.0, dict[tuple[str, str], Pose]()
    for each in message.transforms:
        link = each.header.frame_id.removeprefix("/"), each.child_frame_id.removeprefix("/")
        poses[link] = _read_pose(each.transform.translation, each.transform.rotation)
        if link == (MAP, ODOM) or (MAP, ODOM) not in poses:
            stamp_s = _stamp_s(each.header)
    return Transforms(stamp_s, poses.get((MAP, ODOM)), poses.get((ODOM, BASE)))


def _mount(mount: Mount) -> Fields:
    (cr, sr), (cp, sp), (cy, sy) = ((math.cos(a / 2), math.sin(a / 2)) for a in mount.rpy)
    rotation = {
        "x": sr * cp * cy - cr * sp * sy,
        "y": cr * sp * cy + sr * cp * sy,
        "z": cr * cp * sy - sr * sp * cy,
        "w": cr * cp * cy + sr * sp * sy,
    }
    place = {"translation": dict(zip("xyz", mount.at, strict=True)), "rotation": rotation}
    return _transform(0.0, mount.parent, mount.frame, place)


def _read_mount(message: Any) -> Mount:
    at, q = message.transform.translation, message.transform.rotation
    rpy = (
        math.atan2(2 * (q.w * q.x + q.y * q.z), 1 - 2 * (q.x**2 + q.y**2)),
        math.asin(clamp(2 * (q.w * q.y - q.z * q.x), -1.0, 1.0)),
        math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y**2 + q.z**2)),
    )
    frame, parent = message.child_frame_id, message.header.frame_id
    return Mount(frame=frame, at=(at.x, at.y, at.z), rpy=rpy, parent=parent)


def _path(path: StampedPath) -> Fields:
    header = _header(path.stamp_s, MAP)
    return {"header": header, "poses": [{"header": header, "pose": _pose(p)} for p in path.poses]}


def _read_path(message: Any) -> StampedPath:
    poses = tuple(MAP_POSE.from_message(each).pose for each in message.poses)
    return StampedPath(stamp_s=_stamp_s(message.header), poses=poses)


def _read_frame(message: Any) -> Frame:
    if message.encoding != "bgr8":
        raise ValueError(f"the encoding is {message.encoding!r}, not bgr8")
    pixels = np.asarray(message.data).reshape(message.height, message.width, 3)
    return Frame(_stamp_s(message.header), pixels)


def _camera_info(lens: Intrinsics) -> Fields:
    return {
        "header": {"frame_id": CAMERA},
        "width": lens.width,
        "height": lens.height,
        "distortion_model": "plumb_bob",
        "d": [0] * 5,
        "k": [lens.fx, 0, lens.cx, 0, lens.fy, lens.cy, 0, 0, 1],
        "r": [1, 0, 0, 0, 1, 0, 0, 0, 1],
        "p": [lens.fx, 0, lens.cx, 0, 0, lens.fy, lens.cy, 0, 0, 0, 1, 0],
    }


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _nav_sat_fix(fix: Fix) -> Fields:
    lat, lon = fix.point or (math.nan, math.nan)
    variance = (fix.deviation_m or 0.0) ** 2
    return {
        "header": _header(fix.stamp_s, BASE),
        "status": {"status": 0 if fix.point else -1},
        "latitude": lat,
        "longitude": lon,
        "altitude": math.nan,
        "position_covariance": [variance, 0, 0, 0, variance, 0, 0, 0, 0],
        "position_covariance_type": 0 if fix.deviation_m is None else 1,
    }


def _read_fix(message: Any) -> Fix:
    lat, lon = message.latitude, message.longitude
    fixed = message.status.status >= 0 and abs(lat) <= 90 and abs(lon) <= 180
    return Fix(_stamp_s(message.header), (lat, lon) if fixed else None, _deviation_m(message))


def _deviation_m(message: Any) -> float | None:
    """A covariance that is claimed and is no number, as for an empty HDOP, is the worst."""
    variances = [float(message.position_covariance[i]) for i in (0, 4)]
    if all(variance >= 0 for variance in variances):
        return math.sqrt(max(variances)) or None
    return math.inf if message.position_covariance_type else None


def _laser_scan(scan: Scan) -> Fields:
    return {
        "header": _header(scan.stamp_s, LASER),
        "angle_min": scan.first_rad,
        "angle_max": scan.first_rad + scan.step_rad * (len(scan.ranges_m) - 1),
        "angle_increment": scan.step_rad,
        "range_max": scan.reach_m,
        "ranges": scan.ranges_m,
    }


def _read_scan(message: Any) -> Scan:
    """As REP 117 has it: -inf is too near to measure, and a number below the least has failed."""
    if not math.isfinite(message.angle_min + message.angle_increment):
        raise ValueError("the angles are not finite")
    given = np.asarray(message.ranges, float)
    too_near, failed = given == -math.inf, given < max(message.range_min, 0.0)
    ranges_m = np.select([too_near, failed, given > message.range_max], [0, np.nan, np.inf], given)
    stamp_s = _stamp_s(message.header)
    return Scan(stamp_s, message.angle_min, message.angle_increment, message.range_max, ranges_m)


def range_codec(frame: str, infrared: bool) -> Codec[Range]:
    """No echo travels as +inf, as REP 117 has it. The limits are the sensors' data sheets'."""
    sensor = (
        {"radiation_type": 1, "field_of_view": 0.03, "min_range": 0.1, "max_range": 0.8}
        if infrared
        else {"radiation_type": 0, "field_of_view": 0.26, "min_range": 0.02, "max_range": 4.0}
    )
    return Codec[Range](
        "sensor_msgs/msg/Range",
        lambda v: {
            "header": _header(v.stamp_s, frame),
            "range": math.inf if v.distance_m is None else v.distance_m,
            **sensor,
        },
        lambda m: Range(_stamp_s(m.header), _finite(m.range)),
    )


EMPTY = Codec[None]("std_msgs/msg/Empty", lambda _: {}, lambda _: None)
TEXT = Codec[str]("std_msgs/msg/String", lambda v: {"data": v}, lambda m: m.data)
BYTES = Codec[bytes](
    "std_msgs/msg/UInt8MultiArray",
    lambda v: {"data": np.frombuffer(v, np.uint8)},
    lambda m: bytes(m.data),
)
NUMBER = Codec[float]("std_msgs/msg/Float64", lambda v: {"data": v}, lambda m: m.data)
SCAN = Codec[Scan]("sensor_msgs/msg/LaserScan", _laser_scan, _read_scan)
FIX = Codec[Fix]("sensor_msgs/msg/NavSatFix", _nav_sat_fix, _read_fix)
HEADING = Codec[Heading](
    "geometry_msgs/msg/QuaternionStamped",
    lambda v: {
        "header": _header(v.stamp_s, BASE),
        "quaternion": {} if v.yaw is None else _pose(Pose(yaw=v.yaw))["orientation"],
    },
    lambda m: Heading(_stamp_s(m.header), _finite(_known_yaw(m.quaternion))),
)
TWIST = Codec[Velocity](
    "geometry_msgs/msg/Twist",
    lambda v: {"linear": {"x": v.speed_mps}, "angular": {"z": v.yaw_rate_rps}},
    lambda m: Velocity(m.linear.x, m.angular.z),
)
MAP_POSE = Codec[StampedPose](
    "geometry_msgs/msg/PoseStamped",
    lambda v: {"header": _header(v.stamp_s, MAP), "pose": _pose(v.pose)},
    lambda m: StampedPose(_stamp_s(m.header), _read_pose(m.pose.position, m.pose.orientation)),
)
ODOMETRY = Codec[Odometry](
    "nav_msgs/msg/Odometry",
    lambda v: {
        "header": _header(v.stamp_s, ODOM),
        "child_frame_id": BASE,
        "pose": {"pose": _pose(v.pose)},
        "twist": {"twist": TWIST.to_fields(v.velocity)},
    },
    lambda m: Odometry(
        _stamp_s(m.header),
        Pose(m.pose.pose.position.x, m.pose.pose.position.y, _yaw(m.pose.pose.orientation)),
        TWIST.from_message(m.twist.twist),
    ),
)
TF = Codec[Transforms]("tf2_msgs/msg/TFMessage", _transforms, _read_transforms)
MOUNTS = Codec[tuple[Mount, ...]](
    TF.type_name,
    lambda v: {"transforms": [_mount(mount) for mount in v]},
    lambda m: tuple(map(_read_mount, m.transforms)),
)
PATH = Codec[StampedPath]("nav_msgs/msg/Path", _path, _read_path)
_STATUS = mirror(Diagnostic)
DIAGNOSTICS = Codec[Diagnostics](
    "diagnostic_msgs/msg/DiagnosticArray",
    lambda v: {"header": _header(v.stamp_s, ""), "status": map(_STATUS.to_fields, v.statuses)},
    lambda m: Diagnostics(_stamp_s(m.header), tuple(map(_STATUS.from_message, m.status))),
)
BATTERY = Codec[Battery](
    "sensor_msgs/msg/BatteryState",
    lambda v: {
        "header": _header(v.stamp_s, BASE),
        "voltage": math.nan if v.voltage_v is None else v.voltage_v,
        "present": v.voltage_v is not None,
        **dict.fromkeys(
            ("temperature", "current", "charge", "capacity", "design_capacity", "percentage"),
            math.nan,
        ),
    },
    lambda m: Battery(_stamp_s(m.header), _finite(m.voltage)),
)
IMAGE = Codec[Frame](
    "sensor_msgs/msg/Image",
    lambda v: {
        "header": _header(v.stamp_s, CAMERA),
        "height": v.image.shape[0],
        "width": v.image.shape[1],
        "encoding": "bgr8",
        "step": v.image.shape[1] * 3,
        "data": v.image.reshape(-1),
    },
    _read_frame,
)
JPEG = Codec[Photo](
    "sensor_msgs/msg/CompressedImage",
    lambda v: {
        "header": _header(v.stamp_s, CAMERA),
        "format": "jpeg",
        "data": np.frombuffer(v.jpeg, np.uint8),
    },
    lambda m: Photo(_stamp_s(m.header), bytes(m.data)),
)
CAMERA_INFO = Codec[Intrinsics](
    "sensor_msgs/msg/CameraInfo",
    _camera_info,
    lambda m: Intrinsics(m.width, m.height, *(float(m.k[i]) for i in (0, 4, 2, 5))),
)
LOG = Codec[LogLine](
    "rcl_interfaces/msg/Log",
    lambda v: {"stamp": _time(v.stamp_s), "level": v.level.value, "name": v.source, "msg": v.text},
    lambda m: LogLine(_stamp_s(m), Level(m.level), m.name, m.msg),
)
