"""One simulated run of any installed mission, with no command line."""

import logging
from pathlib import Path

from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.score import Verdict
from paddock_missions.spec import open_stage
from paddock_missions.stage import Note
from paddock_sim.fast import Car

_log = logging.getLogger(__name__)


def simulate(
    mission: str,
    layout: Path | None = None,
    *,
    seed: int | None = None,
    settings: Settings | None = None,
    record: bool = False,
    note: Note = _log.warning,
) -> Verdict:
    """In the `fast` backend. With no `layout` file, the stage is generated from the seed."""
    changes = {"sim.task": mission, "sim.arena": str(layout or ""), "recorder.mode": "sim"}
    seeded = {} if seed is None else {"sim.seed": seed}
    stage = open_stage(changed(settings or Settings(), changes | seeded), layout, note)
    return Car(stage).run(record=record)
