"""The `SIM_` lines between the simulator and its pages. The tablet bridge never sees one."""

import base64
import math
import reprlib
from collections.abc import Callable

from paddock_core.arena.layout_rules import parse_number
from paddock_core.errors import InputError
from paddock_core.vision import Detections, Frame
from paddock_perception.detector.loading import nearest
from paddock_perception.photographs import jpeg, marked
from paddock_ros import topics
from paddock_sim.interactive.simulator import SCENE_CHANGED, Simulator
from paddock_sim.task1.stage import Task1Stage
from paddock_sim.task2.stage import Task2Stage
from paddock_tablet import commands, reports
from paddock_tablet.bridge import REFUSALS_PER_S
from paddock_tablet.links import PAGE_CHUNK_BYTES, PAGE_LEFT, PAGE_RECEIVED, PAGE_SEND, PageBytes

_QUALITY = 70
_MAX_BLOCKS = 80
"""So many fit in a line."""
_FRAME_EVERY_S = 0.07
_SETTLES_S = 0.6
"""On the car's clock, from a change to the first frame that surely shows it."""


class PageLines:
    """A page gets one frame for each that it asks for, so none piles up before other lines."""

    def __init__(self, simulator: Simulator, send: Callable[[PageBytes], None]) -> None:
        self._simulator, self._send, bus = simulator, send, simulator.bus
        self._told: dict[int, list[str]] = {}
        self._asking: set[int] = set()
        self._seen: dict[int, Frame] = {}
        self._frame: Frame | None = None
        self._found: Detections | None = None
        self._place = ""
        self._changed_s, self._frame_due_s = simulator.car.bus.now_s, -math.inf
        self._refusal_due_s = -math.inf
        bus.subscribe(PAGE_SEND, self._pass_on)
        bus.subscribe(PAGE_LEFT, self._forget)
        bus.subscribe(SCENE_CHANGED, self._on_change)
        bus.subscribe(topics.IMAGE, self._on_frame)
        bus.subscribe(topics.DETECTIONS, self._on_detections)

    def hear(self, got: PageBytes) -> None:
        for line in got.data.splitlines(keepends=True):
            text = line.decode(errors="replace").strip()
            if _is_ours(text):
                self._obey(got.page, text)
            else:
                self._simulator.hear(PAGE_RECEIVED, PageBytes(got.page, line))

    def turn(self) -> None:
        """Tell each page what has changed."""
        if (place := self._true_place()) != self._place or self._simulator.in_run:
            self._place = place
            self._on_change(None)
        lines = self._lines()
        for page, told in self._told.items():
            if news := [line for line in lines if line not in told]:
                self._told[page] = lines
                self._send(PageBytes(page, reports.encode(news)))
        self._send_frame()

    def _obey(self, page: int, line: str) -> None:
        try:
            match [field.strip() for field in line.lower().split(",")]:
                case ["sim_frame"]:
                    self._asking.add(page)
                case ["sim_pace", pace]:
                    self._simulator.pace.choose(parse_number(pace, "the pace"))
                case ["sim_course", key, value]:
                    self._simulator.set_course(key, value)
                case _:
                    raise InputError(f"{reprlib.repr(line)} is not a command")
        except InputError as error:
            if (now_s := self._simulator.bus.now_s) >= self._refusal_due_s:
                self._refusal_due_s = now_s + 1 / REFUSALS_PER_S
                self._simulator.say(f"refused: {error}")
            # The page shows its own choice already.
            if page in self._told:
                self._told[page] = []

    def _pass_on(self, sent: PageBytes) -> None:
        # That line begins the whole state, and a page then forgets that its car was simulated.
        if sent.data.startswith(b"CAR,"):
            self._told[sent.page] = lines = self._lines()
            self._seen.pop(sent.page, None)
            self._asking.add(sent.page)
            sent = PageBytes(sent.page, sent.data + reports.encode(lines))
        self._send(sent)

    def _forget(self, page: int) -> None:
        self._told.pop(page, None)
        self._seen.pop(page, None)
        self._asking.discard(page)

    def _lines(self) -> list[str]:
        run, pace, stage = self._simulator.run, self._simulator.pace, self._simulator.stage
        reached = "" if pace.shortfall is None else f"{pace.shortfall:.2g}"
        perception = "geometric" if stage.settings.sim.geometric else "camera"
        lines = [
            f"SIM_STATE,{pace.chosen:g},{reached},{perception}",
            f"SIM_CLOCK,{run.time_s if run else 0:.1f}",
            f"SIM_POSE,{self._true_place()}",
        ]
        if isinstance(stage, Task2Stage):
            course = stage.course
            sizes_m = course.gap1_m, course.gap2_m, course.obstacle2_m, course.wall_clearance_m
            fields = *(f"{size_m:g}" for size_m in sizes_m), *(side.value for side in course.arrows)
            lines.append(f"SIM_COURSE,{','.join(fields)}")
        elif not isinstance(stage, Task1Stage):
            blocks = stage.blocks[:_MAX_BLOCKS]
            corners_m = (metres for block in blocks for point in block.corners for metres in point)
            lines.append(",".join(["SIM_BLOCKS", *(f"{m * 100:z.0f}" for m in corners_m)]))
        return lines

    def _true_place(self) -> str:
        pose = self._simulator.car.world.pose
        return f"{pose.x * 100:z.1f},{pose.y * 100:z.1f},{math.degrees(pose.yaw) % 360:.1f}"

    def _on_change(self, _: None) -> None:
        self._changed_s = self._simulator.car.bus.now_s

    def _on_frame(self, frame: Frame) -> None:
        # While nothing moves, frames differ only by their noise.
        if self._frame is None or frame.stamp_s < self._changed_s + _SETTLES_S:
            self._frame, self._found = frame, None

    def _on_detections(self, found: Detections) -> None:
        self._found = found

    def _send_frame(self) -> None:
        frame, now_s = self._frame, self._simulator.bus.now_s
        pages = [page for page in self._asking if self._seen.get(page) is not frame]
        if frame is None or not pages or now_s < self._frame_due_s:
            return
        self._frame_due_s, found = now_s + _FRAME_EVERY_S, self._found
        sure = self._simulator.stage.settings.perception.confidence
        cards = found.cards if found and found.stamp_s == frame.stamp_s else ()
        shown = [card for card in cards if card.confidence >= sure]
        data = jpeg(marked(frame.image, shown, nearest(shown, sure)), _QUALITY)
        chunks = (data[at : at + PAGE_CHUNK_BYTES] for at in range(0, len(data), PAGE_CHUNK_BYTES))
        lines = [f"SIM_CHUNK,{base64.b64encode(chunk).decode()}" for chunk in chunks]
        for page in pages:
            self._asking.remove(page)
            self._seen[page] = frame
            self._send(PageBytes(page, reports.encode([*lines, "SIM_FRAME"])))


def _is_ours(line: str) -> bool:
    fits = line.upper().startswith("SIM_") and len(line) <= commands.MAX_LINE_BYTES
    # A stop counts whatever it has run into.
    return fits and not commands.is_stop(line)
