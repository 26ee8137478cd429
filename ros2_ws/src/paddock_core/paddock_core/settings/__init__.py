"""Every setting, by section."""

from dataclasses import dataclass, field

from paddock_core.errors import InputError
from paddock_core.settings.board import BoardSettings
from paddock_core.settings.control import ObstacleStopSettings, TrackerSettings
from paddock_core.settings.devices import CameraSettings, SerialSettings, TabletSettings
from paddock_core.settings.fleet import FleetSettings, RouteSettings, SiteSettings
from paddock_core.settings.floor import FloorSettings, TourSettings
from paddock_core.settings.mission import (
    EstimatorSettings,
    PerceptionSettings,
    PlannerSettings,
    Task1Settings,
    Task2Settings,
)
from paddock_core.settings.moves import MoveSettings
from paddock_core.settings.recorder import FoxgloveSettings, RecorderSettings
from paddock_core.settings.simulation import (
    FaultSettings,
    SimSettings,
    TruthSettings,
    WorldSettings,
)
from paddock_core.settings.split import SplitSettings
from paddock_core.settings.vehicle import Vehicle


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    vehicle: Vehicle = field(default_factory=Vehicle)
    serial: SerialSettings = field(default_factory=SerialSettings)
    board: BoardSettings = field(default_factory=BoardSettings)
    tablet: TabletSettings = field(default_factory=TabletSettings)
    camera: CameraSettings = field(default_factory=CameraSettings)
    tracker: TrackerSettings = field(default_factory=TrackerSettings)
    obstacle_stop: ObstacleStopSettings = field(default_factory=ObstacleStopSettings)
    planner: PlannerSettings = field(default_factory=PlannerSettings)
    moves: MoveSettings = field(default_factory=MoveSettings)
    perception: PerceptionSettings = field(default_factory=PerceptionSettings)
    estimator: EstimatorSettings = field(default_factory=EstimatorSettings)
    task1: Task1Settings = field(default_factory=Task1Settings)
    task2: Task2Settings = field(default_factory=Task2Settings)
    route: RouteSettings = field(default_factory=RouteSettings)
    fleet: FleetSettings = field(default_factory=FleetSettings)
    recorder: RecorderSettings = field(default_factory=RecorderSettings)
    sim: SimSettings = field(default_factory=SimSettings)
    world: WorldSettings = field(default_factory=WorldSettings)
    truth: TruthSettings = field(default_factory=TruthSettings)
    site: SiteSettings = field(default_factory=SiteSettings)
    faults: FaultSettings = field(default_factory=FaultSettings)
    tour: TourSettings = field(default_factory=TourSettings)
    floor: FloorSettings = field(default_factory=FloorSettings)
    foxglove: FoxgloveSettings = field(default_factory=FoxgloveSettings)
    split: SplitSettings = field(default_factory=SplitSettings)

    @property
    def indoors(self) -> bool:
        """Whether the vehicle has what a tour needs: a scan all round, and its place on a map."""
        return self.obstacle_stop.all_round and self.route.map_pose

    @property
    def site_mission(self) -> str:
        """`route` or `tour`: what the vehicle does on a site."""
        if self.route.mission == "auto":
            return "tour" if self.tour.stops else "route"
        return self.route.mission

    @property
    def site_world(self) -> str:
        """`course` or `floor`. Each simulates one kind of scanner, so the other kind is refused."""
        suited = "floor" if self.obstacle_stop.all_round else "course"
        if self.site.world not in ("auto", suited):
            raise InputError(
                f"site.world is {self.site.world}, but only {suited} simulates the scanner of a "
                f"vehicle with obstacle_stop.all_round {str(self.obstacle_stop.all_round).lower()}"
            )
        return suited
