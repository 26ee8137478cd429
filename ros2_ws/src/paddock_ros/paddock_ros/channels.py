"""The kinds of channel on which components hear and speak."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from types import GenericAlias
from typing import Any, Generic, NamedTuple, TypeVar

from paddock_core.signals import Health
from paddock_ros.codec import Codec, Typed

T = TypeVar("T")
RequestT = TypeVar("RequestT")
ReplyT = TypeVar("ReplyT")
FeedbackT = TypeVar("FeedbackT")
URGENT_REPEAT_S = 0.003


class Channel(Typed[T]):
    """A plain channel stays off the ROS graph: it joins a component to its own device or disk."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name


def relative(name: str) -> str:
    """A name as a node gives it to ROS, which puts the node's namespace in front.

    The table, the recordings and the journal have the names that result with no namespace.
    """
    return name if name == "/rosout" else name.removeprefix("/")


class Message(NamedTuple):
    channel: Channel[Any]
    value: Any


class Delivery(Enum):
    """A topic's quality of service. SENSOR is best effort, as many drivers offer no more.

    NEWEST_BEST_EFFORT crosses a radio link, where a lost message must not hold up the next.
    """

    STREAM = (10, False)
    SENSOR = (5, False, False)
    NEWEST = (1, False)
    EVENT = (100, False)
    LATCHED = (1, True)
    RECENT = (120, True)
    BACKLOG = (1000, True)
    NEWEST_BEST_EFFORT = (1, False, False)

    def __init__(self, depth: int, latched: bool, reliable: bool = True) -> None:
        self.depth = depth
        self.latched = latched
        self.reliable = reliable


@dataclass(eq=False, repr=False)
class Topic(Channel[T]):
    """Paddock's nodes listen on `source`. Where that is not `name`, other nodes can only read.

    A topic `from_driver` is stamped by the wall clock, which may be set while the nodes run.
    """

    name: str
    codec: Codec[T]
    delivery: Delivery
    meaning: str
    _: KW_ONLY
    source: str = ""
    from_driver: bool = False

    def __post_init__(self) -> None:
        self.name = f"/{self.name.removeprefix('/')}"
        self.source = self.source or self.name
        self.value_type = self.codec.value_type


@dataclass(frozen=True, slots=True)
class Call(Generic[T]):
    """One part of an exchange with a service or an action. All its parts have one id."""

    id: str
    value: T


class Requests(Channel[Call[T]]):
    """A service's requests. By this channel a host finds the services that a component uses."""

    def __init__(self, service: "Service[T, Any]") -> None:
        super().__init__(f"{service.name}:request")
        self.service = service
        self.value_type = GenericAlias(Call, service.request_codec.value_type)


def _calls(name: str, codec: Codec[T]) -> Channel[Call[T]]:
    return Channel[Call[T]](name).of(GenericAlias(Call, codec.value_type))


@dataclass(eq=False)
class Service(Generic[RequestT, ReplyT]):
    """Whoever listens to `request` is the server, and whoever speaks on it is a client."""

    name: str
    type_name: str
    request_codec: Codec[RequestT]
    reply_codec: Codec[ReplyT]
    meaning: str

    def __post_init__(self) -> None:
        self.request = Requests(self)
        self.reply = _calls(f"{self.name}:reply", self.reply_codec)


@dataclass(eq=False, kw_only=True)
class Action(Service[RequestT, ReplyT], Generic[RequestT, ReplyT, FeedbackT]):
    """A service that takes long: it reports progress, and can be cancelled.

    `aborted` makes the reply for a goal that ended with none, from the reason.
    """

    feedback_codec: Codec[FeedbackT]
    succeeded: Callable[[ReplyT], bool]
    aborted: Callable[[str], ReplyT]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.feedback = _calls(f"{self.name}:feedback", self.feedback_codec)
        self.cancel = Channel[Call[None]](f"{self.name}:cancel")


class Priority(Enum):
    PERISHABLE = "dropped while earlier bytes still wait: a newer one follows"
    NORMAL = "queued"
    URGENT = "replaces all that is queued, and goes out again after a pause of 3 ms"


@dataclass(frozen=True, slots=True)
class Write:
    data: bytes
    priority: Priority = Priority.NORMAL


class Port:
    """The channels between a component and the serial port that it owns.

    `state` comes whenever the port opens or fails. What is sent to a closed port is lost.
    """

    def __init__(self, name: str) -> None:
        self.state = Channel[Health](f"{name}:state")
        self.received = Channel[bytes](f"{name}:received")
        self.send = Channel[Write](f"{name}:send")
