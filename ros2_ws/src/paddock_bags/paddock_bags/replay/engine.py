"""Feeds a run's recorded inputs to today's controller and mission, and compares their answers."""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import msgspec

from paddock_bags.read.bag_files import files_of
from paddock_bags.read.bag_reader import BagReader
from paddock_bags.read.catalogue import read_run
from paddock_bags.read.locate import Recording
from paddock_bags.replay.difference import NOTHING, TOLERANCE, Difference, Findings, mismatch
from paddock_control.controller import Controller
from paddock_core.errors import InputError, naming
from paddock_core.settings import Settings
from paddock_missions.spec import build_mission
from paddock_ros import journal, topics
from paddock_ros.journal import TICK, Page, Step, StepMaker

_CONTROLLER = "motion_controller"
_NO_JOURNAL = f"it holds no {topics.JOURNAL.name}; `bag-debug` still explains it"


def replay(
    recording: Recording,
    settings: Settings,
    tolerance: float = TOLERANCE,
    on_progress: Callable[[float], None] = lambda _: None,
) -> Findings:
    session = _Replay(settings, tolerance, on_progress)
    for earlier in _earlier_runs(recording):
        if session.play(files_of(earlier)).differences:
            session.warnings.append(
                f"the replay already differs in the earlier run {earlier.name}, "
                "which may be the cause of a difference here"
            )
    findings = session.play(recording.files)
    if not findings.compared:
        why = "; ".join([*findings.warnings, *(session.warnings or [_NO_JOURNAL])])
        raise InputError(f"{recording.path}: cannot be replayed: {why}")
    findings.warnings += session.warnings
    return findings


def _earlier_runs(recording: Recording) -> list[Path]:
    """The nodes live through all runs of a launch, and what they remember counts."""
    runs = [recording.run] if recording.run else []
    while runs and (name := read_run(runs[0]).info.get("follows")):
        earlier = runs[0].parent / Path(str(name)).name
        if earlier in runs or not (earlier.is_dir() and files_of(earlier)):
            raise InputError(
                f"{runs[0]}: it follows the run {earlier.name} of the same launch, with which the "
                f"replay must begin; put that in {earlier.parent} too, as with `bag pull`"
            )
        runs.insert(0, earlier)
    return runs[:-1]


class _Replica:
    """Today's component in the place of a recorded one."""

    def __init__(self, name: str, settings: Settings) -> None:
        is_mission = name != _CONTROLLER
        self.component = build_mission(name, settings) if is_mission else Controller(settings)
        self.next_page = 0
        self._maker = StepMaker()
        self._channels = {channel.name: channel for channel in self.component.inputs}

    def answer(self, step: Step) -> Any:
        if step.channel == TICK:
            channel, value, outputs = None, None, self.component.tick(step.now_s)
        elif channel := self._channels.get(step.channel):
            value = step.value_for(channel)
            outputs = self.component.receive(channel, value, step.now_s)
        else:
            return []
        plain = self._maker.step(channel, value, step.now_s, outputs).outputs
        return msgspec.msgpack.decode(journal.pack(plain)) if plain else []


class _Replay:
    def __init__(
        self, settings: Settings, tolerance: float, on_progress: Callable[[float], None]
    ) -> None:
        self.warnings: list[str] = []
        self._settings, self._tolerance, self._on_progress = settings, tolerance, on_progress
        self._replicas: dict[str, _Replica | None] = {}

    def play(self, files: Sequence[Path]) -> Findings:
        findings = Findings()
        bag = BagReader(files, [topics.JOURNAL])
        for t, page in self._pages(bag):
            self._on_progress(t)
            if replica := self._replica(page, t):
                self._compare(replica, page, (bag.start_ns or 0) / 1e9, findings)
        findings.warnings += bag.problems
        return findings

    def _pages(self, bag: BagReader) -> Iterator[tuple[float, Page]]:
        for t, _, data, _ in bag:
            try:
                version = msgspec.msgpack.decode(data, type=_Versioned).format_version
                if version != journal.FORMAT_VERSION:
                    raise InputError(
                        f"{topics.JOURNAL.name}: its format_version is {version}; "
                        f"this Paddock reads {journal.FORMAT_VERSION}"
                    )
                yield t, msgspec.msgpack.decode(data, type=Page)
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                raise InputError(f"{topics.JOURNAL.name} at {t:.1f} s: {error}") from error

    def _replica(self, page: Page, t: float) -> _Replica | None:
        name = page.component
        if page.number == 0:
            # The package of its mission or its tracker may not be installed here.
            with naming(f"{name} cannot be replayed"):
                self._replicas[name] = _Replica(name, self._settings)
        elif name not in self._replicas:
            self._drop(name, f"{name} is not replayed: its journal's beginning is missing")
        if replica := self._replicas[name]:
            if page.number == replica.next_page:
                replica.next_page += 1
                return replica
            self._drop(name, f"{name} is replayed only to {t:.1f} s, where its journal has a gap")
        return None

    def _drop(self, name: str, why: str) -> None:
        self._replicas[name] = None
        self.warnings.append(why)

    def _compare(self, replica: _Replica, page: Page, start_s: float, findings: Findings) -> None:
        name, period_s = page.component, replica.component.period_s
        findings.compared.setdefault(name, 0)

        def differ(step: Step, *what: Any) -> None:
            cause = step.channel or "a tick"
            difference = Difference(step.now_s - start_s, name, *what, cause)  # type: ignore[call-arg]
            findings.differences.setdefault(name, difference)

        for step in page.steps:
            if period_s != page.period_s:
                differ(step, "its ticks", "period_s", page.period_s, period_s)
            try:
                outputs = replica.answer(step)
            except InputError:
                raise
            # Once it has gone another way, a recorded answer may meet a question it never asked.
            except Exception as error:
                differ(step, "an error", "", NOTHING, repr(error))
                self._replicas[name] = None
                return
            if name in findings.differences:
                continue
            if found := self._first_mismatch(step.outputs, outputs):
                differ(step, *found)
            else:
                findings.compared[name] += len(outputs)

    def _first_mismatch(self, recorded: Any, replayed: Any) -> tuple[str, str, Any, Any] | None:
        for old, new in zip_longest(recorded, replayed):
            if old is None or (new and old[0] != new[0] and len(replayed) > len(recorded)):
                return new[0], "", NOTHING, new[1]
            if new is None or old[0] != new[0]:
                return old[0], "", old[1], NOTHING
            if found := mismatch(old[1], new[1], self._tolerance):
                return old[0], found[0].removeprefix("."), found[1], found[2]
        return None


class _Versioned(msgspec.Struct):
    format_version: int
