"""The core is strict, portable C, and the sanitizer that watches it is live."""

import subprocess
import sys
from pathlib import Path

import pytest

import paddock_sim.vehicle.firmware

FIRMWARE = Path(__file__).parents[1]
STRICT = "-std=c11 -Wall -Wextra -Wconversion -Wdouble-promotion -Wshadow -Wpedantic -Werror"
ALLOWED_CALLS = {
    *("atanf", "copysignf", "cosf", "fabsf", "fminf", "lroundf", "remainderf", "roundf", "sinf"),
    *("memcpy", "memset", "__stack_chk_fail", "_GLOBAL_OFFSET_TABLE_"),
}


def compile_strictly(folder, *arguments):
    sources = sorted((FIRMWARE / folder).glob("*.c"))
    assert sources
    subprocess.run(
        ["cc", *STRICT.split(), "-I", FIRMWARE / "core", *sources, *arguments], check=True
    )


def test_core_compiles_clean_with_no_globals_no_heap_and_no_stdio(tmp_path):
    compile_strictly("core", "-r", "-nostdlib", "-o", tmp_path / "core.o")
    listing = subprocess.check_output(["nm", "-P", tmp_path / "core.o"], text=True)
    kinds = dict(line.split()[:2] for line in listing.splitlines())
    assert kinds["pd_tick"] == "T"
    assert {name for name, kind in kinds.items() if kind in "bBCdD"} == set()
    assert {name for name, kind in kinds.items() if kind == "U"} <= ALLOWED_CALLS


def test_simulated_car_compiles_clean():
    compile_strictly("host", "-fsyntax-only")


@pytest.mark.parametrize(
    ("misuse", "complaint"),
    [
        ("lib.overflowing_add(2**31 - 1, 1)", "signed integer overflow"),
        (
            "ram = ffi.new('char[9000]'); lib.pd_receive(ffi.cast('pd_core *', ram + 1), 0, 0)",
            "core.c",
        ),
    ],
)
def test_undefined_behaviour_kills_the_sanitized_build(sanitized_build, misuse, complaint):
    run = subprocess.run(
        [sys.executable, "-c", f"from _sanitized import ffi, lib; {misuse}"],
        cwd=sanitized_build.parent,
        capture_output=True,
        text=True,
    )
    assert run.returncode != 0
    assert "runtime error" in run.stderr
    assert complaint in run.stderr


def test_benches_run_the_sanitized_build(bench):
    assert paddock_sim.vehicle.firmware.lib.overflowing_add(1, 2) == 3
    assert paddock_sim.vehicle.firmware.ffi.typeof(bench.inputs).cname == "pd_inputs *"
