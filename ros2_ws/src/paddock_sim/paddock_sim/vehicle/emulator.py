"""Runs a world against the wall clock, with a pty as its UART."""

import logging
import select
import threading
import time
from collections.abc import Callable

from paddock_sim.pty_link import PtyLink
from paddock_sim.vehicle.world import STEP_S, World

# Frames that pile up during a stall have lost their timing. Replaying a longer stall than this
# would starve the watchdog of them, so the rest of it is skipped.
MAX_CATCH_UP_S = 0.2
# Half the framer's gap: bytes found after a longer delay have no trustworthy arrival time.
PROMPT_S = 0.001
# Past this the pty is left to fill, which holds a flooding client to the baud rate.
MAX_UNSENT_BYTES = 4096
FRAME_HEADERS = b"VQR"

_log = logging.getLogger(__name__)


def run_in_real_time(
    world: World,
    link: PtyLink,
    stop: threading.Event,
    on_step: Callable[[], None] | None = None,
) -> None:
    """Step `world` every 10 ms until `stop` is set, calling `on_step` after each step."""
    origin_s = time.monotonic() - world.time_s
    watched_s = world.time_s
    while not stop.is_set():
        due_s = world.time_s + STEP_S
        listening = [link] if world.unsent_bytes < MAX_UNSENT_BYTES else []
        back_s = time.monotonic() - origin_s
        waiting = bool(select.select(listening, [], [], 0)[0])
        readable = waiting or select.select(listening, [], [], max(due_s - back_s, 0))[0]
        now_s = time.monotonic() - origin_s

        skipped_s = now_s - due_s - MAX_CATCH_UP_S
        if skipped_s > 0:
            origin_s += skipped_s
            now_s -= skipped_s
            if skipped_s > STEP_S:
                _log.warning("the emulator fell behind, and skipped %.2f s", skipped_s)

        if readable and (data := link.read()):
            # Bytes that came while we were away are given the benefit of the doubt: the head of
            # a frame came after any pause, and the rest of one came without a pause.
            unwatched = waiting or now_s > due_s + PROMPT_S
            early = unwatched and data[0] not in FRAME_HEADERS
            world.write(data, watched_s if early else now_s)
        watched_s = now_s

        if now_s >= due_s:
            if sent := world.step():
                link.write(sent)
            if on_step is not None:
                on_step()
