"""Notices a drive whose request or reply was lost on the way."""

from paddock_core.motion import MotionResult, MotionStatus

LOST = MotionResult(MotionStatus.CANCELLED, "the controller's reply never came")
# The controller reports at 10 Hz while it drives, and a request may wait a second for its server.
_PATIENCE_S = 1.5


class MotionWatch:
    """Counts ticks and not seconds: after a stall of our own, the reports may be waiting unread."""

    def __init__(self, period_s: float) -> None:
        self._patience = round(_PATIENCE_S / period_s)
        self._call: str | None = None
        self._quiet_ticks = 0
        self._overheard = LOST

    def hear_progress(self, call: str) -> None:
        self._call, self._quiet_ticks, self._overheard = call, 0, LOST

    def overhear(self, result: MotionResult) -> None:
        """`/motion/result` names no call, but the last one since our drive reported is its own."""
        self._overheard = result

    def overdue(self, call: str | None) -> MotionResult | None:
        """Call it each tick. It gives the result to go on with, once `call` is silent too long."""
        if call is None:
            return None
        if call != self._call:
            self.hear_progress(call)
        self._quiet_ticks += 1
        return self._overheard if self._quiet_ticks > self._patience else None
