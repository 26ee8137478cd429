"""Feeds the perception node 20 frames a second, and measures its memory and its delay.

The baseline is the shipped detector. The same is then made 0.3 s slower for every frame.
Run it as `scripts/run python benchmarks/perception_node.py`.
"""

import math
import multiprocessing
import os
import time
from pathlib import Path

import numpy as np
import rclpy
from rclpy.node import Node

from paddock_core.arena.layout import OBSTACLE_HEIGHT_M, Face
from paddock_core.arena.task1 import Task1State
from paddock_core.camera_mount import CameraMount
from paddock_core.geometry import Pose
from paddock_core.mission import Phase
from paddock_core.settings import Settings
from paddock_core.vision import Box, Detection, Detections, Frame, Intrinsics
from paddock_perception.detector.loading import load_reader
from paddock_perception.observer import Observer
from paddock_ros import topics
from paddock_ros.clock import now_s
from paddock_ros.node.host import Host, publisher, subscribe
from paddock_ros.node.main import Process, run

LENS = Intrinsics.from_field_of_view(640, 480, math.radians(62.2))
CAR = Pose(1.05, 0.55, math.pi / 2)
SECONDS = 20.0


def serve(extra_s: float) -> None:
    def start(process: Process) -> None:
        settings = process.settings
        read = load_reader(settings.perception)

        def slowly(frame: Frame, crop: Box | None) -> list[Detection]:
            time.sleep(extra_s)
            return read(frame, crop)

        Host(process.node, Observer(settings, slowly))

    run("perception", start)


def delays_s(node: Node) -> list[float]:
    """From each frame's stamp to its cards, for the frames that the detector read."""
    from paddock_core.blocks import Block, Card
    from paddock_sim.render.renderer import Renderer  # Not in the node's process.

    block = Block((1.0, 1.0, 1.1, 1.1), OBSTACLE_HEIGHT_M, (Card(20, Face.S),))
    mount = CameraMount.of(Settings())
    image = Renderer([block], LENS, mount.height_m, 0).render(mount.in_plan(CAR))
    found: list[float] = []
    ends_s = now_s() + 60

    def hear(frame: Detections) -> None:
        nonlocal ends_s
        if frame.cards:
            ends_s = ends_s if found else now_s() + SECONDS
            found.append(now_s() - frame.stamp_s)

    subscribe(node, topics.DETECTIONS, hear)
    publisher(node, topics.CAMERA_INFO)(LENS)
    publisher(node, topics.TASK1_STATE)(Task1State(Phase.DRIVING, 1))
    send_frame = publisher(node, topics.IMAGE)
    node.create_timer(1 / 20, lambda: send_frame(Frame(now_s(), image)))
    while now_s() < ends_s:
        rclpy.spin_once(node, timeout_sec=0.1)
    return found


def main() -> None:
    os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
    rclpy.init()
    print("| detector | frames read | delay in the first quarter | in the last | peak memory |")
    print("| --- " * 5 + "|")
    for name, extra_s in (("shipped", 0.0), ("0.3 s slower", 0.3)):
        child = multiprocessing.get_context("spawn").Process(target=serve, args=(extra_s,))
        child.start()
        node = Node("feeder")
        try:
            found = delays_s(node)
            status = Path(f"/proc/{child.pid}/status").read_text()
        finally:
            node.destroy_node()
            child.terminate()
            child.join()
        if len(found) < 4:
            raise SystemExit(f"{name}: the node read only {len(found)} frames")
        first, _, _, last = map(np.median, np.array_split(found, 4))
        peak_mb = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
        print(f"| {name} | {len(found)} | {first:.2f} s | {last:.2f} s | {peak_mb:.0f} MB |")


if __name__ == "__main__":
    main()
