"""Gazebo's world, from the blocks of a stage."""

import math
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, indent

import cv2
import numpy as np

from paddock_core.arena.cards import CARD_SIDE_M
from paddock_core.blocks import Block
from paddock_sim.gazebo.sdf import box, paint, system, tag
from paddock_sim.render.artwork import Design, artwork

NAME = "paddock"
STEP_S = 0.0025
_GROUND, _BLOCK, _SKY = (0.62, 0.6, 0.55), (0.1, 0.1, 0.1), (0.8, 0.82, 0.85, 1)
_PROUD_M = 0.0005
# A square of side 1 that looks along x, with the picture upright on it.
_SQUARE = """\
v 0 -0.5 -0.5\nv 0 0.5 -0.5\nv 0 0.5 0.5\nv 0 -0.5 0.5
vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nvn 1 0 0
f 1/1/1 2/2/1 3/3/1\nf 1/1/1 3/3/1 4/4/1
"""


def write_world(folder: Path, car: Element, blocks: Sequence[Block], seed: int, gui: bool) -> Path:
    """The world's file, with the cards' pictures beside it."""
    plane = tag("plane", normal=(0, 0, 1), size=(40, 40))
    fixed = tag(
        "link",
        tag("collision", name="ground", geometry=plane),
        tag("visual", paint(_GROUND), name="ground", geometry=plane),
        *_cards(folder, blocks, seed),
        name="fixed",
    )
    for number, block in enumerate(blocks):
        pose = *block.middle.point, block.height_m / 2, 0, 0, block.turn_rad
        shape, name = box((*block.size_m, block.height_m)), f"block_{number}"
        fixed.append(tag("collision", name=name, pose=pose, geometry=shape))
        fixed.append(tag("visual", paint(_BLOCK), name=name, pose=pose, geometry=shape))
    sun = tag(
        "light",
        name="sun",
        type="directional",
        direction=(0.3, 0.4, -1),
        diffuse=(0.5, 0.5, 0.5, 1),
    )
    world = tag(
        "world",
        # A factor of 0 lets it run as fast as it is stepped.
        tag("physics", name="quick", type="dart", max_step_size=STEP_S, real_time_factor=0),
        system("physics", "Physics"),
        system("sensors", "Sensors", render_engine="ogre2"),
        system("imu", "Imu"),
        *([system("scene-broadcaster", "SceneBroadcaster")] if gui else []),
        tag("scene", ambient=(0.9, 0.9, 0.9, 1), background=_SKY, shadows="false", grid="false"),
        sun,
        tag("model", fixed, name="ground", static="true"),
        car,
        name=NAME,
    )
    document = Element("sdf", version="1.11")
    document.append(world)
    indent(document)
    ElementTree(document).write(file := folder / "world.sdf", "utf-8")
    return file


def _cards(folder: Path, blocks: Sequence[Block], seed: int) -> list[Element]:
    rng, square = np.random.default_rng(seed), folder / "square.obj"
    visuals: list[Element] = []
    design = Design.NEW if rng.random() < 0.5 else Design.OLD
    square.write_text(_SQUARE)
    mesh = tag("mesh", uri=str(square), scale=(CARD_SIDE_M,) * 3)
    for block in blocks:
        for card in block.cards:
            if not (picture := folder / f"card_{card.symbol}.png").exists():
                cv2.imwrite(str(picture), artwork(card.symbol, design, rng))
            material = paint((1, 1, 1))
            surface = tag("metal", albedo_map=str(picture), metalness=0, roughness=1)
            material.append(tag("pbr", surface))
            place = block.card_pose(card).advance(_PROUD_M)
            height_m = block.height_m - CARD_SIDE_M / 2
            pose = place.x, place.y, height_m, 0, 0, math.remainder(place.yaw, math.tau)
            name = f"card_{len(visuals)}"
            visuals.append(tag("visual", material, name=name, pose=pose, geometry=mesh))
    return visuals
