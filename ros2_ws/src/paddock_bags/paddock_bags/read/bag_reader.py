"""Streams the messages of a bag's files, whole or cut short, as Paddock's values."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from paddock_bags.read.bag_files import opened, unpacked_message
from paddock_bags.read.mcap_file import McapFile
from paddock_bags.read.storage import Decoder, Storage, Stream, decoder
from paddock_core.errors import InputError
from paddock_missions.spec import load_spec
from paddock_ros import topics
from paddock_ros.channels import Delivery, Topic
from paddock_telemetry import view_topics

_PROGRESS_EVERY = 1024
_JITTER_S = 1.0
_OUT_OF_ORDER = "a message is over 1 s older than one before it, and is read in the file's order"


class BagMessage(NamedTuple):
    """One message, `t` seconds into the recording. It is `inherited` if it was latched before."""

    t: float
    topic: Topic[Any]
    value: Any
    inherited: bool


@dataclass(slots=True)
class _StreamState:
    """A stream of one file. A message like the one before it is not decoded again."""

    stream: Stream | None
    topic: Topic[Any] | None
    messages: int = 0
    decode: Decoder | None = None
    data: bytes | None = None
    value: Any = None


class BagReader:
    """Holds one chunk at a time. What it cannot read is named in `problems`."""

    def __init__(
        self,
        files: Sequence[Path],
        wanted: Collection[Topic[Any]],
        on_progress: Callable[[float], None] = lambda _: None,
    ) -> None:
        """`on_progress` is told now and then how many seconds have been read."""
        self.duration_s = 0.0
        self.messages = 0
        self.counts: Counter[str] = Counter()
        self.types: dict[str, str] = {}
        self.cut_short = False
        self.start_ns: int | None = None
        self._files = files
        self._wanted = {topic.name: topic for topic in wanted}
        self._on_progress = on_progress
        self._latched: dict[Topic[Any], tuple[int, bytes]] = {}
        self._damage: Counter[str] = Counter()
        self._unread: Counter[str] = Counter()
        self._unread_why: dict[str, str] = {}

    @property
    def problems(self) -> list[str]:
        return [text if n == 1 else f"{text} ({n} times)" for text, n in self._damage.items()] + [
            f"{name}: {n} of its messages could not be read: {self._unread_why[name]}"
            for name, n in self._unread.items()
        ]

    def __iter__(self) -> Iterator[BagMessage]:
        for file in self._files:
            with opened(file) as storage:
                states: dict[int, _StreamState] = {}
                yield from self._read(storage, states)
                self._note_findings(storage, states.values())

    def _read(self, storage: Storage, states: dict[int, _StreamState]) -> Iterator[BagMessage]:
        start_ns, latched = self.start_ns, Delivery.LATCHED
        for number, _, logged_ns, published_ns, view in storage:
            if start_ns is None:
                start_ns = self.start_ns = logged_ns
            t = (logged_ns - start_ns) / 1e9
            if t > self.duration_s:
                self.duration_s = t
            elif t < self.duration_s - _JITTER_S:
                self._damage[f"{storage.file.name}: {_OUT_OF_ORDER}"] += 1
            if (state := states.get(number)) is None:
                stream = storage.streams.get(number)
                topic = self._wanted.get(stream.topic) if stream else None
                state = states[number] = _StreamState(stream, topic)
            state.messages += 1
            if not state.messages % _PROGRESS_EVERY:
                self._on_progress(t)
            if (topic := state.topic) is None:
                continue
            data, inherited = bytes(view), False
            if topic.delivery is latched:
                if self._latched.get(topic) == (published_ns, data):
                    continue
                self._latched[topic], inherited = (published_ns, data), published_ns < start_ns
            if data == state.data or self._decode(state, topic, data):
                yield BagMessage(t, topic, state.value, inherited)

    def _decode(self, state: _StreamState, topic: Topic[Any], data: bytes) -> bool:
        try:
            if state.decode is None:
                state.decode = _refuse
                state.decode = decoder(topic.codec, state.stream)
            state.value, state.data = state.decode(unpacked_message(data)), data
        # Another program's bytes can fail in any way, and must cost no more than this message.
        except Exception as error:
            self._unread[topic.name] += 1
            self._unread_why.setdefault(topic.name, str(error)[:200])
            return False
        return True

    def _note_findings(self, storage: Storage, states: Collection[_StreamState]) -> None:
        file = storage.file
        if isinstance(storage, McapFile) and len(self._files) == 1:
            if storage.foreign and file.suffix.lower() == ".bag":
                raise InputError(f"{file}: a ROS 1 bag; make it a ROS 2 one with `rosbags-convert`")
            if storage.foreign:
                raise InputError(f"{file}: not an MCAP file")
            if not states and not file.stat().st_size:
                raise InputError(f"{file}: the file is empty")
        for state in states:
            self.messages += state.messages
            if state.stream:
                self.counts[state.stream.topic] += state.messages
                if state.stream.definition:
                    self.types[state.stream.topic] = state.stream.definition.name
            else:
                storage.skipped["a message of an undeclared topic was skipped"] += state.messages
        self._damage.update({f"{file.name}: {what}": n for what, n in storage.skipped.items()})
        if storage.cut_short:
            self.cut_short = True
            text = f"{file.name} is cut short or damaged; it was read to {self.duration_s:.1f} s"
            self._damage[text] += 1


def _refuse(_: bytes) -> None:
    raise ValueError("its definition cannot be used")


def find_topic(files: Sequence[Path], name: str) -> Topic[Any]:
    """One of Paddock's table, a drawing for viewers, or one of the recorded mission's own."""
    known = {topic.name: topic for topic in (*topics.TOPICS, *view_topics.DERIVED)}
    states = iter(BagReader(files, [topics.MISSION_STATE]))
    if name not in known and (state := next(states, None)):
        known |= {topic.name: topic for topic in load_spec(state.value.mission).own_topics}
    if name not in known:
        raise InputError(f"there is no topic {name!r}; these are known: {', '.join(sorted(known))}")
    return known[name]
