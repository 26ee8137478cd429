"""One sweep of a laser scanner."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, eq=False)
class Scan:
    """Anticlockwise from `first_rad`. A range is NaN if it failed, and +inf if no echo came.

    That is so where nothing is within `reach_m`, but some drivers send a failed ray as +inf too.
    """

    stamp_s: float
    first_rad: float
    step_rad: float
    reach_m: float
    ranges_m: NDArray[np.float64]
