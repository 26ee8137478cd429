"""What the 3D panel can draw, and its form as a `visualization_msgs/MarkerArray`."""

import math
from dataclasses import dataclass
from enum import Enum
from typing import Any

from paddock_core.geometry import Point, Pose
from paddock_core.vehicle_model import MAP
from paddock_ros.cdr import Fields
from paddock_ros.codec import Codec

Colour = tuple[float, float, float]
_ORIGIN = Pose()
_DELETE_ALL = 3


class Kind(Enum):
    """Numbered as in `visualization_msgs/Marker`."""

    ARROW = 0
    BOX = 1
    LINE = 4
    TEXT = 9


@dataclass(frozen=True, slots=True)
class Shape:
    """A line is as wide as the first of `size_m`, and text as high as the last."""

    kind: Kind
    colour: Colour
    size_m: tuple[float, float, float]
    pose: Pose = _ORIGIN
    height_m: float = 0.0
    points: tuple[Point, ...] = ()
    text: str = ""
    frame: str = MAP

    def __post_init__(self) -> None:
        # Here, and not when it is encoded, which may be long after its message came.
        if math.isinf(self.pose.yaw):
            raise ValueError("a heading is infinite")


Drawing = tuple[Shape, ...]


def _marker(number: int, shape: Shape) -> Fields:
    pose = shape.pose
    return {
        "header": {"frame_id": shape.frame},
        "id": number,
        "type": shape.kind.value,
        "pose": {
            "position": {"x": pose.x, "y": pose.y, "z": shape.height_m},
            "orientation": {"z": math.sin(pose.yaw / 2), "w": math.cos(pose.yaw / 2)},
        },
        "scale": dict(zip("xyz", shape.size_m, strict=True)),
        "color": dict(zip("rgba", (*shape.colour, 1.0), strict=True)),
        # It then follows its frame, and needs no stamp.
        "frame_locked": True,
        "points": [{"x": x, "y": y} for x, y in shape.points],
        "text": shape.text,
    }


def _markers(drawing: Drawing) -> Fields:
    wipe = {"header": {"frame_id": MAP}, "action": _DELETE_ALL}
    return {"markers": [wipe, *(_marker(*each) for each in enumerate(drawing, 1))]}


def _shape(marker: Any) -> Shape:
    place, turn = marker.pose.position, marker.pose.orientation
    return Shape(
        Kind(marker.type),
        (marker.color.r, marker.color.g, marker.color.b),
        (marker.scale.x, marker.scale.y, marker.scale.z),
        Pose(place.x, place.y, 2 * math.atan2(turn.z, turn.w)),
        place.z,
        tuple((point.x, point.y) for point in marker.points),
        marker.text,
        marker.header.frame_id,
    )


DRAWING = Codec[Drawing](
    "visualization_msgs/msg/MarkerArray", _markers, lambda m: tuple(map(_shape, m.markers[1:]))
)
