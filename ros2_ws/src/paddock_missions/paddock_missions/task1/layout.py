"""An arena file, with the settings for the start that it states."""

from pathlib import Path

from paddock_core.arena.layout_file import Layout, load_arena
from paddock_core.arena.start import start_warning, task1_start, with_stated_start
from paddock_core.settings import Settings
from paddock_missions.stage import Note


def read_layout(file: Path, settings: Settings, note: Note) -> tuple[Layout, Settings]:
    layout = load_arena(file, settings.vehicle, task1_start(settings))
    settings, warning = with_stated_start(settings, layout.start)
    for text in filter(None, (*layout.notes, warning)):
        note(f"{file}: {text}")
    if warning := start_warning(settings, "task1"):
        note(f"Warning: {warning}")
    return layout, settings
