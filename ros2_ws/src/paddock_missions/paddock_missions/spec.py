"""All that the rest of Paddock knows of a mission, found by the entry point `paddock.missions`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Generic, TypeAlias, TypeVar, cast

from paddock_core.errors import InputError
from paddock_core.plugins import load_plugin
from paddock_core.settings import Settings
from paddock_missions.explanation import Explanation, Figure
from paddock_missions.score import Evidence, Score, Trial, no_further_rules
from paddock_missions.stage import Note, Stage
from paddock_ros import topics
from paddock_ros.channels import Topic
from paddock_ros.component import Component

T = TypeVar("T")
StageT = TypeVar("StageT", bound=Stage)
Ref: TypeAlias = T | str
"""The thing itself, or "module:name" for one that is imported only when it is used."""


class Node(StrEnum):
    """The components of a vehicle, by their names in the launch files, in the order they tick."""

    SERIAL_BRIDGE = "serial_bridge"
    CAMERA = "camera"
    CONTROLLER = "controller"
    PLANNER = "planner"
    PERCEPTION = "perception"
    MISSION = "mission"
    TABLET_BRIDGE = "tablet_bridge"
    FLEET_BRIDGE = "fleet_bridge"


DRIVING = frozenset({Node.SERIAL_BRIDGE, Node.CONTROLLER, Node.MISSION, Node.TABLET_BRIDGE})
"""What every mission runs with."""
SEEING = DRIVING | {Node.CAMERA, Node.PERCEPTION}


@dataclass(frozen=True, kw_only=True)
class MissionSpec(Generic[StageT]):
    summary: str
    """One sentence, for `paddock sim --help`."""
    mission: Ref[Callable[[Settings], Component]]
    """Its component, which has the name of the entry point."""
    components: frozenset[Node] = DRIVING
    launch: str = "mission"
    """The launch file that starts those on a vehicle."""
    state: Topic[Any] = topics.MISSION_STATE
    """Where it reports its phase."""
    own_topics: Collection[Topic[Any]] = ()
    """Those that are not in Paddock's table. They are recorded too."""
    batched: Collection[Topic[Any]] = ()
    """Inputs that its node may take late and in batches, which saves CPU."""
    latched: Ref[Callable[[Settings], Mapping[Topic[Any], Any]]] | None = None
    """What its node publishes once, at its start."""

    stage: Ref[type[StageT]] | None = "paddock_missions.stage:Stage"
    """None for a mission that a fleet starts and that has no end, so that no run can be scored."""
    scorer: Ref[Callable[[StageT, Evidence], Score]] = no_further_rules
    sweep_page: Ref[Callable[[Sequence[Trial[StageT]]], str]] | None = None
    """The HTML of a page about a whole sweep."""

    explanation: Ref[Callable[[], Explanation]] | None = None
    """What `bag-debug` says of it, beyond what it says of any run."""
    figure: Ref[Figure] | None = None
    """By default the picture of a run shows the driven path."""

    def __post_init__(self) -> None:
        if self.launch == "mission" and self.components - {Node.PLANNER} not in (DRIVING, SEEING):
            raise InputError("components must be DRIVING or SEEING, with or without Node.PLANNER")


def resolve(ref: Ref[T]) -> T:
    if not isinstance(ref, str):
        return ref
    try:
        return cast(T, resolve_name(ref))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{ref} cannot be loaded: {error!r}") from error


def load_spec(name: str) -> MissionSpec[Any]:
    spec = load_plugin("mission", name)
    if not isinstance(spec, MissionSpec):
        raise InputError(f"the mission {name!r} is a {type(spec).__name__}, not a MissionSpec")
    return spec


def running_spec(node: str, settings: Settings) -> MissionSpec[Any]:
    """What the node of that name runs. `route` runs the mission that the settings name."""
    return load_spec(settings.site_mission if node == "route" else node)


def build_mission(node: str, settings: Settings) -> Component:
    mission = resolve(running_spec(node, settings).mission)(settings)
    # Its journal carries this name, by which a replay finds the spec again.
    if mission.name != node:
        raise InputError(f"the mission {node!r} names its component {mission.name!r}; use one name")
    return mission


def stage_type(name: str) -> type[Stage]:
    if (stage := load_spec(name).stage) is None:
        raise InputError(
            f"the mission {name!r} has no end, so it has no run to score; simulate it with "
            "`paddock launch route-sim` or `paddock sim floor`"
        )
    return resolve(stage)


def open_stage(settings: Settings, file: Path | None, note: Note) -> Stage:
    """Of the mission `sim.task`. With no file, it is generated from the seed."""
    kind, once = stage_type(settings.sim.task), cache(note)
    stage = kind.load(file, settings, once) if file else kind(settings)
    if stage.warning:
        once(f"Warning: {stage.warning}")
    return stage


def stage_of(settings: Settings) -> Stage:
    return stage_type(settings.sim.task).from_settings(settings)
