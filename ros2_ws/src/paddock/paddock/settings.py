"""The settings that the API and the commands start from."""

from collections.abc import Mapping
from pathlib import Path

from paddock_bringup import SHIPPED_CONFIG
from paddock_core.errors import InputError
from paddock_core.plugins import load_plugin
from paddock_core.settings import Settings, robot_yaml
from paddock_core.settings.change import changed
from paddock_core.settings.profiles import profile_settings


def load_settings(
    *files: str | Path, profile: str | None = None, changes: Mapping[str, object] | None = None
) -> Settings:
    """Each overrules the last: the profile, the `robot.yaml` files, and `changes` by dotted name.

    With neither profile nor file, the shipped `robot.yaml` is read, as the commands do.
    """
    settings = Settings() if profile is None else profile_settings(profile)
    for file in files or ([SHIPPED_CONFIG] if profile is None else []):
        settings = robot_yaml.load_settings(Path(file), settings)
    settings = changed(settings, changes or {})
    # A wrong name is refused before any node or worker starts. The built-in ones load later.
    for kind in "tracker", "planner":
        if (name := getattr(settings, kind).plugin) != getattr(Settings(), kind).plugin:
            load_plugin(kind, name)
    return settings


def or_shipped(settings: object) -> Settings:
    """What a `settings=` argument stands for."""
    if not isinstance(settings, Settings | None):
        kind = type(settings).__name__
        raise InputError(f"settings is a {kind}; give what paddock.load_settings returns")
    return settings or load_settings()
