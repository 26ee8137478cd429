"""`paddock.simulate` and `paddock.open_run`."""

import warnings
from collections.abc import Iterator
from functools import cached_property
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import to_builtins

from paddock.settings import or_shipped
from paddock_core.settings import Settings
from paddock_core.settings.change import changed

if TYPE_CHECKING:
    from paddock_bags.read.bag_reader import BagReader
    from paddock_bags.read.locate import Recording


def simulate(
    mission: str,
    layout: str | Path | None = None,
    *,
    seed: int | None = None,
    world: str | None = None,
    settings: Settings | None = None,
    record: bool = False,
) -> dict[str, Any]:
    """One run in the `fast` backend. With no layout file, one is generated from the seed.

    `world` is "rough" for a car and a floor whose errors are drawn from the seed.
    """
    from paddock_missions.spec import open_stage
    from paddock_sim.fast import Car
    from paddock_sim.truth import truth_of

    file, notes = None if layout is None else Path(layout), list[str]()
    changes = {"sim.task": mission, "sim.arena": str(file or ""), "recorder.mode": "sim"}
    given = {"sim.seed": seed, "sim.world": world}
    chosen = {name: value for name, value in given.items() if value is not None}
    stage = open_stage(changed(or_shipped(settings), changes | chosen), file, notes.append)
    setup = {"world": stage.settings.sim.world, "truth": truth_of(stage), "notes": notes}
    return Car(stage).run(record=record).as_json() | setup


def open_run(path: str | Path) -> "Run":
    """A run, a bag or an MCAP file. Of a folder of runs, the newest."""
    from paddock_bags.read.locate import locate

    return Run(locate(Path(path)))


class Run:
    """A recording, which is read only when it is asked something."""

    def __init__(self, recording: "Recording") -> None:
        self._recording = recording
        self.path = recording.path

    @cached_property
    def report(self) -> dict[str, Any]:
        """The summary and the timeline, as `bag-debug --json` prints them."""
        from paddock_bags.explain.analysis import Analysis
        from paddock_bags.explain.report import report

        return report(Analysis(self._recording))

    def messages(self, topic: str) -> Iterator[tuple[float, Any]]:
        """Each message of a topic as plain values, after its seconds into the recording.

        A warning names whatever part of the bag could not be read.
        """
        from paddock_bags.read.bag_reader import BagReader, find_topic

        files = self._recording.files
        return self._plain(BagReader(files, [find_topic(files, topic)]))

    def _plain(self, bag: "BagReader") -> Iterator[tuple[float, Any]]:
        for message in bag:
            plain = to_builtins(
                message.value, builtin_types=[bytes], enc_hook=methodcaller("tolist")
            )
            yield message.t, plain
        for problem in bag.problems:
            warnings.warn(f"{self.path}: {problem}", stacklevel=2)
