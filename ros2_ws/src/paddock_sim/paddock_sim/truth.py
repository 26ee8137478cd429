"""The ground truth: its topic, and its two files in a run's folder."""

import logging
import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

import yaml

from paddock_bags.run_folder import replace_text
from paddock_core.blocks import Block
from paddock_core.geometry import Pose
from paddock_core.signals import StampedPose
from paddock_missions.stage import Stage
from paddock_ros import standard
from paddock_ros.channels import Delivery, Topic
from paddock_sim.placing import DisplacedStage
from paddock_sim.rough import NOT_IN_GAZEBO, applied_truth

TRUTH = Topic("/sim/truth", standard.MAP_POSE, Delivery.STREAM, "The true rear-axle pose.")
TRUTH_EVERY_STEPS = 2
FORMAT_VERSION = 1
TRACK, FACTS = "truth.csv", "truth.yaml"
_ROUNDING_S = 0.005

_log = logging.getLogger(__name__)


def truth_of(stage: Stage, gazebo: bool = False) -> dict[str, float]:
    """The true values that a run on this stage applies. One that it cannot apply is refused."""
    unsimulated = dict(NOT_IN_GAZEBO) if gazebo else {}
    if not isinstance(stage, DisplacedStage):
        reason = f"the mission {stage.settings.sim.task!r} does not move its blocks"
        unsimulated |= dict.fromkeys(("truth.block_offset_m", "truth.block_turn_deg"), reason)
    return applied_truth(stage.settings, unsimulated)


def _place(block: Block) -> dict[str, object]:
    middle = block.middle
    values = {"x_m": middle.x, "y_m": middle.y, "turn_deg": math.degrees(middle.yaw)}
    return {"name": block.name} | {key: round(float(value), 4) for key, value in values.items()}


class TruthLog:
    """Writes as it goes, so that a run that is cut short keeps its truth."""

    def __init__(
        self,
        symbols: Mapping[int, int],
        values: Mapping[str, float] = {},
        blocks: Sequence[Block] = (),
    ) -> None:
        """`values` are those that `truth_of` gives."""
        self._symbols = dict(symbols)
        self._world = {"truth": dict(values), "blocks": [*map(_place, blocks)]}
        self._folder, self._unused_folder = Path(), ""
        self._track: TextIO | None = None
        self._origin_s: float | None = None
        self._earlier_contacts = 0
        self._contacts_s: list[float] = []

    def begin(self, folder: Path) -> None:
        self.close()
        self._folder, self._origin_s, self._contacts_s = folder, None, []
        try:
            self._track = (folder / TRACK).open("w", buffering=1, encoding="utf-8", newline="\n")
            self._track.write("t,x,y,yaw\n")
        except OSError as error:
            self._give_up(error)

    def hear_folder(self, folder: str) -> None:
        self._unused_folder = folder
        self.close()

    def hear_state(self, state: Any) -> None:
        """Of any mission. A folder is begun only with a run, so that idle ones stay empty."""
        if state.phase.running and self._unused_folder:
            self.begin(Path(self._unused_folder))
            self._unused_folder = ""

    def add(self, truth: StampedPose, contacts: int) -> None:
        """`contacts` counts from the world's creation."""
        if self._track is None:
            self._earlier_contacts = contacts
            return
        try:
            self._write(self._track, truth, contacts)
        except OSError as error:
            self._give_up(error)

    def close(self) -> None:
        if self._track:
            # Only a line that could not be written is left to flush.
            with suppress(OSError):
                self._track.close()
        self._track = None

    def _give_up(self, error: OSError) -> None:
        """The run goes on. Contacts that are no longer counted must not pass for none."""
        _log.error("The truth is no longer written to %s: %s", self._folder, error.strerror)
        self.close()
        with suppress(OSError):
            (self._folder / FACTS).unlink()

    def _write(self, track: TextIO, truth: StampedPose, contacts: int) -> None:
        first = self._origin_s is None
        if self._origin_s is None:
            self._origin_s = truth.stamp_s
        t, pose = truth.stamp_s - self._origin_s, truth.pose
        track.write(f"{t:.4f},{pose.x:.5f},{pose.y:.5f},{pose.yaw:.5f}\n")
        touches, self._earlier_contacts = contacts - self._earlier_contacts, contacts
        self._contacts_s += [round(t, 2)] * touches
        if first or touches:
            facts = {
                "format_version": FORMAT_VERSION,
                "first_stamp_s": self._origin_s,
                "symbols": self._symbols,
                "contacts_s": self._contacts_s,
                **self._world,
            }
            replace_text(self._folder / FACTS, yaml.safe_dump(facts, sort_keys=False))


def read_truth(folder: Path) -> tuple[list[Pose], list[int] | None]:
    """The track, and the contacts' places in it: empty and None where the world left no record."""
    # What follows the last line break may have been cut short.
    file = folder / TRACK
    lines = file.read_text("utf-8").split("\n")[1:-1] if file.exists() else []
    rows = [[float(cell) for cell in line.split(",")] for line in lines]
    track, times_s = [Pose(*row[1:]) for row in rows], [row[0] for row in rows]
    if not (folder / FACTS).exists():
        return track, None
    contacts_s = yaml.safe_load((folder / FACTS).read_text("utf-8"))["contacts_s"]
    return track, [bisect_left(times_s, t - _ROUNDING_S, hi=len(times_s) - 1) for t in contacts_s]
