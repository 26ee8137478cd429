"""How the kernels are compiled and cached, and the array types that they share."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba.extending
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Flags = NDArray[np.bool_]
Place = tuple[float, float, float]
"""A rear-axle pose as x, y and yaw."""

_FunctionT = TypeVar("_FunctionT", bound=Callable[..., Any])

# Callers own every array, so the kernels run without reference counting, which would otherwise
# take much of their time. A kernel that allocates fails to compile.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def _digest(folder: Path) -> str:
    files = {*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")}
    sources = b"".join(path.read_bytes() for path in sorted(files))
    return hashlib.sha256(sources).hexdigest()[:12]


def kernel(function: _FunctionT) -> _FunctionT:
    """Compile a function that Python calls, and keep the result on disk."""
    # numba checks only the function's own file. The name puts its folder and this one in the key.
    function.__qualname__ += f"_{_digest(Path(function.__code__.co_filename).parent)}"
    return cast(_FunctionT, numba.njit(cache=True, **_OPTIONS)(function))


def inner(function: _FunctionT) -> _FunctionT:
    """Compile a function into the kernels that call it. Called from Python, it is plain."""
    return cast(_FunctionT, numba.extending.register_jitable(**_OPTIONS)(function))
