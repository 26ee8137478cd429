"""Animates a tour as a GIF: the car and its clock, over a plan that is drawn once."""

import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from matplotlib.font_manager import FontProperties, findfont
from PIL import Image, ImageColor, ImageDraw, ImageFont

from paddock_bags.figures.canvas import GREEN, INK
from paddock_core.arena.layout import Arena
from paddock_core.arena.plan import Plan
from paddock_core.arena.start import task1_start
from paddock_core.arena.task2 import Bounds
from paddock_core.errors import os_errors_as
from paddock_core.geometry import Point, Pose
from paddock_core.settings import Settings

MAX_FRAMES = 300
_FRAME_S, _LAST_FRAME_S = 0.1, 2.0
_CAR, _WHITE = "#d1440a", "#ffffff"
_INKS = _CAR, _WHITE, INK, GREEN
_BACKGROUND_COLOURS = 124
_DART = (0.08, 0.0), (0.7, 0.25), (0.52, 0.0), (0.7, -0.25)
"""Behind the nose and to the left, as shares of the body."""
_RING_M = 0.095


def moments(plan: Plan, start: Pose) -> Iterator[tuple[float, Pose, int]]:
    """Each frame's time, pose and number of finished legs. A leg is driven at an even pace.

    A long tour has fewer frames a second. A GIF counts in hundredths of one.
    """
    step_s = max(_FRAME_S, math.ceil(plan.time_s / (MAX_FRAMES - 1) * 100) / 100)
    ends_s = np.cumsum([leg.time_s for leg in plan.legs])
    for t in np.arange(0.0, plan.time_s - 1e-6, step_s).tolist():
        done = int(np.searchsorted(ends_s, t, "right"))
        leg = plan.legs[done]
        left_m = leg.path.length_m * (ends_s[done] - t) / leg.time_s
        yield t, leg.path.until(leg.path.length_m - left_m).end, done
    yield plan.time_s, plan.legs[-1].path.end if plan.legs else start, len(plan.legs)


def animate_tour(
    file: Path, picture: BinaryIO, extent: Bounds, arena: Arena, plan: Plan, settings: Settings
) -> None:
    """It plays in real time. `extent` is what the `picture` covers of the map."""
    background, vehicle = _with_palette(Image.open(picture)), settings.vehicle
    west, _, east, north = extent
    scale = background.width / (east - west)
    face = findfont(FontProperties(family=["DejaVu Sans Mono"], weight="bold"))
    font = ImageFont.truetype(str(face), 19)
    car, white, ink, green = range(_BACKGROUND_COLOURS, _BACKGROUND_COLOURS + len(_INKS))
    nose = [(vehicle.nose_m - back * vehicle.length_m, y * vehicle.width_m) for back, y in _DART]

    def pixel(point: Point) -> Point:
        return (point[0] - west) * scale, (north - point[1]) * scale

    @cache
    def ground(done: int) -> Image.Image:
        """With a ring round each obstacle that has been visited."""
        pen = ImageDraw.Draw(ringed := background.copy())
        for leg in plan.legs[:done]:
            (x, y), reach = pixel(arena.obstacle(leg.view.obstacle).centre), _RING_M * scale
            pen.ellipse((x - reach, y - reach, x + reach, y + reach), outline=green, width=4)
        return ringed

    def frame(t: float, pose: Pose, done: int) -> Image.Image:
        pen = ImageDraw.Draw(drawn := ground(done).copy())
        pen.polygon([*map(pixel, vehicle.corners(pose))], fill=car, outline=ink)
        pen.polygon([pixel(pose.to_parent(*corner)) for corner in nose], fill=white)
        clock = f"{done} of {len(plan.legs)} {t:5.1f} s"
        pen.text((drawn.width - 30, 48), clock, fill=ink, font=font, anchor="rs")
        return drawn

    steps = list(moments(plan, task1_start(settings)))
    step_s = steps[1][0] if len(steps) > 2 else _FRAME_S
    durations_ms = [round(step_s * 1000)] * (len(steps) - 1) + [round(_LAST_FRAME_S * 1000)]
    frames = (frame(*step) for step in steps)
    with os_errors_as(f"{file}: cannot be written"):
        next(frames).save(
            file, "GIF", save_all=True, append_images=frames, duration=durations_ms, loop=0
        )


def _with_palette(picture: Image.Image) -> Image.Image:
    """One palette for all frames, which ends with the colours that are drawn on it."""
    paletted = picture.convert("RGB").quantize(_BACKGROUND_COLOURS, Image.Quantize.MAXCOVERAGE)
    own = ((paletted.getpalette() or []) + [0] * 3 * _BACKGROUND_COLOURS)[: 3 * _BACKGROUND_COLOURS]
    paletted.putpalette(own + [part for ink in _INKS for part in ImageColor.getrgb(ink)])
    return paletted
