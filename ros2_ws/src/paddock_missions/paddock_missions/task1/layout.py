"""An arena file, with the settings for the start that it states."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from paddock_core.arena.layout_file import Layout, load_arena
from paddock_core.arena.start import outside_m, start_warning, task1_start, task1_zone
from paddock_core.geometry import Pose
from paddock_core.settings import Settings

if TYPE_CHECKING:
    from paddock_missions.stage import Note


def read_layout(file: Path, settings: Settings, note: "Note") -> tuple[Layout, Settings]:
    layout = load_arena(file, settings.vehicle, task1_start(settings))
    for text in layout.notes:
        note(f"{file}: {text}")
    if layout.start:
        note(f"{file}: {_start_note(layout.start, settings)}")
        settings = _starting_at(layout.start, settings)
    if warning := start_warning(settings, "task1"):
        note(f"Warning: {warning}")
    return layout, settings


def _start_note(start: Pose, settings: Settings) -> str:
    text = (
        f"the layout states its own start, which is taken: the rear axle at ({start.x:.3f}, "
        f"{start.y:.3f}) m, heading {math.degrees(start.yaw):.0f}°"
    )
    if outside_m(start, settings.vehicle, task1_zone(settings)):
        text += "; that is outside the start zone, where the course would disqualify the car"
    return text


def _starting_at(start: Pose, settings: Settings) -> Settings:
    """Such a layout is not SC2079's, so the zone is then centred on the car."""
    own, vehicle = settings.task1, settings.vehicle
    own = replace(own, start_x_m=start.x, start_y_m=start.y, start_deg=math.degrees(start.yaw))
    x, y = start.to_parent(vehicle.length_m / 2 - vehicle.tail_m)
    own = replace(own, zone_west_m=x - own.zone_side_m / 2, zone_south_m=y - own.zone_side_m / 2)
    return replace(settings, task1=own)
