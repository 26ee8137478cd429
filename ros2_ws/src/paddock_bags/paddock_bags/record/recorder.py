"""Records the topics, and gives each run a folder of its own."""

import errno
import logging
import shutil
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rosbags.serde import SerdeError

from paddock_bags import run_folder
from paddock_bags.record.bag_writer import BagWriter
from paddock_bags.record.retention import PART_S, Retention
from paddock_core.disk import locked, rename, sync
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.paths import runs_path
from paddock_core.settings.robot_yaml import dump_settings
from paddock_core.signals import Level, Velocity
from paddock_ros import topics
from paddock_ros.channels import Delivery, Topic
from paddock_telemetry import view_topics
from paddock_telemetry.scene import Scene

_LOG = logging.getLogger(__name__)
_RUN_EVENTS = frozenset({topics.START, topics.RESULT, topics.RESET})
# A viewer shows nothing of Paddock's own types, so their drawings are recorded beside them.
_DRAWINGS = view_topics.ARENA, view_topics.VIEWS, view_topics.STOP, view_topics.VOTES
_DRAWN = frozenset(
    {topics.ARENA, topics.PLAN, topics.TASK2_STATE, topics.STOPS}
    | {topics.OBSERVE, topics.OBSERVATION_DEBUG}
)
_WORTH_KEEPING: dict[Topic[Any], Callable[[Any], bool]] = {
    topics.START: lambda _: True,
    topics.RESULT: lambda _: True,
    topics.ESTOP: lambda _: True,
    topics.FIX: lambda _: True,
    topics.CMD_VEL: lambda velocity: velocity != Velocity(),
    topics.ROSOUT: lambda line: line.level.value >= Level.WARN.value,
}


def recorded_topics(settings: Settings, own: Collection[Topic[Any]] = ()) -> tuple[Topic[Any], ...]:
    """`own` are the topics of a mission from another package."""
    # `photos/` holds an observation's pictures. The folder's name would make equal runs differ.
    left_out: set[Topic[Any]] = {topics.OBSERVATION, topics.RUN_FOLDER}
    if not settings.recorder.record_camera:
        left_out.add(topics.IMAGE)
    return tuple(topic for topic in (*topics.TOPICS, *own) if topic not in left_out)


class Recorder:
    """Owns the disk. If that fails, it logs one error and tries again with the next run."""

    def __init__(
        self,
        settings: Settings,
        announce: Callable[[str], None],
        launch_arguments: Mapping[str, str] = {},
        capped: bool = False,
        own_topics: Collection[Topic[Any]] = (),
    ) -> None:
        """A recorder that may run for weeks is `capped` to `recorder.max_gb`."""
        self._settings = settings
        self._announce = announce
        self._topics = *recorded_topics(settings, own_topics), *_DRAWINGS
        self._scene = Scene(settings.vehicle)
        self._runs_dir = runs_path(settings).resolve()
        self._retention = Retention(self._runs_dir, settings.recorder.max_gb) if capped else None
        self._launch = {
            "mode": settings.recorder.mode,
            "launch_arguments": dict(launch_arguments),
            **run_folder.describe_checkout(),
            "topics": [topic.name for topic in self._topics],
        }
        self._robot_yaml = dump_settings(settings)
        self._lock = ExitStack()
        self._latched: dict[Topic[Any], tuple[bytes, int]] = {}
        self.folder = self._runs_dir
        """The run that is being recorded; after `close`, the last one that was kept."""
        self._previous_folder = self._runs_dir
        self._info: dict[str, object] = {}
        self._opened_s = self._started_s = 0.0
        self._bag: BagWriter | None = None
        self._complained = False
        self._worth_keeping = True
        self._started = self._has_run = self._on_route = False
        self._end_reason = ""
        self._close_at_s: float | None = None

    def start(self, now_s: float) -> None:
        """Raises `InputError` if `recorder.runs_dir` is unusable, but not if it is only full."""
        self._make_room()
        try:
            self._open_run(now_s)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise InputError(
                    f"recorder.runs_dir: cannot record in {self._runs_dir}: {error.strerror}"
                ) from error
            self._stop_recording(error)

    def record(self, topic: Topic[Any], cdr_bytes: bytes, now_s: float) -> None:
        """`topic` is one of `recorded_topics`."""
        try:
            if topic in _RUN_EVENTS:
                self._follow_run(topic, cdr_bytes, now_s)
            if not self._worth_keeping and topic in _WORTH_KEEPING:
                self._worth_keeping = _WORTH_KEEPING[topic](topic.codec.decode(cdr_bytes))
            if topic is topics.ROUTE_STATE:
                self._on_route = True
            elif topic is topics.TARGET:
                cdr_bytes = self._with_relative_photo(cdr_bytes)
        # It is recorded as it came, and `bag-debug` names it.
        except (ValueError, SerdeError):
            self._worth_keeping = True
        now_ns = _nanoseconds(now_s)
        if topic.delivery is Delivery.LATCHED:
            self._latched[topic] = cdr_bytes, now_ns
        if self._bag:
            self._bag.write(topic, cdr_bytes, now_ns, now_ns)
        if topic in _DRAWN:
            self._draw(topic, cdr_bytes, now_s)

    def tick(self, now_s: float) -> None:
        if self._close_at_s is not None and now_s >= self._close_at_s:
            self._next_run(now_s)
            self._make_room()
        elif self._part_is_full(now_s):
            self._next_part(now_s)
            self._make_room()
        elif self._bag:
            try:
                self._bag.tick(_nanoseconds(now_s))
                if not self._kind().items() <= self._info.items():
                    self._write_info()
            except OSError as error:
                self._stop_recording(error)

    def close(self, now_s: float, reason: str) -> None:
        """`reason` goes into `run_info.yaml`, unless the run has already ended for its own."""
        recording = self._bag is not None
        self._close_run(now_s, self._end_reason or reason)
        if recording and not self._worth_keeping:
            with suppress(OSError):
                if not run_folder.has_additions(self.folder):
                    shutil.rmtree(self.folder)
                    self.folder = self._previous_folder
        self._lock.close()

    @property
    def _holds_task(self) -> bool:
        return self._has_run and not self._on_route

    def _kind(self) -> dict[str, object]:
        """The keys of `run_info.yaml` by which other programs choose among runs."""
        follows = self._info["follows"] is not None
        return {
            "idle": not self._worth_keeping,
            "between_runs": follows and not (self._has_run or self._on_route),
            "expires_on": self._retention.place_of(self.folder)
            if self._retention and not self._holds_task
            else None,
        }

    def _part_is_full(self, now_s: float) -> bool:
        """With no bag, this is when a recorder that has met a full disk tries again."""
        if self._retention is None or self._close_at_s is not None:
            return False
        # A START that was refused has no end, and must not hold the folder open for ever.
        if self._holds_task:
            return now_s - self._started_s >= PART_S
        is_large = self._bag is not None and self._bag.size_bytes >= self._retention.part_bytes
        return is_large or now_s - self._opened_s >= PART_S

    def _with_relative_photo(self, data: bytes) -> bytes:
        """So that a run can be copied elsewhere, and equal runs have equal bags."""
        target = topics.TARGET.codec.decode(data)
        photo = target.photo
        if Path(photo).is_relative_to(self.folder):
            photo = Path(photo).relative_to(self.folder).as_posix()
        return topics.TARGET.codec.encode(replace(target, photo=photo))

    def _draw(self, topic: Topic[Any], data: bytes, now_s: float) -> None:
        # Such as a face that is none. The message itself is recorded, and `bag-debug` names it.
        with suppress(Exception):
            drawn = dict(self._scene.receive(topic, topic.codec.decode(data), now_s))
            for view in _DRAWINGS:
                if view in drawn:
                    self.record(view, view.codec.encode(drawn[view]), now_s)

    def _follow_run(self, topic: Topic[Any], data: bytes, now_s: float) -> None:
        if topic is topics.START:
            if self._close_at_s is not None:
                self._next_run(now_s)
            self._started, self._has_run, self._started_s = True, True, now_s
        elif topic is topics.RESULT:
            self._has_run = True
            result = topics.RESULT.codec.decode(data)
            self._end_run(now_s, ": ".join(filter(None, (result.outcome.value, result.reason))))
        elif self._started and self._close_at_s is None:
            self._end_run(now_s, "reset")

    def _end_run(self, now_s: float, reason: str) -> None:
        self._end_reason = reason
        self._close_at_s = now_s + self._settings.recorder.tail_s

    def _next_run(self, now_s: float) -> None:
        self._close_run(now_s, self._end_reason)
        self._previous_folder = self.folder
        self._worth_keeping = False
        try:
            self._open_run(now_s)
        except OSError as error:
            self._stop_recording(error)

    def _next_part(self, now_s: float) -> None:
        started, self._end_reason = self._started, run_folder.CONTINUED
        self._next_run(now_s)
        self._started = started
        self._worth_keeping = self._on_route or self._settings.recorder.record_camera

    def _make_room(self) -> None:
        if self._retention:
            self._retention.make_room()

    def _open_run(self, now_s: float) -> None:
        follows = self.folder.name if self._info else None
        self._info = {}
        self._opened_s, self._has_run = now_s, False
        self._lock.close()
        try:
            self.folder = draft = run_folder.make_run_folder(self._runs_dir)
        except OSError:
            # The mission waits for this word; with no folder it drives, and saves no photograph.
            self._announce("")
            raise
        self._info = {**self._launch, "started": run_folder.wall_time(), "follows": follows}
        try:
            self._lock.enter_context(locked(draft, wait=True))
            self._write_info()
            run_folder.replace_text(draft / run_folder.ROBOT_YAML, self._robot_yaml)
            self._bag = BagWriter(
                draft / run_folder.BAG, self._topics, self._latched, _nanoseconds(now_s)
            )
            sync(draft / run_folder.ROBOT_YAML, draft / run_folder.RUN_INFO, draft)
        finally:
            # Even with no bag, this run's photographs must not land among the last run's.
            self._publish_folder(draft)

    def _publish_folder(self, draft: Path) -> None:
        try:
            if self._bag:
                self._bag.release()
            self.folder = rename(draft, draft.with_name(draft.name.removeprefix(run_folder.DRAFT)))
            if self._bag:
                self._bag.resume(self.folder / run_folder.BAG)
            sync(self._runs_dir)
        finally:
            self._announce(str(self.folder))

    def _close_run(self, now_s: float, reason: str) -> None:
        self._started, self._end_reason, self._close_at_s = False, "", None
        if self._bag:
            try:
                self._bag.close()
                self._write_info(reason, duration_s=round(now_s - self._opened_s, 3))
                self._bag, self._complained = None, False
            except OSError as error:
                self._stop_recording(error)

    def _write_info(self, end_reason: str | None = None, **more: object) -> None:
        self._info |= self._kind()
        ended = None if end_reason is None else run_folder.wall_time()
        end = {"ended": ended, "end_reason": end_reason, **more}
        run_folder.write_run_info(self.folder, self._info | end)

    def _stop_recording(self, error: OSError) -> None:
        if not self._complained:
            self._complained = True
            _LOG.error(
                "The recording has stopped, but not the car: cannot write in %s: %s. "
                "Make room there; the recorder tries again when this run has ended.",
                self._runs_dir,
                error.strerror,
            )
        bag, self._bag = self._bag, None
        # The error is logged, and this is the disk that has just failed.
        with suppress(OSError):
            if bag:
                bag.abandon()
            if self._info:
                self._write_info(f"the recording stopped: {error.strerror}")


def _nanoseconds(time_s: float) -> int:
    return round(time_s * 1e6) * 1000
