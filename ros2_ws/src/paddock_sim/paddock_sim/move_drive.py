"""Drives moves on a simulated car, and keeps what the true car did."""

from collections.abc import Sequence
from dataclasses import dataclass

from paddock_control.controller import Controller
from paddock_core.blocks import Block
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.signals import StampedPose
from paddock_missions.move_drive import MoveDrive
from paddock_perception.camera.component import CAPTURED, Camera
from paddock_ros.bus import Bus
from paddock_serial.bridge import UART, SerialBridge
from paddock_sim.rough import without_truth
from paddock_sim.vehicle import uart
from paddock_sim.vehicle.camera import SimulatedCamera
from paddock_sim.vehicle.faults import FaultyWorld

_ORIGIN = Pose()


@dataclass(frozen=True, slots=True, kw_only=True)
class TrueMoves:
    """A track for each move that was begun."""

    tracks: list[list[Pose]]
    contacts: int

    @property
    def stops(self) -> list[Pose]:
        return [track[-1] for track in self.tracks]


def simulate_moves(
    settings: Settings, drive: MoveDrive, blocks: Sequence[Block] = (), start: Pose = _ORIGIN
) -> TrueMoves:
    """Until the drive is finished and the car stands."""
    believed, world = without_truth(settings), FaultyWorld(settings, blocks, start)
    bus = Bus([SerialBridge(believed), Controller(believed), drive])
    uart.wire_uart(bus, UART, world)
    tracks: list[list[Pose]] = []
    if camera := SimulatedCamera(settings, blocks) if drive.films else None:
        bus.add(Camera(believed))
    while not drive.finished or world.speed_mps:
        uart.step(bus, UART, world)
        if camera:
            see = camera.look if drive.wants_picture else camera.follow
            if frame := see(StampedPose(world.time_s, world.pose)):
                bus.publish(CAPTURED, frame)
        if tracks:
            tracks[-1].append(world.pose)
        if len(drive.tracks) > len(tracks):
            tracks.append([world.pose])
    return TrueMoves(tracks=tracks, contacts=world.contacts)
