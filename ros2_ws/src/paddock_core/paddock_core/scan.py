"""One sweep of a laser scanner."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, eq=False)
class Scan:
    """Anticlockwise from `first_rad`. A range is +inf if nothing is there, and NaN if it failed."""

    stamp_s: float
    first_rad: float
    step_rad: float
    reach_m: float
    ranges_m: NDArray[np.float64]
