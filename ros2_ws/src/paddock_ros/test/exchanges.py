"""The service and the action of the executor's tests.

Paddock's interfaces are not built for Kilted, so there the same values travel in ROS's own types.
"""

from dataclasses import replace
from importlib.util import find_spec
from types import SimpleNamespace

from rclpy.serialization import serialize_message

from paddock_core.geometry import Pose
from paddock_core.motion import MotionResult, MotionStatus, Moves, MovesResult, PathGoal
from paddock_core.path import DrivePath
from paddock_ros.channels import Service
from paddock_ros.topics import EXECUTE_MOVES, FOLLOW_PATH

MOVES, GOAL = Moves(()), PathGoal(DrivePath(Pose()))


def _codec(write, read):
    return SimpleNamespace(
        encode=lambda value: serialize_message(write(value)), from_message=read, value_type=None
    )


def _in_test_msgs():
    from test_msgs.action import Fibonacci
    from test_msgs.srv import BasicTypes

    def write_result(result):
        return Fibonacci.Result(sequence=list(f"{result.status.value} {result.detail}".encode()))

    def read_result(message):
        status, _, detail = bytes(list(message.sequence)).decode().partition(" ")
        return MotionResult(MotionStatus(status), detail)

    request = _codec(lambda _: BasicTypes.Request(), lambda _: MOVES)
    reply = _codec(
        lambda value: BasicTypes.Response(bool_value=value.success, string_value=value.status),
        lambda message: MovesResult(message.bool_value, message.string_value),
    )
    goal = _codec(lambda _: Fibonacci.Goal(), lambda _: GOAL)
    feedback = _codec(lambda _: Fibonacci.Feedback(), lambda _: None)
    result = _codec(write_result, read_result)
    return (
        Service(EXECUTE_MOVES.name, "test_msgs/srv/BasicTypes", request, reply, ""),
        replace(
            FOLLOW_PATH,
            type_name="test_msgs/action/Fibonacci",
            request_codec=goal,
            reply_codec=result,
            feedback_codec=feedback,
        ),
    )


SERVICE, ACTION = (
    (EXECUTE_MOVES, FOLLOW_PATH) if find_spec("paddock_interfaces") else _in_test_msgs()
)
