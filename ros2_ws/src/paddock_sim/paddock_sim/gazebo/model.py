"""The car as Gazebo's model: a body, four wheels, two steering joints, and the sensors."""

import math
from xml.etree.ElementTree import Element

from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.vehicle_model import SIDES, Part, Triple, camera_link, parts
from paddock_sim.gazebo.sdf import box, paint, tag
from paddock_sim.vehicle.true_car import TrueCar, true_mount

# Assumptions. The profile has no masses, and the motors are scaled to these.
MASS_KG = 1.2
WHEEL_KG = 0.05
# Of a driven wheel, with its gearbox and rotor: as much as this mass at its rim.
DRIVE_KG = 0.1
_GRIP = 1.0
GYRO_GAIN = 1.1
"""SDF gives an IMU bias and noise, but no scale. So the model's gyro leans, and reads only the
cosine's share of a turn. Its reading is amplified by this, the greatest scale that can be set."""
ECHO_RAYS = 15
_ECHO_HZ, _IR_HZ, _GYRO_HZ = 20, 25, 100
_NEAR_M, _ECHO_FAR_M, _IR_FAR_M = 0.01, 4.5, 1.5


def car_model(settings: Settings, car: TrueCar, pose: Pose, camera: bool) -> Element:
    vehicle = settings.vehicle
    shapes = parts(vehicle)
    body, radius_m = shapes["body"], vehicle.wheel_diameter_m / 2 * car.wheel_scale
    # Low and between the axles, where the battery is.
    middle = vehicle.wheelbase_m / 2, 0.0, radius_m / 2
    chassis = tag(
        "link",
        _inertial(MASS_KG - 6 * WHEEL_KG, vehicle.length_m / 4, middle),
        tag("collision", name="body", pose=(*body.at, 0, 0, 0), geometry=box(body.size)),
        *(_visual(shapes[name], shapes[name].at) for name in ("body", "camera_case")),
        *_sensors(settings, car, body.at[2], camera),
        name="base_link",
    )
    model = tag("model", chassis, name="car", pose=(pose.x, pose.y, 0, 0, 0, pose.yaw))
    for side in SIDES:
        rear, front = shapes[f"rear_{side}"], shapes[f"front_{side}"]
        knuckle = f"knuckle_{side}"
        at = (*front.at[:2], radius_m, 0, 0, 0)
        model.append(tag("link", _inertial(WHEEL_KG, radius_m), name=knuckle, pose=at))
        model.append(_joint(f"steer_{side}", "base_link", knuckle, (0, 0, 1)))
        for wheel, holder, rim_kg in (
            (rear, "base_link", DRIVE_KG),
            (front, knuckle, WHEEL_KG / 2),
        ):
            model.append(_wheel(wheel, radius_m, rim_kg))
            model.append(_joint(f"{wheel.name}_axle", holder, wheel.name, (0, 1, 0)))
    return model


def _wheel(part: Part, radius_m: float, rim_kg: float) -> Element:
    # A sphere touches the ground at one point, as the kinematics assume; a cylinder's edges scrub.
    grip = tag("friction", tag("ode", mu=_GRIP, mu2=_GRIP))
    return tag(
        "link",
        _inertial(WHEEL_KG, radius_m * math.sqrt(rim_kg / WHEEL_KG)),
        tag("collision", name="tyre", geometry=tag("sphere", radius=radius_m), surface=grip),
        _visual(part, (0, 0, 0)),
        name=part.name,
        pose=(*part.at[:2], radius_m, 0, 0, 0),
    )


def _visual(part: Part, at: Triple) -> Element:
    shape = tag("cylinder", radius=part.size[0] / 2, length=part.size[1])
    pose = (*at, math.pi / 2 if part.wheel else 0, 0, 0)
    geometry = shape if part.wheel else box(part.size)
    return tag("visual", paint(part.colour), name=part.name, pose=pose, geometry=geometry)


def _inertial(mass_kg: float, gyration_m: float, at: Triple = (0, 0, 0)) -> Element:
    moment = mass_kg * gyration_m**2
    inertia = tag("inertia", ixx=moment, iyy=moment, izz=moment)
    return tag("inertial", inertia, mass=mass_kg, pose=(*at, 0, 0, 0))


def _joint(name: str, parent: str, child: str, axis: Triple) -> Element:
    return tag(
        "joint", tag("axis", xyz=axis), name=name, type="revolute", parent=parent, child=child
    )


def _sensors(settings: Settings, car: TrueCar, height_m: float, camera: bool) -> list[Element]:
    vehicle, lens = settings.vehicle, settings.camera
    half_cone_rad = math.radians(vehicle.ultrasonic_cone_deg / 2)
    cone = _rays(ECHO_RAYS, half_cone_rad, _ECHO_FAR_M)
    lean_rad = math.acos(car.gyro_scale / GYRO_GAIN)
    sensors = [
        _sensor("gyro", "imu", _GYRO_HZ, (0, 0, height_m), (0, lean_rad, 0)),
        _sensor("echo", "gpu_lidar", _ECHO_HZ, (vehicle.nose_m, 0, height_m), (0, 0, 0), cone),
    ]
    for side, sign in SIDES.items():
        at = vehicle.ir_ahead_m, sign * vehicle.width_m / 2, height_m
        ray = _rays(1, 0, _IR_FAR_M)
        sensors.append(
            _sensor(f"ir_{side}", "gpu_lidar", _IR_HZ, at, (0, 0, sign * math.pi / 2), ray)
        )
    if camera:
        columns, rows = lens.upright_size
        optics = tag(
            "camera",
            tag("image", width=columns, height=rows, format="R8G8B8", anti_aliasing=0),
            tag("clip", near=_NEAR_M, far=20),
            horizontal_fov=math.radians(lens.upright_across_deg),
        )
        mount, rate_hz = camera_link(true_mount(settings)), settings.sim.frame_rate_hz
        sensors.append(_sensor("camera", "camera", rate_hz, mount.at, mount.rpy, optics))
    return sensors


def _sensor(
    name: str, kind: str, rate_hz: float, at: Triple, rpy: Triple, *more: Element
) -> Element:
    pose = (*at, *rpy)
    return tag(
        "sensor", *more, name=name, type=kind, pose=pose, topic=f"/{name}", update_rate=rate_hz
    )


def _rays(count: int, half_rad: float, far_m: float) -> Element:
    fan = tag("horizontal", samples=count, min_angle=-half_rad, max_angle=half_rad)
    return tag("lidar", tag("range", min=_NEAR_M, max=far_m), scan=fan)
