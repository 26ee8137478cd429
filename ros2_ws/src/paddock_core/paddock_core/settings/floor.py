"""Settings of the floor layer's page and disk. Its rules and key come from `FLOTTE_*`."""

from dataclasses import dataclass

from paddock_core.settings.declare import setting


@dataclass(frozen=True, slots=True, kw_only=True)
class FloorSettings:
    page_host: str = setting("127.0.0.1", "The technician's page; 0.0.0.0 opens it to the network.")
    page_port: int = setting(8045, "That page's port; 0 takes any free one.", "", (0, 65535))
    state_dir: str = setting("~/.local/state/paddock", "The folder that keeps the boot counter.")
