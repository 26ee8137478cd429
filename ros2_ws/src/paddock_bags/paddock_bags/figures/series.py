"""Draws a run's curves over one axis of time with matplotlib."""

from io import BytesIO

import numpy as np
from matplotlib.figure import Figure

from paddock_bags.explain.series import Series
from paddock_bags.figures.canvas import BLUE, GREEN, ORANGE, PINK, RED, style

_COLOURS = BLUE, ORANGE, GREEN, PINK
# These have no value while there is nothing to measure, and a line would bridge that.
_DOTTED = ("Range (m)", "Off the path (cm)", "Headway (m)")


def draw_series(series: Series, problem_s: float | None) -> bytes:
    """A PNG, or nothing if there is no curve to draw. A red line marks the first problem."""
    plots: dict[str, dict[str, np.ndarray]] = {}
    for (plot, name), curve in series.curves.items():
        if points := curve.points:
            plots.setdefault(plot, {})[name] = np.array(points)
    if not plots:
        return b""
    figure = Figure(figsize=(8, 0.4 + 1.7 * len(plots)), dpi=130, layout="constrained")
    rows = figure.subplots(len(plots), sharex=True, squeeze=False)[:, 0]
    for axes, (plot, curves) in zip(rows, plots.items(), strict=True):
        for (name, line), colour in zip(curves.items(), _COLOURS, strict=False):
            mark = "." if plot in _DOTTED or len(line) < 2 else "-"
            axes.plot(*line.T, mark, color=colour, label=name, lw=1.2, ms=3)
        if problem_s is not None:
            axes.axvline(
                problem_s, color=RED, lw=1, ls="--", label="first problem" * (axes is rows[0])
            )
        if axes.get_legend_handles_labels()[1]:
            axes.legend(
                loc="lower right", bbox_to_anchor=(1, 0.93), ncols=4, frameon=False, fontsize=9
            )
        axes.set_title(plot, loc="left", fontsize=10)
        style(axes)
        axes.ticklabel_format(useOffset=False)
    rows[-1].set_xlabel("time (s)")
    figure.savefig(png := BytesIO(), format="png")
    return png.getvalue()
