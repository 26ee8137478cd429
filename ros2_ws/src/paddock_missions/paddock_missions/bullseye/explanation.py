"""What `bag-debug` says and draws of a run round a block."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Circle

from paddock_core.arena.cards import NAMES
from paddock_core.arena.estimate import Estimate
from paddock_core.arena.layout import CELL_M
from paddock_core.arena.observation import Target
from paddock_core.settings import Settings
from paddock_missions.explanation import Explanation
from paddock_ros import topics


class BullseyeExplanation(Explanation):
    def __init__(self) -> None:
        self.looks: list[Estimate] = []
        self.found: Target | None = None
        self.listen(topics.ESTIMATE, lambda _, look: self.looks.append(look))
        self.listen(topics.TARGET, self._on_target)

    def _on_target(self, _: float, target: Target) -> None:
        self.found = target

    def summary(self) -> dict[str, Any]:
        return {"looks": len(self.looks), "symbol": self.found and self.found.symbol}


def draw(axes: Axes, run: BullseyeExplanation, _: Settings) -> None:
    """The block is a disc, since the car does not learn how it is turned."""
    for look in run.looks:
        xs, ys = zip(look.pose.point, look.blocks[0].pose.point, strict=True)
        axes.plot(xs, ys, ":", color="grey", label="a look")
    for look in run.looks[-1:]:
        x, y = look.blocks[0].pose.point
        axes.add_patch(Circle((x, y), CELL_M / 2, color="black", label="the block, as seen"))
        if run.found:
            text = f"id {run.found.symbol} ({NAMES.get(run.found.symbol)})"
            axes.text(x + CELL_M, y + CELL_M, text, zorder=5)
