"""Calibrates a simulated car, with a block that is put down by eye and a tape that is read."""

import math
from contextlib import ExitStack
from dataclasses import dataclass

from shapely import Point, Polygon

from paddock_core.arena.cards import BULLSEYE, SYMBOLS
from paddock_core.arena.layout import CELL_M, OBSTACLE_HEIGHT_M, SIDE_M, Face
from paddock_core.blocks import Block, Card
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.signals import StampedPose
from paddock_missions.calibration.drive import RUNNING, CalibrationDrive
from paddock_missions.calibration.figure import BLOCK_AHEAD_M, TAIL_GAP_M
from paddock_missions.calibration.findings import QUANTITIES
from paddock_missions.calibration.fit import Calibration, fit_drive
from paddock_perception.camera.component import CAPTURED, Camera
from paddock_perception.detector.loading import load_reader
from paddock_perception.observer import Observer
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_serial.bridge import UART, SerialBridge
from paddock_sim.gazebo.world import GazeboWorld
from paddock_sim.placing import displacements
from paddock_sim.rough import NOT_IN_GAZEBO, applied_truth, without_truth
from paddock_sim.seeds import Purpose, random_stream
from paddock_sim.truth import TRUTH_EVERY_STEPS
from paddock_sim.vehicle import uart
from paddock_sim.vehicle.camera import SimulatedCamera
from paddock_sim.vehicle.faults import FaultyWorld
from paddock_sim.vehicle.geometric import GeometricDetector
from paddock_sim.vehicle.true_car import TrueCar, pinned, true_start

LINK_DELAY_S = 0.005
"""What the link adds to `world.command_lag_s`, by the stamps of the odometry."""
_BY_EYE_ASIDE_M, _BY_EYE_AHEAD_M, _BY_EYE_RAD = 0.05, 0.06, math.radians(5)
_TAPE_SD_M = 0.0015


@dataclass(frozen=True, slots=True, kw_only=True)
class Driven:
    """What the true car did."""

    track: list[Pose]
    contacts: int


def start_of(settings: Settings) -> Pose:
    return Pose(SIDE_M / 2, TAIL_GAP_M + settings.vehicle.tail_m, math.pi / 2)


def block_by_eye(settings: Settings) -> Block:
    """With no cell to go by, it is further off than `truth` puts a block of a task."""
    rng = random_stream(settings.sim.seed, Purpose.STAGE)
    aside, ahead, turn = rng.uniform(-1, 1, 3).tolist()
    x, y = start_of(settings).to_parent(settings.vehicle.nose_m + BLOCK_AHEAD_M)
    symbol = int(rng.choice(SYMBOLS))
    cards = tuple(Card(symbol if face is Face.S else BULLSEYE, face) for face in Face)
    block = Block((x - CELL_M / 2, y, x + CELL_M / 2, y + CELL_M), OBSTACLE_HEIGHT_M, cards)
    block = block.moved(aside * _BY_EYE_ASIDE_M, ahead * _BY_EYE_AHEAD_M, turn * _BY_EYE_RAD)
    (more,) = displacements(settings, 1)
    return block.moved(more.x, more.y, more.yaw)


def simulate_drive(
    settings: Settings, drive: CalibrationDrive, blocks: list[Block], gazebo: bool = False
) -> Driven:
    """Until the drive is finished and the car stands."""
    believed, start = drive.record.settings, start_of(settings)
    filmed = drive.in_arena and not settings.sim.geometric
    with ExitStack() as cleanup:
        world = FaultyWorld(settings, blocks, start)
        if gazebo:
            world = GazeboWorld(settings, blocks, start, camera=filmed)
            world.open(cleanup)
        track, stand_in = [world.pose], GeometricDetector(settings, blocks)
        bus = Bus([SerialBridge(believed), drive], {topics.IMAGE: settings.sim.frame_delay_s})
        camera = SimulatedCamera(settings, blocks, rendered=filmed and not gazebo)
        if drive.in_arena:
            detect = load_reader(believed.perception) if filmed else stand_in.detect
            bus.add(Camera(believed))
            bus.add(Observer(believed, detect))
            bus.publish(topics.MISSION_STATE, RUNNING)
        uart.wire_uart(bus, UART, world)
        while not drive.finished or world.speed_mps:
            for _ in range(TRUTH_EVERY_STEPS):
                uart.step(bus, UART, world)
            truth = StampedPose(world.time_s, world.pose)
            track.append(truth.pose)
            stand_in.truth.add(truth)
            if isinstance(world, GazeboWorld):
                frame, world.frame = camera.pass_on(world.frame, truth), None
            else:
                frame = camera.look(truth)
            if frame:
                bus.publish(CAPTURED, frame)
    return Driven(track=track, contacts=world.contacts)


def read_tape_m(settings: Settings, block: Block) -> float:
    bumper = true_start(settings, start_of(settings)).to_parent(settings.vehicle.nose_m)
    true_m = float(Polygon(block.corners).distance(Point(bumper)))
    error_m = random_stream(settings.sim.seed, Purpose.TAPE).normal(0, _TAPE_SD_M)
    return round(true_m + float(error_m), 3)


def simulate_calibration(
    settings: Settings, drive: CalibrationDrive | None = None, gazebo: bool = False
) -> Calibration:
    """By default in the arena. Perception is of the kind that `sim.geometric` names."""
    drive = drive or CalibrationDrive(without_truth(settings), in_arena=True, needs_block=True)
    applied_truth(settings, dict(NOT_IN_GAZEBO) if gazebo else {})
    blocks = [block_by_eye(settings)] if drive.in_arena else []
    simulate_drive(settings, drive, blocks, gazebo)
    return fit_drive(drive, read_tape_m(settings, blocks[0]) if blocks else None)


def calibrated(settings: Settings, gazebo: bool = False) -> Settings:
    """The same true car, which now believes what its calibration found."""
    return simulate_calibration(settings, gazebo=gazebo).applied_to(pinned(settings, gazebo))


def try_calibrating(settings: Settings, gazebo: bool) -> Settings | str:
    """Or why it was refused, for a sweep that must go on."""
    try:
        return calibrated(settings, gazebo)
    except InputError as refusal:
        return str(refusal)


def true_values(settings: Settings, gazebo: bool = False) -> dict[str, float]:
    """What a perfect calibration would find, by setting."""
    car, truth = TrueCar.of(settings), pinned(settings, gazebo).truth
    timing = {
        "command_delay_s": car.command_lag_s + LINK_DELAY_S,
        "servo_response_s": car.servo_response_s,
    }
    return {
        setting: timing[name] if (name := quantity.name) in timing else getattr(truth, name)
        for setting, quantity in QUANTITIES.items()
    }
