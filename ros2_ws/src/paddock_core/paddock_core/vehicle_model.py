"""The vehicle's parts and sensors in space: for Gazebo's model, for TF, and as URDF."""

import math
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from paddock_core.camera_mount import CameraMount
from paddock_core.settings import Settings
from paddock_core.settings.vehicle import Vehicle

Triple = tuple[float, float, float]
MAP, ODOM, BASE = "map", "odom", "base_link"
CAMERA, ULTRASONIC, LASER = "camera_optical", "ultrasonic", "laser"
SIDES = {"left": 1, "right": -1}
_BLUE, _BLACK, _AMBER = (0.15, 0.35, 0.7), (0.08, 0.08, 0.08), (0.95, 0.65, 0.1)


@dataclass(frozen=True, slots=True)
class Part:
    """A box, or a wheel that fills one. `at` is its middle, from the ground under the rear axle."""

    name: str
    at: Triple
    size: Triple
    colour: Triple
    wheel: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Mount:
    """A frame that is fixed to its parent. `rpy` is roll, pitch and yaw, as in URDF."""

    frame: str
    at: Triple
    rpy: Triple = (0.0, 0.0, 0.0)
    parent: str = BASE


def parts(vehicle: Vehicle) -> dict[str, Part]:
    across_m = vehicle.wheel_diameter_m
    tyre = across_m, 0.4 * across_m, across_m
    middle_m = vehicle.length_m / 2 - vehicle.tail_m
    body = vehicle.length_m, vehicle.width_m, 0.5 * across_m
    cube_m = 0.3 * across_m
    camera = vehicle.camera_ahead_m - cube_m / 2, 0.0, vehicle.camera_height_m
    found = [
        Part("body", (middle_m, 0.0, 0.85 * across_m), body, _BLUE),
        Part("camera_case", camera, (cube_m, cube_m, cube_m), _AMBER),
    ]
    for axle, ahead_m in (("rear", 0.0), ("front", vehicle.wheelbase_m)):
        for side, sign in SIDES.items():
            at = ahead_m, sign * vehicle.track_m / 2, across_m / 2
            found.append(Part(f"{axle}_{side}", at, tyre, _BLACK, wheel=True))
    return {part.name: part for part in found}


def camera_link(camera: CameraMount) -> Mount:
    """With x along the camera's axis. In URDF and SDF a positive pitch looks down."""
    at = camera.ahead_m, camera.left_m, camera.height_m
    rpy = camera.roll_rad, 0.0 - camera.pitch_rad, camera.yaw_rad
    return Mount(frame="camera_link", at=at, rpy=rpy)


def mounts(settings: Settings) -> tuple[Mount, ...]:
    """Where Paddock takes each sensor to be. Only the camera's mount is measured.

    The camera is the right way up, as the frames that its node publishes are. `laser` and `gps`
    are the names that rplidar_ros and nmea_navsat_driver give by default.
    """
    vehicle, stop, quarter = settings.vehicle, settings.obstacle_stop, math.pi / 2
    body = parts(vehicle)["body"].at
    nose = vehicle.nose_m, 0.0, body[2]
    found = [
        camera_link(CameraMount.of(settings)),
        Mount(
            frame=CAMERA, at=(0.0, 0.0, 0.0), rpy=(-quarter, 0.0, -quarter), parent="camera_link"
        ),
        Mount(frame=ULTRASONIC, at=nose),
    ]
    for side, sign in SIDES.items():
        at = vehicle.ir_ahead_m, sign * vehicle.width_m / 2, body[2]
        found.append(Mount(frame=f"ir_{side}", at=at, rpy=(0.0, 0.0, sign * quarter)))
    if stop.all_round or stop.scan:
        found.append(Mount(frame=LASER, at=body if stop.all_round else nose))
    if not settings.route.map_pose:
        found.append(Mount(frame="gps", at=(0.0, 0.0, body[2])))
    return tuple(found)


def urdf(settings: Settings) -> str:
    """All that shows is on `base_link`. Each mount is an empty link, on a fixed joint."""
    robot = Element("robot", name="paddock")
    link = SubElement(robot, "link", name=BASE)
    for part in parts(settings.vehicle).values():
        visual = SubElement(link, "visual", name=part.name)
        roll = math.pi / 2 if part.wheel else 0
        SubElement(visual, "origin", xyz=spaced(*part.at), rpy=spaced(roll, 0, 0))
        geometry = SubElement(visual, "geometry")
        if part.wheel:
            radius, length = spaced(part.size[0] / 2), spaced(part.size[1])
            SubElement(geometry, "cylinder", radius=radius, length=length)
        else:
            SubElement(geometry, "box", size=spaced(*part.size))
        material = SubElement(visual, "material", name=part.name)
        SubElement(material, "color", rgba=spaced(*part.colour, 1))
    for mount in mounts(settings):
        SubElement(robot, "link", name=mount.frame)
        joint = SubElement(robot, "joint", name=f"{mount.frame}_mount", type="fixed")
        SubElement(joint, "parent", link=mount.parent)
        SubElement(joint, "child", link=mount.frame)
        SubElement(joint, "origin", xyz=spaced(*mount.at), rpy=spaced(*mount.rpy))
    indent(robot)
    return tostring(robot, "unicode")


def spaced(*numbers: float) -> str:
    return " ".join(f"{number:.7g}" for number in numbers)
