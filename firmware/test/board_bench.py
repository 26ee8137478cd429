"""Boots the board layer on fake registers, drives it, and reads its lines."""

import struct

BRAKING = [0, 0, 0, 0]
BOOT_TICKS = 30
SERVO_STEP_US = 161 / 16
COUNTS_PER_DEG_S = 131
X, Y, HEADING, FRONT, LEFT, RIGHT, BATTERY, FRESH = range(8)


def booted(chip):
    assert events(chip.start().run(BOOT_TICKS)) == ["BOOT"]
    return chip


def events(lines):
    return [line for line in lines if not line.startswith(("TLM:", "CFG:"))]


def telemetry(lines):
    rows = [line[4:].split(",") for line in lines if line.startswith("TLM:")]
    return [[float(value) for value in row] for row in rows]


def drive(chip, speed_mm_s, yaw_mrad_s=0, ticks=2):
    chip.send(struct.pack("<chh", b"V", speed_mm_s, yaw_mrad_s))
    return chip.run(ticks)


def pulsed(chip):
    return [counts > 0 for counts in chip.low_counts]


def roll(chip, left_edges, right_edges, ticks):
    lines = []
    for _ in range(ticks):
        chip.turn_encoder(chip.wiring.left_motor, left_edges)
        chip.turn_encoder(chip.wiring.right_motor, right_edges)
        lines += chip.run(1)
    return telemetry(lines + chip.run(4))[-1]
