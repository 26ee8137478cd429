"""Builds the firmware core and the simulated car as the extension `paddock_sim._firmware`.

Name `ffibuilder` in a setup.py's `cffi_modules`, or run this file to build in the source tree.
"""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from cffi import FFI

HOST = Path(__file__).resolve().parent
CORE = HOST.parent / "core"
PACKAGE = HOST.parents[1] / "ros2_ws/src/paddock_sim/paddock_sim"
MSVC = sys.platform == "win32"
# Fused multiply-adds would round differently on Arm and on x86.
STANDARD = ["/std:c11", "/fp:precise", "/utf-8"] if MSVC else ["-std=c11", "-ffp-contract=off"]


def make_builder(module: str, flags: Sequence[str] = (), preamble: str = "") -> FFI:
    """A builder whose `flags` go to both the compiler and the linker."""
    files = sorted([*CORE.glob("*.[ch]"), *HOST.glob("*.[ch]")])
    # Included rather than listed: setuptools refuses sources outside the folder of setup.py.
    includes = "".join(f'#include "{file.name}"\n' for file in files if file.suffix == ".c")
    builder = FFI()
    builder.cdef((HOST / "binding.cdef").read_text(encoding="utf-8"))
    builder.set_source(
        module,
        preamble + includes,
        include_dirs=[str(CORE), str(HOST)],
        depends=[str(file) for file in files],
        libraries=[] if MSVC else ["m"],
        extra_compile_args=[*STANDARD, *flags],
        extra_link_args=list(flags),
    )
    return builder


ffibuilder = make_builder("paddock_sim._firmware")

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        built = Path(ffibuilder.compile(tmpdir=scratch))
        # A new file, not new bytes in the old one, which a running process may have mapped.
        staged = Path(shutil.copy(built, PACKAGE / f"staged{built.suffix}"))
        # The name that setuptools gives it, so that neither build can shadow the other.
        print(staged.replace(PACKAGE / "_firmware.abi3.so"))
