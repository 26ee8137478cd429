"""Learns, on the move, how much later than its model the car turns.

A car whose steering is slower than the tracker believes weaves, and overshoots each turn.
"""

import numpy as np

from paddock_core.geometry import Pose
from paddock_core.settings.vehicle import Vehicle

# The unknowns, and their deviations: the gains of left and right turns, the trim as a share of the
# lock, and the lag in seconds.
_PRIOR_SDS = (0.08, 0.08, 0.08, 0.06)
_LAG = 3
_NOISE_RAD, _NOISE_SHARE = 0.0012, 0.1
_GATE_SDS = 5.0
_LEAST_S, _SURE_SDS = 0.03, 2.0
_MOST_STEP_S = 0.02
_LONGEST_GAP_S = 0.15


class LagLearner:
    """A Kalman filter on the turn between two poses. The other unknowns only keep the lag true."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._lock = vehicle.max_curvature
        self._mean, self._covariance = np.zeros(len(_PRIOR_SDS)), np.diag(_PRIOR_SDS) ** 2
        self._last: tuple[float, Pose, float] | None = None
        self._convinced = False

    def step_s(self, stamp_s: float, pose: Pose, curvature: float) -> float:
        """Take odometry, with the model's curvature then. Returns what to add to its lag."""
        last, self._last = self._last, (stamp_s, pose, curvature)
        if last is None or not 0 < (span_s := stamp_s - last[0]) <= _LONGEST_GAP_S:
            return 0.0
        moved, bend = pose.relative_to(last[1]), (curvature + last[2]) / 2
        if not moved.x:
            return 0.0
        swing = (curvature - last[2]) / span_s
        slopes = moved.x * np.array([max(bend, 0.0), min(bend, 0.0), self._lock, -swing])
        surprise = moved.yaw - moved.x * bend - slopes @ self._mean
        spread = self._covariance @ slopes
        variance = slopes @ spread + _NOISE_RAD**2 + (_NOISE_SHARE * moved.x * self._lock) ** 2
        if not surprise**2 <= _GATE_SDS**2 * variance:
            return 0.0
        self._mean += spread * (surprise / variance)
        self._covariance -= np.outer(spread, spread / variance)

        lag_s = float(self._mean[_LAG])
        doubt_s = _SURE_SDS * float(self._covariance[_LAG, _LAG]) ** 0.5
        self._convinced |= lag_s > max(_LEAST_S, doubt_s)
        step_s = min(max(lag_s, -_MOST_STEP_S), _MOST_STEP_S) * self._convinced
        self._mean[_LAG] -= step_s
        return step_s
