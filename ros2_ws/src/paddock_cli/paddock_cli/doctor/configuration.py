"""Names every bad setting, and keeps the good ones so that the other checks can run."""

from contextlib import suppress
from pathlib import Path

from paddock_bringup import SHIPPED_CONFIG
from paddock_cli.doctor.finding import Finding, fail, ok, warn
from paddock_cli.options import settings_from
from paddock_core.arena.start import start_warning
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.robot_yaml import VERSION_KEY, read_parameters

_BAD_VALUE = (
    "Correct it; docs/reference/settings.md lists the settings. The checks below leave it out."
)
_BAD_FORM = "Correct it; `paddock settings` prints a good file. The checks below may use defaults."


def check_settings(
    config: Path | None, changes: list[str], profile: str | None = None
) -> tuple[Settings, list[Finding]]:
    # A wrong --profile is a wrong command, and no finding.
    base = Settings() if profile is None else settings_from(config, [], profile=profile)
    try:
        settings = settings_from(config, changes, profile=profile)
    except InputError as error:
        return _salvage(None if profile else config or SHIPPED_CONFIG, base, changes, str(error))
    shipped = f"the profile {profile}" if profile else "the shipped robot.yaml"
    source = str(config or shipped) + (" and --set" if changes else "")
    return settings, [ok("settings", source)]


def check_start(settings: Settings) -> list[Finding]:
    """Only of the car of Tasks 1 and 2: a vehicle with a scanner has no start zone."""
    if settings.obstacle_stop.scan or settings.obstacle_stop.all_round:
        return []
    advice = "The whole car must start inside its zone. Check the size and the start."
    texts = (start_warning(settings, task) for task in ("task1", "task2"))
    return [warn("start", text, advice) for text in texts if text]


def _salvage(
    file: Path | None, settings: Settings, changes: list[str], refusal: str
) -> tuple[Settings, list[Finding]]:
    """`refusal` is what a launch would say, which stops at the first mistake."""
    entries: list[tuple[str, str, object]] = []
    with suppress(InputError):
        given = read_parameters(file).items() if file else ()
        entries += [(str(file), name, value) for name, value in given if name != VERSION_KEY]
    pairs = (change.split("=", 1) for change in changes if "=" in change)
    entries += [("--set", name.strip(), value) for name, value in pairs]
    # Twice, since a value may be right only beside a later one.
    for _ in range(2):
        problems = []
        for place, name, value in entries:
            try:
                settings = changed(settings, {name: value})
            except InputError as error:
                problems.append((place, str(error)))
    findings = [fail("settings", f"bad setting: {at}: {why}", _BAD_VALUE) for at, why in problems]
    if not any(refusal.endswith(why) for _, why in problems):
        findings.insert(0, fail("settings", refusal, _BAD_FORM))
    return settings, findings
