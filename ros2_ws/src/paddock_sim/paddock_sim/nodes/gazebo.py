"""Gazebo's world as a ROS node: the firmware behind a pty, the camera, /clock and the truth."""

import threading
import time
from pathlib import Path

from paddock_core.signals import Level, StampedPose
from paddock_missions.spec import stage_of
from paddock_perception.camera.component import CAPTURED, REOPEN, Camera
from paddock_ros.node.host import Host
from paddock_ros.node.main import Process, run
from paddock_ros.node.sim_clock import ClockLeader
from paddock_sim.gazebo.clock_file import ClockFile
from paddock_sim.gazebo.world import GazeboWorld
from paddock_sim.nodes.world import TruthReporter, open_uart
from paddock_sim.rough import without_truth
from paddock_sim.vehicle.camera import SimulatedCamera
from paddock_sim.vehicle.world import STEP_S


def start(process: Process) -> None:
    settings, cleanup, uart = process.settings, process.cleanup, Path(process.settings.serial.port)
    stage, filmed = stage_of(settings), not settings.sim.geometric
    world = GazeboWorld(settings, stage.blocks, stage.start, camera=filmed)
    world.open(cleanup)
    leader, link, clock = ClockLeader(process.node), open_uart(process), ClockFile(uart)
    cleanup.callback(clock.remove)
    reporter, host = (
        TruthReporter(process, world, stage, gazebo=True),
        Host(process.node, Camera(without_truth(settings))),
    )
    host.on(REOPEN, lambda _: None)
    host.log(Level.INFO, f"Gazebo runs with GZ_PARTITION={world.server.partition}")
    camera = SimulatedCamera(settings, stage.blocks, rendered=False)

    def simulate(stop: threading.Event) -> None:
        while not stop.is_set():
            began_s = time.monotonic()
            world.write(link.read())
            # Gazebo works out this tick while the nodes are busy with the last.
            sent = world.step()
            leader.wait(stop)
            leader.announce(world.time_s)
            clock.write(world.time_s)
            link.write(sent)
            # The stand-in looks up the pose of its frame, so that must have reached it already.
            truth = StampedPose(world.time_s, world.pose) if filmed else reporter.latest
            reporter.on_step()
            filming, world.frame = world.frame, None
            if truth and not world.paused and (frame := camera.pass_on(filming, truth)):
                host.feed(CAPTURED, frame)
            stop.wait(began_s + STEP_S - time.monotonic())

    process.thread(simulate)


def main() -> None:
    run("world", start)
